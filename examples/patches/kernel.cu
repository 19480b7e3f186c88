// A lossy codec for 2-D fields of floats. Each warp makes one frame from a patch of 32 by 32
// values. It rounds them to levels, predicts each level from its left, upper and upper-left
// neighbours, and writes each row's errors in a Rice code with an order of its own.
//
// A frame is its length in bytes (16 bits), the patch's first level (24 bits), each row's order
// (5 bits each), and then a run for each row. The field's sides must be multiples of 32.

#include <warpbits/warpbits.cuh>

using warpbits::u32;
using warpbits::u64;
using Quantizer = warpbits::FastQuantizer<22>;

constexpr int kSide = 32;
constexpr u32 kOriginBit = 16;
constexpr u32 kOrdersBit = kOriginBit + 24;
constexpr u32 kRunsBit = kOrdersBit + 5 * kSide;
// An error has at most 24 bits, and a row's order gives its codes at most 27 bits on average.
constexpr int kMaxFrameBytes = 3576;

// Memory is read and written by columns, so that a warp's accesses are adjacent, but a lane codes a
// row. A patch is turned from one to the other in shared memory. The padding avoids bank conflicts.
struct alignas(16) Row {
  int numbers[kSide];
  int padding[4];
};
using Patch = Row[kSide];

// The top of this lane's column, in the warp's patch. Patches are numbered row by row.
template <class Tile, class Float>
__device__ Float* column_of(const Tile& tile, Float* field, u32 width) {
  const u32 patch = tile.first() / (kSide * kSide), across = width / kSide;
  return field + u64{patch / across} * kSide * width + patch % across * kSide + threadIdx.x % kSide;
}

extern "C" __global__ void __launch_bounds__(256, 4)
    encode(const float* field, u64 count, u32 width, float step, warpbits::Output output) {
  using Writer = warpbits::FrameWriter<warpbits::Msb, 256, kMaxFrameBytes>;
  __shared__ union {
    Writer::Storage writer;
    Patch patches[8];
  } storage;
  const auto tile = warpbits::next_tile<256, kSide>(output, count);
  const int lane = threadIdx.x % kSide;
  Patch& patch = storage.patches[threadIdx.x / kSide];

  float values[kSide] = {};
  if (tile.size()) {
    const float* column = column_of(tile, field, width);
    for (int y = 0; y < kSide; ++y) values[y] = column[u64{width} * y];
  }
  const auto quantizer = Quantizer::fixed(step);
  const warpbits::Converted<int> first = quantizer.level(values[0]);
  const int origin = __shfl_sync(~0u, first.fits ? first.value : 0, 0);
  // A smaller step would make every level zero.
  bool all_fit = step >= 0x1p-126f;
  for (int y = 0, above = origin; y < kSide; ++y) {
    const warpbits::Converted<int> rounded = quantizer.level(values[y]);
    const int level = rounded.fits ? rounded.value : above;
    patch[y].numbers[lane] = level - above;
    above = level;
    all_fit &= rounded.fits;
  }
  __syncwarp();

  const Row row = patch[lane];
  u32 errors[kSide], sum = 0;
  for (int x = 0; x < kSide; ++x) {
    sum += errors[x] = warpbits::zigzag(row.numbers[x] - (x ? row.numbers[x - 1] : 0));
  }
  const u32 order = 31 - __clz(sum / kSide | 1);
  const auto emit = [&](auto& bits) {
    bits.require(all_fit);
    bits.put_rice_array(errors, order);
  };

  const warpbits::FrameRuns runs = Writer::measure_runs(emit);
  const u32 byte_len = (kRunsBit + runs.bit_len() + 7) / 8;
  Writer(storage.writer, output).write(tile, byte_len, [&](auto& frame) {
    frame.put_runs(kRunsBit, runs, emit);
    frame.put_low(kOrdersBit + 5 * lane, order, 5);
    if (lane == 0) frame.put_low(0, u64{byte_len} << 24 | (origin & 0xffffff), 40);
  });
}

// Builds the index of a stream that has lost it. Launch about one block for every 512 patches.
extern "C" __global__ void __launch_bounds__(256) find_patches(warpbits::Input input, u64 count) {
  using Builder = warpbits::IndexBuilder<warpbits::Msb, 256>;
  __shared__ Builder::Storage storage;
  Builder(storage, input).find_frames<kSide * kSide, kMaxFrameBytes>(count, [](auto& frame) {
    return frame.get(0, 16);
  });
}

extern "C" __global__ void __launch_bounds__(128)
    decode(warpbits::Input input, u64 count, u32 width, float step, float* field) {
  using Reader = warpbits::FrameReader<warpbits::Msb, 128, kMaxFrameBytes>;
  __shared__ union {
    Reader::Storage reader;
    Patch patches[4];
  } storage;
  const auto tile = warpbits::block_tile<128, kSide>(count);
  const int lane = threadIdx.x % kSide;

  u32 errors[kSide], level = 0;
  bool has_row = false;
  const auto frame_bytes = [](auto& frame) { return frame.get(0, 16); };
  Reader(storage.reader, input).read(tile, frame_bytes, [&](auto& frame) {
    level = frame.get(kOriginBit, 24);
    const u32 order = frame.get(kOrdersBit + 5 * lane, 5);
    has_row = frame.get_runs(kRunsBit, [&](auto& bits) { bits.get_rice_array(errors, order); });
  });
  if (!has_row) return;

  Patch& patch = storage.patches[threadIdx.x / kSide];
  u32 sum = 0;
  for (int x = 0; x < kSide; ++x) patch[lane].numbers[x] = sum += warpbits::unzigzag(errors[x]);
  __syncwarp();
  const auto quantizer = Quantizer::fixed(step);
  float* column = column_of(tile, field, width);
  for (int y = 0; y < kSide; ++y) {
    column[u64{width} * y] = quantizer.decode<float>(level += patch[y].numbers[lane]).value;
  }
}
