// The scan operation that finds bit offsets in a stream with padded segments.
//
// The length of padding depends on where it starts, so the lengths of stretches that contain
// padding cannot simply be added. Instead, a stretch is described by its "move": the function from
// the offset x at which it starts to the offset at which it ends. With no padding that is
// `x + rest`. With padding it is `round_up(x + lead) + rest`, where `lead` is less than the padding
// unit. Two moves compose into another of the same form, so a scan can combine them.
#pragma once

#include <warpbits/detail/launch.cuh>
#include <warpbits/detail/warp_scan.cuh>

namespace warpbits::detail {

// Returns the stream's padding unit minus one, which is zero if it has no segments.
template <bool Wide>
WARPBITS_DEVICE u32 padding_mask(const Stream& stream) {
  if (Wide && stream.version == kWidePaddingVersion) return (1u << stream.padding_unit) - 1;
  return larger<u32>(stream.padding_unit, 1) - 1;
}

// A move is packed into one number. `rest` is in the low bits, `lead` is above it, and kBoundary
// says whether the move rounds up. `Wide` makes room for the lead of a unit of over 32 bits, so
// that `rest` saturates sooner: at 256 GiB.
template <bool Wide>
struct PaddedOffsets {
  static constexpr u64 kBoundary = 1ull << 61;
  static constexpr int kLeadBits = Wide ? kMaxPaddingShift : 5;
  static constexpr int kRestBits = 61 - kLeadBits;
  static constexpr u64 kMaxRest = (1ull << kRestBits) - 1;

  // The padding unit minus one. The unit is a power of two.
  u32 unit_mask;

  // Composes two moves.
  WARPBITS_DEVICE u64 operator()(u64 earlier, u64 later) const {
    if (!(later & kBoundary) || (earlier & kBoundary)) {
      return (earlier & ~kMaxRest) | plain(offset(later, earlier & kMaxRest));
    }
    const u64 lead = earlier + lead_of(later);
    const u64 rest = plain((lead & ~u64{unit_mask}) + (later & kMaxRest));
    return kBoundary | (lead & unit_mask) << kRestBits | rest;
  }

  // Applies a move to the offset `from`.
  WARPBITS_DEVICE u64 offset(u64 move, u64 from = 0) const {
    if (Wide && (move & kMaxRest) == kMaxRest) return kMaxBits;
    if (move & kBoundary) from = (from + lead_of(move) + unit_mask) & ~u64{unit_mask};
    return from + (move & kMaxRest);
  }

  // The bits of a position that decide the length of any padding after it.
  WARPBITS_DEVICE u32 phase_mask() const { return Wide ? unit_mask | 31 : 31; }

  // The number of bits from `position` up to the next multiple of the unit.
  WARPBITS_DEVICE u32 padding_bits(u64 position) const {
    return (0u - static_cast<u32>(position)) & unit_mask;
  }

  // Returns the move of a stretch with no padding.
  static WARPBITS_DEVICE u64 plain(u64 bit_count) { return smaller(bit_count, +kMaxRest); }

  // Returns the move of a stretch whose first padding comes after `head_bits` bits. `bit_count` is
  // the stretch's length, including any later padding but not that first one.
  WARPBITS_DEVICE u64 with_boundary(u32 head_bits, u32 bit_count) const {
    const u32 lead = head_bits & unit_mask;
    return kBoundary | u64{lead} << kRestBits | (bit_count - lead);
  }

  static WARPBITS_DEVICE u32 lead_of(u64 move) {
    return move >> kRestBits & ((1 << kLeadBits) - 1);
  }
};

// A faster inclusive scan of moves over a warp. Except at the first boundary, the padding depends
// only on the number of bits since the previous boundary. So two ordinary prefix sums, of lengths
// and of padding, give the result in a third of the instructions that composing moves takes.
template <int Lanes, bool Wide>
WARPBITS_DEVICE u64 shuffle_scan(u64 move, PaddedOffsets<Wide> offsets) {
  if (!likely(!ballot((move & offsets.kMaxRest) >= kNarrowLimit / 2))) {
    return shuffle_scan<Lanes>(move,
                               [=](u64 earlier, u64 later) { return offsets(earlier, later); });
  }
  const u32 lead = offsets.lead_of(move);
  const u32 rest = static_cast<u32>(move);
  const u32 head_bits = narrow_scan<Lanes>(lead + rest) + lead;
  const bool has_boundary = move & offsets.kBoundary;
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
