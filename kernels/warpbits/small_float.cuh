// SmallFloat, which converts between floats and narrower float formats such as FP8. It gives the
// same codes and values as the `eXmY` layouts.
#pragma once

#include <warpbits/detail/half_floats.cuh>

namespace warpbits {

// Rounds a `Float`, which is float, double, __half or __nv_bfloat16, to a format with fewer bits,
// and widens it again. Ties round to even.
//
// The format must have at least 2 exponent bits, and neither its exponent nor its mantissa may be
// wider than Float's. This is not checked. Any thread can call these functions on its own, and all
// but `put` and `get` also work on the host.
template <class Float>
class SmallFloat {
 public:
  // The integer type that holds a field: u64 for double, and otherwise u32.
  using Word = detail::Register<Float>;

  // The layout `eXmY`, which has infinities and NaNs by IEEE rules.
  WARPBITS_HOST_DEVICE constexpr SmallFloat(u32 exponent_bits, u32 mantissa_bits)
      : SmallFloat(exponent_bits, mantissa_bits, detail::Specials::kIeee, false) {}

  // The layout `e4m3fn`, `e3m2fn`, `e2m3fn` or `e2m1fn`. None of them has infinities, and only the
  // first has NaN.
  static WARPBITS_HOST_DEVICE constexpr SmallFloat finite(u32 exponent_bits, u32 mantissa_bits) {
    const auto specials = exponent_bits == 4 ? detail::Specials::kOneNan : detail::Specials::kNone;
    return {exponent_bits, mantissa_bits, specials, false};
  }

  // Returns a copy with another overflow option. With `kSaturate`, a value that is too large
  // becomes the largest finite one. With the other two it does not fit, which is the default.
  WARPBITS_HOST_DEVICE constexpr SmallFloat with_overflow(Overflow overflow) const {
    return {width() - 1 - mantissa_bits_, mantissa_bits_, specials_,
            overflow == Overflow::kSaturate};
  }

  // The width of the field in bits.
  WARPBITS_HOST_DEVICE constexpr u32 width() const { return format_.width(); }

  // Converts a value to its field. The bits above the field are zeros.
  WARPBITS_HOST_DEVICE Converted<Word> encode(Float value) const {
    return format_.encode(detail::to_computed(value));
  }

  // Returns the exact value of the field in the low bits of `code`.
  WARPBITS_HOST_DEVICE Float decode(Word code) const {
    return detail::from_computed<Float>(format_.decode(code));
  }

  // Encodes a value and writes it to a ThreadWriter. A value that does not fit fails the launch at
  // the current item.
  template <class Bits>
  WARPBITS_DEVICE void put(Bits& bits, Float value) const {
    const Converted<Word> code = encode(value);
    bits.require(code.fits);
    bits.put_low(code.value, width());
  }

  // Reads a field from a ThreadReader and decodes it.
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

  detail::Narrowing<detail::Computed<Float>> format_;
  u32 mantissa_bits_;
  detail::Specials specials_;
};

}  // namespace warpbits
