"""Times `pack` and `unpack` beside the same calls from Rust, and the first call in a process.

usage: calls.py cpu|cuda FIELD.npy FROM_RUST

FROM_RUST is the program that `cargo build --release --example from_rust` makes.
"""

import functools
import importlib
import os
import subprocess
import sys
import tempfile
from typing import Any

import numpy as np
from timing import median_seconds, print_row

import warpbits as wb

FIRST_CALL = """
import sys, time, torch, warpbits as wb
values = torch.rand(100_000, device="cuda").to(getattr(torch, sys.argv[1]))
torch.cuda.synchronize()
start = time.perf_counter()
wb.unpack(wb.pack(values, sys.argv[2]))
print(time.perf_counter() - start)
"""


def compare(device: str, values: Any, from_rust: str) -> None:
    names = ["numpy"] if device == "cpu" else ["torch", "cupy"]
    with tempfile.NamedTemporaryFile() as file:
        values.tofile(file.name)
        for layout in ["bits9", "abs:0.03125"]:
            rust = subprocess.check_output([from_rust, device, layout, file.name]).split()
            print_row(values.nbytes, layout, "Rust", *(f"{float(time) * 1e6:.1f}" for time in rust))
            for name in names:
                where = {"device": "cuda"} if name == "torch" else {}
                array = importlib.import_module(name).asarray(values, **where)
                pack = functools.partial(wb.pack, array, layout)
                unpack = functools.partial(
                    wb.unpack, pack(), out=array.clone() if where else array.copy()
                )
                times = map(median_seconds, [pack, unpack])
                print_row(values.nbytes, layout, name, *(f"{time * 1e6:.1f}" for time in times))


def first_calls() -> None:
    # With no cache and no compiler, only the kernels in the wheel can serve.
    environment = {**os.environ, "WARPBITS_CACHE_DIR": "", "WARPBITS_NVRTC": os.devnull}
    print_row("type", "layout", "seconds for the first pack and unpack")
    for dtype, layout in [("float32", "rel:1e-3"), ("bfloat16", "q4"), ("bfloat16", "lossless")]:
        command = [sys.executable, "-c", FIRST_CALL, dtype, layout]
        print_row(dtype, layout, f"{float(subprocess.check_output(command, env=environment)):.3f}")


def main() -> None:
    device, field, from_rust = sys.argv[1:]
    print_row("bytes", "layout", "from", "pack, microseconds", "unpack with out=")
    for byte_len in [16 << 10, 256 << 20 if device == "cpu" else 1 << 30]:
        compare(device, np.resize(np.load(field).astype(np.float32), byte_len // 4), from_rust)
    if device != "cpu":
        first_calls()


if __name__ == "__main__":
    main()
