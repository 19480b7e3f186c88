// The float elements. Each has a `Carrier`, float or double, that holds all its values and NaN
// payloads, and can be rounded to from a double in one step.
#pragma once

#include "job.cuh"

namespace warpbits::library {

template <class Native>
struct NativeFloat {
  using Carrier = Native;
  using Pattern = detail::Unsigned<sizeof(Native)>;
  static constexpr Pattern kNan = Pattern(sizeof(Native) == 4 ? 0x7fc00000 : 0x7ff8ull << 48);

  static WARPBITS_DEVICE Carrier carry(Pattern pattern) { return bit_cast<Native>(pattern); }
  static WARPBITS_DEVICE Pattern from_carrier(Carrier value) { return to_bits(value); }

  // It fits if it is finite.
  static WARPBITS_DEVICE Converted<Pattern> nearest(double value) {
    if constexpr (sizeof(Native) == 4) {
      const float rounded = detail::narrow(value);
      return {to_bits(rounded), detail::is_finite(rounded)};
    } else {
      return {to_bits(value), detail::is_finite(value)};
    }
  }
};

template <u32 ExponentBits>
struct HalfFloat {
  static constexpr u32 kMantissaBits = 15 - ExponentBits;
  using Carrier = float;
  using Pattern = u16;
  static constexpr Pattern kNan = 0x8000 - (1 << (kMantissaBits - 1));

  static WARPBITS_DEVICE Carrier carry(Pattern pattern) {
    if constexpr (ExponentBits == 8) {
      return bit_cast<float>(u32{pattern} << 16);
    } else {
      return SmallFloat<float>(ExponentBits, kMantissaBits).decode(pattern);
    }
  }

  // `value` is one that the element has.
  static WARPBITS_DEVICE Pattern from_carrier(Carrier value) {
    if constexpr (ExponentBits == 8) {
      return to_bits(value) >> 16;
    } else {
      return SmallFloat<float>(ExponentBits, kMantissaBits).encode(value).value;
    }
  }

  static WARPBITS_DEVICE Converted<Pattern> nearest(double value) {
    const auto code = SmallFloat<double>(ExponentBits, kMantissaBits).encode(value);
    return {static_cast<Pattern>(code.value), code.fits && detail::is_finite(value)};
  }
};

using Float16 = HalfFloat<5>;
using BFloat16 = HalfFloat<8>;
using Float32 = NativeFloat<float>;
using Float64 = NativeFloat<double>;

}  // namespace warpbits::library
