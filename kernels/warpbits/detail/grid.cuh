// The arithmetic that converts between floats and `u`, `i`, `q`, `fix` and `ufix` fields. It is
// defined in f64, with no fused operations, as `code = round((x - origin) / step)` and
// `value = origin + code * step`.
//
// `Word` is u32 or u64, and is wide enough for the field. The bits of a code above the field's
// width are unspecified.
#pragma once

#include <warpbits/conversion.cuh>
#include <warpbits/detail/float_math.cuh>

namespace warpbits::detail {

// The evenly spaced values that a field can stand for, and the options for rounding to them.
// `src/layout/fields/grid.rs` explains each member.
struct Grid {
  double origin;
  double step;
  double reciprocal;
  double lowest;
  double highest;
  u64 lowest_code;
  u64 highest_code;
  u64 nan_code;
  u64 sign;
  u32 width;
  u16 has_nan;
  Rounding rounding;
  Overflow overflow;

  WARPBITS_HOST_DEVICE constexpr u64 mask() const {
    return width < 64 ? (1ull << width) - 1 : ~0ull;
  }

  // Encodes a value exactly as the definition says. This is the slow path, which works for any
  // grid.
  template <class Word>
  WARPBITS_HOST_DEVICE Converted<Word> encode(double value) const {
    const double whole = round(divide(add(value, -origin), step));
    const u64 code = low_bits(whole) & mask();
    if (is_between(whole, lowest, highest)) return {static_cast<Word>(code), true};
    if (overflow != Overflow::kWrap || !is_finite(whole)) return encode_outside<Word>(value);
    return {static_cast<Word>(code), !is_nan_code(code)};
  }

  // Whether `quotient` can replace the division. The step and the origin must be of moderate size,
  // so that the remainder in `quotient` cannot underflow in a way that changes the code.
  WARPBITS_HOST_DEVICE bool can_use_reciprocal() const {
    return step >= 0x1p-200 && step <= 0x1p200 && (origin == 0 || ::fabs(origin) >= 0x1p-200);
  }

  // Whether the code can depend on an underflow in the division. When rounding down, a tiny
  // negative quotient gives -1, or 0 if it has underflowed to zero, and `quotient` does not
  // reproduce that. If this is true, do not call `quotient` for a value that `may_underflow`.
  WARPBITS_HOST_DEVICE bool underflow_matters() const {
    return rounding == Rounding::kFloor && step > 1;
  }

  static WARPBITS_HOST_DEVICE bool may_underflow(float) { return false; }
  static WARPBITS_HOST_DEVICE bool may_underflow(double value) {
    return (value != 0) & (::fabs(value) < 0x1p-700);
  }

  // Returns `(value - origin) / step`, correctly rounded, without dividing. A quotient that
  // overflows may come out as NaN.
  //
  // It multiplies by the reciprocal and corrects the product once. One correction is enough with a
  // correctly rounded reciprocal: see Brisebarre, Muller and Raina, "Accelerating correctly rounded
  // floating-point division when the divisor is known in advance".
  WARPBITS_HOST_DEVICE double quotient(double value) const {
    const double offset = add(value, -origin);
    const double first = multiply(offset, reciprocal);
    return fused(fused(-first, step, offset), reciprocal, first);
  }

  WARPBITS_HOST_DEVICE double round(double steps) const {
    if (rounding == Rounding::kEven) return round_to_even(steps);
    if (rounding == Rounding::kTowardZero) return round_toward_zero(steps);
    return round_down(add(steps, rounding == Rounding::kHalfUp ? 0.5 : 0.0));
  }

  // Rounds `steps` to the nearest integer, with ties to even, and returns its low bits. The
  // magnitude must be under 2^51 for a u32 and under 2^64 for a u64, or the result is unspecified.
  template <class Word>
  static WARPBITS_HOST_DEVICE Word nearest_code(double steps) {
    if constexpr (sizeof(Word) == 4) {
      // Doubles near 1.5 * 2^52 are one apart. So the addition rounds to an integer, and leaves it
      // in the low 32 bits of the sum, in two's complement.
      return static_cast<Word>(to_bits(add(steps, 0x1.8p52)));
    } else {
      const Word magnitude = nearest_magnitude(steps);
      return is_negative(steps) ? 0 - magnitude : magnitude;
    }
  }

  template <class Word>
  WARPBITS_HOST_DEVICE bool is_nan_code(Word code) const {
    return (has_nan != 0) & (code == static_cast<Word>(nan_code));
  }

  // Returns the value of a code. The code must not be that of NaN, and must have zeros above the
  // field.
  template <class Word>
  WARPBITS_HOST_DEVICE double decode(Word code) const {
    double whole;
    if constexpr (sizeof(Word) == 4) {
      // A 32-bit integer n in the low half of the pattern of 2^52 gives the double 2^52 + n. So a
      // subtraction converts the code, with no conversion instruction.
      constexpr u64 kTwoToThe52 = 0x433ull << 52;
      const u32 sign_bit = static_cast<u32>(sign);
      whole = add(bit_cast<double>(kTwoToThe52 | (code ^ sign_bit)),
                  -bit_cast<double>(kTwoToThe52 | sign_bit));
    } else {
      whole = sign ? static_cast<double>(static_cast<i64>((code ^ sign) - sign))
                   : static_cast<double>(code);
    }
    return add(origin, multiply(whole, step));
  }

 private:
  // Encodes NaN, or a value that is out of range and does not wrap. Code zero is always in range
  // and stands for the origin, so a comparison with the origin tells which end the value is beyond.
  template <class Word>
  WARPBITS_HOST_DEVICE Converted<Word> encode_outside(double value) const {
    const bool nan = is_nan(value);
    const Word end = value < origin ? Word(lowest_code) : Word(highest_code);
    const bool fits = (nan & (has_nan != 0)) | ((!nan) & (overflow == Overflow::kSaturate));
    return {nan ? Word(nan_code) : end, fits};
  }

  // Returns the low 64 bits of a whole number, in two's complement. NaN and infinities give zero.
  static WARPBITS_HOST_DEVICE u64 low_bits(double whole) {
    const u64 pattern = to_bits(whole);
    const int shift = static_cast<int>(pattern >> 52 & 0x7ff) - 1075;
    const u64 significand = pattern << 12 >> 12 | 1ull << 52;
    if (shift <= -64 || shift >= 64) return 0;
    const u64 magnitude = shift < 0 ? significand >> -shift : significand << shift;
    return is_negative(whole) ? 0 - magnitude : magnitude;
  }
};

}  // namespace warpbits::detail
