// The constants of a group layout, and the choice of one group's scale. `src/cpu/groups/scaling.rs`
// does the same arithmetic.
#pragma once

#include <warpbits/detail/groups/codes.cuh>
#include <warpbits/scale_type.cuh>

namespace warpbits::detail {

template <int Len, class FieldCodes, ScaleType Scale>
struct GroupFormat {
  static_assert(Len >= 16 && Len <= 1024 && (Len & (Len - 1)) == 0,
                "make a group's length a power of two from 16 to 1,024");
  using Codes = FieldCodes;
  static constexpr bool kHasByteScale =
      Scale == ScaleType::kPowerOfTwo || Scale == ScaleType::kE4m3;
  static_assert(Codes::kIsFloat || !kHasByteScale, "a scale of 8 bits goes with a small float");

  static constexpr int kLen = Len;
  static constexpr int kWidth = Codes::kWidth;
  static constexpr bool kHasMinimum = Codes::kHasMinimum;
  // A strip has 32 values. It is divided into parts, each of which lies in one group.
  static constexpr int kStripLen = 32;
  static constexpr int kPartLen = smaller(Len, +kStripLen);
  static constexpr int kParts = kStripLen / kPartLen;

  // What is stored for each group: its scale, and then any minimum.
  using Stored = Unsigned<Scale == ScaleType::kF32 ? 4 : kHasByteScale ? 1 : 2>;
  static constexpr int kEntries = 1 + kHasMinimum;

  // The largest magnitude that can be packed.
  static constexpr float kLimit =
      static_cast<float>(Scale == ScaleType::kPowerOfTwo ? 0x1.fffffep127
                         : Scale != ScaleType::kF16      ? 0x1p125
                         : kHasMinimum ? 32752
                                       : smaller(65504 * two_to_the(Codes::kTopExponent), 0x1p125));

  struct Scaling {
    Stored stored[2];
    float minimum;
    // The reciprocal of the scale, or zero if the scale is.
    float factor;
  };

  // With no minimum, `highest` is the group's largest magnitude and `lowest` is not used.
  static WARPBITS_DEVICE Scaling choose([[maybe_unused]] float lowest, float highest,
                                        [[maybe_unused]] float tensor_scale) {
    Scaling scaling{};
    if constexpr (Scale == ScaleType::kPowerOfTwo) {
      const int code = larger(static_cast<int>(to_bits(highest) >> 23) - Codes::kTopExponent, 0);
      scaling.stored[0] = static_cast<Stored>(code);
      scaling.factor = bit_cast<float>((254 - code) << 23);
    } else if constexpr (Scale == ScaleType::kE4m3) {
      const float wanted = divide(divide(highest, +Codes::kTop), tensor_scale);
      const u32 least = to_bits(0x1p-6f);
      scaling.stored[0] = static_cast<Stored>(
          FloatCodes<4, 3, false>::encode(bit_cast<float>(larger(to_bits(wanted), least))));
      scaling.factor = divide(reciprocal(tensor_scale), value(scaling.stored[0]));
    } else {
      float span = highest;
      if constexpr (kHasMinimum) {
        scaling.stored[1] = rounded(lowest, to_bits(lowest) >> 31);
        scaling.minimum = value(scaling.stored[1]);
        span = plus(highest, negated(scaling.minimum));
      }
      if (magnitude_bits(span) == 0) return scaling;
      const u32 wanted = larger(to_bits(divide(span, +Codes::kTop)), to_bits(0x1p-126f));
      scaling.stored[0] = rounded(bit_cast<float>(wanted), true);
      scaling.factor = reciprocal(value(scaling.stored[0]));
    }
    return scaling;
  }

  // The scale by which a group's numbers are multiplied.
  static WARPBITS_DEVICE float scale(Stored stored, float tensor_scale) {
    return Scale == ScaleType::kE4m3 ? times(tensor_scale, value(stored)) : value(stored);
  }

  static WARPBITS_DEVICE float value(Stored stored) {
    if constexpr (Scale == ScaleType::kF32) {
      return bit_cast<float>(stored);
    } else if constexpr (Scale == ScaleType::kPowerOfTwo) {
      // The first code is subnormal, and the last is NaN. Both need the mantissa's top bit.
      return bit_cast<float>(u32{stored} << 23 | u32{stored == 0 || stored == 0xff} << 22);
    } else if constexpr (Scale == ScaleType::kE4m3) {
      constexpr Narrowing<float> kFormat(4, 3, Specials::kOneNan, false);
      return kFormat.decode(stored);
    } else {
      return to_number(Half{stored});
    }
  }

  // Unlike the minus sign, this keeps a subnormal under every compiler flag.
  static WARPBITS_DEVICE float negated(float number) {
    return bit_cast<float>(to_bits(number) ^ 1u << 31);
  }

 private:
  using Half = Conditional<Scale == ScaleType::kF16, F16Bits, Bf16Bits>;

  // Rounds to the scale's type, away from zero or toward it.
  static WARPBITS_DEVICE Stored rounded(float number, [[maybe_unused]] bool is_outward) {
    if constexpr (Scale == ScaleType::kF32) {
      return to_bits(number);
    } else {
      const Half nearest = to_nearest<Half>(number).value;
      const u32 found = magnitude_bits(to_number(nearest)), wanted = magnitude_bits(number);
      return static_cast<Stored>(is_outward ? nearest.bits + (found < wanted)
                                            : nearest.bits - (found > wanted));
    }
  }
};

}  // namespace warpbits::detail
