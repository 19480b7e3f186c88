// The callback that the library's kernels give a CodeReader. It decodes each item to a Word, and
// `number` turns that into the number that was coded.
#pragma once

#include <library/codes/prefix.cuh>

namespace warpbits::library {

// This form is for the Golomb schemes, and decodes 32-bit numbers two at a time.
template <class Order, class Scheme, class Word>
struct CodeDecoder {
  using SplitsPairs = detail::Conditional<sizeof(Word) == 4, void, Word>;

  const Scheme& scheme;

  template <class Bits>
  WARPBITS_DEVICE Word operator()(Bits& bits) const {
    return scheme.get(bits);
  }

  WARPBITS_DEVICE detail::PairLength split(u32 word, u32& first, u32& second) const {
    u32 length = scheme.template take<Order>(word, first);
    length += scheme.template take<Order>(detail::Words<Order>::earlier(word, length), second);
    return {length <= 32, length};
  }

  static WARPBITS_DEVICE Word number(Word decoded) { return decoded; }
};

// For a prefix code, an item is its entry in the table. Taking the symbols out of a whole batch of
// entries costs less than doing so for each.
template <class Order, int Threads, class Word>
struct CodeDecoder<Order, Lookup<Order, Threads>, Word> {
  using SplitsPairs = void;

  const Lookup<Order, Threads>& scheme;

  template <class Bits>
  WARPBITS_DEVICE Word operator()(Bits& bits) const {
    return scheme.get(bits) << 16;
  }

  // A codeword that needs no search has at most 16 bits, so any two such fit in the word.
  WARPBITS_DEVICE detail::PairLength split(u32 word, Word& first, Word& second) const {
    const u32 first_entry = scheme.look_up(word);
    const u32 second_entry = scheme.look_up(detail::Words<Order>::window(word, 0, first_entry));
    first = first_entry;
    second = second_entry;
    const u32 sum = first_entry + second_entry;
    return {(sum & 3 * detail::PrefixTableHead::kSearch) == 0, sum};
  }

  static WARPBITS_DEVICE Word number(Word entry) { return entry >> 16; }
};

}  // namespace warpbits::library
