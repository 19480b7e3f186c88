// Conversions between float and CUDA's two 16-bit float types, on the host and the device.
//
// They work on bit patterns. So a kernel that does not use these types needs none of CUDA's
// headers, and one that does may turn off their implicit conversions, as PyTorch does.
#pragma once

#include <warpbits/detail/narrowing.cuh>

struct __half;
struct __half2;
struct __nv_bfloat16;
struct __nv_bfloat162;

namespace warpbits::detail {

// The mantissa bits of a 16-bit float type, or of a pair of them. It is zero for any other type.
template <class T>
constexpr u32 kHalfMantissaBits = 0;
template <>
inline constexpr u32 kHalfMantissaBits<__half> = 10;
template <>
inline constexpr u32 kHalfMantissaBits<__half2> = 10;
template <>
inline constexpr u32 kHalfMantissaBits<__nv_bfloat16> = 7;
template <>
inline constexpr u32 kHalfMantissaBits<__nv_bfloat162> = 7;

// The same two types, for code that has none of CUDA's headers.
struct F16Bits {
  u16 bits;
};
struct Bf16Bits {
  u16 bits;
};
template <>
inline constexpr u32 kHalfMantissaBits<F16Bits> = 10;
template <>
inline constexpr u32 kHalfMantissaBits<Bf16Bits> = 7;

template <class T>
constexpr bool kIsHalf = kHalfMantissaBits<T> != 0 && sizeof(T) == 2;

// A word with 1.0 in each half, and a word with both sign bits.
template <int MantissaBits>
constexpr u32 kPairOfOnes = MantissaBits == 10 ? 0x3c003c00 : 0x3f803f80;
constexpr u32 kPairOfSigns = 0x80008000;

// The type in which a T is computed with: float for a 16-bit float, and otherwise T itself.
template <class T>
using Computed = Conditional<kIsHalf<T>, float, T>;

// The format of the 16-bit type Half, as a narrowing of Float.
template <class Half, class Float>
WARPBITS_HOST_DEVICE constexpr Narrowing<Float> half_format() {
  return {15 - kHalfMantissaBits<Half>, kHalfMantissaBits<Half>, Specials::kIeee, false};
}

// Widens a 16-bit float exactly, with the payload of a NaN. Other types are returned unchanged.
template <class T>
WARPBITS_HOST_DEVICE Computed<T> to_computed(T value) {
  if constexpr (!kIsHalf<T>) {
    return value;
  } else if constexpr (kHalfMantissaBits<T> == 7) {
    return bit_cast<float>(u32{to_bits(value)} << 16);
  } else {
    constexpr Narrowing<float> kFormat = half_format<T, float>();
    return kFormat.decode(to_bits(value));
  }
}

// The inverse of `to_computed`. T must be able to hold the value exactly.
template <class T>
WARPBITS_HOST_DEVICE T from_computed(Computed<T> value) {
  if constexpr (!kIsHalf<T>) {
    return value;
  } else if constexpr (kHalfMantissaBits<T> == 7) {
    return bit_cast<T>(static_cast<u16>(to_bits(value) >> 16));
  } else {
    constexpr Narrowing<float> kFormat = half_format<T, float>();
    return bit_cast<T>(static_cast<u16>(kFormat.encode(value).value));
  }
}

// Like `to_computed`, except that a NaN may become any NaN, which is cheaper.
template <class T>
WARPBITS_HOST_DEVICE Computed<T> to_number(T value) {
  if constexpr (kHalfMantissaBits<T> == 10) {
    if (float wide = 0; try_widen_f16(to_bits(value), wide)) return wide;
  }
  return to_computed(value);
}

// `to_number` for the low or the high half of a word.
template <int MantissaBits>
WARPBITS_HOST_DEVICE float number_in(u32 pair, int half) {
  if constexpr (MantissaBits == 7) return bit_cast<float>(half ? pair & 0xffff0000 : pair << 16);
  return to_number(F16Bits{static_cast<u16>(pair >> 16 * half)});
}

// Rounds a float or a double to the nearest T, with ties to even and with only one rounding. The
// result fits if it is finite.
template <class T, class Float>
WARPBITS_HOST_DEVICE Converted<T> to_nearest(Float value) {
  if constexpr (kIsHalf<T>) {
    constexpr u32 kMantissaBits = kHalfMantissaBits<T>;
    constexpr u16 kInfinity = 0x7fff >> kMantissaBits << kMantissaBits;
    u16 pattern = 0;
    if (!try_round_to_half<kMantissaBits>(value, pattern)) {
      constexpr Narrowing<Float> kFormat = half_format<T, Float>();
      const auto code = kFormat.encode(value);
      const u16 sign = to_bits(value) >> (8 * sizeof(Float) - 16) & 0x8000;
      pattern = code.fits ? static_cast<u16>(code.value) : sign | kInfinity;
    }
    return {bit_cast<T>(pattern), (pattern & kInfinity) != kInfinity};
  } else if constexpr (sizeof(T) < sizeof(Float)) {
    const float rounded = narrow(value);
    return {rounded, is_finite(rounded)};
  } else if constexpr (sizeof(T) > sizeof(Float)) {
    return {widen(value), is_finite(value)};
  } else {
    return {value, is_finite(value)};
  }
}

}  // namespace warpbits::detail
