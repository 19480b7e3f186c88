// Casts that only the library's kernels need, by one instruction where the target has it. Those to
// f16 and bf16 round to nearest, with ties to even, and a value that is too large becomes infinite.
// In all, NaN becomes some NaN.
#pragma once

#include <warpbits/small_float.cuh>

namespace warpbits::library {

// `infinity` is the format's pattern for it.
template <class Float>
WARPBITS_DEVICE u16 narrow_by_hand(Float value, u32 exponent_bits, u16 infinity) {
  const auto code = SmallFloat<Float>(exponent_bits, 15 - exponent_bits).encode(value);
  return static_cast<u16>(code.fits ? code.value : infinity | (value < 0) << 15);
}

#if defined(__CUDA_ARCH__)

WARPBITS_DEVICE float widen_f16(u16 pattern) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(pattern));
  return value;
}

WARPBITS_DEVICE u16 narrow_to_f16(float value) {
  u16 pattern;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(pattern) : "f"(value));
  return pattern;
}

WARPBITS_DEVICE u16 narrow_to_f16(double value) {
  u16 pattern;
  asm("cvt.rn.f16.f64 %0, %1;" : "=h"(pattern) : "d"(value));
  return pattern;
}

WARPBITS_DEVICE float narrow_toward_zero(double value) {
  float narrowed;
  asm("cvt.rz.f32.f64 %0, %1;" : "=f"(narrowed) : "d"(value));
  return narrowed;
}

#else

WARPBITS_DEVICE float narrow_toward_zero(double value) {
  const float nearest = detail::narrow(value);
  return bit_cast<float>(to_bits(nearest) - detail::is_under(value, detail::widen(nearest)));
}

WARPBITS_DEVICE float widen_f16(u16 pattern) { return SmallFloat<float>(5, 10).decode(pattern); }

template <class Float>
WARPBITS_DEVICE u16 narrow_to_f16(Float value) {
  return narrow_by_hand(value, 5, 0x7c00);
}

#endif

WARPBITS_DEVICE u16 narrow_to_bf16(double value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  u16 pattern;
  asm("cvt.rn.bf16.f64 %0, %1;" : "=h"(pattern) : "d"(value));
  return pattern;
#else
  return narrow_by_hand(value, 8, 0x7f80);
#endif
}

}  // namespace warpbits::library
