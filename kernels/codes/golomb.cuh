// Rice and Exp-Golomb, as schemes for `coded.cuh`.
#pragma once

#include "fields/in_place.cuh"

namespace warpbits::library {

// A code as one field. If its length is over 32, that is all that it says.
struct ShortCode {
  u32 field;
  u32 length;
};

// Most pairs of codes fit one field, which halves the writer's work.
template <class Order, class Scheme, class Bits, class Element>
WARPBITS_DEVICE void put_pair(const Scheme& scheme, Bits& bits, Element first, Element second,
                              bool has_second) {
  constexpr bool kLowFirst = detail::Words<Order>::kLowHalfFirst;
  const ShortCode low = scheme.template short_code<kLowFirst>(kLowFirst ? first : second);
  const ShortCode high = scheme.template short_code<kLowFirst>(kLowFirst ? second : first);
  const u32 length = low.length + high.length;
  if (detail::likely((length <= 32) & has_second)) {
    detail::assume(length <= 32);
    const u32 low_field = kLowFirst ? detail::zero_extend(low.field, low.length) : low.field;
    return bits.put_low(low_field | detail::funnel_left(0, high.field, low.length), length);
  }
#pragma unroll 1
  for (int turn = 0; turn <= has_second; ++turn) scheme.put(bits, turn ? second : first);
}

template <class Word>
class Golomb {
 public:
  struct Storage {};
  // Whether numbers must pass `check` before they are written.
  static constexpr bool kHasLimit = false;
  // Whether it has `short_code`. In the low-first order that leaves other bits above its field.
  static constexpr bool kPairs = sizeof(Word) == 4;

  template <class Job>
  WARPBITS_DEVICE Golomb(const Job& job, Storage&) : order_(job.code) {}

 protected:
  WARPBITS_DEVICE u32 order() const {
    detail::assume(order_ < 8 * sizeof(Word));
    return order_;
  }

 private:
  u32 order_;
};

template <class Word>
struct Rice : Golomb<Word> {
  using Golomb<Word>::Golomb;

  static constexpr bool kHasLimit = true;

  // Reports the first number whose code is too long, and carries on with zeros for any such. One
  // test of the largest spares a test of each, in both of the writer's passes.
  template <class Tile, class Element, int Items>
  WARPBITS_DEVICE void check(const Output& output, const Tile& tile,
                             Element (&numbers)[Items]) const {
    Word largest = 0;
    for_each<Items>([&](int i) { largest = detail::larger<Word>(largest, numbers[i]); });
    if (detail::likely(fits(largest))) return;
    convert_all(
        output, tile, numbers,
        [&](Element number) {
          return Converted<Element>{fits(number) ? number : Element{0}, fits(number)};
        },
        Fault::kCodeTooLong);
  }

  WARPBITS_DEVICE bool fits(Word number) const { return number >> this->order() <= kMaxRiceRun; }

  template <class Bits>
  WARPBITS_DEVICE void put(Bits& bits, Word number) const {
    detail::assume(fits(number));
    bits.put_rice(number, this->order());
  }

  template <bool LowFirst>
  WARPBITS_DEVICE ShortCode short_code(u32 number) const {
    const u32 zeros = number >> this->order();
    const u32 one = 1u << this->order();
    return {LowFirst ? detail::funnel_left(0, 2 * number + 1, zeros) : (number & (one - 1)) | one,
            zeros + 1 + this->order()};
  }

  template <class Bits>
  WARPBITS_DEVICE Word get(Bits& bits) const {
    return bits.template get_rice<Word>(this->order());
  }
};

template <class Word>
struct ExpGolomb : Golomb<Word> {
  using Golomb<Word>::Golomb;

  template <class Bits>
  WARPBITS_DEVICE void put(Bits& bits, Word number) const {
    bits.put_exp_golomb(number, this->order());
  }

  template <bool LowFirst>
  WARPBITS_DEVICE ShortCode short_code(u32 number) const {
    const u32 raised = number + (1u << this->order());
    const u32 zeros = detail::suffix_width(number, this->order()) - this->order();
    return {LowFirst ? detail::funnel_left(0, 2 * raised + 1, zeros) : raised,
            2 * zeros + 1 + this->order()};
  }

  template <class Bits>
  WARPBITS_DEVICE Word get(Bits& bits) const {
    return bits.template get_exp_golomb<Word>(this->order());
  }
};

// Its numbers are in two's complement.
template <class Word>
struct SignedExpGolomb : ExpGolomb<Word> {
  using ExpGolomb<Word>::ExpGolomb;
  using Value = detail::SignedRegister<Word>;

  template <class Element>
  static WARPBITS_DEVICE Value extended(Element number) {
    return sizeof(Element) < 4 ? detail::sign_extend(u32(number), 8 * sizeof(Element))
                               : Value(number);
  }

  template <class Bits, class Element>
  WARPBITS_DEVICE void put(Bits& bits, Element number) const {
    bits.put_signed_exp_golomb(extended(number), this->order());
  }

  template <bool LowFirst, class Element>
  WARPBITS_DEVICE ShortCode short_code(Element number) const {
    const i32 negated = static_cast<i32>(0 - static_cast<u32>(extended(number)));
    return ExpGolomb<Word>::template short_code<LowFirst>(zigzag(negated));
  }

  template <class Bits>
  WARPBITS_DEVICE Word get(Bits& bits) const {
    return bits.template get_signed_exp_golomb<Value>(this->order());
  }
};

}  // namespace warpbits::library
