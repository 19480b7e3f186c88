// The arithmetic that converts between floats and `eXmY` fields. Encoding is split into steps, so
// that a kernel can skip a step if none of a thread's values needs it.
//
// No result depends on a float instruction seeing the value of a subnormal Float, so it does not
// matter whether the compiler flushes subnormals to zero.
#pragma once

#include <warpbits/conversion.cuh>
#include <warpbits/detail/float_math.cuh>

namespace warpbits::detail {

// What the codes with an all-ones exponent stand for.
enum class Specials : u32 {
  kIeee,    // An infinity, then NaNs.
  kOneNan,  // Numbers, except that the last is NaN: `e4m3fn`.
  kNone,    // Numbers: `e3m2fn`, `e2m3fn` and `e2m1fn`.
};

// Converts between Float, which is float or double, and a narrower format.
// `src/gpu/fields/float_parameters.rs` computes the same members on the host.
template <class Float>
class Narrowing {
  static constexpr u32 kBits = 8 * sizeof(Float);
  static constexpr u32 kMantissaBits = kBits == 32 ? 23 : 52;
  static constexpr u32 kExponentBits = kBits - 1 - kMantissaBits;

 public:
  using Word = Unsigned<sizeof(Float)>;

  WARPBITS_HOST_DEVICE constexpr Narrowing(u32 exponent_bits, u32 mantissa_bits, Specials specials,
                                           bool saturates) {
    const bool ieee = specials == Specials::kIeee;
    width_ = 1 + exponent_bits + mantissa_bits;
    dropped_bits_ = kMantissaBits - mantissa_bits;
    has_nan_ = ieee ? mantissa_bits > 0 : specials == Specials::kOneNan;
    saturates_ = saturates;
    rebias_ = (bit(kExponentBits - 1) - bit(exponent_bits - 1)) << kMantissaBits;
    least_normal_ = exponent_bits < kExponentBits ? rebias_ + bit(kMantissaBits) : 0;
    largest_code_ = bit(width_ - 1) - 1 - (ieee ? bit(mantissa_bits) : Word{has_nan_});
    largest_ = (largest_code_ << dropped_bits_) + rebias_;
    const Word last_in_range = largest_ + (dropped() + (~largest_code_ & 1)) / 2;
    last_number_ = kInfinity - ieee;
    last_plain_ = saturates ? last_number_ : last_in_range;
    overflow_key_ = key(last_plain_ + 1);
    overflow_keys_ = last_plain_ < last_number_ ? key(last_number_) + 1 - overflow_key_ : 0;
    odd_nan_keys_ = key(!has_nan_ ? kMantissa : ieee ? dropped() : 0);
    special_mask_ = kSign | (ieee ? kMantissa - dropped() : 0);
    first_special_ = largest_ + bit(dropped_bits_);
  }

  WARPBITS_HOST_DEVICE constexpr u32 width() const { return width_; }
  WARPBITS_HOST_DEVICE constexpr bool saturates() const { return saturates_; }

  WARPBITS_HOST_DEVICE Converted<Word> encode(Float value) const {
    return {round(substitute_special(quieted(value), clamped(value))), fits(value)};
  }

  // Whether `value` is a number that fits. Such a value can go straight to `round`, or through
  // `clamped` first if the format saturates.
  WARPBITS_HOST_DEVICE bool is_plain(Float value) const { return !is_past(last_plain_, value); }

  WARPBITS_HOST_DEVICE bool fits(Float value) const {
    return is_past(kInfinity, value) ? has_nan_
                                     : u32{is_plain(value)} | is_past(last_number_, value);
  }

  // A quick test of several values. If it is true, they all fit and none needs to be `quieted`.
  template <int Count>
  WARPBITS_HOST_DEVICE bool are_ordinary(const Float (&values)[Count]) const {
    if ((overflow_keys_ | odd_nan_keys_) == 0) return true;
    u32 overflow = overflow_keys_;
    u32 nan = odd_nan_keys_;
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      const u32 own = key(to_bits(values[i]));
      overflow = smaller(overflow, own - overflow_key_);
      nan = smaller(nan, own - key(kInfinity + 1));
    }
    return (overflow == overflow_keys_) & (nan == odd_nan_keys_);
  }

  // Narrowing keeps only the top bits of a NaN's payload. If those are all zeros, this sets the
  // quiet bit, so that the code is still a NaN. Other values are returned unchanged.
  WARPBITS_HOST_DEVICE Float quieted(Float value) const {
    const bool nan = is_past(kInfinity, value);
    const bool lost = nan & !(to_bits(value) & special_mask_ & kMantissa);
    return bit_cast<Float>(to_bits(value) | (lost ? bit(kMantissaBits - 1) : 0));
  }

  WARPBITS_HOST_DEVICE Float clamped(Float value) const {
    return limit_magnitude(value, bit_cast<Float>(largest_));
  }

  // Lets `round` encode the special values too. If `value` is a NaN that has been `quieted`, or an
  // infinity that the format keeps, this returns a finite pattern that rounds to its code.
  // Otherwise it returns `number`.
  WARPBITS_HOST_DEVICE Float substitute_special(Float value, Float number) const {
    const Word special = choose_bits(special_mask_, to_bits(value), first_special_);
    return is_past(last_number_, value) ? bit_cast<Float>(special) : number;
  }

