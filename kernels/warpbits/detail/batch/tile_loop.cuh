// The loop in which a block takes tiles of a batch.
//
// Only the device knows how many tiles there are. A grid with a block for every tile that there
// could be would often be a third idle, and idle blocks take time too. So the grid is smaller, and
// a block takes a second turn if tiles are left over.
#pragma once

#include <warpbits/bit_cast.cuh>
#include <warpbits/detail/batch/prefetch.cuh>

namespace warpbits::detail::batch {

template <class AnyStream>
inline constexpr bool kReads = false;
template <>
inline constexpr bool kReads<Input> = true;

struct LoopStorage {
  Assignment assignment;
  // The rest serves only tiles with tickets. The stream is kept as raw bytes because shared memory
  // cannot hold a type that has a constructor.
  alignas(Vector) u8 stream[sizeof(Stream)];
  bool has_tile;
};

// `AnyStream` is Output or Input. `Ticketed` says whether tiles look back, and so must start in
// order.
template <class AnyStream, int Threads, bool Ticketed>
class TileLoop {
 public:
  // Calls `visit(assignment, stream)` for each of the block's tiles. Every thread of the block
  // calls it. The grid must have at most `max_tiles` blocks.
  template <class Visit>
  static WARPBITS_DEVICE void run(const Batch& batch, LoopStorage& storage, Visit visit) {
#pragma unroll 1
    for (u32 turn = block_index();;) {
      if constexpr (Ticketed) {
        if (!run_by_ticket(batch, storage, turn, visit)) return;
      } else {
        if (!run_by_index(batch, storage, turn, visit)) return;
      }
      turn += block_count();
      if (turn >= batch.tile_count()) return;
      sync_block();
    }
  }

 private:
  // Has the block's last warp prefetch for later tiles. As for a single array, a writer prefetches
  // its values only if it looks back.
  static WARPBITS_DEVICE void prefetch_for_later_tiles(const Batch& batch, u32 turn) {
    if (warp_index() != Threads / kWarpLanes - 1) return;
    prefetch_assignments(batch, turn);
    if constexpr (kReads<AnyStream>) {
      prefetch_later_streams(batch, turn);
    } else if constexpr (Ticketed) {
      prefetch_later_values(batch, turn);
    }
  }

  // Runs the tile whose number is `turn`, and returns false if there is no such tile.
  template <class Visit>
  static WARPBITS_DEVICE bool run_by_index(const Batch& batch, LoopStorage& storage, u32 turn,
                                           Visit& visit) {
    const auto run_tile = [&](const Assignment& assignment) {
      auto stream = bit_cast<AnyStream>(stream_of(batch, assignment));
      visit(assignment, stream);
    };
    if (turn >= batch.tile_count()) return false;
    if constexpr (kReads<AnyStream>) {
      const Assignment assignment = batch.assignments[turn];
      prefetch_for_later_tiles(batch, turn);
      run_tile(assignment);
    } else {
      // A writer has no registers to spare, so it keeps the Assignment in shared memory.
      if (thread_index() == 0) storage.assignment = batch.assignments[turn];
      prefetch_for_later_tiles(batch, turn);
      sync_block();
      run_tile(storage.assignment);
    }
    return true;
  }

  // Takes a ticket and runs that tile, or returns false if none is left. The stream is described in
  // shared memory, since its place may be found only during the look-back, by one warp.
  template <class Visit>
  static WARPBITS_DEVICE bool run_by_ticket(const Batch& batch, LoopStorage& storage, u32 turn,
                                            Visit& visit) {
    AnyStream& stream = *reinterpret_cast<AnyStream*>(storage.stream);
    if (thread_index() == 0) {
      const u32 tile_count = batch.tile_count();
      const u64 ticket = atomic_add(batch.counters + kTicketCell, 1ull);
      storage.has_tile = ticket < tile_count;
      if (ticket < tile_count) {
        storage.assignment = batch.assignments[ticket];
        stream = bit_cast<AnyStream>(stream_of(batch, storage.assignment));
      }
    }
    prefetch_for_later_tiles(batch, turn);
    sync_block();
    if (!storage.has_tile) return false;
    visit(storage.assignment, stream);
    return true;
  }
};

}  // namespace warpbits::detail::batch
