// The arithmetic of `u`, `i`, `q`, `fix` and `ufix` fields for floats. In f64, with nothing fused,
// `code = round((x - origin) / step)` and `value = origin + code * step`.
//
// `Word` is u32 or u64, and holds the field. A code's bits above the field's width mean nothing.
#pragma once

#include <warpbits/conversion.cuh>
#include <warpbits/detail/float_math.cuh>

namespace warpbits::detail {

// `src/layout/grid.rs` explains each member.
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

  // The definition, for any grid.
  template <class Word>
  WARPBITS_HOST_DEVICE Converted<Word> encode(double value) const {
    const double whole = round(divide(add(value, -origin), step));
    const u64 code = low_bits(whole) & mask();
    if (is_between(whole, lowest, highest)) return {static_cast<Word>(code), true};
    if (overflow != Overflow::kWrap || !is_finite(whole)) return encode_outside<Word>(value);
    return {static_cast<Word>(code), !is_nan_code(code)};
  }

  // Whether `quotient` may be used. Its remainder must not underflow where it matters.
  WARPBITS_HOST_DEVICE bool is_quick() const {
    return step >= 0x1p-200 && step <= 0x1p200 && (origin == 0 || ::fabs(origin) >= 0x1p-200);
  }

  // Rounding down shows whether a tiny negative quotient has become zero, which `quotient` cannot
  // tell. Where the grid `minds_underflow`, it is not for a value that `may_underflow`.
  WARPBITS_HOST_DEVICE bool minds_underflow() const {
    return rounding == Rounding::kFloor && step > 1;
  }

  static WARPBITS_HOST_DEVICE bool may_underflow(float) { return false; }
  static WARPBITS_HOST_DEVICE bool may_underflow(double value) {
    return (value != 0) & (::fabs(value) < 0x1p-700);
  }

  // `(value - origin) / step`, correctly rounded, with no division. One that overflows may be NaN.
  //
  // One correction is enough with a correctly rounded reciprocal: see Brisebarre, Muller and Raina,
  // "Accelerating correctly rounded floating-point division when the divisor is known in advance".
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

  // The low bits of the whole number nearest to `steps`, with ties to even. Its magnitude is under
  // 2^51 for a u32, and 2^64 for a u64; any other gives some number.
  template <class Word>
  static WARPBITS_HOST_DEVICE Word nearest_code(double steps) {
    if constexpr (sizeof(Word) == 4) {
      // Near this number doubles are the integers, and their low half is in two's complement.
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

  // The value of a code that is not NaN's, and has zeros above the field.
  template <class Word>
  WARPBITS_HOST_DEVICE double decode(Word code) const {
    double whole;
    if constexpr (sizeof(Word) == 4) {
      // The low half of 2^52 counts ones, so this needs no conversion instruction.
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
  // For NaN, and for a value outside the field that is not to wrap. Code zero is always a number,
  // so the origin tells which end was passed.
  template <class Word>
  WARPBITS_HOST_DEVICE Converted<Word> encode_outside(double value) const {
    const bool nan = is_nan(value);
    const Word end = value < origin ? Word(lowest_code) : Word(highest_code);
    const bool fits = (nan & (has_nan != 0)) | ((!nan) & (overflow == Overflow::kSaturate));
    return {nan ? Word(nan_code) : end, fits};
  }

  // The low 64 bits of a whole number. NaN and infinities give zero.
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
