// Offsets through padded segments.
//
// Padding depends on where it starts, so the lengths of padded stretches cannot be added up. But
// any stretch moves an offset x either to `x + rest`, or to `round_up(x + lead) + rest` with
// `lead` under the unit, and two such moves make a third. So a scan can combine them.
#pragma once

#include <warpbits/detail/warp_scan.cuh>

namespace warpbits::detail {

// As one number: `rest` in the low 56 bits, then five of `lead`, then whether there is a boundary.
struct PaddedOffsets {
  static constexpr u64 kBoundary = 1ull << 61;

  // One less than the unit, which is a power of two up to 32.
  u32 unit_mask;

  WARPBITS_DEVICE u64 operator()(u64 earlier, u64 later) const {
    if (!(later & kBoundary) || (earlier & kBoundary)) {
      return (earlier & ~kMaxBits) | smaller(offset(later, earlier & kMaxBits), +kMaxBits);
    }
    const u64 lead = earlier + lead_of(later);
    const u64 rest = smaller((lead & ~u64{unit_mask}) + (later & kMaxBits), +kMaxBits);
    return kBoundary | (lead & unit_mask) << 56 | rest;
  }

  // Where a move takes the offset `from`.
  WARPBITS_DEVICE u64 offset(u64 move, u64 from = 0) const {
    if (move & kBoundary) from = (from + lead_of(move) + unit_mask) & ~u64{unit_mask};
    return from + (move & kMaxBits);
  }

  // How many bits lie between `position` and the next boundary.
  WARPBITS_DEVICE u32 padding_bits(u64 position) const {
    return (0u - static_cast<u32>(position)) & unit_mask;
  }

  // The move of `bit_count` bits and padding, whose first boundary follows `head_bits` of them.
  WARPBITS_DEVICE u64 with_boundary(u32 head_bits, u32 bit_count) const {
    const u32 lead = head_bits & unit_mask;
    return kBoundary | u64{lead} << 56 | (bit_count - lead);
  }

  static WARPBITS_DEVICE u32 lead_of(u64 move) { return move >> 56 & 31; }
};

// The padding at a boundary depends only on the bits since the one before it, unless it is the
// first. So two plain sums give the scan, in a third of the instructions of combining moves.
template <int Lanes>
WARPBITS_DEVICE u64 shuffle_scan(u64 move, PaddedOffsets offsets) {
  if (!likely(!ballot((move & kMaxBits) >= kNarrowLimit / 2))) {
    return shuffle_scan<Lanes>(move,
                               [=](u64 earlier, u64 later) { return offsets(earlier, later); });
  }
  const u32 lead = PaddedOffsets::lead_of(move);
  const u32 rest = static_cast<u32>(move);
  const u32 head_bits = narrow_scan<Lanes>(lead + rest) + lead;
  const bool has_boundary = move & PaddedOffsets::kBoundary;
  const u32 boundaries = ballot(has_boundary);
  const u32 earlier = zero_extend(boundaries, lane_index());
  const u32 previous_head = shuffle(head_bits, highest_bit(earlier) % kWarpLanes);
  const u32 first_head =
      shuffle(head_bits, highest_bit(boundaries & (0 - boundaries)) % kWarpLanes);
  const u32 padding = has_boundary && earlier ? offsets.padding_bits(head_bits - previous_head) : 0;
  const u32 bit_count = head_bits + rest + narrow_scan<Lanes>(padding) + padding;
  return has_boundary || earlier ? offsets.with_boundary(first_head, bit_count) : bit_count;
}

}  // namespace warpbits::detail
