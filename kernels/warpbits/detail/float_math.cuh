// Float arithmetic that no compiler flag can fuse, reorder or flush to zero, on the host and the
// device. With `intrinsics.cuh`, this is all that names a CUDA built-in or holds PTX.
//
// A host thread must be in its default float mode: rounding to nearest, and keeping subnormals.
#pragma once

#include <warpbits/bit_cast.cuh>

#if !defined(__CUDACC_RTC__)
#include <math.h>
#endif

namespace warpbits::detail {

#if defined(__CUDA_ARCH__)

WARPBITS_HOST_DEVICE double add(double left, double right) { return __dadd_rn(left, right); }
WARPBITS_HOST_DEVICE float add(float left, float right) { return __fadd_rn(left, right); }
WARPBITS_HOST_DEVICE double multiply(double left, double right) { return __dmul_rn(left, right); }
WARPBITS_HOST_DEVICE double divide(double left, double right) { return __ddiv_rn(left, right); }

// `left * right + addend`, rounded once.
WARPBITS_HOST_DEVICE double fused(double left, double right, double addend) {
  return __fma_rn(left, right, addend);
}

// `floor(value) + anchor`, for a sum from 2^52 to 2^53. Other sums are only near it.
WARPBITS_HOST_DEVICE double floor_plus(double value, double anchor) {
  return __dadd_rd(value, anchor);
}

// A cast would flush subnormals under `--use_fast_math`.
WARPBITS_HOST_DEVICE double widen(float value) {
  double wide;
  asm("cvt.f64.f32 %0, %1;" : "=d"(wide) : "f"(value));
  return wide;
}

WARPBITS_HOST_DEVICE float narrow(double value) {
  float nearest;
  asm("cvt.rn.f32.f64 %0, %1;" : "=f"(nearest) : "d"(value));
  return nearest;
}

WARPBITS_HOST_DEVICE bool is_nan(double value) { return value != value; }

WARPBITS_HOST_DEVICE bool is_between(double value, double lowest, double highest) {
  return (value >= lowest) & (value <= highest);
}

#else

// The compiler can assume nothing about a value that has been through here.
template <class T>
WARPBITS_HOST_DEVICE T opaque(T value) {
  volatile T stored = value;
  return stored;
}

template <class T>
WARPBITS_HOST_DEVICE T add(T left, T right) {
  return opaque(opaque(left) + opaque(right));
}

WARPBITS_HOST_DEVICE double multiply(double left, double right) {
  return opaque(opaque(left) * opaque(right));
}

WARPBITS_HOST_DEVICE double divide(double left, double right) {
  return opaque(opaque(left) / opaque(right));
}

WARPBITS_HOST_DEVICE double fused(double left, double right, double addend) {
  return opaque(::fma(opaque(left), opaque(right), opaque(addend)));
}

WARPBITS_HOST_DEVICE double floor_plus(double value, double anchor) {
  return add(::floor(value), anchor);
}

WARPBITS_HOST_DEVICE double widen(float value) { return opaque(value); }
WARPBITS_HOST_DEVICE float narrow(double value) { return opaque(static_cast<float>(value)); }
WARPBITS_HOST_DEVICE bool is_nan(double value) { return to_bits(value) << 1 > 0x7ffull << 53; }

WARPBITS_HOST_DEVICE bool is_between(double value, double lowest, double highest) {
  return !is_nan(value) && value >= lowest && value <= highest;
}

#endif

WARPBITS_HOST_DEVICE double widen(double value) { return value; }
WARPBITS_HOST_DEVICE double round_to_even(double value) { return ::rint(value); }
WARPBITS_HOST_DEVICE double round_down(double value) { return ::floor(value); }
WARPBITS_HOST_DEVICE double round_toward_zero(double value) { return ::trunc(value); }

WARPBITS_HOST_DEVICE bool is_finite(double value) {
  return (to_bits(value) >> 52 & 0x7ff) != 0x7ff;
}
WARPBITS_HOST_DEVICE bool is_finite(float value) { return (to_bits(value) >> 23 & 0xff) != 0xff; }
WARPBITS_HOST_DEVICE bool is_negative(double value) { return to_bits(value) >> 63; }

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
