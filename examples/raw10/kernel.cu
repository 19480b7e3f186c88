// Reads and writes MIPI CSI-2 RAW10. Four pixels take five bytes: the high eight bits of each, and
// then a byte with their low two bits, the first pixel's lowest. An item is such a group, and a
// segment is a row, which is padded to the camera's stride.

#include <warpbits/warpbits.cuh>

using warpbits::Lsb;
using warpbits::PaddingUnits;
using warpbits::Rounds;

struct alignas(8) Group {
  warpbits::u16 pixels[4];
};

constexpr int kThreads = 256, kGroups = 8, kGroupBits = 40;
// There is room for a tile whose padding is a fifth of its pixels.
constexpr int kQueueBytes = kThreads * kGroups * 6;

extern "C" __global__ void __launch_bounds__(kThreads)
    decode(warpbits::Input input, warpbits::u64 count, Group* image) {
  using Reader =
      warpbits::SegmentReader<Lsb, kThreads, kQueueBytes, Rounds::kAny, PaddingUnits::kAny>;
  __shared__ union {
    Reader::Storage reader;
    warpbits::ArrayStorage<Group, kThreads, kGroups> groups;
  } storage;
  const auto tile = warpbits::next_tile<kThreads, kGroups>(input, count);
  Group mine[kGroups] = {};
  const bool read =
      Reader(storage.reader, input).read_fixed(tile, kGroupBits, [&](auto& bits, int i) {
        for (auto& pixel : mine[i].pixels) pixel = bits.get(8) << 2;
        for (auto& pixel : mine[i].pixels) pixel |= bits.get(2);
      });
  if (read) tile.store(image, mine, storage.groups);
}

extern "C" __global__ void __launch_bounds__(kThreads)
    encode(const Group* image, warpbits::u64 count, warpbits::Output output) {
  using Writer =
      warpbits::SegmentWriter<Lsb, kThreads, kQueueBytes, Rounds::kAny, PaddingUnits::kAny>;
  __shared__ Writer::Storage storage;
  const auto tile = warpbits::next_tile<kThreads, kGroups>(output, count);
  Group mine[kGroups];
  tile.load(image, mine);
  Writer(storage, output).write_fixed(tile, kGroupBits, [&](auto& bits, int i) {
    for (const warpbits::u32 pixel : mine[i].pixels) bits.put(pixel >> 2, 8);
    for (const warpbits::u32 pixel : mine[i].pixels) bits.put_low(pixel, 2);
  });
}
