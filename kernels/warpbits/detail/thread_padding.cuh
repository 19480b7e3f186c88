// Handles the padding among one thread's items: measuring the items with it, and writing or
// skipping it.
//
// In the structs here, bit i of `ends` says that a segment ends with the thread's item i, and
// `pads_first` says that padding comes before its first item, because the launch starts with an
// empty segment.
#pragma once

#include <warpbits/detail/block_scan.cuh>
#include <warpbits/detail/padded_offsets.cuh>
#include <warpbits/detail/placement.cuh>

namespace warpbits::detail {

// The `Gaps` argument of an ItemLoop, for a stream with segments. NoGaps describes its functions.
template <bool Wide>
struct PaddingGaps {
  // Wide padding takes so many instructions that the loop should have only one copy of them.
  static constexpr bool kTestsInSteps = !Wide;

  PaddedOffsets<Wide> offsets;
  u32 fill;
  // Added to the phase of a sink or a source, this gives the position in the stream modulo 32. For
  // wide padding it is added to their position, and gives that in the stream modulo the unit.
  u32 phase;
  bool pads_first;
  u32 ends;
  // The OR of `ends` over the warp. Testing this makes all the lanes take the same branch.
  u32 warp_ends;

  WARPBITS_DEVICE bool among(int first, int count) const {
    return warp_ends >> first & ((1 << count) - 1);
  }

  template <class End>
  WARPBITS_DEVICE void pass(End& end, int i) const {
    const bool pads = i < 0 ? pads_first : ends >> i & 1;
    if constexpr (!Wide) {
      end.pad(fill, pads ? offsets.padding_bits(phase + end.phase()) : 0);
    } else if (pads) {
      end.pad_wide(fill, offsets.padding_bits(phase + end.position()));
    }
  }
};

// The length of one thread's items and their padding, as a move (see `padded_offsets.cuh`).
struct ThreadLength {
  static constexpr u32 kUnknown = ~0u;

  u64 move;
  // The number of the thread's bits before its segment end, or 0 if it has none. This is kUnknown
  // unless the fast path, `measure_narrow`, measured the thread.
  u32 head_bits;
};

// Measures one thread's items when their lengths vary. `item_bits(i)` is the length of item i.
template <int Items, bool Wide>
struct SegmentLengths {
  PaddedOffsets<Wide> offsets;
  int size;
  bool pads_first;
  u32 ends;
  u32 warp_ends;

  template <class ItemBits>
  WARPBITS_DEVICE ThreadLength measure(ItemBits& item_bits) const {
    if (likely(size == Items && !pads_first && count_ones(ends) <= 1)) {
      const ThreadLength quick =
          warp_ends ? measure_narrow(item_bits, ends) : measure_narrow(item_bits, 0);
      if (likely(quick.head_bits != ThreadLength::kUnknown)) return quick;
    }
    u64 move = pads_first ? offsets.kBoundary : 0;
    u32 items = zero_extend(~0u, size);
    for (u32 later_ends = ends; items; later_ends &= later_ends - 1) {
      const u32 stretch = items & (later_ends ^ (later_ends - 1));
      move = offsets(move, offsets.plain(sum(item_bits, stretch)));
      if (later_ends) move = offsets(move, +offsets.kBoundary);
      items ^= stretch;
    }
    return {move, ThreadLength::kUnknown};
  }

  // Returns the total length of the items in the bit mask `which`.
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
  // The fast path, which is one pass of 32-bit sums. It handles a thread that has all its items and
  // at most one segment end, which is the bit set in `end`. If an item is too long for those sums,
  // the result's `head_bits` is kUnknown.
  template <class ItemBits>
  WARPBITS_DEVICE ThreadLength measure_narrow(ItemBits& item_bits, u32 end) const {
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
            narrow ? head_bits : ThreadLength::kUnknown};
  }
};

// Returns the range of a thread's bits within a tile that starts at `tile_start`. `move` is the
// thread's own move, and `scanned` is the block's scan of all the moves.
template <bool Wide>
WARPBITS_DEVICE Span padded_span(PaddedOffsets<Wide> offsets, u64 tile_start, Scanned scanned,
                                 u64 move) {
  const u64 phase = tile_start & offsets.phase_mask();
  const u64 begin = offsets.offset(scanned.before, phase);
  return {begin - phase, offsets.offset(move, begin) - phase,
          offsets.offset(scanned.total, phase) - phase};
}

}  // namespace warpbits::detail
