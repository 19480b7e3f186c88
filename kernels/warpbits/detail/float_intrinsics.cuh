// Single float operations that no compiler flag can fuse or reorder. Nor can a flag make them flush
// subnormals to zero, except for `add`, `multiply` and `divide` in f32 under `--ftz=true`. Each is
// one instruction on the device, and has a host version that gives the same results. The functions
// that are built from them, which need no second version, are in `float_math.cuh`.
//
// A host thread must be in its default float mode: rounding to nearest, and keeping subnormals.
#pragma once

#include <warpbits/bit_cast.cuh>

#if !defined(__CUDACC_RTC__)
#include <math.h>
#endif

namespace warpbits::detail {

// Whether f64 runs at half the rate of f32, as on an A100, an H100 or a B200. Other GPUs run it at
// a 32nd or a 64th. The host takes their paths, so that the tests there cover them, and the tests
// on a GPU name another architecture in WARPBITS_TUNED_ARCH.
constexpr bool has_fast_f64(int arch) { return arch == 800 || arch == 900 || arch == 1000; }
#if defined(WARPBITS_TUNED_ARCH)
constexpr bool kHasFastF64 = has_fast_f64(WARPBITS_TUNED_ARCH);
#elif defined(__CUDA_ARCH__)
constexpr bool kHasFastF64 = has_fast_f64(__CUDA_ARCH__);
#else
constexpr bool kHasFastF64 = false;
#endif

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

// These two use PTX, because the built-ins flush subnormals to zero under `--use_fast_math`.
WARPBITS_HOST_DEVICE float fused(float left, float right, float addend) {
  asm("fma.rn.f32 %0, %0, %1, %2;" : "+f"(left) : "f"(right), "f"(addend));
  return left;
}

WARPBITS_HOST_DEVICE float reciprocal(float value) {
  asm("rcp.rn.f32 %0, %0;" : "+f"(value));
  return value;
}

// If the target has an instruction for the cast, these two set their second argument and return
// true. The 16-bit float is an f16 if `MantissaBits` is 10, and a bf16 if it is 7. A NaN becomes
// some NaN.
WARPBITS_HOST_DEVICE bool try_widen_f16(u16 pattern, float& value) {
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(pattern));
  return true;
}

template <int MantissaBits, class Float>
WARPBITS_HOST_DEVICE bool try_round_to_half([[maybe_unused]] Float value,
                                            [[maybe_unused]] u16& pattern) {
  constexpr bool kHasInstruction =
      sizeof(Float) == 4 && (MantissaBits == 10 || __CUDA_ARCH__ >= 800);
  if constexpr (kHasInstruction && MantissaBits == 10) {
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(pattern) : "f"(value));
  } else if constexpr (kHasInstruction) {
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(pattern) : "f"(value));
  }
  return kHasInstruction;
}

// Rounds to the nearest integer that the result type holds, with ties to even. The result for NaN
// is unspecified.
WARPBITS_HOST_DEVICE i32 nearest_integer(float value) { return __float2int_rn(value); }
WARPBITS_HOST_DEVICE i64 nearest_integer(double value) { return __double2ll_rn(value); }
WARPBITS_HOST_DEVICE u64 nearest_unsigned(double value) { return __double2ull_rn(value); }

// These two use PTX, because a cast would flush subnormals to zero under `--use_fast_math`.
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

// `is_less` and `is_at_most` are false if either side is NaN.
template <class Float>
WARPBITS_HOST_DEVICE bool is_nan(Float value) {
  return value != value;
}

template <class Float>
WARPBITS_HOST_DEVICE bool is_less(Float left, Float right) {
  return left < right;
}

template <class Float>
WARPBITS_HOST_DEVICE bool is_at_most(Float left, Float right) {
  return left <= right;
}

// The absolute value. It is free when it becomes a modifier of the next instruction's operand, so
// `volatile` stops the compiler from computing it once and keeping it in a register.
WARPBITS_HOST_DEVICE float magnitude(float value) {
  asm volatile("abs.f32 %0, %0;" : "+f"(value));
  return value;
}

WARPBITS_HOST_DEVICE double magnitude(double value) {
  asm volatile("abs.f64 %0, %0;" : "+d"(value));
  return value;
}

