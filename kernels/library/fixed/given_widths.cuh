// The field class for widths that the caller gives value by value, in an array of bytes. Unsigned
// elements become `uN` fields, signed ones `iN` and floats `bitsN`.
#pragma once

#include <library/job.cuh>

namespace warpbits::library {

enum class ElementClass { kUnsigned, kSigned, kFloat };

template <class Pattern, ElementClass Class, int Items>
class GivenWidths {
  static constexpr u32 kLimit = 8 * sizeof(Pattern);
  static constexpr int kWords = (Items + 3) / 4;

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
    // Check four widths at a time. Adding this sets the top bit of any byte that is over the limit.
    constexpr u32 kHeadroom = (127 - kLimit) * 0x01010101;
    u32 tops = 0;
#pragma unroll
    for (const u32 word : packed_.words) tops |= word | (word + kHeadroom);
    if (tops & 0x80808080) reject(job.stream, tile.first());
  }

  WARPBITS_DEVICE u32 width(int i) const {
    const u32 width = detail::extract_byte(packed_.words[i / 4], i % 4);
    detail::assume(width <= kLimit);
    return width;
  }

  template <class Bits>
  WARPBITS_DEVICE void put(Bits& bits, Pattern pattern, int i) const {
    if constexpr (Class == ElementClass::kUnsigned) {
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
