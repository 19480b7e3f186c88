// Float arithmetic that no compiler flag can fuse, reorder or flush to zero, on the host and the
// device. With `intrinsics.cuh`, this is all in the public headers that names a CUDA built-in or
// holds PTX.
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
WARPBITS_HOST_DEVICE float multiply(float left, float right) { return __fmul_rn(left, right); }
WARPBITS_HOST_DEVICE double divide(double left, double right) { return __ddiv_rn(left, right); }
WARPBITS_HOST_DEVICE float divide(float left, float right) { return __fdiv_rn(left, right); }

// `left * right + addend`, rounded once.
WARPBITS_HOST_DEVICE double fused(double left, double right, double addend) {
  return __fma_rn(left, right, addend);
}

// The whole number nearest to a magnitude, with ties to even. From 2^64 on it is some number.
WARPBITS_HOST_DEVICE u64 nearest_magnitude(double value) { return __double2ull_rn(::fabs(value)); }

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

// An instruction takes an operand's magnitude for nothing. Being volatile keeps the compiler from
// holding it in a register for the next use.
WARPBITS_HOST_DEVICE float magnitude(float value) {
  asm volatile("abs.f32 %0, %0;" : "+f"(value));
  return value;
}

WARPBITS_HOST_DEVICE double magnitude(double value) {
  asm volatile("abs.f64 %0, %0;" : "+d"(value));
  return value;
}

// Whether `value` is NaN or has a larger magnitude than `limit`, which is normal or infinite.
template <class Float>
WARPBITS_HOST_DEVICE bool exceeds(Float value, Float limit) {
  return !(magnitude(value) <= limit);
}

// Whether `value` has a smaller magnitude than `limit`, which is normal or zero.
template <class Float>
WARPBITS_HOST_DEVICE bool is_under(Float value, Float limit) {
  return magnitude(value) < limit;
}

// `value`, with at most the magnitude of `limit`, which is positive. NaN gives any value.
template <class Float>
WARPBITS_HOST_DEVICE Float limit_magnitude(Float value, Float limit) {
  if constexpr (sizeof(Float) == 4 && __CUDA_ARCH__ >= 860) {
    asm("min.xorsign.abs.f32 %0, %0, %1;" : "+f"(value) : "f"(limit));
    return value;
  } else {
    return exceeds(value, limit) ? ::copysign(limit, value) : value;
  }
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

template <class T>
WARPBITS_HOST_DEVICE T multiply(T left, T right) {
  return opaque(opaque(left) * opaque(right));
}

template <class T>
WARPBITS_HOST_DEVICE T divide(T left, T right) {
  return opaque(opaque(left) / opaque(right));
}

WARPBITS_HOST_DEVICE double fused(double left, double right, double addend) {
  return opaque(::fma(opaque(left), opaque(right), opaque(addend)));
}

WARPBITS_HOST_DEVICE u64 nearest_magnitude(double value) {
  return to_bits(value) << 1 < to_bits(0x1p64) << 1 ? static_cast<u64>(::rint(::fabs(value))) : 0;
}

WARPBITS_HOST_DEVICE double widen(float value) { return opaque(value); }
WARPBITS_HOST_DEVICE float narrow(double value) { return opaque(static_cast<float>(value)); }
WARPBITS_HOST_DEVICE bool is_nan(double value) { return to_bits(value) << 1 > 0x7ffull << 53; }

WARPBITS_HOST_DEVICE bool is_between(double value, double lowest, double highest) {
  return !is_nan(value) && value >= lowest && value <= highest;
}

template <class Float>
WARPBITS_HOST_DEVICE Float magnitude(Float value) {
  return bit_cast<Float>(to_bits(value) << 1 >> 1);
}

template <class Float>
WARPBITS_HOST_DEVICE bool exceeds(Float value, Float limit) {
  return to_bits(value) << 1 > to_bits(limit) << 1;
}

template <class Float>
WARPBITS_HOST_DEVICE bool is_under(Float value, Float limit) {
  return to_bits(value) << 1 < to_bits(limit) << 1;
}

template <class Float>
WARPBITS_HOST_DEVICE Float limit_magnitude(Float value, Float limit) {
  const auto sign = to_bits(value) ^ to_bits(magnitude(value));
  return exceeds(value, limit) ? bit_cast<Float>(sign | to_bits(limit)) : value;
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

// The bits of `inside` where `mask` has ones, and those of `outside` elsewhere. Being volatile
// keeps the compiler from putting it off, and holding both in registers until then.
WARPBITS_HOST_DEVICE u32 choose_bits(u32 mask, u32 inside, u32 outside) {
#if defined(__CUDA_ARCH__)
  asm volatile("lop3.b32 %0, %1, %0, %2, 0xca;" : "+r"(inside) : "r"(mask), "r"(outside));
  return inside;
#else
  return (inside & mask) | (outside & ~mask);
#endif
}

WARPBITS_HOST_DEVICE u64 choose_bits(u64 mask, u64 inside, u64 outside) {
  return (inside & mask) | (outside & ~mask);
}

// `(value << places) + addend`. A u32 may move 32 places, and is multiplied: that is done by a unit
// that is mostly idle, where shifts and logic share a busy one.
WARPBITS_HOST_DEVICE u32 shift_and_add(u32 value, u32 places, u32 addend) {
#if defined(__CUDA_ARCH__)
  u32 factor;
  asm("shl.b32 %0, 1, %1;" : "=r"(factor) : "r"(places));
  asm("mad.lo.u32 %0, %0, %1, %2;" : "+r"(value) : "r"(factor), "r"(addend));
  return value;
#else
  return static_cast<u32>(u64{value} << places) + addend;
#endif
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
