// Tells each thread which of its items are the last of a segment, and stores the segments' offsets.
//
// Most threads have no such item, so they do not each search the table of segments. Instead one
// warp finds the tile's segments and marks their ends in shared memory. An end belongs to the
// thread that has the item before it. Empty segments at the very start have no such item, and
// belong to the launch's first thread.
#pragma once

#include <warpbits/detail/segment_table.cuh>
#include <warpbits/detail/thread_padding.cuh>

namespace warpbits::detail {

template <int Threads>
struct MarkStorage {
  // Bit i says that a segment ends with the thread's item i.
  u32 ends[Threads];
  // For fixed widths only: the total padding after each thread's items, and how many bits past a
  // padding boundary the tile starts.
  u32 padding_bits[Threads];
  u32 phase;
  // Whether the tile may have more ends than the 32 that the first warp marks.
  u32 has_more_ends;
  // The number of the tile's first segment, or of one shortly before it. The arrays hold the ends
  // of the 32 segments from that one on, and for fixed widths their padding.
  u64 first_segment;
  u64 first_ends[kWarpLanes];
  u8 first_paddings[kWarpLanes];
};

// `Wide` allows a padding unit of over 32 bits. The functions that have `fixed` in their names do
// not work then.
template <int Threads, class Tile, bool Wide>
class SegmentMarks {
  static constexpr int kItems = Tile::kThreadItems;
  static_assert(kItems <= 32, "with segments, give each thread at most 32 items");

 public:
  // Every thread of the block constructs one, as this contains one or two barriers. `item_bits` is
  // used only by the functions that have `fixed` in their names.
  WARPBITS_DEVICE SegmentMarks(MarkStorage<Threads>& storage, const Stream& stream,
                               const Tile& tile, u32 item_bits)
      : storage_(storage), table_{stream, tile.item_count()}, tile_(tile), item_bits_(item_bits) {
    const int warp = warp_index();
    if (warp == 0) mark_first_ends();
    if (warp == Threads / kWarpLanes - 1) {
      table_.validate(u64{tile.index()} * kWarpLanes + lane_index(),
                      Tile::count(tile.item_count()) * kWarpLanes);
    }
    sync_block();
    if (storage.has_more_ends) {
      u64 segment = storage.first_segment + kWarpLanes + thread_index();
      while (mark(segment, table_.start_of(segment), table_.end_of(segment))) segment += Threads;
      sync_block();
    }
    ends_ = storage.ends[thread_index()];
    warp_ends_ = warp_or(ends_);
    pads_first_ = tile.first() == 0 && storage.first_ends[0] == 0;
  }

  WARPBITS_DEVICE PaddedOffsets<Wide> offsets() const {
    return {padding_mask<Wide>(table_.stream)};
  }

  WARPBITS_DEVICE PaddingGaps<Wide> gaps(u32 phase) const {
    return {offsets(), table_.stream.padding_ones ? ~0u : 0, phase, pads_first_, ends_, warp_ends_};
  }

  WARPBITS_DEVICE u32 fixed_phase() const { return storage_.phase; }
  WARPBITS_DEVICE u64 fixed_bit_count() const {
    return u64{item_bits_} * static_cast<u32>(tile_.size()) + storage_.padding_bits[thread_index()];
  }

  WARPBITS_DEVICE SegmentLengths<kItems, Wide> lengths() const {
    return {offsets(), tile_.size(), pads_first_, ends_, warp_ends_};
  }

  // Stores the offset after each segment that ends among this thread's items. `position` is the bit
  // at which those items start, and `bits_of(which)` returns the total length of the items in the
  // bit mask `which`. Whole warps call it.
  template <class BitsOf>
  WARPBITS_DEVICE void write_offsets(BitsOf bits_of, u64 position) const {
    if (!table_.stream.segment_offsets) return;
    const u64 first = tile_.first();
    if (first == 0) write_offset(0, position);
    const u64 warp_first = first - lane_index() * kItems;
    const u32 ends_before_warp = count_ones(ballot(nth_end(lane_index()) <= warp_first));
    if (!ends_ && !pads_first_) return;
    u32 from = 0;
    for (u64 nth = first ? count_ends_through(first, ends_before_warp) : 0;; ++nth) {
      // If an invalid end is less than the one before it, `len` wraps to a huge number and the loop
      // stops. So invalid ends cannot prolong it.
      const u64 len = nth_end(nth) - first - from;
      if (len > tile_.size() - from) return;
      position += bits_of(shift_left(zero_extend(~0u, len), from));
      position += offsets().padding_bits(position);
      write_offset(storage_.first_segment + nth + 1, position);
      from += len;
    }
  }

