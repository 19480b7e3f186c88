// The shared memory in which a block works on a tile, and the steps that its threads take together.
// Every thread of the block must call each function here, other than those for a warp.
#pragma once

#include <warpbits/detail/block_scan.cuh>

#include <library/compact/tiling.cuh>

namespace warpbits::library::compact {

template <class Key>
struct Extremes {
  Key low;
  Key high;

  static WARPBITS_DEVICE Extremes none() {
    constexpr Key kHighest = static_cast<Key>(~Unsigned<sizeof(Key)>{0} >> 1);
    return {kHighest, ~kHighest};
  }

  WARPBITS_DEVICE void include(Key key) { low = smaller(low, key), high = larger(high, key); }

  WARPBITS_DEVICE Extremes of_warp() const {
    if constexpr (sizeof(Key) == 4) return {warp_min(low), warp_max(high)};
    Extremes all = *this;
#pragma unroll
    for (int distance = 1; distance < kWarpLanes; distance *= 2) {
      all = {smaller(all.low, shuffle_xor(all.low, distance)),
             larger(all.high, shuffle_xor(all.high, distance))};
    }
    return all;
  }
};

struct Workspace {
  // A word for each value. An encoder ends by building the tile's body here, and may touch the word
  // after it.
  alignas(Vector) u32 cells[kTileValues + 1];
  // The numbers of a sequence, or their low bits.
  alignas(Vector) u16 numbers[kTileValues];
  // A word for each run or each thread.
  alignas(Vector) u32 runs[kTileThreads];
  Box box;
  // The address of the tile's first value. Loading it from here takes fewer instructions for each
  // value than the sum that the compiler would otherwise keep apart.
  void* first_value;
  BlockScan<kTileThreads> block_scan;
  i64 of_warps[2][kTileWarps];

  // Finds the block's tile of the job's array, and ends with a barrier.
  template <class Pattern, class AnyJob>
  WARPBITS_DEVICE void locate(const AnyJob& job, u32 tile) {
    if (thread_index() == 0) {
      box = job.item_count
                ? job.parameters.tiling.box(tile, value_count(job, job.parameters.value_count))
                : Box{};
      first_value = static_cast<Pattern*>(job.values) + box.first_item;
    }
    sync_block();
  }

  // These two start with a barrier.
  template <class Key>
  WARPBITS_DEVICE Extremes<Key> extremes(Extremes<Key> own) {
    own = own.of_warp();
    sync_block();
    if (lane_index() == 0)
      of_warps[0][thread_index() / kWarpLanes] = own.low,
                                   of_warps[1][thread_index() / kWarpLanes] = own.high;
    sync_block();
    const u32 warp = lane_index() % kTileWarps;
    return Extremes<Key>{static_cast<Key>(of_warps[0][warp]), static_cast<Key>(of_warps[1][warp])}
        .of_warp();
  }
  WARPBITS_DEVICE Scanned scan(u64 own) {
    sync_block();
    return block_scan(own, AddBits());
  }
};

// Shares a tile's values among the threads, and calls `visit(value)` for each.
template <class Visit>
WARPBITS_DEVICE void for_each_value(u32 len, Visit visit) {
  constexpr u32 kBatch = 4;
  u32 value = thread_index();
#pragma unroll 1
  for (; value + (kBatch - 1) * kTileThreads < len; value += kBatch * kTileThreads) {
#pragma unroll
    for (u32 i = 0; i < kBatch; ++i) visit(value + i * kTileThreads);
  }
#pragma unroll 1
  for (; value < len; value += kTileThreads) visit(value);
}

// The same, but whole warps make the calls, so the last may be given values from `len` on.
template <class Visit>
WARPBITS_DEVICE void for_each_run(u32 len, Visit visit) {
#pragma unroll 2
  for (u32 first = warp_index() * kRunLen; first < len; first += kTileThreads)
    visit(first + lane_index());
}

// Numbers the literals, which are the values for which `is_literal(value)` is true. It uses `runs`.
template <class IsLiteral>
class Literals {
 public:
  WARPBITS_DEVICE Literals(Workspace& space, u32 len, IsLiteral is_literal)
      : space_(space), len_(len), is_literal_(is_literal) {}

  WARPBITS_DEVICE u32 count() const {
    sync_block();
    for_each_run(len_, [&](u32 value) {
      const u32 count = count_ones(marks(value));
      if (lane_index() == 0) space_.runs[value / kRunLen] = count;
    });
    sync_block();
    const Scanned scanned =
        space_.scan(thread_index() * kRunLen < len_ ? space_.runs[thread_index()] : 0);
    space_.runs[thread_index()] = static_cast<u32>(scanned.before);
    sync_block();
    return static_cast<u32>(scanned.total);
  }

  // Calls `visit(value, number)` for each literal, after `count`.
  template <class Visit>
  WARPBITS_DEVICE void for_each(Visit visit) const {
    for_each_run(len_, [&](u32 value) {
      const u32 own = marks(value);
      if (own >> lane_index() & 1)
        visit(value, space_.runs[value / kRunLen] + count_ones(own & lanes_below()));
    });
  }

 private:
  WARPBITS_DEVICE u32 marks(u32 value) const { return ballot(value < len_ && is_literal_(value)); }

  Workspace& space_;
  u32 len_;
  IsLiteral is_literal_;
};

}  // namespace warpbits::library::compact
