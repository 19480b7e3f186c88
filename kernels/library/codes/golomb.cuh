// Rice and Exp-Golomb, as schemes for `kernels.cuh`.
//
// Writing them is bound by instructions. So `prepare` looks at all of a thread's numbers once, and
// if they are ordinary the writer counts them with one sum, and joins their codes in pairs.
#pragma once

#include <library/fields/in_place.cuh>

namespace warpbits::library {

template <class Word>
class Golomb {
 public:
  struct Storage {};
  // Whether it has `rank`, `length` and `field`, for 32-bit numbers that `prepare` finds ordinary.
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

  // Reports the first number whose code is too long, and carries on with zeros for any such.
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

  // The length of `count` codes follows from the sum of their ranks.
  WARPBITS_DEVICE u32 rank(u32 number) const { return number >> this->order(); }
  WARPBITS_DEVICE u32 length(u32 ranks, u32 count) const {
    return ranks + count * (1 + this->order());
  }

  // A code of up to 32 bits as one field. In the low-first order other bits lie above it.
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
};

// Its members are as Rice's.
template <class Word>
struct ExpGolomb : Golomb<Word> {
  using Golomb<Word>::Golomb;

  // Numbers are ordinary if they are clear of the top of their type.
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
};

// It is given values in two's complement, and gives them.
template <class Word>
struct SignedExpGolomb : ExpGolomb<Word> {
  using ExpGolomb<Word>::ExpGolomb;

  // H.264's fold is the zigzag of the negation. The lowest value wraps, to a number that is not
  // ordinary, and `put` wraps it back.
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

 private:
  template <class Element>
  static WARPBITS_DEVICE auto negated(Word value) {
    return detail::signed_low_bits(Word(0 - value), 8 * sizeof(Element));
  }
};

}  // namespace warpbits::library
