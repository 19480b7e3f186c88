// The main kernel of a batch, which runs any of the library's kernels that pack or unpack on each
// tile of each array.
//
// Only the device knows how many tiles there are. A grid with a block for every tile that there
// could be would often be a third idle, and idle blocks take time too. So the grid is smaller, and
// a block takes a second turn if tiles are left over.
#pragma once

#include <library/batch/prefetch.cuh>
#include <library/batch/tile_job.cuh>

namespace warpbits::library::batch {

template <class AnyStream>
inline constexpr bool kReads = false;
template <>
inline constexpr bool kReads<Input> = true;

// `Ticketed` says whether the kernel's tiles look back, and so must start in order.
template <class Kernel, bool Ticketed>
class Batched {
  using SingleJob = typename Kernel::Arguments;
  using AnyStream = decltype(SingleJob::stream);

 public:
  static constexpr int kThreads = Kernel::kThreads;
  static constexpr int kMinBlocks = Kernel::kMinBlocks;

  struct Arguments {
    Batch batch;
    // Only the settings that all the arrays share are filled in.
    SingleJob job;
  };
  struct Storage {
    typename Kernel::Storage kernel;
    Assignment assignment;
    // The rest serves only tiles with tickets. The stream is kept as raw bytes because shared
    // memory cannot hold a type that has a constructor.
    alignas(Vector) u8 stream_storage[sizeof(AnyStream)];
    bool has_tile;
  };

  static WARPBITS_DEVICE void run(const Arguments& arguments, Storage& storage) {
#pragma unroll 1
    for (u32 turn = block_index();;) {
      if constexpr (Ticketed) {
        if (!run_by_ticket(arguments, storage, turn)) return;
      } else {
        if (!run_by_index(arguments, storage, turn)) return;
      }
      turn += block_count();
      if (turn >= arguments.batch.tile_count()) return;
      sync_block();
    }
  }

 private:
  // Has the block's last warp prefetch for later tiles. As for a single array, a writer prefetches
  // its values only if it looks back.
  static WARPBITS_DEVICE void prefetch_for_later_tiles(const Batch& batch, u32 turn) {
    if (warp_index() != kThreads / kWarpLanes - 1) return;
    prefetch_assignments(batch, turn);
    if constexpr (kReads<AnyStream>) {
      prefetch_later_streams(batch, turn);
    } else if constexpr (Ticketed) {
      prefetch_later_values(batch, turn);
    }
  }

  // Runs the tile whose number is `turn`, and returns false if there is no such tile.
  static WARPBITS_DEVICE bool run_by_index(const Arguments& arguments, Storage& storage, u32 turn) {
    const Batch& batch = arguments.batch;
    const auto run_tile = [&](const Assignment& assignment) {
      auto stream = bit_cast<AnyStream>(stream_of(batch, assignment));
      Kernel::run(TileJob<SingleJob>(arguments.job, batch, assignment, stream), storage.kernel);
    };
    if constexpr (kReads<AnyStream>) {
      const Assignment assignment = batch.assignments[turn];
      if (turn >= batch.tile_count()) return false;
      prefetch_for_later_tiles(batch, turn);
      run_tile(assignment);
    } else {
      // A writer has no registers to spare, so it keeps the Assignment in shared memory.
      if (thread_index() == 0) storage.assignment = batch.assignments[turn];
      if (turn >= batch.tile_count()) return false;
      prefetch_for_later_tiles(batch, turn);
      sync_block();
      run_tile(storage.assignment);
    }
    return true;
  }

  // Takes a ticket and runs that tile, or returns false if none is left. The stream is described in
  // shared memory, since its place may be found only during the look-back, by one warp.
  static WARPBITS_DEVICE bool run_by_ticket(const Arguments& arguments, Storage& storage,
                                            u32 turn) {
    const Batch& batch = arguments.batch;
    AnyStream& stream = *reinterpret_cast<AnyStream*>(storage.stream_storage);
    if (thread_index() == 0) {
      const u32 tile_count = batch.tile_count();
      const u64 ticket = atomic_add(batch.counters + kTicketCell, 1ull);
      storage.assignment = batch.assignments[ticket];
      storage.has_tile = ticket < tile_count;
      stream = bit_cast<AnyStream>(stream_of(arguments.batch, storage.assignment));
    }
    prefetch_for_later_tiles(batch, turn);
    sync_block();
    if (!storage.has_tile) return false;
    Kernel::run(TileJob<SingleJob>(arguments.job, batch, storage.assignment, stream),
                storage.kernel);
    return true;
  }
};

}  // namespace warpbits::library::batch
