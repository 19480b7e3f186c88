// Bit operations and warp reductions that are overloaded for 32-bit and 64-bit codes. All 32 lanes
// must call the reductions.
#pragma once

#include <library/adaptive/frame.cuh>

namespace warpbits::library::adaptive {

// Returns the position of the lowest set bit. `bits` must not be zero.
template <class Code>
WARPBITS_DEVICE u32 lowest_set(Code bits) {
  return bit_length(Code(bits ^ (bits - 1))) - 1;
}

// Sets each bit at which `number` differs from the bit below. The highest such bit is the sign bit
// of its shortest two's complement form. So the `bit_length` of the result is the width that the
// number needs, which is 0 for 0.
template <class Code>
WARPBITS_DEVICE Code bit_transitions(Code number) {
  return number ^ (number + number);
}

// Keeps the bits of a lane mask that belong to the lanes before this one.
WARPBITS_DEVICE u32 earlier_lanes(u32 lanes) { return zero_extend(lanes, lane_index()); }

WARPBITS_DEVICE u32 union_of_lanes(u32 bits) { return warp_or(bits); }
WARPBITS_DEVICE u64 union_of_lanes(u64 bits) {
  return u64{warp_or(static_cast<u32>(bits >> 32))} << 32 | warp_or(static_cast<u32>(bits));
}

WARPBITS_DEVICE i32 highest_of_lanes(i32 number) { return warp_max(number); }
WARPBITS_DEVICE i64 highest_of_lanes(i64 number) {
  const i32 high = warp_max(static_cast<i32>(number >> 32));
  return u64(high) << 32 | warp_max(number >> 32 == high ? static_cast<u32>(number) : 0);
}

WARPBITS_DEVICE u32 highest_of_lanes(u32 number) { return warp_max(number); }
WARPBITS_DEVICE u64 highest_of_lanes(u64 number) {
  const u32 high = warp_max(static_cast<u32>(number >> 32));
  return u64{high} << 32 | warp_max(number >> 32 == high ? static_cast<u32>(number) : 0);
}

WARPBITS_DEVICE i32 lowest_of_lanes(i32 number) { return warp_min(number); }
WARPBITS_DEVICE u32 lowest_of_lanes(u32 number) { return warp_min(number); }
template <class Number>
WARPBITS_DEVICE Number lowest_of_lanes(Number number) {
  return ~highest_of_lanes(Number(~number));
}

// The wrapping sum of the lanes before this one.
WARPBITS_DEVICE u32 sum_of_earlier(u32 number) { return narrow_scan(number); }
WARPBITS_DEVICE u64 sum_of_earlier(u64 number) {
  return shuffle_scan<kWarpLanes>(number, [](u64 left, u64 right) { return left + right; }) -
         number;
}

// The mean over the lanes, with halves rounded up. The high and low bits are summed separately, so
// that no sum overflows.
WARPBITS_DEVICE i32 mean_of_lanes(i32 number) {
  return warp_sum(number >> 5) + (warp_sum(number & 31) + 16) / 32;
}
WARPBITS_DEVICE i64 mean_of_lanes(i64 number) {
  const u64 high = static_cast<i32>(warp_sum(static_cast<u32>(number >> 44)));
  const u64 middle = warp_sum(number >> 22 & 0x3fffff);
  return (high << 39) + (middle << 17) + (warp_sum(number & 0x3fffff) + 16) / 32;
}

}  // namespace warpbits::library::adaptive
