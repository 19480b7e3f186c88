// The padding among one thread's items: how long it makes them, and passing it. Bit i of `ends`
// says that a segment ends with item i.
#pragma once

#include <warpbits/detail/block_scan.cuh>
#include <warpbits/detail/padded_offsets.cuh>
#include <warpbits/detail/placement.cuh>

namespace warpbits::detail {

// For an ItemLoop.
struct PaddingGaps {
  static constexpr bool kMayPad = true;

  PaddedOffsets offsets;
  u32 fill;
  // What to add to a sink's or a source's phase to get the stream's.
  u32 phase;
  bool pads_first;
  u32 ends;
  // The ends of the whole warp, so that it branches as one.
  u32 warp_ends;

  WARPBITS_DEVICE bool among(int first, int count) const {
    return warp_ends >> first & ((1 << count) - 1);
  }

  template <class End>
  WARPBITS_DEVICE void pass(End& end, int i) const {
    const bool pads = i < 0 ? pads_first : ends >> i & 1;
    end.pad(fill, pads ? offsets.padding_bits(phase + end.phase()) : 0);
  }
};

// One thread's items and padding.
struct Measured {
  static constexpr u32 kUnknown = ~0u;

  u64 move;
  // The bits before its end, if it has just one and they are few.
  u32 head_bits;
};

// For items of varying widths. `item_bits(i)` is the length of item i.
template <int Items>
struct SegmentLengths {
  PaddedOffsets offsets;
  int size;
  bool pads_first;
  u32 ends;
  u32 warp_ends;

  template <class ItemBits>
  WARPBITS_DEVICE Measured measure(ItemBits& item_bits) const {
    if (likely(size == Items && !pads_first && count_ones(ends) <= 1)) {
      const Measured quick =
          warp_ends ? measure_narrow(item_bits, ends) : measure_narrow(item_bits, 0);
      if (likely(quick.head_bits != Measured::kUnknown)) return quick;
    }
    u64 move = pads_first ? PaddedOffsets::kBoundary : 0;
    u32 items = zero_extend(~0u, size);
    for (u32 later_ends = ends; items; later_ends &= later_ends - 1) {
      const u32 stretch = items & (later_ends ^ (later_ends - 1));
      move = offsets(move, sum(item_bits, stretch));
      if (later_ends) move = offsets(move, PaddedOffsets::kBoundary);
      items ^= stretch;
    }
    return {move, Measured::kUnknown};
  }

  // The length of the items in the mask `which`.
  template <class ItemBits>
  static WARPBITS_DEVICE u64 sum(ItemBits& item_bits, u32 which) {
    u64 bit_count = 0;
#pragma unroll
    for (int i = 0; i < Items; ++i) {
      if (which >> i & 1) bit_count += item_bits(i);
    }
    return bit_count;
  }

 private:
  // The usual case in one pass of 32-bit sums. `end` has at most one bit.
  template <class ItemBits>
  WARPBITS_DEVICE Measured measure_narrow(ItemBits& item_bits, u32 end) const {
    u32 bit_count = 0, head_bits = 0;
    bool narrow = true;
#pragma unroll
    for (int i = 0; i < Items; ++i) {
      const u64 more = item_bits(i);
      narrow &= more < kNarrowLimit / 2;
      bit_count += static_cast<u32>(more);
      if (end >> i & 1) head_bits = bit_count;
    }
    return {end ? offsets.with_boundary(head_bits, bit_count) : bit_count,
            narrow ? head_bits : Measured::kUnknown};
  }
};

// A thread's bits within a tile that starts at `tile_start`, from the scan of the threads' moves.
WARPBITS_DEVICE Span padded_span(PaddedOffsets offsets, u64 tile_start, Scanned scanned, u64 move) {
  const u64 phase = tile_start % 32;
  const u64 begin = offsets.offset(scanned.before, phase);
  return {begin - phase, offsets.offset(move, begin) - phase,
          offsets.offset(scanned.total, phase) - phase};
}

}  // namespace warpbits::detail
