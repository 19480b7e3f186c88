// Strip, which holds a few consecutive fixed-width fields in a thread's registers, and converts
// them to integers and floats. A StripReader loads it.
#pragma once

#include <warpbits/detail/half_floats.cuh>
#include <warpbits/order.cuh>

namespace warpbits {

template <class Order, int Width, int Count>
class StripReader;

// `Count` fields of `Width` bits each. A strip that is made with no arguments holds zeros.
//
// In every call, `i` must be under `Count`. Let the compiler see its value, as in an unrolled loop,
// or the strip cannot stay in registers.
template <class Order, int Width, int Count>
class Strip {
  static_assert(Width >= 1 && Width <= 32, "make the width from 1 to 32 bits");
  static_assert(Count >= 1 && Count <= 1024 / Width, "give a strip from 1 field to 1,024 bits");

 public:
  // Returns field `i`, taken as an unsigned or as a two's complement number. T is an integer type,
  // float, double, __half or __nv_bfloat16. A number that a float type cannot hold is rounded to
  // nearest, with ties to even.
  template <class T = u32>
  WARPBITS_DEVICE T get(int i) const {
    return number<T>(i, 0);
  }

  template <class T = i32>
  WARPBITS_DEVICE T get_signed(int i) const {
    return number<T>(i, kSignBit);
  }

  // Returns fields `i` and `i + 1` as a __half2 or an __nv_bfloat162. `i` must be even.
  template <class Pair>
  WARPBITS_DEVICE Pair get_pair(int i) const {
    return pair<Pair>(i, 0);
  }

  template <class Pair>
  WARPBITS_DEVICE Pair get_signed_pair(int i) const {
    return pair<Pair>(i, kSignBit);
  }

 private:
  friend StripReader<Order, Width, Count>;
  static constexpr bool kLowFirst = detail::Words<Order>::kLowHalfFirst;
  static constexpr int kWords = (Width * Count + 31) / 32;
  static constexpr u32 kMask = ~0u >> (32 - Width);
  static constexpr u32 kSignBit = 1u << (Width - 1);

  // Returns a word whose low bits are `count` fields, from field `first` on. Its other bits are
  // unspecified. The first field is the lowest for Lsb, and the highest for Msb.
  WARPBITS_DEVICE u32 window(int first, int count) const {
    const int word = first * Width / 32, begin = first * Width % 32, end = begin + count * Width;
    if (end <= 32) return words_[word] >> (kLowFirst ? begin : 32 - end);
    const u32 next = words_[detail::smaller(word + 1, kWords - 1)];
    return kLowFirst ? detail::funnel_right(words_[word], next, begin)
                     : detail::funnel_right(next, words_[word], 64 - end);
  }

  // A GPU converts integers to floats at a fraction of the speed of its other instructions, so a
  // narrow field is instead placed in the mantissa of a float, wherever its window has it. The
  // exponent is chosen so that the field's lowest bit is worth 1. Flipping the sign bit, if any,
  // makes the floats increase with the number. Subtracting the float of the number 0 then leaves
  // the number itself.
  //
  // This returns the pattern of that float of the number 0, for a field at bit `shift`.
  template <int MantissaBits, int Bias>
  static WARPBITS_DEVICE u32 zero_pattern(int shift, u32 sign_bit) {
    return (Bias + MantissaBits - shift) << MantissaBits | sign_bit << shift;
  }

  template <class T>
  WARPBITS_DEVICE T number(int i, u32 sign_bit) const {
    if constexpr (detail::kIsHalf<T>) {
      using Exact = detail::Conditional<Width <= 23, float, double>;
      return detail::to_nearest<T>(number<Exact>(i, sign_bit)).value;
    } else if constexpr (!detail::kIsInteger<T> && sizeof(T) == 4 && Width <= 23) {
      constexpr int kShared = 23 / Width;
      const int first = i / kShared * kShared, count = detail::smaller(+kShared, Count - first);
      const int shift = (kLowFirst ? i - first : first + count - 1 - i) * Width;
      const u32 zero = zero_pattern<23, 127>(shift, sign_bit);
      const u32 raised = detail::mask_and_flip(window(first, count), kMask << shift, zero);
      return detail::add(bit_cast<float>(raised), -bit_cast<float>(zero));
    } else {
      const u32 field = window(i, 1);
      return sign_bit ? static_cast<T>(detail::sign_extend(field, Width))
                      : static_cast<T>(field & kMask);
    }
  }

  template <class Pair>
  WARPBITS_DEVICE Pair pair(int i, u32 sign_bit) const {
    constexpr int kMantissaBits = detail::kHalfMantissaBits<Pair>;
    static_assert(kMantissaBits != 0 && sizeof(Pair) == 4, "ask for __half2 or __nv_bfloat162");
    static_assert(Count % 2 == 0 || sizeof(Pair) == 0, "give the strip an even number of fields");
    if constexpr (Width <= kMantissaBits) {
      // Both halves of a word get the same window, but one is shifted by a field. The two fields of
      // each pair in that window then lie at the same place in their halves.
      constexpr int kShared = ((kMantissaBits - Width) / (2 * Width) + 1) * 2;
      const int first = i / kShared * kShared, count = detail::smaller(+kShared, Count - first);
      const u32 fields = window(first, count);
      const u32 halves = kLowFirst ? detail::low_halves(fields, fields >> Width)
                                   : detail::low_halves(fields >> Width, fields);
      const int shift = (kLowFirst ? i - first : first + count - 2 - i) * Width;
      constexpr int kBias = (1 << (14 - kMantissaBits)) - 1;
      const u32 zeros = zero_pattern<kMantissaBits, kBias>(shift, sign_bit) * 0x10001;
      const u32 raised = detail::mask_and_flip(halves, (kMask << shift) * 0x10001, zeros);
      return bit_cast<Pair>(detail::fused_pairs<kMantissaBits>(
          raised, detail::kPairOfOnes<kMantissaBits>, zeros ^ detail::kPairOfSigns));
    } else {
      using Half = detail::Conditional<kMantissaBits == 10, __half, __nv_bfloat16>;
      const auto pattern = [&](int at) { return to_bits(number<Half>(at, sign_bit)); };
      return bit_cast<Pair>(detail::low_halves(pattern(i), pattern(i + 1)));
    }
  }

  // The fields, in the form that `order.cuh` describes.
  u32 words_[kWords] = {};
};

}  // namespace warpbits
