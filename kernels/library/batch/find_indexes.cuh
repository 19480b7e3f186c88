// The kernel that builds an index for each stream of a batch. `Finder` is as in `find_index.cuh`.
//
// The arrays are dealt out to the blocks in turn. A short stream may be walked by one thread, so
// that thousands of them wait for memory together. Any other takes the whole block.
#pragma once

#include <warpbits/detail/batch/batch.cuh>

#include <library/find_index.cuh>

namespace warpbits::library::batch {

using namespace detail;
using namespace detail::batch;

template <class Finder, int Threads, int MinBlocks>
struct FindIndexes {
  static constexpr int kThreads = Threads;
  static constexpr int kMinBlocks = MinBlocks;

  struct Arguments {
    Batch batch;
    Job<Input, typename Finder::Parameters> job;
  };
  struct Storage {
    typename Finder::Storage finder;
    WalkStorage<Threads> walk;
    // A bit for each thread of each warp, which is set if its array takes the whole block.
    u32 long_arrays[kThreads / kWarpLanes];
  };

  static WARPBITS_DEVICE void run(const Arguments& arguments, Storage& storage) {
    const Batch& batch = arguments.batch;
    if (batch.tile_count() == 0) return;
    const Finder finder(arguments.job, storage.finder);
    for (u64 first = block_index(); first < batch.array_count;
         first += u64{block_count()} * kThreads) {
      const auto array_of = [&](u32 thread) { return first + u64{block_count()} * thread; };
      bool is_long = array_of(thread_index()) < batch.array_count;
      if constexpr (Finder::kMaxAloneItems != 0) {
        if (is_long) {
          const Assignment own = first_tile_of(batch, array_of(thread_index()));
          is_long = own.item_count > Finder::kMaxAloneItems;
          if (!is_long) finder.find_alone(stream_of(batch, own), own.item_count);
        }
      }
      const u32 long_lanes = ballot(is_long);
      if (lane_index() == 0) storage.long_arrays[thread_index() / kWarpLanes] = long_lanes;
      sync_block();
      for (u32 warp = 0; warp < kThreads / kWarpLanes; ++warp) {
        for (u32 lanes = storage.long_arrays[warp]; lanes;) {
          const u32 lane = highest_bit(lanes);
          lanes ^= 1u << lane;
          const Assignment shared = first_tile_of(batch, array_of(warp * kWarpLanes + lane));
          finder.find(storage.walk, stream_of(batch, shared), shared.item_count, {0, 1});
        }
      }
      sync_block();
    }
  }

 private:
  static WARPBITS_DEVICE Assignment first_tile_of(const Batch& batch, u64 array) {
    return batch.assignments[batch.first_tiles[array]];
  }
};

}  // namespace warpbits::library::batch
