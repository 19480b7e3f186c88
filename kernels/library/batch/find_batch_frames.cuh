// The kernel that builds an index for each adaptive stream of a batch.
//
// The arrays are dealt out to the blocks in turn. A short stream is walked by one thread, so that
// thousands of them wait for memory together. A long one takes the whole block.
#pragma once

#include <library/adaptive/find_frames.cuh>
#include <library/batch/batch.cuh>

namespace warpbits::library::batch {

template <class Pattern>
struct FindBatchFrames {
  using Finder = adaptive::FrameFinder<Pattern>;
  static constexpr int kThreads = Finder::kThreads;
  static constexpr int kMinBlocks = 4;
  // The most values that one thread takes alone.
  static constexpr u64 kMaxAloneValues = 32 * adaptive::kFrameValues;

  struct Arguments {
    Batch batch;
    Job<Input, adaptive::Codec> job;
  };
  struct Storage {
    typename Finder::Storage finder;
    // A bit for each thread of each warp, which is set if its array is long.
    u32 long_arrays[kThreads / kWarpLanes];
  };

  static WARPBITS_DEVICE void run(const Arguments& arguments, Storage& storage) {
    const Batch& batch = arguments.batch;
    if (batch.tile_count() == 0) return;
    for (u64 first = block_index(); first < batch.array_count;
         first += u64{block_count()} * kThreads) {
      const auto array_of = [&](u32 thread) { return first + u64{block_count()} * thread; };
      bool is_long = false;
      if (array_of(thread_index()) < batch.array_count) {
        with_finder(arguments, array_of(thread_index()), [&](const Finder& finder, u64 item_count) {
          is_long = item_count > kMaxAloneValues;
          if (!is_long) finder.find_alone();
        });
      }
      const u32 long_lanes = ballot(is_long);
      if (lane_index() == 0) storage.long_arrays[thread_index() / kWarpLanes] = long_lanes;
      sync_block();
      for (u32 warp = 0; warp < kThreads / kWarpLanes; ++warp) {
        for (u32 lanes = storage.long_arrays[warp]; lanes;) {
          const u32 lane = highest_bit(lanes);
          lanes ^= 1u << lane;
          with_finder(arguments, array_of(warp * kWarpLanes + lane),
                      [&](const Finder& finder, u64) { finder.find_together(storage.finder); });
        }
      }
      sync_block();
    }
  }

 private:
  template <class Use>
  static WARPBITS_DEVICE void with_finder(const Arguments& arguments, u64 array, Use use) {
    const Assignment assignment = arguments.batch.assignments[arguments.batch.first_tiles[array]];
    const Stream input = stream_of(arguments.batch, assignment);
    use(Finder(input, assignment.item_count, arguments.job.parameters), assignment.item_count);
  }
};

}  // namespace warpbits::library::batch
