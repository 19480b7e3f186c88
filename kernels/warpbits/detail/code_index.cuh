// The index of variable-length codes: the usual offsets, and then the bits of each run of 64 items
// in 16 bits. `src/layout/index.rs` mirrors it.
#pragma once

#include <warpbits/detail/index.cuh>

namespace warpbits::detail {

// It stands for any length of a run from this up.
constexpr u32 kRunEscape = 0xffff;

// The lengths of the runs, or null if the index is too short. All threads get the same answer.
template <class Tile>
WARPBITS_DEVICE u16* run_lengths(const Stream& stream, const Tile& tile) {
  constexpr u32 kEntryItems = kRunItems * kRunsPerEntry;
  const u64 offsets = index_entry(stream, tile.item_count()) + 1;
  const u64 needed = offsets + (tile.item_count() + kEntryItems - 1) / kEntryItems;
  if (needed <= stream.index_len) return reinterpret_cast<u16*>(stream.index + offsets);
  if (thread_index() == 0) report(stream, Fault::kIndexTooSmall, needed);
  return nullptr;
}

// All threads call this, each with the bits of its own items.
template <class Tile>
WARPBITS_DEVICE void write_run_lengths(const Stream& stream, const Tile& tile, u64 bit_count) {
  static_assert(kRunItems % Tile::kThreadItems == 0 &&
                    Tile::kItems % (kRunItems * kRunsPerEntry) == 0 && Tile::kThreadItems > 1,
                "give each thread 2, 4, 8, 16, 32 or 64 items, and the tile a multiple of 256");
  constexpr int kRunLanes = kRunItems / Tile::kThreadItems;
  u16* lengths = stream.index ? run_lengths(stream, tile) : nullptr;
  if (!lengths) return;
  u32 sum = static_cast<u32>(smaller<u64>(bit_count, kRunEscape));
#pragma unroll
  for (int distance = 1; distance < kRunLanes; distance *= 2)
    sum += shuffle(sum, lane_index() ^ distance);
  // The runs past the last fill out its entry with zeros.
  const u64 entry_first = tile.first() / (kRunItems * kRunsPerEntry) * (kRunItems * kRunsPerEntry);
  if (thread_index() % kRunLanes == 0 && entry_first < tile.item_count()) {
    lengths[tile.first() / kRunItems] = static_cast<u16>(smaller(sum, +kRunEscape));
  }
}

}  // namespace warpbits::detail
