"""Times the group layouts on a GPU, beside the same quantisation in PyTorch under `torch.compile`.

usage: groups.py WEIGHTS.npy [LAYOUT ...]

The file holds bf16 patterns, which are repeated to 2^28 values. PyTorch's functions make no checks
for NaN, infinities or groups of zeros.
"""

import functools
import statistics
import sys
from collections.abc import Callable

import numpy as np
import torch
from timing import print_row
from torch import Tensor

import warpbits as wb

COUNT = 1 << 28
TENSOR_SCALE = 2.0**-9
# The length of a group, and the width of a code.
LAYOUTS = {
    "mxfp4": (32, 4),
    "mxfp6": (32, 6),
    "mxfp8": (32, 8),
    f"nvfp4:{TENSOR_SCALE}": (16, 4),
    "group128:i3": (128, 3),
    "group32:u4": (32, 4),
}


def to_bytes(codes: Tensor, width: int) -> Tensor:
    """Joins the codes in units of one or three bytes."""
    unit_bits = 8 if 8 % width == 0 else 24
    columns = codes.reshape(-1, unit_bits // width).unbind(1)
    unit = functools.reduce(torch.add, (code << width * i for i, code in enumerate(columns)))
    return torch.stack([(unit >> shift).to(torch.uint8) for shift in range(0, unit_bits, 8)], 1)


def from_bytes(data: Tensor, width: int) -> Tensor:
    unit_bits = 8 if 8 % width == 0 else 24
    columns = data.reshape(-1, unit_bits // 8, 1).int().unbind(1)
    unit = functools.reduce(torch.add, (byte << 8 * i for i, byte in enumerate(columns)))
    return unit >> torch.arange(0, unit_bits, width, device=data.device).int() & (1 << width) - 1


def to_small_float(numbers: Tensor, width: int) -> Tensor:
    """The codes of `e2m1fn`, `e2m3fn` or `e4m3fn`, as bytes."""
    if width == 8:
        return numbers.clamp(-448, 448).to(torch.float8_e4m3fn).view(torch.uint8)
    unit = 1 << width - 3
    units = numbers.abs() * unit
    lines = units.round(), (units / 2).round() + unit, (units / 4).round() + 2 * unit
    codes = functools.reduce(torch.minimum, lines).clamp(max=4 * unit - 1).int()
    return to_bytes(codes | numbers.view(torch.int32) >> 31 & 4 * unit, width)


def from_small_float(data: Tensor, width: int) -> Tensor:
    if width == 8:
        return data.view(torch.float8_e4m3fn).float()
    codes, unit = from_bytes(data, width), 1 << width - 3
    size = (codes & 4 * unit - 1) / unit
    size = functools.reduce(torch.maximum, (size, 2 * size - 2, 4 * size - 8))
    return torch.where(codes >= 4 * unit, -size, size)


def pack(values: Tensor, layout: str) -> tuple[Tensor, ...]:
    length, width = LAYOUTS[layout]
    groups = values.view(-1, length).float()
    largest = groups.abs().amax(1, keepdim=True)
    if layout.startswith("mx"):
        exponent = ((largest.view(torch.int32) >> 23) - (8 if width == 8 else 2)).clamp(min=0)
        factor = (254 - exponent << 23).view(torch.float32)
        return to_small_float(groups * factor, width), exponent.to(torch.uint8)
    if layout.startswith("nv"):
        scale = (largest / 6 / TENSOR_SCALE).clamp(2**-6, 448).to(torch.float8_e4m3fn)
        return to_small_float(groups * (1 / TENSOR_SCALE / scale.float()), width), scale
    if ":i" in layout:
        scale = largest / ((1 << width - 1) - 1)
        return to_bytes((groups * (1 / scale)).round().int() & (1 << width) - 1, width), scale
    lowest = groups.amin(1, keepdim=True)
    scale = (groups.amax(1, keepdim=True) - lowest) / ((1 << width) - 1)
    return to_bytes(((groups - lowest) * (1 / scale)).round().int(), width), scale, lowest


def unpack(parts: tuple[Tensor, ...], layout: str) -> Tensor:
    (length, width), (data, scale, *lowest) = LAYOUTS[layout], parts
    if layout.startswith("group"):
        codes = from_bytes(data, width).view(-1, length)
        signed = codes << 32 - width >> 32 - width
        return (codes * scale + lowest[0] if lowest else signed * scale).bfloat16()
    is_mx = layout.startswith("mx")
    scale = (scale.int() << 23).view(torch.float32) if is_mx else scale.float() * TENSOR_SCALE
    return (from_small_float(data, width).view(-1, length) * scale).bfloat16()


def microseconds(call: Callable[[], object]) -> str:
    """The median time on the GPU. The calls are enqueued together, so the host's time is hidden."""
    events = [torch.cuda.Event(enable_timing=True) for _ in range(40)]  # type: ignore[no-untyped-call, unused-ignore]
    for event in events:
        call()
        event.record()
    torch.cuda.synchronize()
    times = map(torch.cuda.Event.elapsed_time, events[10:], events[11:])
    return f"{statistics.median(times) * 1e3:.0f}"


def compare(values: Tensor, layout: str) -> None:
    torch.compiler.reset()
    their_pack = functools.partial(torch.compile(pack, fullgraph=True), values, layout)
    their_unpack = functools.partial(torch.compile(unpack, fullgraph=True), their_pack(), layout)
    our_pack = functools.partial(wb.torch.pack, values, layout)
    our_unpack = functools.partial(wb.torch.unpack, our_pack(), layout, [COUNT], values.dtype)
    # The compiler may fuse operations, and so round a few ties the other way.
    same = (their_unpack().flatten() == our_unpack()).sum().item() / COUNT
    assert same > 0.98, f"only {same:.1%} of the values of {layout} are the same"
    calls = our_pack, their_pack, our_unpack, their_unpack
    print_row(layout, *(microseconds(call) for call in calls))


def main() -> None:
    patterns = torch.from_numpy(np.load(sys.argv[1]).view(np.int16)).cuda().flatten()
    values = patterns.repeat(COUNT // len(patterns) + 1)[:COUNT].view(torch.bfloat16)
    print_row("microseconds", "pack", "pack in PyTorch", "unpack", "unpack in PyTorch")
    for layout in sys.argv[2:] or LAYOUTS:
        compare(values, layout)


if __name__ == "__main__":
    main()
