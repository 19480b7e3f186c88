// Floats as `eXmY` fields, on the host and the device, with the codes and values that the layouts
// of those names give.
#pragma once

#include <warpbits/detail/narrowing.cuh>

namespace warpbits {

// `Float` is float or double. The field has at least 2 exponent bits, and neither its exponent nor
// its mantissa is wider than Float's; this is not checked. Ties round to even.
template <class Float>
class SmallFloat {
 public:
  // u32 for float, and u64 for double.
  using Word = detail::Unsigned<sizeof(Float)>;

  // `eXmY`, by IEEE rules.
  WARPBITS_HOST_DEVICE constexpr SmallFloat(u32 exponent_bits, u32 mantissa_bits)
      : SmallFloat(exponent_bits, mantissa_bits, detail::Specials::kIeee, false) {}

  // `e4m3fn`, `e3m2fn`, `e2m3fn` or `e2m1fn`. None has infinities, and only the first has NaN.
  static WARPBITS_HOST_DEVICE constexpr SmallFloat finite(u32 exponent_bits, u32 mantissa_bits) {
    const auto specials = exponent_bits == 4 ? detail::Specials::kOneNan : detail::Specials::kNone;
    return {exponent_bits, mantissa_bits, specials, false};
  }

  WARPBITS_HOST_DEVICE constexpr SmallFloat with_overflow(Overflow overflow) const {
    return {width() - 1 - mantissa_bits_, mantissa_bits_, specials_,
            overflow == Overflow::kSaturate};
  }

  WARPBITS_HOST_DEVICE constexpr u32 width() const { return format_.width(); }

  // The field, with zeros above it.
  WARPBITS_HOST_DEVICE Converted<Word> encode(Float value) const { return format_.encode(value); }

  // The exact value of the low bits of `code`.
  WARPBITS_HOST_DEVICE Float decode(Word code) const { return format_.decode(code); }

  // Writes a value to a ThreadWriter. One that does not fit fails the launch at this item.
  template <class Bits>
  WARPBITS_DEVICE void put(Bits& bits, Float value) const {
    const Converted<Word> code = encode(value);
    bits.require(code.fits);
    bits.put_low(code.value, width());
  }

  // Reads a value from a ThreadReader.
  template <class Bits>
  WARPBITS_DEVICE Float get(Bits& bits) const {
    return decode(static_cast<Word>(bits.get(width())));
  }

 private:
  WARPBITS_HOST_DEVICE constexpr SmallFloat(u32 exponent_bits, u32 mantissa_bits,
                                            detail::Specials specials, bool saturates)
      : format_(exponent_bits, mantissa_bits, specials, saturates),
        mantissa_bits_(mantissa_bits),
        specials_(specials) {}

  detail::Narrowing<Float> format_;
  u32 mantissa_bits_;
  detail::Specials specials_;
};

}  // namespace warpbits