// If the target has an instruction for it, clamps the magnitude of `value` to `limit` and returns
// true. Otherwise it returns false.
template <class Float>
WARPBITS_HOST_DEVICE bool try_limit_magnitude([[maybe_unused]] Float& value,
                                              [[maybe_unused]] Float limit) {
  constexpr bool kHasInstruction = sizeof(Float) == 4 && __CUDA_ARCH__ >= 860;
  if constexpr (kHasInstruction) asm("min.xorsign.abs.f32 %0, %0, %1;" : "+f"(value) : "f"(limit));
  return kHasInstruction;
}

// Takes the bits of `inside` where `mask` has ones, and those of `outside` elsewhere. `volatile`
// stops the compiler from postponing this, which would keep both inputs in registers.
WARPBITS_HOST_DEVICE u32 choose_bits(u32 mask, u32 inside, u32 outside) {
  asm volatile("lop3.b32 %0, %1, %0, %2, 0xca;" : "+r"(inside) : "r"(mask), "r"(outside));
  return inside;
}

// Returns two to the power `places`, or zero if `places` is 32 or more.
WARPBITS_HOST_DEVICE u32 power_of_two(u32 places) {
  u32 power;
  asm("shl.b32 %0, 1, %1;" : "=r"(power) : "r"(places));
  return power;
}

// `value * factor + addend`, in PTX so that the compiler cannot turn it into a shift.
WARPBITS_HOST_DEVICE u32 multiply_add(u32 value, u32 factor, u32 addend) {
  asm("mad.lo.u32 %0, %0, %1, %2;" : "+r"(value) : "r"(factor), "r"(addend));
  return value;
}

#else

// Hides a value from the optimiser, so that operations on it cannot be fused or reordered.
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

WARPBITS_HOST_DEVICE float fused(float left, float right, float addend) {
  return opaque(::fmaf(opaque(left), opaque(right), opaque(addend)));
}

WARPBITS_HOST_DEVICE float reciprocal(float value) { return divide(opaque(1.0f), value); }

WARPBITS_HOST_DEVICE bool try_widen_f16(u16, float&) { return false; }

template <int MantissaBits, class Float>
WARPBITS_HOST_DEVICE bool try_round_to_half(Float, u16&) {
  return false;
}

WARPBITS_HOST_DEVICE double widen(float value) { return opaque(value); }
WARPBITS_HOST_DEVICE float narrow(double value) { return opaque(static_cast<float>(value)); }

// This looks at the bits, since `-ffast-math` lets a compiler assume that nothing is NaN.
template <class Float>
WARPBITS_HOST_DEVICE bool is_nan(Float value) {
  return to_bits(value) << 1 > (sizeof(Float) == 4 ? 0xffull << 24 : 0x7ffull << 53);
}

template <class Float>
WARPBITS_HOST_DEVICE bool is_less(Float left, Float right) {
  return !is_nan(left) && !is_nan(right) && opaque(left) < opaque(right);
}

template <class Float>
WARPBITS_HOST_DEVICE bool is_at_most(Float left, Float right) {
  return !is_nan(left) && !is_nan(right) && opaque(left) <= opaque(right);
}

template <class Integer>
WARPBITS_HOST_DEVICE Integer nearest_between(double value, Integer lowest, Integer highest) {
  if (!is_less(static_cast<double>(lowest), value)) return lowest;
  return value < static_cast<double>(highest) ? static_cast<Integer>(::rint(value)) : highest;
}

WARPBITS_HOST_DEVICE i32 nearest_integer(float value) {
  return nearest_between<i32>(widen(value), ~0x7fffffff, 0x7fffffff);
}
WARPBITS_HOST_DEVICE i64 nearest_integer(double value) {
  return nearest_between<i64>(value, ~0x7fffffffffffffff, 0x7fffffffffffffff);
}
WARPBITS_HOST_DEVICE u64 nearest_unsigned(double value) {
  return nearest_between<u64>(value, 0, ~0ull);
}

template <class Float>
WARPBITS_HOST_DEVICE Float magnitude(Float value) {
  return bit_cast<Float>(to_bits(value) << 1 >> 1);
}

template <class Float>
WARPBITS_HOST_DEVICE bool try_limit_magnitude(Float&, Float) {
  return false;
}

WARPBITS_HOST_DEVICE u32 choose_bits(u32 mask, u32 inside, u32 outside) {
  return (inside & mask) | (outside & ~mask);
}

WARPBITS_HOST_DEVICE u32 power_of_two(u32 places) { return places < 32 ? 1u << places : 0; }

WARPBITS_HOST_DEVICE u32 multiply_add(u32 value, u32 factor, u32 addend) {
  return value * factor + addend;
}

#endif

}  // namespace warpbits::detail
