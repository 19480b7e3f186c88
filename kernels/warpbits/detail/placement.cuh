// Checks that a tile may be read or written, and finds where its bits lie in the stream.
//
// Tiles work with relative offsets, which count from the start of the word that holds the launch's
// first bit. A relative offset has the same phase (its position within a 32-bit word) as the
// absolute one, and cannot overflow however large the start is. Where the padding's unit is wider
// than a word, that unit takes the word's place.
//
// Tiles communicate through cells, which are the 64-bit words of the launch's scratch memory.
// `launch.cuh` describes how they are laid out.
#pragma once

#include <warpbits/detail/launch_checks.cuh>
#include <warpbits/detail/look_back.cuh>
#include <warpbits/tile.cuh>

namespace warpbits::detail {

// What a reader's or a writer's call requires of the launch.
struct Needs {
  // The number of scratch cells that each tile must have. One is for its seam, the output word that
  // it shares with the next tile. A call that needs more does a look-back, and so needs a ticket.
  u32 cells;
  // Whether the call can handle a stream with segments.
  bool segments;
  // Whether it can handle a padding unit of over 32 bits.
  bool wide_padding = false;

  WARPBITS_DEVICE bool ticket() const { return cells > kFixedTileCells; }
};

// Checks the launch against `needs`, reports any fault, and returns whether the tile may proceed.
// Every thread of the block calls it, and gets the same answer. If a tile is refused then so is
// every later one, so no tile is left waiting for it.
template <class Tile>
WARPBITS_DEVICE bool admit(const Stream& stream, const Tile& tile, Needs needs) {
  if (!tile) return false;
  const bool lacks_scratch = u64{needs.cells} * (tile.index() + 1) > stream.tile_cells;
  const bool lacks_segments = !needs.segments && stream.padding_unit;
  const bool lacks_ticket = needs.ticket() && !has_ticket(tile);
  const bool has_wrong_block = !block_has_threads(Tile::kThreads);
  const bool has_wrong_padding = needs.segments && stream.version == kWidePaddingVersion &&
                                 (!needs.wide_padding || stream.padding_unit > kMaxPaddingShift);
  const bool has_wrong_version = !is_known_version(stream);
  Fault fault = Fault::kStateReused;
  if (likely(!(lacks_scratch | lacks_segments | lacks_ticket | has_wrong_block | has_wrong_padding |
               has_wrong_version))) {
    // If the ticket came from this stream, `next_tile` has already claimed its scratch.
    if (!needs.ticket() || has_ticket_from(tile, stream) || ballot(claim_scratch(stream)))
      return true;
  }
  if (thread_index() != 0) return false;
  if (lacks_scratch) fault = Fault::kScratchTooSmall;
  if (lacks_segments) fault = Fault::kNeedsSegments;
  if (lacks_ticket) fault = Fault::kNeedsTicket;
  if (has_wrong_block) fault = Fault::kWrongBlockSize;
  if (has_wrong_padding) fault = Fault::kInvalidPadding;
  if (has_wrong_version) fault = Fault::kWrongVersion;
  report(stream, fault, fault == Fault::kScratchTooSmall ? Tile::count(tile.item_count()) : 0);
  return false;
}

// Locates one scratch cell of every tile, in a launch whose tiles have tickets. `cell_offset` must
// be 0 for the seam's cell, or 1 for the look-back's.
//
// If the scratch is large enough, the tiles use the roomy spacing, which gives each its own 32-byte
// sector and so makes polling faster. Otherwise their pairs of cells are adjacent.
template <class Tile>
WARPBITS_DEVICE TileCells chained_cells(const Stream& stream, const Tile& tile, int cell_offset) {
  const bool roomy = tile.item_count() <= stream.tile_cells / kRoomyTileCells * Tile::kItems;
  return {stream.scratch + kTicketCells + cell_offset,
          u32(roomy ? kRoomyTileCells : kDenseTileCells)};
}

// The range of the stream that a launch may use, as read from its status. The limit is normally the
// capacity. When a launch reads what an earlier one wrote, `unwritten_bits` is the part of the
// capacity that the writer left unused, so the limit is the end of the written data.
struct Extent {
  u64 start_bit;
  u64 bit_limit;
  u32 phase_mask;

  WARPBITS_DEVICE explicit Extent(const Stream& stream, u32 mask = 31)
      : start_bit(stream.status->start_bit),
        bit_limit(stream.capacity_bits - stream.status->unwritten_bits),
        phase_mask(mask) {}

  WARPBITS_DEVICE u32 phase() const { return static_cast<u32>(start_bit) & phase_mask; }

  WARPBITS_DEVICE u64 absolute(u64 relative) const {
    return saturating_add(start_bit - phase(), relative);
  }

  // Returns the absolute start of a tile, or kNowhere if the tile ends past the limit.
  WARPBITS_DEVICE u64 place(u64 relative_begin, u64 relative_end) const {
    return absolute(relative_end) <= bit_limit ? start_bit - phase() + relative_begin : kNowhere;
  }

