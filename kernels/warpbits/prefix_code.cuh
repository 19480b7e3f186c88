// PrefixCode, which builds a Huffman code and its table on the host. It needs only the C++ standard
// library, and gives the same codes and tables as the Rust crate's type of that name.
#pragma once

#include <algorithm>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>
#include <warpbits/codeword.cuh>
#include <warpbits/detail/code_lengths.cuh>
#include <warpbits/detail/prefix_table_head.cuh>

namespace warpbits {

// A code for up to 65,536 symbols with codewords of up to 32 bits, of which none is a prefix of
// another. The functions that make one throw std::invalid_argument if there is no such code.
class PrefixCode {
 public:
  // The canonical code that writes symbols with these counts in the fewest bits, with no codeword
  // longer than `max_length`. A symbol whose count is zero gets no codeword.
  static PrefixCode from_counts(const std::vector<u64>& counts, u32 max_length) {
    check_alphabet(counts.size());
    const u64 used = counts.size() - std::count(counts.begin(), counts.end(), 0);
    if (max_length < 1 || max_length > 32 || used > 1ull << max_length) {
      refuse(std::to_string(used) + " symbols cannot have a limit of " +
             std::to_string(max_length) + " bits");
    }
    return from_lengths(detail::limited_lengths(counts, max_length));
  }

  // The canonical code with these lengths, as in DEFLATE: shorter codewords come first, and those
  // of one length follow the order of their symbols.
  static PrefixCode from_lengths(const std::vector<u8>& lengths) {
    check_alphabet(lengths.size());
    std::vector<Codeword> codewords(lengths.size());
    u64 next_at_top = 0;
    for (const u32 symbol : detail::used_symbols_by(lengths)) {
      const u32 length = lengths[symbol];
      if (length > 32 || next_at_top >> 32) {
        refuse("symbol " + std::to_string(symbol) + " can have no codeword of " +
               std::to_string(length) + " bits");
      }
      codewords[symbol] = {static_cast<u32>(next_at_top >> (32 - length)), length};
      next_at_top += 1ull << (32 - length);
    }
    return from_codewords(std::move(codewords));
  }

  // Any prefix code, canonical or not, from the codeword of each symbol.
  static PrefixCode from_codewords(std::vector<Codeword> codewords) {
    check_alphabet(codewords.size());
    return PrefixCode(std::move(codewords));
  }

  const std::vector<Codeword>& codewords() const { return codewords_; }

  // Returns the words to copy to the device, where a PrefixTable takes their address.
  std::vector<u32> table() const {
    u32 max_length = 0;
    for (const Listed& listed : list_) max_length = std::max(max_length, length_of(listed));
    std::vector<u32> words{u32(codewords_.size()), u32(list_.size()), max_length, 0};
    const std::vector<u32> msb = lookup_entries();
    for (u32 place = 0; place < msb.size(); ++place) {
      const u32 bits = place < Head::kQuickEntries ? Head::kQuickBits : Head::kNestedBits;
      words.push_back(msb[place >> bits << bits | reversed(place, bits)]);
    }
    words.insert(words.end(), msb.begin(), msb.end());
    for (const Listed& listed : list_) words.insert(words.end(), {listed.at_top, listed.entry});
    words.insert(words.end(), {0, 0});
    for (const Codeword& own : codewords_) words.insert(words.end(), {own.bits, own.length});
    return words;
  }

 private:
  using Listed = detail::ListedCodeword;
  using Head = detail::PrefixTableHead;

  explicit PrefixCode(std::vector<Codeword> codewords) : codewords_(std::move(codewords)) {
    for (u32 symbol = 0; symbol < codewords_.size(); ++symbol) {
      const auto [bits, length] = codewords_[symbol];
      if (length > 32 || u64{bits} >> length) {
        refuse("symbol " + std::to_string(symbol) + "'s code is longer than 32 bits or its length");
      }
      if (length) list_.push_back({bits << (32 - length), symbol << 16 | length});
    }
    std::stable_sort(list_.begin(), list_.end(), [](Listed left, Listed right) {
      return std::pair(left.at_top, length_of(left)) < std::pair(right.at_top, length_of(right));
    });
    const auto clash = std::adjacent_find(list_.begin(), list_.end(), [](Listed one, Listed next) {
      return (one.at_top ^ next.at_top) >> (32 - length_of(one)) == 0;
    });
    if (clash == list_.end()) return;
    refuse("symbol " + std::to_string(clash[0].entry >> 16) + "'s code is the start of symbol " +
           std::to_string(clash[1].entry >> 16) + "'s");
  }

  [[noreturn]] static void refuse(const std::string& reason) {
    throw std::invalid_argument("invalid prefix code: " + reason);
  }

  static void check_alphabet(size_t len) {
    if (len > 1 << 16) refuse("it has " + std::to_string(len) + " symbols, over 65,536");
  }

  static u32 length_of(Listed listed) { return listed.entry & 0xff; }

  static u32 reversed(u32 bits, u32 width) {
    u32 result = 0;
    for (u32 bit = 0; bit < width; ++bit) result = result << 1 | (bits >> bit & 1);
    return result;
  }

  // The quick table and the nested tables for Msb.
  std::vector<u32> lookup_entries() const {
    constexpr u32 kAllBits = Head::kQuickBits + Head::kNestedBits,
                  kNestedLen = 1 << Head::kNestedBits;
    std::vector<u32> entries(Head::kEntries, +Head::kSearch);
    const auto first_bits = [&](u32 place) {
      return list_[place].at_top >> (32 - Head::kQuickBits);
    };
    u32 nested = Head::kQuickEntries;
    for (u32 start = 0, end = 0; start < list_.size(); start = end) {
      while (end < list_.size() && first_bits(end) == first_bits(start)) ++end;
      u32* quick = &entries[first_bits(start)];
      if (const u32 length = length_of(list_[start]); length <= Head::kQuickBits) {
        std::fill_n(quick, 1 << (Head::kQuickBits - length), list_[start].entry);
        continue;
      }
      u32 steps = 0;
      while (1u << steps < end - start) ++steps;
      *quick = start << 16 | steps << 8 | Head::kSearch;
      if (nested == Head::kEntries) continue;
      std::fill_n(&entries[nested], kNestedLen, *quick);
      for (u32 place = start; place < end; ++place) {
        const Listed listed = list_[place];
        if (length_of(listed) > kAllBits) continue;
        std::fill_n(&entries[nested + (listed.at_top >> (32 - kAllBits)) % kNestedLen],
                    1 << (kAllBits - length_of(listed)), listed.entry);
      }
      *quick = 4 * nested << 16 | Head::kNested;
      nested += kNestedLen;
    }
    return entries;
  }

  std::vector<Codeword> codewords_;
  // The codewords in the order of their bits.
  std::vector<Listed> list_;
};

}  // namespace warpbits
