// The arithmetic of `u`, `i`, `q`, `fix` and `ufix` fields for floats. In f64, with nothing fused,
// `code = round((x - origin) / step)` and `value = origin + code * step`.
//
// `Word` is u32 or u64, and holds the field. A code's bits above the field's width mean nothing.
#pragma once

#include <warpbits/code.cuh>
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

  WARPBITS_HOST_DEVICE u64 mask() const { return width < 64 ? (1ull << width) - 1 : ~0ull; }

  // The definition, for any grid.
  template <class Word>
  WARPBITS_HOST_DEVICE Converted<Word> encode(double value) const {
    const double whole = round(divide(add(value, -origin), step), rounding);
    const u64 code = low_bits(whole) & mask();
    if (is_between(whole, lowest, highest)) return {static_cast<Word>(code), true};
    if (overflow != Overflow::kWrap || !is_finite(whole)) return encode_outside<Word>(value);
    return {static_cast<Word>(code), !is_nan_code(code)};
  }

  // Whether `encode_inside` may be used. Its remainders must not underflow where they matter, and
  // rounding down would show whether a tiny negative quotient had become zero.
  WARPBITS_HOST_DEVICE bool is_quick() const {
    return step >= 0x1p-200 && step <= (rounding == Rounding::kFloor ? 1 : 0x1p200);
  }

  // The code for a value that rounds to one inside the field, with no division. Other values do not
  // fit. `mode` equals `rounding`; where it is a constant, there is no branch either.
  //
  // The first correction brings the quotient within one unit in the last place. By Markstein's
  // theorem the second, with a correctly rounded reciprocal, then gives the correctly rounded
  // quotient. One that overflows becomes NaN, which is not inside.
  template <class Word>
  WARPBITS_HOST_DEVICE Converted<Word> encode_inside(double value, Rounding mode) const {
    const double offset = add(value, -origin);
    double steps = multiply(offset, reciprocal);
    steps = fused(fused(-steps, step, offset), reciprocal, steps);
    steps = fused(fused(-steps, step, offset), reciprocal, steps);
    if constexpr (sizeof(Word) == 4) {
      const double sum = round_onto_anchor(steps, mode);
      return {static_cast<Word>(to_bits(sum)),
              is_between(sum, add(lowest, kAnchor), add(highest, kAnchor))};
    } else {
      const double whole = round(steps, mode);
      const bool inside = is_between(whole, lowest, highest);
      const Word magnitude = inside ? static_cast<Word>(::fabs(whole)) : 0;
      return {is_negative(whole) ? 0 - magnitude : magnitude, inside};
    }
  }

  // For NaN, and for a value outside the field that is not to wrap. Code zero is always a number,
  // so the origin tells which end was passed.
  template <class Word>
  WARPBITS_HOST_DEVICE Converted<Word> encode_outside(double value) const {
    const bool nan = is_nan(value);
    const Word end = value < origin ? Word(lowest_code) : Word(highest_code);
    const bool fits = (nan & (has_nan != 0)) | ((!nan) & (overflow == Overflow::kSaturate));
    return {nan ? Word(nan_code) : end, fits};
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
  // Near this number doubles are the integers, and their low half is in two's complement.
  static constexpr double kAnchor = 0x1.8p52;

  static WARPBITS_HOST_DEVICE double round(double steps, Rounding mode) {
    if (mode == Rounding::kEven) return round_to_even(steps);
    if (mode == Rounding::kTowardZero) return round_toward_zero(steps);
    return round_down(mode == Rounding::kHalfUp ? add(steps, 0.5) : steps);
  }

  // `kAnchor + round(steps, mode)`, where the addition itself does the rounding.
  static WARPBITS_HOST_DEVICE double round_onto_anchor(double steps, Rounding mode) {
    if (mode == Rounding::kEven) return add(steps, kAnchor);
    if (mode == Rounding::kTowardZero) return add(round_toward_zero(steps), kAnchor);
    return floor_plus(mode == Rounding::kHalfUp ? add(steps, 0.5) : steps, kAnchor);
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
