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

 private:
  static WARPBITS_DEVICE u32 lead_of(u64 move) { return move >> 56 & 31; }
};

}  // namespace warpbits::detail
