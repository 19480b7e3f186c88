// The fields of a group layout: how a number that is already scaled becomes a code, and back. A
// code has zeros above its width.
#pragma once

#include <warpbits/detail/half_floats.cuh>

namespace warpbits::detail {

WARPBITS_HOST_DEVICE constexpr double two_to_the(int exponent) {
  double power = 1;
  for (; exponent > 0; --exponent) power *= 2;
  for (; exponent < 0; ++exponent) power /= 2;
  return power;
}

// Unlike `multiply` and `add`, these keep subnormals under every compiler flag.
WARPBITS_DEVICE float times(float left, float right) {
  return fused(left, right, bit_cast<float>(1u << 31));
}
WARPBITS_DEVICE float plus(float left, float right) { return fused(left, 1.0f, right); }

// The bit pattern of a float's magnitude. Such patterns are ordered as the magnitudes are, with the
// NaNs last.
WARPBITS_DEVICE u32 magnitude_bits(float value) { return to_bits(value) & 0x7fffffff; }

template <int Width, bool Signed>
struct IntegerCodes {
  static_assert(Width >= 1 + Signed && Width <= 24, "make the field i2 to i24, or u1 to u24");
  static constexpr int kWidth = Width;
  static constexpr bool kIsFloat = false;
  static constexpr bool kHasMinimum = !Signed;
  // The largest number, its exponent, and a bound on the magnitude of every code's number.
  static constexpr float kTop = (1 << (Width - Signed)) - 1;
  static constexpr int kTopExponent = Width - Signed - 1;
  static constexpr float kReach = kTop + 1;

  // Scales are rounded up, so with up to 20 bits the
  // errors of scaling cannot carry a number past the top code.
  static WARPBITS_DEVICE u32 encode(float number) {
    constexpr u32 kMask = (1u << Width) - 1;
    if constexpr (Width <= 20) {
      return to_bits(add(number, 0x1.8p23f)) & kMask;
    } else {
      return nearest_integer(limit_magnitude(number, +kTop)) & kMask;
    }
  }

  static WARPBITS_DEVICE Converted<u32> encode_special(float) { return {0, false}; }

  // The number of field `i`, unless it is NaN or infinite. In that case `is_special` is set.
  template <class Strip>
  static WARPBITS_DEVICE float quick_number(const Strip& strip, int i, bool&) {
    return number(strip, i);
  }

  template <class Strip>
  static WARPBITS_DEVICE float number(const Strip& strip, int i) {
    return Signed ? strip.template get_signed<float>(i) : strip.template get<float>(i);
  }
};

template <int ExponentBits, int MantissaBits, bool Ieee>
struct FloatCodes {
  static constexpr int kWidth = 1 + ExponentBits + MantissaBits;
  static_assert(ExponentBits >= 2 && ExponentBits <= 8 && MantissaBits >= 0 && kWidth <= 24,
                "give the field 2 to 8 exponent bits, and up to 24 bits in all");
  static_assert(Ieee || (ExponentBits == 4 && MantissaBits == 3) ||
                    (ExponentBits <= 3 && kWidth == 6) || (ExponentBits == 2 && MantissaBits == 1),
                "the finite floats are e4m3fn, e3m2fn, e2m3fn and e2m1fn");
  static constexpr bool kIsFloat = true;
  static constexpr bool kHasMinimum = false;
  static constexpr Specials kSpecials = Ieee                ? Specials::kIeee
                                        : ExponentBits == 4 ? Specials::kOneNan
                                                            : Specials::kNone;
  static constexpr int kBias = (1 << (ExponentBits - 1)) - 1;
  static constexpr int kTopExponent = kBias + !Ieee;
  static constexpr float kTop = static_cast<float>(
      (2 - two_to_the((kSpecials == Specials::kOneNan) - MantissaBits)) * two_to_the(kTopExponent));
  static constexpr float kReach = kTop;

  static WARPBITS_DEVICE u32 encode(float number) {
    if constexpr (ExponentBits == 2) {
      // With only three binades, a code is the least of three linear functions of the magnitude.
      // Floats near 2^23 are one apart, so adding that rounds each, and leaves it in the low bits.
      constexpr float kPivot = 0x1p23f, kUnit = 1 << MantissaBits;
      constexpr u32 kLargest = ((4 - Ieee) << MantissaBits) - 1;
      const auto line = [&](float slope, float offset) {
        return to_bits(fused(magnitude(number), slope, kPivot + offset));
      };
      const u32 least =
          smaller(smaller(line(kUnit, 0), line(kUnit / 2, kUnit)), line(kUnit / 4, 2 * kUnit));
      const u32 unsigned_code = smaller(least - to_bits(+kPivot), +kLargest);
      return multiply_add(to_bits(number) >> 31, 1u << (kWidth - 1), unsigned_code);
    } else {
      constexpr Narrowing<float> kFormat = format();
      return kFormat.round(kFormat.clamped(number));
    }
  }

  // The code of a value that is past the layout's limit. Only NaN and infinity can have one.
  static WARPBITS_DEVICE Converted<u32> encode_special(float value) {
    constexpr u32 kSign = 1u << (kWidth - 1), kInfinity = kSign - (1u << MantissaBits);
    if (magnitude_bits(value) > 0x7f800000) {
      return {Ieee ? kInfinity | 1u << MantissaBits >> 1 : kSign - 1,
              Ieee ? MantissaBits > 0 : kSpecials == Specials::kOneNan};
    }
    return {kInfinity | (to_bits(value) >> 31) * kSign, Ieee && !is_finite(value)};
  }

  // In a float's place, the code's bits make a number that is too small by the difference of the
  // biases. That is true of subnormals too.
  template <class Strip>
  static WARPBITS_DEVICE float quick_number(const Strip& strip, int i, bool& is_special) {
    constexpr u32 kMagnitude = (~0u >> (33 - kWidth)) << (23 - MantissaBits);
    constexpr float kFactor = static_cast<float>(two_to_the(127 - kBias));
    const u32 extended = static_cast<u32>(strip.get_signed(i)) << (23 - MantissaBits);
    const float number = times(bit_cast<float>(extended & (1u << 31 | kMagnitude)), kFactor);
    if constexpr (kSpecials != Specials::kNone) is_special |= exceeds(number, +kTop);
    return number;
  }

  template <class Strip>
  static WARPBITS_DEVICE float number(const Strip& strip, int i) {
    constexpr Narrowing<float> kFormat = format();
    return kFormat.decode(strip.get(i));
  }

 private:
  static WARPBITS_HOST_DEVICE constexpr Narrowing<float> format() {
    return {ExponentBits, MantissaBits, kSpecials, true};
  }
};

}  // namespace warpbits::detail
