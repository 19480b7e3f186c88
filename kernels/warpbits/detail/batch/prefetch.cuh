// Prefetches what later tiles of a batch will read into the L2 cache. The kernels' own prefetches
// stop at the end of an array, so they do nothing for small arrays. This affects only speed.
//
// One whole warp of a block calls these. `tile` is the number of the block's tile, or is close to
// it.
#pragma once

#include <warpbits/detail/batch/batch.cuh>
#include <warpbits/detail/tuning.cuh>

namespace warpbits::detail::batch {

// Prefetches the Assignments of tiles that have yet to start, since the arrays will have pushed
// them out of the cache.
WARPBITS_DEVICE void prefetch_assignments(const Batch& batch, u32 tile) {
  // The distance is more tiles than can run at once.
  constexpr u32 kGroupTiles = 16, kDistance = 2048;
  if (lane_index() != 0 || tile % kGroupTiles != 0) return;
  if (tile + kDistance + kGroupTiles > batch.tile_count()) return;
  prefetch_to_cache(batch.assignments + tile + kDistance, kGroupTiles * sizeof(Assignment));
}

WARPBITS_DEVICE void prefetch_state(const Batch& batch, const Assignment& assignment) {
  if (assignment.tile == 0) prefetch_to_cache(assignment.status, sizeof(Status));
  prefetch_to_cache(batch.cells_of(assignment), kRoomyTileCells * sizeof(u64));
}

// Prefetches a later tile's state, and its values unless an earlier tile of its own array does so.
WARPBITS_DEVICE void prefetch_later_values(const Batch& batch, u32 tile) {
  constexpr u32 kDistance = 64;
  if (lane_index() != 0 || tile + kDistance >= batch.tile_count()) return;
  const Assignment& later = batch.assignments[tile + kDistance];
  prefetch_state(batch, later);
  const u64 first = u64{later.tile} * batch.tile_bytes;
  const u64 end = smaller(later.item_count * batch.item_bytes, first + batch.tile_bytes);
  if (batch.band_tiles || first >= end || first >= kArrayPrefetchBytes) return;
  prefetch_to_cache(static_cast<const u8*>(later.values) + first, static_cast<u32>(end - first));
}

// Prefetches the states and streams of later tiles. As for a single array, this is done in bursts:
// the first tiles of each period fetch for a whole period, starting a little way ahead.
WARPBITS_DEVICE void prefetch_later_streams(const Batch& batch, u32 tile) {
  constexpr u32 kPeriodTiles = 512, kDistance = 256;
  const u32 into_period = tile % kPeriodTiles, lane = lane_index();
  if (into_period >= kPeriodTiles / kBurstFactor || lane >= kBurstFactor) return;
  const u32 later_tile = tile - into_period + kDistance + into_period * kBurstFactor + lane;
  if (later_tile >= batch.tile_count()) return;
  const Assignment& later = batch.assignments[later_tile];
  if (later.item_count == 0) return;
  prefetch_state(batch, later);
  // Guess that the array's tiles have equal shares of its stream.
  const u64 tile_count = divide(later.item_count * batch.item_bytes - 1, batch.tile_bytes) + 1;
  const u64 share = smaller<u64>(later.capacity_bits / 8 / tile_count, kMaxPrefetchBytes);
  prefetch_to_cache(reinterpret_cast<const u8*>(later.words) + share * later.tile,
                    static_cast<u32>(share));
}

}  // namespace warpbits::detail::batch
