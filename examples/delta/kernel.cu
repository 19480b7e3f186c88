// Delta coding of floats. Each sample is quantised to a level, and the differences between levels
// are written in a Rice code. The differences restart at every run of 64 items, so that one thread
// can decode each run on its own.
#include <warpbits/warpbits.cuh>

using warpbits::Quantizer;
using warpbits::u64;

constexpr int kRun = 64, kRiceOrder = 4;

extern "C" __global__ void encode(const float* samples, u64 count, Quantizer field,
                                  warpbits::Output output) {
  using Writer = warpbits::BlockWriter<warpbits::Msb, 256, 4096>;
  __shared__ Writer::Storage storage;

  const auto tile = warpbits::next_tile<256, 16>(output, count);
  float mine[16];
  tile.load(samples, mine);
  const bool follows = tile.size() && tile.first() % kRun;
  int before = follows ? field.level(samples[tile.first() - 1]).value : 0;
  int deltas[16];
  unsigned misfits = 0;
  tile.for_each([&](int i) {
    const auto level = field.level(mine[i]);
    misfits |= !level.fits << i;
    deltas[i] = level.value - before;
    before = level.value;
  });
  Writer(storage, output).write_codes(tile, [&](auto& bits, int i) {
    bits.require(!(misfits >> i & 1));
    bits.put_rice(warpbits::zigzag(deltas[i]), kRiceOrder);
  });
}

extern "C" __global__ void decode(warpbits::Input input, u64 count, Quantizer field,
                                  float* samples) {
  using Reader = warpbits::CodeReader<warpbits::Msb, 128, 8192>;
  __shared__ Reader::Storage storage;
  __shared__ warpbits::ArrayStorage<float, 128, 8> batch_storage;

  const auto tile = warpbits::block_tile<128, kRun>(count);
  const auto next_delta = [](auto& bits) { return warpbits::unzigzag(bits.get_rice(kRiceOrder)); };
  u64 level = 0;
  Reader(storage, input).read<int, 8>(tile, next_delta, [&](int offset, const int (&deltas)[8]) {
    float batch[8];
    for (int i = 0; i < 8; ++i) batch[i] = field.decode<float>(level += deltas[i]).value;
    tile.store(samples, offset, batch, batch_storage);
  });
}
