// The arithmetic of `e8m0fnu`, whose codes are the powers of two from 2^-127 to 2^127, and NaN.
#pragma once

#include <warpbits/conversion.cuh>
#include <warpbits/detail/float_math.cuh>

namespace warpbits::library {

// `Float` is float or double.
template <class Float>
struct PowerOfTwo {
  using Word = detail::Unsigned<sizeof(Float)>;

  // Rounds to the nearest power of two, with ties upward.
  static WARPBITS_DEVICE Converted<Word> encode(Float value, bool saturates) {
    if (detail::is_nan(value)) return {kNanCode, true};
    const Word positive = to_bits(value) >> (8 * sizeof(Word) - 1) ? 0 : to_bits(value);
    const Word code = positive < kFirstTie ? 0 : (positive + kHalf - kRebias) >> kMantissaBits;
    return {detail::smaller(code, kNanCode - 1), saturates || (positive != 0 && code < kNanCode)};
  }

  // Returns the value of the low 8 bits of `code`.
  static WARPBITS_DEVICE Float decode(Word code) {
    code &= kNanCode;
    const Word number = code == 0 ? kLeast : (code << kMantissaBits) + kRebias;
    return bit_cast<Float>(code == kNanCode ? +kNan : number);
  }

 private:
  static constexpr bool kIsDouble = sizeof(Float) == 8;
  static constexpr u32 kMantissaBits = kIsDouble ? 52 : 23;
  static constexpr Word kNanCode = 0xff;
  static constexpr Word kHalf = Word{1} << (kMantissaBits - 1);
  static constexpr Word kNan = (~Word{0} >> 1) - (kHalf - 1);
  static constexpr Word kRebias = Word{kIsDouble ? 1023 - 127 : 0} << kMantissaBits;
  // The patterns of 2^-127 and of 1.5 times that, which are subnormal in a float.
  static constexpr Word kLeast = kIsDouble ? kRebias : kHalf;
  static constexpr Word kFirstTie = kLeast + (kIsDouble ? kHalf : kHalf / 2);
};

}  // namespace warpbits::library
