// Encodes and decodes O-RAN's block floating point. A resource block is 12 complex samples. It
// becomes 4 zero bits, a 4-bit exponent and 24 signed 9-bit mantissas, and a sample's value is
// `mantissa * 2^exponent / 2^23`.
#include <warpbits/warpbits.cuh>

struct ResourceBlock {
  float samples[24];
};

constexpr int kThreads = 128;
constexpr int kBlockBits = 8 + 24 * 9;
using Arrays = warpbits::ArrayStorage<ResourceBlock, kThreads, 1>;

// Samples must lie in [-1, 1). One that does not fails the launch, and the fault names its resource
// block.
extern "C" __global__ void encode(const ResourceBlock* blocks, warpbits::u64 count,
                                  warpbits::Output output) {
  using Writer = warpbits::BlockWriter<warpbits::Msb, kThreads, kThreads * kBlockBits / 8>;
  __shared__ union {
    Arrays arrays;
    Writer::Storage writer;
  } storage;

  const auto tile = warpbits::block_tile<kThreads, 1>(count);
  ResourceBlock mine[1];
  tile.load(blocks, mine, storage.arrays);
  int levels[24], magnitudes = 0;
  for (int k = 0; k < 24; ++k) {
    levels[k] = __float2int_rd(mine[0].samples[k] * 0x1p23f);
    magnitudes |= levels[k] ^ levels[k] >> 31;
  }
  const int exponent = max(24 - __clz(magnitudes), 0);
  Writer(storage.writer, output).write_fixed(tile, kBlockBits, [&](auto& bits, int) {
    bits.put(0, 4);
    bits.put(exponent, 4);
    for (const int level : levels) bits.put_signed(level >> exponent, 9);
  });
}

extern "C" __global__ void decode(warpbits::Input input, warpbits::u64 count,
                                  ResourceBlock* blocks) {
  using Reader = warpbits::BlockReader<warpbits::Msb, kThreads, kThreads * kBlockBits / 8>;
  __shared__ union {
    Reader::Storage reader;
    Arrays arrays;
  } storage;

  const auto tile = warpbits::block_tile<kThreads, 1>(count);
  ResourceBlock mine[1] = {};
  const bool read =
      Reader(storage.reader, input).read_fixed(tile, kBlockBits, [&](auto& bits, int) {
        bits.skip(4);
        const float scale = (1 << bits.get(4)) * 0x1p-23f;
        for (float& sample : mine[0].samples) sample = static_cast<int>(bits.get_signed(9)) * scale;
      });
  if (read) tile.store(blocks, mine, storage.arrays);
}
