// The Rice and Exp-Golomb schemes for the kernels in `kernels.cuh`.
//
// Writing these codes is limited by instruction count, so there is a fast path. `prepare` examines
// all of a thread's numbers once, and returns whether they are "ordinary", which means safe for
// that path. If they are, PairEmitter counts their bits with one sum and writes their codes in
// pairs.
#pragma once

#include <library/fields/in_place.cuh>

namespace warpbits::library {

template <class Word>
class Golomb {
 public:
  struct Storage {};
  // Whether PairEmitter may use the scheme's `rank`, `length` and `field`, which work on ordinary
  // 32-bit numbers.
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

  // Reports the first number whose code would be too long, and replaces every such number by zero.
  // All the numbers are then ordinary.
  template <class Tile, class Element, int Items>
  WARPBITS_DEVICE bool prepare(const Output& output, const Tile& tile,
                               Element (&numbers)[Items]) const {
    Word largest = 0;
    for_each<Items>([&](int i) { largest = detail::larger<Word>(largest, numbers[i]); });
    if (!detail::likely(fits(largest))) {
      const auto limited = [&](Element number) {
        return Converted<Element>{fits(number) ? number : Element{0}, fits(number)};
      };
      convert_all(output, tile, numbers, limited, Fault::kCodeTooLong);
    }
    return true;
  }

  WARPBITS_DEVICE bool fits(Word number) const { return number >> this->order() <= kMaxRiceRun; }

  // A number's rank is the part of its code's length that varies: here, the number of zeros.
  // `length` returns the total length of `count` codes from the sum of their ranks.
  WARPBITS_DEVICE u32 rank(u32 number) const { return number >> this->order(); }
  WARPBITS_DEVICE u32 length(u32 ranks, u32 count) const {
    return ranks + count * (1 + this->order());
  }

  // Returns a code of up to 32 bits as one field. With `LowFirst`, the bits above the field are
  // unspecified.
  template <bool LowFirst>
  WARPBITS_DEVICE u32 field(u32 number) const {
    const u32 one = 1u << this->order();
    return LowFirst ? detail::funnel_left(0, 2 * number + 1, rank(number))
                    : (number & (one - 1)) | one;
  }

  template <class Bits>
  WARPBITS_DEVICE void put(Bits& bits, Word number) const {
    detail::assume(fits(number));
    bits.put_rice(number, this->order());
  }

  template <class Bits>
  WARPBITS_DEVICE Word get(Bits& bits) const {
    return bits.template get_rice<Word>(this->order());
  }

  // Decodes the code that `word` starts with, and returns its length. If that is over 32, the
  // number is unspecified.
  template <class Order>
  WARPBITS_DEVICE u32 take(u32 word, u32& number) const {
    return detail::RicePairs<Order>{this->order()}.take(word, number);
  }
};

// The functions have the same meanings as those of Rice.
template <class Word>
struct ExpGolomb : Golomb<Word> {
  using Golomb<Word>::Golomb;

  // The numbers are ordinary if none has its top bit set, so that `raised` cannot overflow.
  template <class Tile, class Element, int Items>
  WARPBITS_DEVICE bool prepare(const Output&, const Tile&, const Element (&numbers)[Items]) const {
    Word all = 0;
    for_each<Items>([&](int i) { all |= numbers[i]; });
    return all >> (8 * sizeof(Element) - 1) == 0;
  }

  WARPBITS_DEVICE u32 raised(u32 number) const { return number + (1u << this->order()); }
  WARPBITS_DEVICE u32 rank(u32 number) const { return detail::highest_bit(raised(number)); }
  WARPBITS_DEVICE u32 length(u32 ranks, u32 count) const {
    return 2 * ranks + count * (1 - this->order());
  }

  template <bool LowFirst>
  WARPBITS_DEVICE u32 field(u32 number) const {
    const u32 zeros = rank(number) - this->order();
    return LowFirst ? detail::funnel_left(0, 2 * raised(number) + 1, zeros) : raised(number);
  }

  template <class Bits>
  WARPBITS_DEVICE void put(Bits& bits, Word number) const {
    bits.put_exp_golomb(number, this->order());
  }

  template <class Bits>
  WARPBITS_DEVICE Word get(Bits& bits) const {
    return bits.template get_exp_golomb<Word>(this->order());
  }

  template <class Order>
  WARPBITS_DEVICE u32 take(u32 word, u32& number) const {
    using Words = detail::Words<Order>;
    const u32 zeros = Words::first_zeros(word), width = zeros + this->order();
    const u32 suffix = Words::to_field(Words::earlier(word, zeros + 1), width);
    number = detail::shift_left(1, width) + suffix - (1u << this->order());
    return zeros + 1 + width;
  }
};

// H.264's signed Exp-Golomb code. `prepare` takes values in two's complement, and `get` returns
// them in that form.
template <class Word>
struct SignedExpGolomb : ExpGolomb<Word> {
  using ExpGolomb<Word>::ExpGolomb;

  // H.264 maps a value to the zigzag of its negation. Negating the most negative value wraps, and
  // gives a number that is not ordinary. That number therefore goes to `put`, which undoes the
  // mapping and the wrap.
  template <class Tile, class Element, int Items>
  WARPBITS_DEVICE bool prepare(const Output& output, const Tile& tile,
                               Element (&numbers)[Items]) const {
    for_each<Items>(
        [&](int i) { numbers[i] = static_cast<Element>(zigzag(negated<Element>(numbers[i]))); });
    return ExpGolomb<Word>::prepare(output, tile, numbers);
  }

  template <class Bits, class Element>
  WARPBITS_DEVICE void put(Bits& bits, Element number) const {
    bits.put_signed_exp_golomb(negated<Element>(unzigzag(number)), this->order());
  }

  template <class Bits>
  WARPBITS_DEVICE Word get(Bits& bits) const {
    return bits.template get_signed_exp_golomb<detail::SignedRegister<Word>>(this->order());
  }

  template <class Order>
  WARPBITS_DEVICE u32 take(u32 word, u32& value) const {
    const u32 length = ExpGolomb<Word>::template take<Order>(word, value);
    value = 0 - static_cast<u32>(unzigzag(value));
    return length;
  }

 private:
  template <class Element>
  static WARPBITS_DEVICE auto negated(Word value) {
    return detail::signed_low_bits(Word(0 - value), 8 * sizeof(Element));
  }
};

}  // namespace warpbits::library
