// The smallest complete kernel: it computes floats, and writes 9 bits of each to a stream.
#include <warpbits/warpbits.cuh>

// Packs the sign and exponent of each `b - a`. The differences never pass through memory.
extern "C" __global__ void nine_bit(const float* a, const float* b, warpbits::u64 count,
                                    warpbits::Output output) {
  using Writer = warpbits::BlockWriter<warpbits::Lsb, 256, /*queue bytes*/ 4608>;
  __shared__ Writer::Storage storage;

  const auto tile = warpbits::block_tile<256, 16>(count);
  float x[16], y[16];
  tile.load(a, x);
  tile.load(b, y);
  Writer(storage, output).write_fixed(tile, 9, [&](auto& bits, int i) {
    bits.put_top(y[i] - x[i], 9);
  });
}
