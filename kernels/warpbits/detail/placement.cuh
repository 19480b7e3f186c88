// Putting a tile in its stream: the checks before a collective, and where the tile's bits lie.
//
// Tiles work in relative offsets, which count from the start of the word that holds the launch's
// first bit. They keep the phase of absolute ones, and cannot overflow however large the start is.
#pragma once

#include <warpbits/detail/launch_checks.cuh>
#include <warpbits/detail/look_back.cuh>
#include <warpbits/tile.cuh>

namespace warpbits::detail {

// What a collective needs of its launch.
struct Needs {
  // The least scratch for each tile. With more than a seam's, tiles wait for each other.
  u32 cells;
  bool segments;

  WARPBITS_DEVICE bool ticket() const { return cells > kFixedTileCells; }
};

// Whether the tile can go ahead: the same answer in all its threads. If a tile is refused then so
// is every later one, and none waits for it.
template <class Tile>
WARPBITS_DEVICE bool admit(const Stream& stream, const Tile& tile, Needs needs) {
  if (!tile) return false;
  Fault fault = Fault::kNone;
  if (u64{needs.cells} * (tile.index() + 1) > stream.tile_cells) fault = Fault::kScratchTooSmall;
  if (!needs.segments && stream.padding_unit) fault = Fault::kNeedsSegments;
  if (needs.ticket() && !has_ticket(tile)) fault = Fault::kNeedsTicket;
  if (!block_has_threads(Tile::kThreads)) fault = Fault::kWrongBlockSize;
  if (stream.version != kVersion) fault = Fault::kWrongVersion;
  // `next_tile` has claimed the scratch of the stream that gave the ticket.
  if (fault == Fault::kNone) {
    return !needs.ticket() || has_ticket_from(tile, stream) || claim_scratch(stream);
  }
  if (thread_index() == 0) {
    report(stream, fault, fault == Fault::kScratchTooSmall ? Tile::count(tile.item_count()) : 0);
  }
  return false;
}

// The cells of tiles with tickets: 0 for the seam's, 1 for the offset's.
template <class Tile>
WARPBITS_DEVICE TileCells chained_cells(const Stream& stream, const Tile& tile, int which) {
  const bool roomy = tile.item_count() <= stream.tile_cells / kRoomyTileCells * Tile::kItems;
  return {stream.scratch + kTicketCells + which, u32(roomy ? kRoomyTileCells : kDenseTileCells)};
}

// The bounds of a launch, as its status has them.
struct Extent {
  u64 start_bit;
  u64 bit_limit;

  WARPBITS_DEVICE explicit Extent(const Stream& stream)
      : start_bit(stream.status->start_bit),
        bit_limit(stream.capacity_bits - stream.status->unwritten_bits) {}

  WARPBITS_DEVICE u32 phase() const { return start_bit % 32; }

  WARPBITS_DEVICE u64 absolute(u64 relative) const {
    return saturating_add(start_bit - phase(), relative);
  }

  // Where a tile starts in the stream, or kNowhere if it does not fit.
  WARPBITS_DEVICE u64 place(u64 relative_begin, u64 relative_end) const {
    return absolute(relative_end) <= bit_limit ? start_bit - phase() + relative_begin : kNowhere;
  }

  // One thread of each tile calls this. The last tile's end is the launch's.
  template <class Tile>
  WARPBITS_DEVICE void record(const Stream& stream, const Tile& tile, u64 relative_end,
                              Fault if_past_limit) const {
    if (start_bit == kNowhere) return;
    if (tile.index() == 0 || tile.is_last()) count_run(stream, tile.index() == 0, tile.is_last());
    if (!tile.is_last()) return;
    store_relaxed(&stream.status->end_bit, absolute(relative_end));
    if (absolute(relative_end) > bit_limit) report(stream, if_past_limit);
  }
};

// Where a tile of fixed-width items starts, or kNowhere. All threads call it.
template <class Tile>
WARPBITS_DEVICE u64 locate_fixed(const Stream& stream, const Tile& tile, u32 item_bits,
                                 Fault if_past_limit) {
  const Extent extent(stream);
  // A tile has at most 2^20 items, so only the product with its index can overflow.
  const u64 tile_bits = u64{Tile::kItems} * item_bits;
  const bool overflows = tile_bits >> 32 && tile.index() > kMaxBits / tile_bits;
  const u64 begin = extent.phase() + (overflows ? kMaxBits : tile_bits * tile.index());
  const u64 end = begin + u64{tile.tile_size()} * item_bits;
  if (thread_index() == 0) {
    extent.record(stream, tile, end, if_past_limit);
    // Fixed widths can run again on used scratch, but tiles with tickets cannot follow them.
    if (tile.index() == 0) atomic_replace(stream.scratch + kLaunchMarkCell, 0, launch_id() + 1);
  }
  return extent.place(begin, end);
}

// Finds a tile's place from the values of all earlier ones. `Offsets` combines values as a scan's
// operation does, and turns one into a relative offset with `offset`.
template <class Offsets>
class Chain {
 public:
  // Publishes the tile's own value. All threads construct it.
  template <class Tile>
  WARPBITS_DEVICE Chain(const Stream& stream, const Tile& tile, Offsets offsets, u64 total)
      : look_back_(chained_cells(stream, tile, 1), tile.index()), offsets_(offsets), total_(total) {
    if (thread_index() == 0) look_back_.publish(LookBack::kPartial, total);
  }

  // The tile's start, or kNowhere. All threads call it. Warp 0 looks back, and tells the others
  // through `shared`, across a barrier.
  template <class Tile>
  WARPBITS_DEVICE u64 locate(const Stream& stream, const Tile& tile, Fault if_past_limit,
                             u64& shared) const {
    if (warp_index() == 0) {
      const Extent extent(stream);
      const u64 before = look_back_.template prefix<kLookBackRows>(extent.phase(), offsets_);
      const u64 through = offsets_(before, total_);
      if (lane_index() == 0) {
        look_back_.publish(LookBack::kComplete, through);
        shared = extent.place(offsets_.offset(before), offsets_.offset(through));
        extent.record(stream, tile, offsets_.offset(through), if_past_limit);
      }
    }
    sync_block();
    return shared;
  }

 private:
  LookBack look_back_;
  Offsets offsets_;
  u64 total_;
};

// Offsets with no padding: plain sums.
struct PlainOffsets : AddBits {
  WARPBITS_DEVICE u64 offset(u64 value, u64 from = 0) const { return from + value; }
};

// One thread's bits, counted from the start of its tile.
struct Span {
  u64 begin;
  u64 end;
  // The bits of the whole tile.
  u64 total;
};

template <class Tile>
WARPBITS_DEVICE Span fixed_thread_span(const Tile& tile, u32 item_bits) {
  const u32 items_before = smaller<u32>(thread_index() * Tile::kThreadItems, tile.tile_size());
  const u64 begin = u64{items_before} * item_bits;
  return {begin, begin + u64(tile.size()) * item_bits, u64{tile.tile_size()} * item_bits};
}

}  // namespace warpbits::detail
