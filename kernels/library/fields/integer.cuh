// The field classes for `uN` and `iN` fields of integer elements, and for `bitsN` fields. The host
// reduces each such field to a few constants, so that one kernel serves them all.
#pragma once

#include <library/fields/in_place.cuh>

namespace warpbits::library {

// `src/layout/fields/masks.rs` explains each member.
struct Masks {
  u32 width;
  u32 shift;
  u64 bias;
  u64 misfit;
  u64 sign;
  u64 unrepresentable;
};

template <class Pattern>
class IntegerField {
  using Word = detail::Register<Pattern>;

 public:
  using Element = Pattern;
  using Parameters = Masks;
  static constexpr bool kFixedWidth = true;

  template <class Job, class Tile>
  WARPBITS_DEVICE IntegerField(const Job& job, const Tile&) : masks_(job.parameters) {}

  template <class Job, class Tile>
  WARPBITS_DEVICE void check(const Job&, const Tile&) {}

  WARPBITS_DEVICE u32 width(int) const {
    const u32 width = masks_.width;
    detail::assume(width <= 8 * sizeof(Pattern));
    return width;
  }

  template <class Bits>
  WARPBITS_DEVICE void put(Bits& bits, Pattern pattern, int i) const {
    bits.require(((pattern + Word(masks_.bias)) & Word(masks_.misfit)) == 0);
    bits.put_low(Word(pattern) >> masks_.shift, width(i));
  }

  // A shortcut for writing variable-length codes. It is true if all the patterns fit, and each
  // already equals the number in its field, so that `put` can be skipped.
  template <int Items>
  WARPBITS_DEVICE bool can_skip_put(const Pattern (&patterns)[Items]) const {
    // With no range check, the field is `bitsN` or wraps. It then changes the pattern unless it is
    // as wide as the element.
    if (!masks_.misfit) return masks_.width == 8 * sizeof(Pattern);
    Word biased = 0;
#pragma unroll
    for (const Pattern pattern : patterns) biased |= pattern + Word(masks_.bias);
    return (biased & Word(masks_.misfit)) == 0;
  }

  // A shortcut for reading variable-length codes. It is true if every number in the field's range
  // is already the element's pattern, so that `get` can be skipped.
  WARPBITS_DEVICE bool can_skip_get() const {
    return masks_.shift == 0 && masks_.unrepresentable == 0;
  }

  template <class Bits>
  WARPBITS_DEVICE Pattern get(Bits& bits, int i) const {
    const Word sign = Word(masks_.sign);
    const Word pattern = ((Word(bits.get(width(i))) ^ sign) - sign) << masks_.shift;
    bits.require((pattern & Word(masks_.unrepresentable)) == 0);
    return static_cast<Pattern>(pattern);
  }

 private:
  const Masks& masks_;
};

// Does the work of IntegerField for elements that fill their registers. It converts in place, so
// that a thread can skip the steps that its field does not need.
template <class Word>
class WordField : public InPlaceField<Word> {
 public:
  using Parameters = Masks;

  template <class Job, class Tile>
  WARPBITS_DEVICE WordField(const Job& job, const Tile&)
      : InPlaceField<Word>(job.parameters.width), masks_(job.parameters) {}

  template <class Tile, int Items>
  WARPBITS_DEVICE void encode(const Output& output, const Tile& tile, Word (&items)[Items]) const {
    const Word bias = Word(masks_.bias), misfit = Word(masks_.misfit);
    Word biased = 0;
    if (bias) {
      for_each<Items>([&](int i) { biased |= items[i] + bias; });
    } else {
      for_each<Items>([&](int i) { biased |= items[i]; });
    }
    if (!detail::likely((biased & misfit) == 0)) {
      convert_all(output, tile, items,
                  [&](Word item) { return Converted<Word>{item, ((item + bias) & misfit) == 0}; });
    }
    if (masks_.shift) for_each<Items>([&](int i) { items[i] >>= masks_.shift; });
  }

  template <class Tile, int Items>
  WARPBITS_DEVICE void decode(const Input& input, const Tile& tile, Word (&items)[Items]) const {
    const Word sign = Word(masks_.sign), unrepresentable = Word(masks_.unrepresentable);
    if (sign) for_each<Items>([&](int i) { items[i] = (items[i] ^ sign) - sign; });
    if (masks_.shift) for_each<Items>([&](int i) { items[i] <<= masks_.shift; });
    if (!unrepresentable) return;
    convert_all(input, tile, items,
                [&](Word item) { return Converted<Word>{item, (item & unrepresentable) == 0}; });
  }

 private:
  const Masks& masks_;
};

template <>
struct InFixedFormat<IntegerField<u32>> {
  using Type = WordField<u32>;
};

template <>
struct InFixedFormat<IntegerField<u64>> {
  using Type = WordField<u64>;
};

struct Clamp {
  u64 flip;
  u64 lowest;
  u64 highest;
};

// Packs `uN` and `iN` with the saturate option.
template <class Pattern>
class SaturatingField : public IntegerField<Pattern> {
  using Word = detail::Register<Pattern>;

 public:
  struct Parameters : Masks {
    Clamp clamp;
  };

  template <class Job, class Tile>
  WARPBITS_DEVICE SaturatingField(const Job& job, const Tile& tile)
      : IntegerField<Pattern>(job, tile), clamp_(job.parameters.clamp) {}

  template <class Bits>
  WARPBITS_DEVICE void put(Bits& bits, Pattern pattern, int i) const {
    const Word flip = Word(clamp_.flip);
    const Word raised = detail::larger(pattern ^ flip, Word(clamp_.lowest));
    bits.put_low(detail::smaller(raised, Word(clamp_.highest)) ^ flip, this->width(i));
  }

 private:
  const Clamp& clamp_;
};

}  // namespace warpbits::library