  // Whether `substitute_special` put `value` in the place of a NaN, in a format with no infinities.
  WARPBITS_HOST_DEVICE bool stands_for_nan(Float value) const {
    return to_bits(magnitude(value)) == first_special_;
  }

  // Rounds to the nearest code, with no check for overflow, and returns it with zeros above it. The
  // code is built in the top bits of a word, where the sign already is.
  WARPBITS_HOST_DEVICE Word round(Float value) const {
    const u32 spare_bits = kBits - width_;
    const u32 lift = spare_bits - dropped_bits_;
    // If rounding carries out of the mantissa, it increments the exponent, which is correct.
    const Word pattern = to_bits(value);
    const Word normal =
        shift_and_add(pattern + tie_breaker(pattern), lift, (dropped() / 2 - rebias_) << lift);
    // One unit in the last place of `anchor` equals the spacing of the format's subnormals. So
    // adding it rounds a small value to a subnormal, and leaves the code in the sum's low bits.
    const Word anchor = least_normal_ + (Word{dropped_bits_} << kMantissaBits);
    const Word sum = to_bits(add(magnitude(value), bit_cast<Float>(anchor)));
    const Word subnormal = shift_and_add(sum, spare_bits, (0 - anchor) << spare_bits);
    const Word code = is_under(value, bit_cast<Float>(least_normal_)) ? subnormal : normal;
    return choose_bits(kSign, pattern, code) >> spare_bits;
  }

  // Returns the exact value of the field in the low bits of `code`.
  WARPBITS_HOST_DEVICE Float decode(Word code) const {
    const Word unsigned_code = code & (bit(width_ - 1) - 1);
    const Word aligned = unsigned_code << dropped_bits_;
    const Word normal = aligned + rebias_;
    // Read with the exponent of the least normal value, a subnormal's mantissa gives a number that
    // is too large by exactly that value.
    const Word subnormal =
        to_bits(add(bit_cast<Float>(aligned + least_normal_), -bit_cast<Float>(least_normal_)));
    const Word finite = normal < least_normal_ ? subnormal : normal;
    const Word special = aligned | kInfinity;
    const Word sign = code << (kBits - width_) & kSign;
    return bit_cast<Float>(sign | (unsigned_code > largest_code_ ? special : finite));
  }

 private:
  static constexpr Word kSign = Word{1} << (kBits - 1);
  static constexpr Word kMantissa = (Word{1} << kMantissaBits) - 1;
  static constexpr Word kInfinity = kSign - 1 - kMantissa;

  static WARPBITS_HOST_DEVICE constexpr Word bit(u32 place) { return Word{1} << place; }
  WARPBITS_HOST_DEVICE constexpr Word dropped() const { return bit(dropped_bits_) - 1; }

  // Reduces a pattern to 31 bits, so that doubles can be compared with 32-bit instructions. The key
  // never decreases as the magnitude grows, and no other magnitude has the key of infinity.
  static WARPBITS_HOST_DEVICE constexpr u32 key(Word pattern) {
    const u32 top = static_cast<u32>(pattern >> (kBits - 32)) & 0x7fffffff;
    return kBits == 32 ? top : top | smaller(static_cast<u32>(pattern), 1u);
  }

  static WARPBITS_HOST_DEVICE bool is_past(Word limit, Float value) {
    return exceeds(value, bit_cast<Float>(limit));
  }

  // Returns the lowest mantissa bit that is kept, or zero if no bits are dropped. Adding it before
  // truncating makes ties round to even.
  WARPBITS_HOST_DEVICE Word tie_breaker(Word pattern) const {
    if constexpr (kBits == 32) {
      return shift_and_add(pattern, dropped_bits_ ? 31 - dropped_bits_ : 32, 0) >> 31;
    } else {
      return pattern >> dropped_bits_ & Word{dropped_bits_ > 0};
    }
  }

  u8 width_ = 0;
  u8 dropped_bits_ = 0;
  bool has_nan_ = false;
  bool saturates_ = false;
  // The first key of a magnitude that overflows, and the number of such keys.
  u32 overflow_key_ = 0;
  u32 overflow_keys_ = 0;
  // The number of keys after that of infinity whose NaNs may not fit, or may need to be `quieted`.
  u32 odd_nan_keys_ = 0;
  Word largest_code_ = 0;
  // The remaining members are bit patterns of Float. This one is the difference between the two
  // exponent biases.
  Word rebias_ = 0;
  // The format's least normal value. It is zero if the format has Float's exponent width, since its
  // subnormals then need no special handling.
  Word least_normal_ = 0;
  // The format's largest finite value.
  Word largest_ = 0;
  // The largest magnitude that `is_plain`.
  Word last_plain_ = 0;
  // The largest magnitude that is neither NaN nor an infinity that the format keeps.
  Word last_number_ = 0;
  // The bits that a NaN or an infinity keeps: the sign and, by IEEE rules, the top of the payload.
  Word special_mask_ = 0;
  // The value that the code after `largest_code_` would have if it were a number.
  Word first_special_ = 0;
};

}  // namespace warpbits::detail
