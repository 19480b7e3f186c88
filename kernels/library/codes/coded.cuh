// Connects the field classes in `fields/` to the variable-length codes. A value first becomes a
// field, and the field is then folded to the number that is coded. Reading reverses both steps.
//
// A "scheme" is the class for one code. It has `put(bits, number)` to write or `get(bits)` to read,
// and a `Storage` type for any table that it keeps in shared memory.
#pragma once

#include <library/fields/in_place.cuh>

namespace warpbits::library {

// How a field becomes a number: unchanged, by zigzag, or by sign extension for a scheme that takes
// signed numbers.
enum class Fold { kNone, kZigzag, kSigned };

// Imitates a ThreadWriter to capture the one field that a field class writes, and folds it.
template <Fold How, class Word>
struct FoldingWriter {
  Word number;
  bool fits = true;

  WARPBITS_DEVICE void require(bool holds) { fits &= holds; }

  WARPBITS_DEVICE void put_low(Word field, u32 width) {
    if constexpr (How == Fold::kNone) number = detail::low_bits(field, width);
    if constexpr (How == Fold::kZigzag) number = zigzag(detail::signed_low_bits(field, width));
    if constexpr (How == Fold::kSigned) number = detail::signed_low_bits(field, width);
  }
};

// Replaces each value by the number to code, and reports the first value that does not fit. Such a
// value becomes zero, because a long code for it could overflow the output, and that fault would
// hide the real one.
template <Fold How, class Fields, class Tile, class Element, int Items>
WARPBITS_DEVICE void to_numbers(const Fields& fields, const Output& output, const Tile& tile,
                                Element (&values)[Items]) {
  if constexpr (kConvertsInPlace<Fields>) fields.encode(output, tile, values);
  using Word = detail::Register<Element>;
  if (detail::likely(fields.can_skip_put(values))) {
    if constexpr (How == Fold::kZigzag) {
      for_each<Items>([&](int i) {
        values[i] = static_cast<Element>(
            zigzag(detail::signed_low_bits(Word{values[i]}, 8 * sizeof(Element))));
      });
    }
    return;
  }
  convert_all(output, tile, values, [&](Element value) {
    FoldingWriter<How, Word> folded;
    fields.put(folded, value, 0);
    return Converted<Element>{static_cast<Element>(folded.fits ? folded.number : 0), folded.fits};
  });
}

// Imitates a ThreadReader to hand one decoded number to a field class, unfolded.
template <Fold How, class Word>
struct UnfoldingReader {
  Word number;
  bool fits = true;

  WARPBITS_DEVICE void require(bool holds) { fits &= holds; }

  WARPBITS_DEVICE Word value() const { return How == Fold::kZigzag ? unzigzag(number) : number; }

  // The number in an unsigned form, which has no bits above `width` exactly when the value fits in
  // a field of that width.
  WARPBITS_DEVICE Word size() const {
    return How == Fold::kSigned ? zigzag(static_cast<detail::SignedRegister<Word>>(number))
                                : number;
  }

  WARPBITS_DEVICE Word get(u32 width) {
    require(detail::low_bits(size(), width) == size());
    return detail::low_bits(value(), width);
  }
};

// Converts decoded numbers to values, and reports the first that does not fit. It may overwrite
// `numbers`.
template <Fold How, class Fields, class Tile, class Word, class Element, int Items>
WARPBITS_DEVICE void to_values(const Fields& fields, const Input& input, const Tile& tile,
                               Word (&numbers)[Items], Element (&values)[Items]) {
  Word sizes = 0;
  for_each<Items>([&](int i) { sizes |= UnfoldingReader<How, Word>{numbers[i]}.size(); });
  if (detail::likely(fields.can_skip_get() && detail::low_bits(sizes, fields.width(0)) == sizes)) {
    for_each<Items>([&](int i) { numbers[i] = UnfoldingReader<How, Word>{numbers[i]}.value(); });
  } else {
    convert_all(input, tile, numbers, [&](Word number) {
      UnfoldingReader<How, Word> unfolded{number};
      const Word pattern = fields.get(unfolded, 0);
      return Converted<Word>{pattern, unfolded.fits};
    });
  }
  for_each<Items>([&](int i) { values[i] = static_cast<Element>(numbers[i]); });
  if constexpr (kConvertsInPlace<Fields>) fields.decode(input, tile, values);
}

// Holds a thread's numbers packed into as few registers as its elements took. Extracting a number
// again for each use is cheaper than keeping it in a register of its own.
template <class Element, int Items>
class PackedNumbers {
 public:
  WARPBITS_DEVICE explicit PackedNumbers(const Element (&values)[Items])
      : packed_(bit_cast<Packed>(values)) {}

  WARPBITS_DEVICE Element operator[](int i) const {
    const u32 word = packed_.words[i * sizeof(Element) / 4];
    if constexpr (sizeof(Element) == 1) {
      const u32 byte = detail::extract_byte(word, i % 4);
      detail::assume(byte <= 0xff);
      return byte;
    } else if constexpr (sizeof(Element) == 2) {
      return detail::zero_extend(word >> i % 2 * 16, 16);
    } else if constexpr (sizeof(Element) == 4) {
      return detail::zero_extend(word, 32);
    } else {
      return u64{packed_.words[2 * i + 1]} << 32 | word;
    }
  }

 private:
  using Packed = detail::Packed<sizeof(Element) * Items>;
  Packed packed_;
};

}  // namespace warpbits::library
