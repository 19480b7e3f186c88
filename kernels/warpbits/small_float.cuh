// Floats as `eXmY` fields, on the host and the device, with the codes and values that the layouts
// of those names give.
#pragma once

#include <warpbits/code.cuh>
#include <warpbits/detail/float_math.cuh>

namespace warpbits {

// What the codes with the top exponent mean.
enum class Specials : u32 {
  kIeee,    // An infinity, then NaNs.
  kOneNan,  // Numbers, except that the last is NaN: `e4m3fn`.
  kNone,    // Numbers: `e3m2fn`, `e2m3fn` and `e2m1fn`.
};

// `Float` is float or double. The field has at least 2 exponent bits, and neither its exponent nor
// its mantissa is wider than Float's; this is not checked. Ties round to even.
//
// No subnormal Float's value is ever needed by a float instruction, so flushing changes nothing.
template <class Float>
class SmallFloat {
  static constexpr u32 kBits = 8 * sizeof(Float);
  static constexpr u32 kMantissaBits = kBits == 32 ? 23 : 52;
  static constexpr u32 kExponentBits = kBits - 1 - kMantissaBits;

 public:
  using Word = detail::Unsigned<sizeof(Float)>;

  WARPBITS_HOST_DEVICE constexpr SmallFloat(u32 exponent_bits, u32 mantissa_bits,
                                            Specials specials = Specials::kIeee,
                                            Overflow overflow = Overflow::kError)
      : width_(1 + exponent_bits + mantissa_bits),
        dropped_bits_(kMantissaBits - mantissa_bits),
        rebias_((bit(kExponentBits - 1) - bit(exponent_bits - 1)) << kMantissaBits),
        least_normal_(exponent_bits < kExponentBits ? rebias_ + bit(kMantissaBits) : 0),
        largest_(bit(width_ - 1) - 1 -
                 (specials == Specials::kIeee ? bit(mantissa_bits)
                                              : Word{specials == Specials::kOneNan})),
        payload_mask_(specials == Specials::kIeee ? bit(mantissa_bits) - 1 : 0),
        has_infinity_(specials == Specials::kIeee),
        has_nan_(has_infinity_ ? mantissa_bits > 0 : specials == Specials::kOneNan),
        saturates_(overflow == Overflow::kSaturate) {}

  WARPBITS_HOST_DEVICE constexpr u32 width() const { return width_; }

  // The field, with zeros above it.
  WARPBITS_HOST_DEVICE Converted<Word> encode(Float value) const {
    const Word pattern = to_bits(value);
    const Word magnitude = pattern & ~kSign;
    const Word nearest = round(magnitude);
    // The top of a payload stays. If that is all zeros, the quiet bit keeps the code a NaN.
    const Word payload = magnitude >> dropped_bits_ & payload_mask_;
    const Word nan_payload = payload ? payload : (payload_mask_ + 1) >> 1;
    const bool nan = magnitude > kInfinity;
    const bool special = nan | ((magnitude == kInfinity) & has_infinity_);
    const Word code =
        special ? largest_ + 1 + (nan ? nan_payload : 0) : detail::smaller(nearest, largest_);
    const bool number_fits = special | (nearest <= largest_) | saturates_;
    const bool fits = (nan & has_nan_) | ((!nan) & number_fits);
    return {code | sign_of(pattern), fits};
  }

  // Whether a value is no larger in magnitude than the field's largest finite one.
  WARPBITS_HOST_DEVICE bool is_in_range(Float value) const {
    return (to_bits(value) & ~kSign) <= (largest_ << dropped_bits_) + rebias_;
  }

  // The field for a value that `is_in_range`, in half the instructions.
  WARPBITS_HOST_DEVICE Word encode_in_range(Float value) const {
    return round(to_bits(value) & ~kSign) | sign_of(to_bits(value));
  }

  // The exact value of the low bits of `code`.
  WARPBITS_HOST_DEVICE Float decode(Word code) const {
    const Word magnitude = code & (bit(width_ - 1) - 1);
    const Word aligned = magnitude << dropped_bits_;
    const Word normal = aligned + rebias_;
    // A subnormal is what its mantissa adds to the least normal value.
    const Word subnormal = to_bits(
        detail::add(bit_cast<Float>(aligned + least_normal_), -bit_cast<Float>(least_normal_)));
    const Word finite = normal < least_normal_ ? subnormal : normal;
    const Word special = aligned | kInfinity;
    const Word sign = code << (kBits - width_) & kSign;
    return bit_cast<Float>(sign | (magnitude > largest_ ? special : finite));
  }

  // Writes a value to a ThreadWriter. One that does not fit fails the launch at this item.
  template <class Bits>
  WARPBITS_DEVICE void put(Bits& bits, Float value) const {
    const Converted<Word> code = encode(value);
    bits.require(code.fits);
    bits.put_low(code.value, width_);
  }

  // Reads a value from a ThreadReader.
  template <class Bits>
  WARPBITS_DEVICE Float get(Bits& bits) const {
    return decode(static_cast<Word>(bits.get(width_)));
  }

 private:
  static constexpr Word kSign = Word{1} << (kBits - 1);
  static constexpr Word kInfinity = kSign - (Word{1} << kMantissaBits);

  static WARPBITS_HOST_DEVICE constexpr Word bit(u32 place) { return Word{1} << place; }

  WARPBITS_HOST_DEVICE Word sign_of(Word pattern) const {
    return pattern >> (kBits - width_) & bit(width_ - 1);
  }

  // The nearest code, as if exponents had no top.
  WARPBITS_HOST_DEVICE Word round(Word magnitude) const {
    // A carry out of the mantissa lands in the exponent, which is where it belongs.
    const Word rebiased = magnitude - rebias_;
    const Word odd = rebiased >> dropped_bits_ & Word{dropped_bits_ > 0};
    const Word normal = (rebiased + ((bit(dropped_bits_) - 1) >> 1) + odd) >> dropped_bits_;
    // The last place of this number is the subnormals' spacing, so adding it does the rounding.
    const Word anchor = least_normal_ + (Word{dropped_bits_} << kMantissaBits);
    const Word sum = to_bits(detail::add(bit_cast<Float>(magnitude), bit_cast<Float>(anchor)));
    const Word subnormal = sum - anchor;
    return magnitude < least_normal_ ? subnormal : normal;
  }

  u32 width_;
  u32 dropped_bits_;
  Word rebias_;
  // As a Float's pattern. It is zero if the subnormals are Float's own, which need no special care.
  Word least_normal_;
  Word largest_;
  Word payload_mask_;
  bool has_infinity_;
  bool has_nan_;
  bool saturates_;
};

}  // namespace warpbits
