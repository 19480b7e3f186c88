// Float helpers for the conversions. They give the same results on the host and the device, under
// any compiler flag.
#pragma once

#include <warpbits/detail/float_intrinsics.cuh>

namespace warpbits::detail {

// Rounds the magnitude of `value` to the nearest integer, with ties to even. The result saturates
// at the largest u64.
WARPBITS_HOST_DEVICE u64 nearest_magnitude(double value) { return nearest_unsigned(::fabs(value)); }

WARPBITS_HOST_DEVICE bool is_between(double value, double lowest, double highest) {
  return int{is_at_most(lowest, value)} & int{is_at_most(value, highest)};
}

// Whether `value` is NaN or has a larger magnitude than `limit`, which is normal or infinite.
template <class Float>
WARPBITS_HOST_DEVICE bool exceeds(Float value, Float limit) {
  return !is_at_most(magnitude(value), limit);
}

// Whether `value` has a smaller magnitude than `limit`, which is normal or zero.
template <class Float>
WARPBITS_HOST_DEVICE bool is_under(Float value, Float limit) {
  return is_less(magnitude(value), limit);
}

// Clamps the magnitude of `value` to `limit`, which is positive. The result for NaN is unspecified.
template <class Float>
WARPBITS_HOST_DEVICE Float limit_magnitude(Float value, Float limit) {
  if (try_limit_magnitude(value, limit)) return value;
  return exceeds(value, limit) ? ::copysign(limit, value) : value;
}

WARPBITS_HOST_DEVICE double widen(double value) { return value; }
WARPBITS_HOST_DEVICE double round_to_even(double value) { return ::rint(value); }
WARPBITS_HOST_DEVICE double round_down(double value) { return ::floor(value); }
WARPBITS_HOST_DEVICE double round_toward_zero(double value) { return ::trunc(value); }

WARPBITS_HOST_DEVICE bool is_finite(double value) {
  return (to_bits(value) >> 52 & 0x7ff) != 0x7ff;
}
WARPBITS_HOST_DEVICE bool is_finite(float value) { return (to_bits(value) >> 23 & 0xff) != 0xff; }
WARPBITS_HOST_DEVICE bool is_negative(double value) { return to_bits(value) >> 63; }

WARPBITS_HOST_DEVICE u64 choose_bits(u64 mask, u64 inside, u64 outside) {
  return (inside & mask) | (outside & ~mask);
}

// Returns `(value << places) + addend`. For a u32, `places` may be as large as 32, and the shift is
// done by a multiplication: the GPU's multiplier is mostly idle in these kernels, while the unit
// for shifts and logic is busy.
WARPBITS_HOST_DEVICE u32 shift_and_add(u32 value, u32 places, u32 addend) {
  return multiply_add(value, power_of_two(places), addend);
}

WARPBITS_HOST_DEVICE u64 shift_and_add(u64 value, u32 places, u64 addend) {
  return (value << places) + addend;
}

// The positive quiet NaN with no payload.
template <class Float>
WARPBITS_HOST_DEVICE Float quiet_nan() {
  if constexpr (sizeof(Float) == 4) {
    return bit_cast<Float>(0x7fc00000u);
  } else {
    return bit_cast<Float>(0x7ff8ull << 48);
  }
}

}  // namespace warpbits::detail