  // Updates the status for a tile whose end is known. It counts the first and last tiles, and for
  // the last it stores the launch's end and reports `if_past_limit` if that is out of range. One
  // thread of each tile calls this.
  template <class Tile>
  WARPBITS_DEVICE void record(const Stream& stream, const Tile& tile, u64 relative_end,
                              Fault if_past_limit) const {
    if (start_bit == kNowhere) return;
    if (tile.index() == 0 || tile.is_last())
      count_first_or_last_tile(stream, tile.index() == 0, tile.is_last());
    if (!tile.is_last()) return;
    store_relaxed(&stream.status->end_bit, absolute(relative_end));
    if (absolute(relative_end) > bit_limit) report(stream, if_past_limit);
  }
};

// The place of a tile of fixed-width items, which needs no look-back.
template <class Tile>
class FixedPlace {
 public:
  WARPBITS_DEVICE FixedPlace(const Stream& stream, const Tile& tile, u32 item_bits)
      : stream_(stream), tile_(tile), item_bits_(item_bits) {}

  // Returns the tile's start, or kNowhere if it does not fit.
  WARPBITS_DEVICE u64 start() const {
    const Extent extent(stream_);
    return extent.place(begin(extent), end(extent));
  }

  // Updates the status. Every thread of the block calls it once, at a point where it has few values
  // in registers, since this rare work would otherwise make them spill.
  WARPBITS_DEVICE void record(Fault if_past_limit) const {
    if (likely(tile_.index() != 0 && !tile_.is_last()) || thread_index() != 0) return;
    const Extent extent(stream_);
    extent.record(stream_, tile_, end(extent), if_past_limit);
    // Mark the scratch without checking it. Fixed-width tiles can tolerate used scratch, since
    // their seams detect stale cells, but a later launch with tickets must see that it was used.
    if (tile_.index() == 0) atomic_replace(stream_.scratch + kLaunchMarkCell, 0, launch_id() + 1);
  }

 private:
  WARPBITS_DEVICE u64 begin(const Extent& extent) const {
    // A tile has at most 2^20 items, so only the multiplication by its index can overflow.
    const u64 tile_bits = u64{Tile::kItems} * item_bits_;
    const bool overflows = tile_bits >> 32 && tile_.index() > kMaxBits / tile_bits;
    return extent.phase() + (overflows ? kMaxBits : tile_bits * tile_.index());
  }

  WARPBITS_DEVICE u64 end(const Extent& extent) const {
    return begin(extent) + u64{tile_.tile_size()} * item_bits_;
  }

  const Stream& stream_;
  const Tile& tile_;
  u32 item_bits_;
};

// Whether a type of tile must find the address of its own stream during the look-back.
//
// This serves a batch that writes streams of variable length end to end. There a stream's address
// depends on the lengths of the streams before it, which are known only while the kernel runs. Such
// a tile declares the type `PlacesStream`, and has a function `place_stream` that finds the address
// and updates the stream's words and capacity.
template <class Tile, class = void>
constexpr bool kPlacesStream = false;
template <class Tile>
constexpr bool kPlacesStream<Tile, typename Tile::PlacesStream> = true;

// Finds where a tile starts by a look-back over all earlier tiles. `Offsets` is PlainOffsets or
// PaddedOffsets: a scan operation whose function `offset` turns a result into a relative offset.
template <class Offsets>
class ChainedScan {
 public:
  // Publishes the tile's own total. Every thread of the block constructs one.
  template <class Tile>
  WARPBITS_DEVICE ChainedScan(const Stream& stream, const Tile& tile, Offsets offsets, u64 total)
      : look_back_(chained_cells(stream, tile, 1), tile.index()), offsets_(offsets), total_(total) {
    if (thread_index() == 0) look_back_.publish(LookBack::kPartial, total);
  }

  // Returns the tile's start, or kNowhere if it does not fit. Every thread of the block calls it.
  // Warp 0 does the look-back, and passes the result to the others through `shared` and a barrier.
  template <class Tile>
  WARPBITS_DEVICE u64 locate(const Stream& stream, const Tile& tile, Fault if_past_limit,
                             u64& shared) const {
    if (warp_index() == 0) {
      Extent extent(stream, offsets_.phase_mask());
      const u64 before = look_back_.template prefix<kLookBackRows>(extent.phase(), offsets_);
      const u64 through = offsets_(before, total_);
      if constexpr (kPlacesStream<Tile>) {
        // Publish first. `place_stream` may wait for earlier streams, and that must not hold up the
        // look-back of this stream's later tiles.
        if (lane_index() == 0) look_back_.publish(LookBack::kComplete, through);
        tile.place_stream(stream, extent, through);
      }
      if (lane_index() == 0) {
        if constexpr (!kPlacesStream<Tile>) look_back_.publish(LookBack::kComplete, through);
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

// The scan operation for a stream with no padding, in which offsets are plain sums of lengths.
struct PlainOffsets : AddBits {
  WARPBITS_DEVICE u64 offset(u64 value, u64 from = 0) const { return from + value; }
  WARPBITS_DEVICE u32 phase_mask() const { return 31; }
};

// The range of one thread's bits, counted from the start of its tile.
struct Span {
  u64 begin;
  u64 end;
  // The length of the whole tile.
  u64 total;
};

template <class Tile>
WARPBITS_DEVICE Span fixed_thread_span(const Tile& tile, u32 item_bits) {
  const u32 items_before = smaller<u32>(thread_index() * Tile::kThreadItems, tile.tile_size());
  const u64 begin = u64{items_before} * item_bits;
  return {begin, begin + u64(tile.size()) * item_bits, u64{tile.tile_size()} * item_bits};
}

}  // namespace warpbits::detail
