// Writes and uses the optional index that lies beside a stream. It holds the bit offset of every
// 4,096th item, and then that of the end. With an index, a reader's tiles need no ticket and no
// look-back.
#pragma once

#include <warpbits/detail/placement.cuh>

namespace warpbits::detail {

// The logarithm of the number of items from one entry to the next.
WARPBITS_DEVICE u32 index_shift(const Stream& stream) {
  return kIndexSpacingVaries ? stream.index_shift : kIndexShift;
}

// The number of the entry for `item`, which is either an indexed item or the item count.
WARPBITS_DEVICE u64 index_entry(const Stream& stream, u64 item) {
  return (item + (1ull << index_shift(stream)) - 1) >> index_shift(stream);
}

template <class Tile>
WARPBITS_DEVICE bool index_is_long_enough(const Stream& stream, const Tile& tile) {
  const u64 needed = index_entry(stream, tile.item_count()) + 1;
  if (needed <= stream.index_len) return true;
  if (thread_index() == 0) report(stream, Fault::kIndexTooSmall, needed);
  return false;
}

// Stores the entries that fall in this tile, which starts at bit `tile_start` of the stream. Every
// thread of the block calls it.
template <class Tile>
WARPBITS_DEVICE void write_index(const Stream& stream, const Tile& tile, u64 tile_start,
                                 const Span& span) {
  const u32 stride = 1u << index_shift(stream);
  const bool at_entry = static_cast<u32>(tile.first()) % stride == 0;
  if (!stream.index || !(at_entry || thread_index() == 0)) return;
  if (!index_is_long_enough(stream, tile)) return;
  if (stride % Tile::kThreadItems != 0) {
    if (thread_index() == 0) report(stream, Fault::kIndexUnaligned);
    return;
  }
  if (tile.size() && at_entry) {
    stream.index[index_entry(stream, tile.first())] = tile_start + span.begin;
  }
  if (tile.is_last() && thread_index() == 0) {
    stream.index[index_entry(stream, tile.item_count())] = tile_start + span.total;
  }
}

// Whether the stream has an index with an entry for the start of every tile.
template <class Tile>
WARPBITS_DEVICE bool index_places_tiles(const Stream& stream) {
  return stream.index && (Tile::kItems & ((1ull << index_shift(stream)) - 1)) == 0;
}

// Returns the tile's start according to the index, or kNowhere after a fault. `total` is the result
// of the scan over the tile's threads. One thread calls this.
//
// The index is not trusted. The first tile must start where the launch does, and every tile must
// end where the next one starts, so some tile reports any wrong entry that is used.
template <class Tile, class Offsets>
WARPBITS_DEVICE u64 locate_by_index(const Stream& stream, const Tile& tile, Offsets offsets,
                                    u64 total) {
  if (!index_is_long_enough(stream, tile)) return kNowhere;
  const Extent extent(stream, offsets.phase_mask());
  const u64 origin = extent.absolute(0);
  // With no items the one entry is the end.
  const u64 begin = tile.item_count()
                        ? stream.index[index_entry(stream, tile.tile_first())] - origin
                        : extent.phase();
  const u64 end = stream.index[index_entry(stream, tile.tile_first() + tile.tile_size())] - origin;
  const bool starts_right = tile.index() ? begin <= kMaxBits : begin == extent.phase();
  if (!starts_right || offsets.offset(total, begin) != end) {
    report(stream, Fault::kIndexMismatch, tile.tile_first());
    return kNowhere;
  }
  extent.record(stream, tile, end, Fault::kStreamTooShort);
  return extent.place(begin, end);
}

// A range of a stream's bits. The start is kNowhere if they cannot be read.
struct Stretch {
  u64 start;
  u64 bit_count;
};

// Returns the range between the index entries at the two ends of a tile, for a reader that cannot
// know the tile's length before it decodes it. The range must be at most `max_bits` long, and must
// start and end on multiples of `unit_bits`. Every thread of the block calls this, and gets the
// same answer. A fault's index is `fault_index()`, or else the tile's first item.
//
// The index is not trusted here either. The first tile must start where the launch does, and the
// caller must check that the tile's items end where the range does.
template <class Tile, class FaultIndex>
WARPBITS_DEVICE Stretch locate_between_entries(const Stream& stream, const Tile& tile, u64 max_bits,
                                               u32 unit_bits, FaultIndex fault_index) {
  if (!index_is_long_enough(stream, tile)) return {kNowhere, 0};
  const Extent extent(stream);
  const u64 begin = stream.index[index_entry(stream, tile.tile_first())];
  const u64 end = stream.index[index_entry(stream, tile.tile_first() + tile.tile_size())];
  const bool starts_right = tile.index() ? begin >= extent.start_bit : begin == extent.start_bit;
  if (!starts_right || (begin | end) % unit_bits != 0 || end < begin || end - begin > max_bits) {
    const Fault fault =
        extent.phase() % unit_bits ? Fault::kStartInsideByte : Fault::kIndexMismatch;
    if (thread_index() == 0) report(stream, fault, fault_index());
    return {kNowhere, 0};
  }
  if (thread_index() == 0) {
    extent.record(stream, tile, end - extent.absolute(0), Fault::kStreamTooShort);
  }
  return {end <= extent.bit_limit ? begin : kNowhere, end - begin};
}

template <class Tile>
WARPBITS_DEVICE Stretch locate_between_entries(const Stream& stream, const Tile& tile, u64 max_bits,
                                               u32 unit_bits = 1) {
  return locate_between_entries(stream, tile, max_bits, unit_bits,
                                [&] { return tile.tile_first(); });
}

}  // namespace warpbits::detail
