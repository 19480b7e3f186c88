// The kernel that counts how often each symbol occurs, for building a Huffman code. Its output is
// not a bit stream but an array with a 64-bit count for each symbol, which must start as zeros.
#pragma once

#include <library/codes/coded.cuh>

namespace warpbits::library {

template <class Fields, Fold How, int Threads, int Items>
struct Histogram {
  static constexpr int kThreads = Threads;
  static constexpr int kMinBlocks = 4;
  using Element = typename Fields::Element;
  using Arguments = Job<Output, typename Fields::Parameters>;
  // Symbols below this are the common ones, so each block counts them in shared memory first.
  static constexpr u32 kSharedSymbols = 8192;
  // A block works through its items in steps, with this many for each thread in a step.
  static constexpr int kStepItems = sizeof(Element) == 8 ? 8 : 16;

  struct Storage {
    u32 counts[kSharedSymbols];
  };

  static WARPBITS_DEVICE void run(const Arguments& job, Storage& storage) {
    const detail::Stream& output = job.stream;
    u64* totals = reinterpret_cast<u64*>(output.words);
    const u32 shared_count =
        static_cast<u32>(detail::smaller<u64>(output.capacity_bits / 64, kSharedSymbols));
    for (u32 symbol = detail::thread_index(); symbol < shared_count; symbol += Threads)
      storage.counts[symbol] = 0;
    detail::sync_block();
#pragma unroll 1
    for (u32 step = 0; step < Items / kStepItems; ++step) {
      const Tile<Threads, kStepItems> tile(job.item_count,
                                           detail::block_index() * (Items / kStepItems) + step);
      if (!tile) break;
      Element values[kStepItems];
      tile.load(static_cast<const Element*>(job.values), values);
      to_numbers<How>(Fields(job, tile), job.stream, tile, values);
      tile.for_each([&](int i) {
        const u32 symbol = static_cast<u32>(values[i]);
        if (symbol < kSharedSymbols) {
          detail::atomic_add(storage.counts + symbol, 1u);
        } else {
          detail::atomic_add(totals + symbol, 1ull);
        }
      });
    }
    detail::sync_block();
    for (u32 symbol = detail::thread_index(); symbol < shared_count; symbol += Threads) {
      if (const u64 count = storage.counts[symbol]) detail::atomic_add(totals + symbol, count);
    }
  }
};

}  // namespace warpbits::library
