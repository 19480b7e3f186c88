// Encodes 16-bit samples as FLAC subframes. Each tile becomes the subframe of one FLAC frame. Its
// block picks the best of FLAC's fixed predictors and a Rice parameter for each partition, and
// writes the residuals as one padded segment.
#include <warpbits/warpbits.cuh>

using warpbits::u32;

constexpr int kThreads = 512, kItems = 8, kFrame = kThreads * kItems;
constexpr int kMaxOrder = 4, kPartitionOrder = 3, kPartitions = 1 << kPartitionOrder;

// Turns the residuals of one predictor order into those of the next, by taking differences.
// `history[kMaxOrder + i]` is the residual of the thread's sample `i`.
__device__ void raise_order(int (&history)[kMaxOrder + kItems]) {
  for (int i = kMaxOrder + kItems - 1; i > 0; --i) history[i] -= history[i - 1];
}

extern "C" __global__ void __launch_bounds__(kThreads)
    subframes(const short* samples, warpbits::u64 count, warpbits::Output output) {
  using Writer = warpbits::SegmentWriter<warpbits::Msb, kThreads, 2 * kFrame>;
  __shared__ Writer::Storage storage;
  __shared__ u32 sums[kMaxOrder + 1][kPartitions];

  const auto tile = warpbits::next_tile<kThreads, kItems>(output, count);
  const int size = tile.tile_size(), first = threadIdx.x * kItems;
  // FLAC's partitions must have equal sizes, so a short last tile has only one.
  const int partition_order = size == kFrame ? kPartitionOrder : 0;
  const int partition_size = size >> partition_order;
  const int partition = first / (kFrame >> partition_order);

  int history[kMaxOrder + kItems], trial[kMaxOrder + kItems];
  for (int i = 0; i < kMaxOrder + kItems; ++i) {
    const int at = first + i - kMaxOrder;
    history[i] = trial[i] = at >= 0 && at < size ? samples[tile.tile_first() + at] : 0;
  }

  if (threadIdx.x < kPartitions) {
    for (auto& of_order : sums) of_order[threadIdx.x] = 0;
  }
  __syncthreads();
  for (int order = 0; order <= kMaxOrder; ++order, raise_order(trial)) {
    u32 sum = 0;
    tile.for_each([&](int i) {
      if (first + i >= order) sum += warpbits::zigzag(trial[kMaxOrder + i]);
    });
    atomicAdd(&sums[order][partition], sum);
  }
  __syncthreads();

  int order = 0;
  u32 least = ~0u;
  for (int tried = 0; tried <= kMaxOrder && tried < size; ++tried) {
    u32 total = 0;
    for (const u32 sum : sums[tried]) total += sum;
    if (total < least) order = tried, least = total;
  }
  for (int i = 0; i < order; ++i) raise_order(history);
  const int parameter = min(31 - __clz(sums[order][partition] / max(partition_size, 1) | 1), 14);

  Writer(storage, output).write(tile, [&](auto& bits, int i) {
    const int at = first + i;
    if (at == 0) bits.put((8 + order) << 1, 8);
    if (at < order) return bits.put_signed(samples[tile.first() + i], 16);
    if (at == order) bits.put(partition_order, 6);
    if (at == order || at == partition * partition_size) bits.put(parameter, 4);
    bits.put_rice(warpbits::zigzag(history[kMaxOrder + i]), parameter);
  });
}