  // Stores the offsets for fixed widths. If the first warp marked all the tile's ends, it also
  // stores all their offsets, which is much faster than each thread finding its own.
  WARPBITS_DEVICE void write_fixed_offsets(u64 tile_start, u64 thread_start) const {
    if (storage_.has_more_ends || tile_.index() == 0) {
      return write_offsets([&](u32 which) { return u64{item_bits_} * count_ones(which); },
                           thread_start);
    }
    if (!table_.stream.segment_offsets || warp_index() != 0) return;
    const int lane = lane_index();
    const u64 items_before = storage_.first_ends[lane] - tile_.tile_first();
    const bool inside = items_before - 1 < tile_.tile_size();
    const u32 padding_bits = inside ? storage_.first_paddings[lane] : 0;
    const u64 end = items_before * item_bits_ + warp_scan(padding_bits, AddBits()) + padding_bits;
    if (inside) write_offset(storage_.first_segment + lane + 1, tile_start + end);
  }

 private:
  // Returns the end of segment `first_segment + nth`.
  WARPBITS_DEVICE u64 nth_end(u64 nth) const {
    return nth < kWarpLanes ? storage_.first_ends[nth]
                            : table_.end_of(storage_.first_segment + nth);
  }

  // Counts the segments from `first_segment` on that end at or before `item`, given that at least
  // `count` do. It uses an exponential search, because there are usually no more.
  WARPBITS_DEVICE u64 count_ends_through(u64 item, u64 count) const {
    u64 step = 1;
    for (; nth_end(count + step - 1) <= item; step *= 2) count += step;
    while (step /= 2) {
      if (nth_end(count + step - 1) <= item) count += step;
    }
    return count;
  }

  WARPBITS_DEVICE void mark_first_ends() const {
    const int lane = lane_index();
#pragma unroll
    for (int first = 0; first < Threads; first += kWarpLanes) {
      storage_.ends[first + lane] = 0;
      storage_.padding_bits[first + lane] = 0;
    }
    const u64 segment = lane + (tile_.index() ? table_.search_as_warp(tile_.tile_first()) : 0);
    const u64 start = table_.start_of(segment);
    const u64 end = table_.end_of(segment);
    storage_.first_ends[lane] = end;
    storage_.first_paddings[lane] = fixed_padding(segment, end - start);
    if (lane == 0) storage_.phase = 0;
    sync_warp();
    const bool marked = mark(segment, start, end);
    if (lane == kWarpLanes - 1) storage_.has_more_ends = marked;
    if (lane == 0) storage_.first_segment = segment;
    const u64 first = tile_.tile_first();
    if (first ? start <= first && first < end : lane == 0) {
      storage_.phase = fixed_distance(segment, first - start);
    }
  }

  // Returns how many bits past a padding boundary the first `items` items of a segment reach,
  // modulo 32. Every segment but the first starts on a boundary.
  WARPBITS_DEVICE u32 fixed_distance(u64 segment, u64 items) const {
    const u32 start = segment ? 0 : static_cast<u32>(table_.stream.status->start_bit);
    return start + static_cast<u32>(items) * item_bits_;
  }

  WARPBITS_DEVICE u32 fixed_padding(u64 segment, u64 len) const {
    return offsets().padding_bits(fixed_distance(segment, len));
  }

  // Marks a segment's end and returns true, unless that end lies outside the tile.
  WARPBITS_DEVICE bool mark(u64 segment, u64 start, u64 end) const {
    const u64 items_before = end - tile_.tile_first();
    if (items_before > tile_.tile_size() || (items_before == 0 && end != 0)) return false;
    const u32 last = larger(static_cast<u32>(items_before), 1u) - 1;
    const u32 padding_bits = fixed_padding(segment, end - start);
    atomic_or(&storage_.ends[last / kItems], items_before ? 1u << last % kItems : 0);
    atomic_add(&storage_.padding_bits[last / kItems], padding_bits);
    return true;
  }

  WARPBITS_DEVICE void write_offset(u64 entry, u64 position) const {
    if (entry < table_.stream.segment_offsets_len) {
      table_.stream.segment_offsets[entry] = position;
    } else {
      report(table_.stream, Fault::kOffsetsTooSmall, entry);
    }
  }

  MarkStorage<Threads>& storage_;
  SegmentTable table_;
  const Tile& tile_;
  u32 item_bits_;
  u32 ends_;
  u32 warp_ends_;
  bool pads_first_;
};

}  // namespace warpbits::detail
