// What the compact format needs to know about the bit patterns of one element type.
// `src/layout/compact/element.rs` mirrors this.
#pragma once

#include <library/compact/format.cuh>

namespace warpbits::library::compact {

template <class Types>
class Element : public adaptive::Floats<typename Types::Pattern> {
  using Pattern = typename Types::Pattern;
  using Code = typename Types::Code;
  using Key = typename Types::Key;
  using Real = typename Types::Real;

 public:
  static constexpr u32 kBits = kBitsOf<Pattern>;
  static constexpr Code kSign = Code{1} << (kBits - 1);

  WARPBITS_DEVICE explicit Element(const Codec& codec)
      : adaptive::Floats<Pattern>(codec), codec_(codec) {}

  WARPBITS_DEVICE bool is_float() const {
    return !Types::kIsLossless || (kBits > 8 && codec_.is_float);
  }
  WARPBITS_DEVICE bool is_unsigned() const { return Types::kIsLossless && !codec_.extends_sign; }

  // The mantissa's size if the element is a float. For an integer, all the bits but the top one
  // count as its mantissa.
  WARPBITS_DEVICE u32 float_mantissa_bits() const {
    return kBits == 64 ? 52 : kBits == 32 ? 23 : codec_.is_bf16 || kBits == 8 ? 7 : 10;
  }
  WARPBITS_DEVICE u32 mantissa_bits() const {
    return is_float() ? float_mantissa_bits() : kBits - 1;
  }
  WARPBITS_DEVICE u32 exponent_bits() const { return kBits - 1 - mantissa_bits(); }
  WARPBITS_DEVICE u32 exponent(Code pattern) const {
    return static_cast<u32>((pattern & (kSign - 1)) >> float_mantissa_bits());
  }

  // A value's key is a signed integer with the same order.
  WARPBITS_DEVICE Key key(Code pattern) const {
    constexpr u32 kSpare = kBitsOf<Code> - kBits;
    return flipped(static_cast<Key>((pattern ^ bias()) << kSpare) >> kSpare);
  }
  WARPBITS_DEVICE Code pattern(Key key) const {
    return static_cast<Pattern>(flipped(key)) ^ bias();
  }
  // What an unsigned integer's key is less than the integer.
  WARPBITS_DEVICE Code bias() const { return is_unsigned() ? kSign : 0; }
  // The bits that a negative value's key has flipped.
  WARPBITS_DEVICE Code flipped_bits() const { return is_float() ? kSign - 1 : 0; }

  // The key of the largest finite value. That of the least is its complement.
  WARPBITS_DEVICE Key largest_key() const {
    return static_cast<Key>(kSign - 1 - (is_float() ? Code{1} << float_mantissa_bits() : 0));
  }

  WARPBITS_DEVICE Real value_of(Key key) const { return this->number(pattern(key)); }
  // A float's value, or an integer's key, for measuring distances.
  WARPBITS_DEVICE double position(Key key) const {
    return is_float() ? widen(value_of(key)) : static_cast<double>(key);
  }

  // The error bound of a bounded layout.
  WARPBITS_DEVICE Real limit() const { return bit_cast<Real>(static_cast<Code>(codec_.limit)); }

  // The declared fill or, for lossless floats, minus zero.
  WARPBITS_DEVICE bool has_declared() const {
    return Types::kIsLossless ? is_float() : codec_.has_fill;
  }
  WARPBITS_DEVICE Code declared() const {
    return Types::kIsLossless ? kSign : static_cast<Code>(codec_.fill);
  }

 private:
  WARPBITS_DEVICE Key flipped(Key key) const {
    return key ^ (key >> (kBitsOf<Code> - 1) & static_cast<Key>(flipped_bits()));
  }

  const Codec& codec_;
};

// The lowest and the highest of some keys. There are none if `low` is over `high`.
template <class Key>
struct Extremes {
  Key low;
  Key high;

  static WARPBITS_DEVICE Extremes none() {
    constexpr Key kHighest = static_cast<Key>(~Unsigned<sizeof(Key)>{0} >> 1);
    return {kHighest, ~kHighest};
  }

  WARPBITS_DEVICE void include(Key key) { low = smaller(low, key), high = larger(high, key); }
  WARPBITS_DEVICE bool holds(Key key) const { return (low <= key) & (key <= high); }
  WARPBITS_DEVICE bool operator==(Extremes other) const {
    return low == other.low && high == other.high;
  }

  WARPBITS_DEVICE Extremes of_warp() const {
    return {lowest_of_lanes(low), highest_of_lanes(high)};
  }
};

}  // namespace warpbits::library::compact
