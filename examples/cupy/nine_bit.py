"""Packs the top 9 bits of `b - a` from a CuPy RawKernel, and checks the bytes with NumPy."""

from pathlib import Path

import cupy as cp  # type: ignore[import-not-found, unused-ignore]
import numpy as np

HEADERS = Path(__file__).resolve().parents[2] / "kernels"
SOURCE = """
#include <warpbits/warpbits.cuh>
using namespace warpbits;

extern "C" __global__ void nine_bit(const float* a, const float* b, u64 count,
                                    u32* words, u64 word_count, u64* state, u64 state_len) {
  const Output output(words, word_count, state, state_len);
  using Writer = BlockWriter<Msb, 256, 4608>;
  __shared__ Writer::Storage storage;
  const auto tile = block_tile<256, 16>(count);
  float x[16], y[16];
  tile.load(a, x);
  tile.load(b, y);
  Writer(storage, output).write_fixed(tile, 9, [&](auto& bits, int i) {
    bits.put_top(y[i] - x[i], 9);
  });
}
"""


def main() -> None:
    count = 1_000_003
    a, b = np.random.default_rng(9).standard_normal((2, count), dtype=np.float32)
    options = ("--std=c++17", "-default-device", f"-I{HEADERS}")
    kernel = cp.RawKernel(SOURCE, "nine_bit", options=options)

    tiles = -(-count // 4096)
    words = cp.empty(-(-count * 9 // 32), cp.uint32)
    state = cp.zeros(32 + 4 * tiles, cp.uint64)  # zeroed before each launch
    inputs = (cp.asarray(a), cp.asarray(b), np.uint64(count))
    kernel((tiles,), (256,), (*inputs, words, np.uint64(words.size), state, np.uint64(state.size)))
    bit_len, fault = state[:2].tolist()
    if fault:
        raise SystemExit(f"the kernel reports fault {~fault & 0xFF:#x}")

    patterns = (b - a).astype(">f4").view(np.uint8).reshape(count, 4)
    expected = np.packbits(np.unpackbits(patterns, axis=1)[:, :9])
    if bit_len != 9 * count or words.get().tobytes()[: expected.size] != expected.tobytes():
        raise SystemExit("the bytes differ from NumPy's")

    state.fill(0)
    kernel((1,), (256,), (*inputs, words, np.uint64(words.size), state, np.uint64(state.size)))
    if not state[1]:
        raise SystemExit("a launch with too few blocks passed for a success")
    print(f"{count} floats in {expected.size} bytes, the same as NumPy's")


if __name__ == "__main__":
    main()
