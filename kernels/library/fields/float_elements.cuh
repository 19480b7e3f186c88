// A class for each float element type, which converts between its bit patterns and a type that a
// GPU can compute with. That type is the `Carrier`: float or double, whichever holds all the
// element's values and NaN payloads.
#pragma once

#include <library/job.cuh>
#include <warpbits/detail/intrinsics.cuh>
#include <warpbits/small_float.cuh>

namespace warpbits::library {

// Rounds to nearest, with ties to even. A value that is too large becomes infinite.
WARPBITS_DEVICE u16 narrow_to_bf16(double value) {
  if (u16 pattern = 0; detail::try_narrow_to_bf16(value, pattern)) return pattern;
  const auto code = SmallFloat<double>(8, 7).encode(value);
  return static_cast<u16>(code.fits ? code.value : 0x7f80 | (value < 0) << 15);
}

template <class Native>
struct NativeFloat {
  using Carrier = Native;
  using Pattern = detail::Unsigned<sizeof(Native)>;
  static constexpr Pattern kNan = Pattern(sizeof(Native) == 4 ? 0x7fc00000 : 0x7ff8ull << 48);

  // Widens a pattern exactly, keeping the payload of a NaN.
  static WARPBITS_DEVICE Carrier carry(Pattern pattern) { return bit_cast<Native>(pattern); }
  // Like `carry`, except that a NaN may become any NaN, which is cheaper for some types.
  static WARPBITS_DEVICE Carrier number(Pattern pattern) { return carry(pattern); }
  // The inverse of `carry`.
  static WARPBITS_DEVICE Pattern from_carrier(Carrier value) { return to_bits(value); }

  // Rounds a double to the element type, with only one rounding. The result fits if it is finite.
  static WARPBITS_DEVICE Converted<Pattern> nearest(double value) {
    if constexpr (sizeof(Native) == 4) {
      const float rounded = detail::narrow(value);
      return {to_bits(rounded), detail::is_finite(rounded)};
    } else {
      return {to_bits(value), detail::is_finite(value)};
    }
  }
};

struct Float16 {
  using Carrier = float;
  using Pattern = u16;
  static constexpr Pattern kNan = 0x7e00;
  static constexpr int kMantissaBits = 10;

  static WARPBITS_DEVICE Carrier number(Pattern pattern) { return detail::widen_f16(pattern); }

  static WARPBITS_DEVICE Carrier carry(Pattern pattern) {
    const float value = number(pattern);
    // The pattern of an infinity or a NaN. Sign extension carries the sign to the top bit, and the
    // other bits that it fills are then set by the all-ones exponent.
    const u32 special = static_cast<u32>(static_cast<short>(pattern)) << 13 | 0x7f800000;
    return detail::exceeds(value, kLargest) ? bit_cast<float>(special) : value;
  }

  // `value` must be exactly representable as an f16.
  static WARPBITS_DEVICE Pattern from_carrier(Carrier value) {
    const u32 special = (to_bits(value) >> 16 & 0x8000) | (to_bits(value) >> 13 & 0x7fff);
    return detail::exceeds(value, kLargest) ? special : detail::narrow_to_f16(value);
  }

  static WARPBITS_DEVICE Converted<Pattern> nearest(double value) {
    const Pattern pattern = detail::narrow_to_f16(value);
    return {pattern, (pattern & 0x7c00) != 0x7c00};
  }

 private:
  static constexpr float kLargest = 65504;
};

struct BFloat16 {
  using Carrier = float;
  using Pattern = u16;
  static constexpr Pattern kNan = 0x7fc0;
  static constexpr int kMantissaBits = 7;

  static WARPBITS_DEVICE Carrier number(Pattern pattern) { return carry(pattern); }
  static WARPBITS_DEVICE Carrier carry(Pattern pattern) {
    return bit_cast<float>(u32{pattern} << 16);
  }
  static WARPBITS_DEVICE Pattern from_carrier(Carrier value) { return to_bits(value) >> 16; }

  static WARPBITS_DEVICE Converted<Pattern> nearest(double value) {
    const Pattern pattern = narrow_to_bf16(value);
    return {pattern, (pattern & 0x7f80) != 0x7f80};
  }
};

using Float32 = NativeFloat<float>;
using Float64 = NativeFloat<double>;

}  // namespace warpbits::library
