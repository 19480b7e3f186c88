"""PyTorch operators for layouts of fixed size.

They never wait for the GPU, so they work under `torch.compile` and in CUDA graphs. They are also
`torch.ops.warpbits.pack` and `torch.ops.warpbits.unpack`.
"""

import functools
import math
from collections.abc import Sequence

import torch

from . import _core
from ._arguments import Order, Overflow, Rounding, options_of
from ._errors import InvalidArgumentError, InvalidDataError, UnsuitableElementError
from ._streams import pack_stream, unpack_stream

__all__ = ["pack", "unpack"]

# The last 64-bit number of a launch's outcome is zero unless it has failed.
_FAULT_CELL = 3


def _sizes(layout: str, dtype: torch.dtype, value_count: int) -> tuple[int, int]:
    """Returns the number of items, and the size of their stream in whole 32-bit words."""
    if dtype.is_complex:
        raise UnsuitableElementError("an operator takes real values: use torch.view_as_real")
    options = options_of(layout)
    count = value_count // options.field_count
    bit_len = options.fixed_bit_len(count)
    if bit_len is None or options.needs_range:
        raise InvalidArgumentError(
            f"an operator needs a layout of fixed size with its range, not `{layout}`: "
            "use warpbits.pack"
        )
    if options.field_count > 1 and value_count % options.field_count:
        raise InvalidArgumentError(f"the values are not whole records of `{layout}`")
    return count, (bit_len + 31) // 32 * 4


@functools.lru_cache(maxsize=256)
def _launcher(
    options: tuple[str, ...], dtype: torch.dtype, packs: bool, gpu: int
) -> _core.Launcher:
    layout, order, rounding, overflow = options
    name = str(dtype).removeprefix("torch.")
    return _core.Launcher(options_of(layout, order, rounding, overflow), name, packs, gpu)


def _launch(
    options: tuple[str, ...], packs: bool, values: torch.Tensor, count: int, stream: torch.Tensor
) -> None:
    launcher = _launcher(options, values.dtype, packs, values.device.index)
    state = values.new_empty(launcher.state_bytes(count) // 8, dtype=torch.int64)
    cuda_stream = torch.cuda.current_stream(values.device).cuda_stream
    span = stream.data_ptr(), stream.numel()
    launcher.launch(cuda_stream, values.data_ptr(), count, span, state.data_ptr())
    # Nothing may wait here, so a bad value stops the device, as a bad index does in PyTorch.
    message = f"warpbits: a value does not fit `{options[0]}`; warpbits.pack names it"
    torch._assert_async(state[_FAULT_CELL] == 0, message)  # type: ignore[attr-defined, unused-ignore]


def _empty_stream(values: torch.Tensor, layout: str, *_: str) -> torch.Tensor:
    return values.new_empty(_sizes(layout, values.dtype, values.numel())[1], dtype=torch.uint8)


@torch.library.custom_op("warpbits::pack", mutates_args=(), device_types=("cpu", "cuda"))
def _pack(
    values: torch.Tensor, layout: str, order: str, rounding: str, overflow: str
) -> torch.Tensor:
    stream = _empty_stream(values, layout)
    if values.is_cuda:
        count = _sizes(layout, values.dtype, values.numel())[0]
        _launch((layout, order, rounding, overflow), True, values.contiguous(), count, stream)
    else:
        data = pack_stream(values, layout, order=order, rounding=rounding, overflow=overflow).data  # type: ignore[arg-type]
        stream[len(data) :] = 0
        stream[: len(data)] = data
    return stream


def _empty_values(
    stream: torch.Tensor, layout: str, shape: Sequence[int], dtype: torch.dtype, order: str
) -> torch.Tensor:
    return stream.new_empty(shape, dtype=dtype)


@torch.library.custom_op("warpbits::unpack", mutates_args=(), device_types=("cpu", "cuda"))
def _unpack(
    stream: torch.Tensor, layout: str, shape: Sequence[int], dtype: torch.dtype, order: str
) -> torch.Tensor:
    count, byte_len = _sizes(layout, dtype, math.prod(shape))
    if stream.dtype != torch.uint8:
        raise UnsuitableElementError(f"a stream holds torch.uint8, not {stream.dtype}")
    if stream.numel() < byte_len:
        raise InvalidDataError(
            f"the stream has {stream.numel()} bytes, but {byte_len} are needed, in whole 32-bit words"
        )
    values = _empty_values(stream, layout, shape, dtype, order)
    if stream.is_cuda:
        is_usable = stream.is_contiguous() and stream.data_ptr() % 4 == 0
        words = stream if is_usable else stream.clone(memory_format=torch.contiguous_format)
        _launch((layout, order, "even", "error"), False, values, count, words)
    else:
        unpack_stream(stream, layout, order=order, out=values)  # type: ignore[arg-type]
    return values


_pack.register_fake(_empty_stream)
_unpack.register_fake(_empty_values)


def pack(
    values: torch.Tensor,
    layout: str,
    *,
    order: Order = "lsb",
    rounding: Rounding = "even",
    overflow: Overflow = "error",
) -> torch.Tensor:
    """Returns the bare stream as uint8, padded with zeros to a multiple of 4 bytes.

    On a GPU, a value that does not fit trips a device-side assertion, after which the process can no
    longer use CUDA. Pass `overflow="saturate"` unless the values are known to fit.
    """
    if not isinstance(values, torch.Tensor):
        raise UnsuitableElementError(
            "an operator takes a tensor: use warpbits.pack for other arrays"
        )
    stream: torch.Tensor = _pack(values.detach(), layout, order, rounding, overflow)
    return stream


def unpack(
    stream: torch.Tensor,
    layout: str,
    shape: Sequence[int],
    dtype: torch.dtype,
    *,
    order: Order = "lsb",
) -> torch.Tensor:
    """Reverses `pack`. The result has no gradient."""
    values: torch.Tensor = _unpack(stream, layout, list(shape), dtype, order)
    return values
