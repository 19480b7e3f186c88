// The field class for widths that the caller gives value by value, in an array of bytes. Unsigned
// elements become `uN` fields, signed ones `iN` and floats `bitsN`.
#pragma once

#include <library/fields/in_place.cuh>

namespace warpbits::library {

enum class ElementClass { kUnsigned, kSigned, kFloat };

template <class Pattern, ElementClass Class, int Items>
class GivenWidths {
  static constexpr u32 kLimit = 8 * sizeof(Pattern);
  static constexpr bool kIsNarrow = kLimit <= 32;

 public:
  using Element = Pattern;
  struct Parameters {};
  static constexpr bool kFixedWidth = false;

  template <class Job, class Tile>
  WARPBITS_DEVICE GivenWidths(const Job& job, const Tile& tile) {
    u8 widths[Items];
    tile.load(static_cast<const u8*>(job.table), widths);
    memcpy(&packed_, widths, Items);
  }

  template <class Job, class Tile>
  WARPBITS_DEVICE void check(const Job& job, const Tile& tile) {
    if (has_width_over(kLimit)) reject(job.stream, tile.first());
  }

  WARPBITS_DEVICE u32 width(int i) const {
    const u32 width = detail::extract_byte(packed_.words[i / 4], i % 4);
    detail::assume(width <= kLimit);
    return width;
  }

  // Reports the thread's first value that does not fit its width. `put` then need not check them.
  template <class Job, class Tile>
  WARPBITS_DEVICE void check_values(const Job& job, const Tile& tile,
                                    const Pattern (&patterns)[Items]) const {
    if constexpr (kIsNarrow && Class != ElementClass::kFloat) {
      u32 excess = 0;
      for_each<Items>([&](int i) { excess |= excess_bits(patterns[i], width(i)); });
      if (detail::likely(excess == 0)) return;
      // Registers cannot be indexed at run time, so the search loads the items again.
#pragma unroll 1
      for (u64 item = tile.first(); item < tile.first() + tile.size(); ++item) {
        if (excess_bits(static_cast<const Pattern*>(job.values)[item],
                        static_cast<const u8*>(job.table)[item])) {
          return detail::report(job.stream, Fault::kValueDoesNotFit, item);
        }
      }
    }
  }

  // Returns the callback to give a reader or a writer in place of `function`. All 32 lanes call it.
  template <class Function>
  WARPBITS_DEVICE auto measured(Function function) const {
    if constexpr (kIsNarrow) {
      constexpr int kGroupItems = detail::smaller(kLimit == 8 ? 4 : 2, Items & -Items);
      u32 bit_count = 0;
#pragma unroll
      for (const u32 word : packed_.words) bit_count = detail::add_bytes(word, bit_count);
      const bool groups_fit = kLimit <= 16 || !detail::ballot(has_width_over(16));
      return detail::Measured<kGroupItems, Function>{function, bit_count, groups_fit};
    } else {
      return function;
    }
  }

  template <class Bits>
  WARPBITS_DEVICE void put(Bits& bits, Pattern pattern, int i) const {
    if constexpr (kIsNarrow) {
      const u32 bit_count = width(i);
      const u32 field = Class == ElementClass::kFloat
                            ? detail::shift_right(pattern, kLimit - bit_count)
                            : pattern;
      bits.put_low(field, detail::WordWidth{bit_count});
    } else if constexpr (Class == ElementClass::kUnsigned) {
      bits.put(pattern, width(i));
    } else if constexpr (Class == ElementClass::kSigned) {
      bits.put_signed(to_signed(pattern), width(i));
    } else {
      bits.put_top(pattern, width(i));
    }
  }

  template <class Bits>
  WARPBITS_DEVICE Pattern get(Bits& bits, int i) const {
    Pattern pattern;
    if constexpr (Class == ElementClass::kUnsigned) {
      pattern = static_cast<Pattern>(bits.get(width(i)));
    } else if constexpr (Class == ElementClass::kSigned) {
      pattern = static_cast<Pattern>(bits.get_signed(width(i)));
    } else {
      bits.get_top(pattern, width(i));
    }
    return pattern;
  }

 private:
  WARPBITS_DEVICE bool has_width_over(u32 limit) const {
    // Check four widths at a time. Adding this sets the top bit of any byte that is over the limit.
    const u32 headroom = (127 - limit) * 0x01010101;
    u32 tops = 0;
#pragma unroll
    for (const u32 word : packed_.words) tops |= word | (word + headroom);
    return tops & 0x80808080;
  }

  // Returns zero if an integer fits in `width` bits.
  static WARPBITS_DEVICE u32 excess_bits(Pattern pattern, u32 width) {
    if constexpr (Class == ElementClass::kUnsigned) {
      return detail::shift_right(pattern, width);
    } else {
      const i32 number = to_signed(pattern);
      return detail::sign_extend(number, width) ^ number;
    }
  }

  static WARPBITS_DEVICE auto to_signed(Pattern pattern) {
    if constexpr (sizeof(Pattern) == 8) {
      return static_cast<i64>(pattern);
    } else {
      return detail::sign_extend(pattern, kLimit);
    }
  }

  // Reports the thread's first width that is over the limit, and sets all its widths to zero so
  // that the kernel can carry on safely.
  WARPBITS_DEVICE void reject(const detail::Stream& stream, u64 first_item) {
    int first = 0;
#pragma unroll
    for (int i = Items - 1; i >= 0; --i) {
      if ((packed_.words[i / 4] >> i % 4 * 8 & 0xff) > kLimit) first = i;
    }
    detail::report(stream, detail::kWidthOverSizeOf<Pattern>, first_item + first);
    packed_ = {};
  }

  detail::Packed<Items> packed_{};
};

}  // namespace warpbits::library
