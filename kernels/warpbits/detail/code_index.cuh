// The index of a variable-length code. It holds the offsets that every index has, followed by the
// length in bits of each run of 64 items, as 16-bit numbers. `src/layout/index.rs` mirrors it.
#pragma once

#include <warpbits/detail/index.cuh>

namespace warpbits::detail {

// The length that is recorded for a run of this many bits or more.
constexpr u32 kRunEscape = 0xffff;

// Returns the array of run lengths within the index, or reports a fault and returns null if the
// index is too short. All threads get the same answer.
template <class Tile>
WARPBITS_DEVICE u16* run_lengths(const Stream& stream, const Tile& tile) {
  constexpr u32 kEntryItems = kRunItems * kRunsPerEntry;
  const u64 offsets = index_entry(stream, tile.item_count()) + 1;
  const u64 needed = offsets + (tile.item_count() + kEntryItems - 1) / kEntryItems;
  if (needed <= stream.index_len) return reinterpret_cast<u16*>(stream.index + offsets);
  if (thread_index() == 0) report(stream, Fault::kIndexTooSmall, needed);
  return nullptr;
}

// Stores the lengths of the tile's runs, if the stream has an index. Every thread of the block
// calls it, with the total length of its own items.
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
  // Threads past the last item store zeros, up to the end of the last 64-bit entry.
  const u64 entry_first = tile.first() / (kRunItems * kRunsPerEntry) * (kRunItems * kRunsPerEntry);
  if (thread_index() % kRunLanes == 0 && entry_first < tile.item_count()) {
    lengths[tile.first() / kRunItems] = static_cast<u16>(smaller(sum, +kRunEscape));
  }
}

}  // namespace warpbits::detail
