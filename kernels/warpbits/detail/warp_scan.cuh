// Prefix scans and reductions over a warp. All 32 lanes must call them.
//
// An `Operation` combines two 64-bit values, of which the earlier is its first argument. It must be
// associative, have zero as its identity, and be plain addition for values under kNarrowLimit.
#pragma once

#include <warpbits/detail/intrinsics.cuh>

namespace warpbits::detail {

// The sum of 32 values under this limit fits in 32 bits, and so takes half as many shuffles.
constexpr u64 kNarrowLimit = 1 << 27;

// Bit counts saturate here, far beyond the size of any memory, so that no input can make them wrap.
constexpr u64 kMaxBits = (1ull << 56) - 1;

struct AddBits {
  WARPBITS_DEVICE u64 operator()(u64 earlier, u64 later) const {
    return smaller(earlier + later, +kMaxBits);
  }
};

WARPBITS_DEVICE int lane_index() { return thread_index() & (kWarpLanes - 1); }

// Returns the warp's number within its block. The shuffle proves to the compiler that all lanes
// have the same number, so a warp-wide operation behind a branch on it needs no code for a diverged
// warp. All 32 lanes call it.
WARPBITS_DEVICE int warp_index() { return shuffle(thread_index() / kWarpLanes, 0); }

// An inclusive scan. The result is valid in the first `Lanes` lanes.
template <int Lanes, class Operation>
WARPBITS_DEVICE u64 shuffle_scan(u64 value, Operation combine) {
#pragma unroll
  for (int distance = 1; distance < Lanes; distance *= 2) {
    const u64 earlier = shuffle_up(value, distance);
    if (lane_index() >= distance) value = combine(earlier, value);
  }
  return value;
}

WARPBITS_DEVICE bool all_narrow(u64 value) { return likely(!ballot(value >= kNarrowLimit)); }

// An exclusive prefix sum that wraps at 32 bits. The result is valid in the first `Lanes` lanes.
template <int Lanes = kWarpLanes>
WARPBITS_DEVICE u32 narrow_scan(u32 value) {
  u32 sum = value;
#pragma unroll
  for (int distance = 1; distance < Lanes; distance *= 2) sum = add_lane_below(sum, distance);
  return sum - value;
}

// An exclusive scan: it returns the values of all earlier lanes, combined.
template <class Operation>
WARPBITS_DEVICE u64 warp_scan(u64 value, Operation combine) {
  if (all_narrow(value)) return narrow_scan(static_cast<u32>(value));
  const u64 before = shuffle_up(shuffle_scan<kWarpLanes>(value, combine), 1);
  return lane_index() ? before : 0;
}

// Returns the values of all lanes, combined.
template <class Operation>
WARPBITS_DEVICE u64 warp_reduce(u64 value, Operation combine) {
  if (all_narrow(value)) return warp_sum(static_cast<u32>(value));
  return shuffle(shuffle_scan<kWarpLanes>(value, combine), kWarpLanes - 1);
}

}  // namespace warpbits::detail
