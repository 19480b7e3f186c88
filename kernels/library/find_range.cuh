// The kernel that finds the lowest and highest finite value in an array of floats, leaving out a
// fill value. It compares integer keys that sort as the values do, which `src/layout/extremes.rs`
// explains.
#pragma once

#include <warpbits/warpbits.cuh>

namespace warpbits::library {

template <class Pattern, int Threads, int Items>
struct FindRange {
  static constexpr int kThreads = Threads;
  static constexpr int kMinBlocks = 4;

  struct Arguments {
    const Pattern* values;
    u64 item_count;
    // The result: the highest key, and the negated lowest key. Both must start as zeros.
    u64* extremes;
    u64 infinity;
    u64 fill_key;
  };
  struct Storage {};

  static WARPBITS_DEVICE void run(const Arguments& job, Storage&) {
    Word highest = 0;
    Word negated_lowest = 0;
    for (u32 index = detail::block_index();; index += detail::block_count()) {
      const Tile<Threads, Items> tile(job.item_count, index);
      if (!tile) break;
      Pattern values[Items];
      tile.load(job.values, values);
      tile.for_each([&](int i) {
        const Word magnitude = values[i] & (kSign - 1);
        const Word key = values[i] & kSign ? kSign - magnitude : kSign + magnitude;
        if (magnitude >= Word(job.infinity) || key == Word(job.fill_key)) return;
        highest = detail::larger(highest, key);
        negated_lowest = detail::larger(negated_lowest, kSign - key + kSign);
      });
    }
    raise(&job.extremes[0], highest);
    raise(&job.extremes[1], negated_lowest);
  }

 private:
  using Word = detail::Register<Pattern>;
  static constexpr Word kSign = Word{1} << (8 * sizeof(Pattern) - 1);

  // Raises `cell` to the highest key in the warp. All 32 lanes call it.
  static WARPBITS_DEVICE void raise(u64* cell, Word key) {
    const int lane = detail::thread_index() % detail::kWarpLanes;
    for (int distance = 1; distance < detail::kWarpLanes; distance *= 2) {
      key = detail::larger(key, detail::shuffle(key, lane ^ distance));
    }
    if (lane == 0 && key > detail::load_relaxed(cell)) detail::atomic_max(cell, key);
  }
};

}  // namespace warpbits::library
