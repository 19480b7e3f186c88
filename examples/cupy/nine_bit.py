"""Packs the top 9 bits of `b - a` from a CuPy kernel, and checks the bytes against `wb.pack`."""

from pathlib import Path

import cupy as cp
import numpy as np

import warpbits as wb

SOURCE = (Path(__file__).parent.parent / "nine_bit/kernel.cu").read_text()
COUNT = 1_000_003

a, b = cp.random.default_rng(9).standard_normal((2, COUNT), dtype=cp.float32)
kernel = cp.RawKernel(SOURCE, "nine_bit", options=wb.kernel.compile_options())

tile_count = -(-COUNT // 4096)
words = cp.empty(-(-COUNT * 9 // 32), cp.uint32)
output = wb.kernel.Output(words, tile_count)
kernel((tile_count,), (256,), (a, b, np.uint64(COUNT), output.argument()))
bit_len = output.bit_len()  # waits, and raises the kernel's fault if it has one

expected = wb.pack(b - a, "bits9")
assert bit_len == expected.bit_len
assert cp.array_equal(words.view(cp.uint8)[: expected.nbytes], expected.stream())
print(f"{COUNT} floats in {expected.nbytes} bytes, the same as wb.pack's")
