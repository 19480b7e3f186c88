// The arithmetic of `eXmY` fields. Encoding is in steps, so that a kernel can skip those that none
// of a thread's values need.
//
// No subnormal Float's value is ever needed by a float instruction, so flushing changes nothing.
#pragma once

#include <warpbits/conversion.cuh>
#include <warpbits/detail/float_math.cuh>

namespace warpbits::detail {

// What the codes with the top exponent mean.
enum class Specials : u32 {
  kIeee,    // An infinity, then NaNs.
  kOneNan,  // Numbers, except that the last is NaN: `e4m3fn`.
  kNone,    // Numbers: `e3m2fn`, `e2m3fn` and `e2m1fn`.
};

// Between float or double and a narrower format. `src/gpu/float_parameters.rs` makes one too.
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
    return {round(stand_in(quieted(value), clamped(value))), fits(value)};
  }

  // Whether it is a number that fits. `round` takes it as it is, or else `clamped` if it saturates.
  WARPBITS_HOST_DEVICE bool is_plain(Float value) const { return !is_past(last_plain_, value); }

  WARPBITS_HOST_DEVICE bool fits(Float value) const {
    return is_past(kInfinity, value) ? has_nan_
                                     : u32{is_plain(value)} | is_past(last_number_, value);
  }

  // Whether all are sure to fit, and none needs to be `quieted`.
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

  // The top of a payload stays. If that is all zeros, the quiet bit keeps the code a NaN.
  WARPBITS_HOST_DEVICE Float quieted(Float value) const {
    const bool nan = is_past(kInfinity, value);
    const bool lost = nan & !(to_bits(value) & special_mask_ & kMantissa);
    return bit_cast<Float>(to_bits(value) | (lost ? bit(kMantissaBits - 1) : 0));
  }

  WARPBITS_HOST_DEVICE Float clamped(Float value) const {
    return limit_magnitude(value, bit_cast<Float>(largest_));
  }

  // For NaN that has been `quieted`, and an infinity that is kept, a pattern that `round` takes to
  // its code. For any other value, `number`.
  WARPBITS_HOST_DEVICE Float stand_in(Float value, Float number) const {
    const Word special = choose_bits(special_mask_, to_bits(value), first_special_);
    return is_past(last_number_, value) ? bit_cast<Float>(special) : number;
  }

  // The nearest code, as if exponents had no top, with zeros above it. It is built in a word's top
  // bits, where the sign already is.
  WARPBITS_HOST_DEVICE Word round(Float value) const {
    const u32 spare_bits = kBits - width_;
    const u32 lift = spare_bits - dropped_bits_;
    // A carry out of the mantissa lands in the exponent, which is where it belongs.
    const Word pattern = to_bits(value);
    const Word normal =
        shift_and_add(pattern + tie_breaker(pattern), lift, (dropped() / 2 - rebias_) << lift);
    // The last place of this number is the subnormals' spacing, so adding it does the rounding.
    const Word anchor = least_normal_ + (Word{dropped_bits_} << kMantissaBits);
    const Word sum = to_bits(add(magnitude(value), bit_cast<Float>(anchor)));
    const Word subnormal = shift_and_add(sum, spare_bits, (0 - anchor) << spare_bits);
    const Word code = is_under(value, bit_cast<Float>(least_normal_)) ? subnormal : normal;
    return choose_bits(kSign, pattern, code) >> spare_bits;
  }

  // The exact value of the low bits of `code`.
  WARPBITS_HOST_DEVICE Float decode(Word code) const {
    const Word unsigned_code = code & (bit(width_ - 1) - 1);
    const Word aligned = unsigned_code << dropped_bits_;
    const Word normal = aligned + rebias_;
    // A subnormal is what its mantissa adds to the least normal value.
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

  // 31 bits that never fall as a pattern's magnitude rises. Infinity shares its own with no other.
  static WARPBITS_HOST_DEVICE constexpr u32 key(Word pattern) {
    const u32 top = static_cast<u32>(pattern >> (kBits - 32)) & 0x7fffffff;
    return kBits == 32 ? top : top | smaller(static_cast<u32>(pattern), 1u);
  }

  static WARPBITS_HOST_DEVICE bool is_past(Word limit, Float value) {
    return exceeds(value, bit_cast<Float>(limit));
  }

  // The last bit that is kept, unless all are.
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
  // The first key of a magnitude that overflows, and how many there are.
  u32 overflow_key_ = 0;
  u32 overflow_keys_ = 0;
  // The keys after infinity's whose values may not fit, or need to be `quieted`.
  u32 odd_nan_keys_ = 0;
  Word largest_code_ = 0;
  // The rest are Float's patterns.
  Word rebias_ = 0;
  // Zero if the subnormals are Float's own, which need no special care.
  Word least_normal_ = 0;
  Word largest_ = 0;
  Word last_plain_ = 0;
  // The last that is neither NaN nor an infinity that is kept.
  Word last_number_ = 0;
  // What a value past that keeps of its own, and what the code after the largest would stand for.
  Word special_mask_ = 0;
  Word first_special_ = 0;
};

}  // namespace warpbits::detail
