// The two bit orders, Lsb and Msb. Pass one as the first template argument of a reader or a writer.
#pragma once

#include <warpbits/detail/intrinsics.cuh>

namespace warpbits {

// Least significant bit first: a field starts with its low bit, and words are little-endian.
// DEFLATE and Parquet use this order.
struct Lsb;
// Most significant bit first: a field starts with its high bit, and words are big-endian. JPEG,
// FLAC, GRIB and O-RAN use this order.
struct Msb;

namespace detail {

// The operations on words that depend on the bit order.
//
// In registers, a word holds 32 consecutive stream bits as a number. The earliest of them is the
// low bit for Lsb, and the high bit for Msb. These functions speak only of earlier and later bits,
// so the code that uses them is written once for both orders. Widths are from 0 to 32, and a
// `position` is taken modulo 32.
template <class Order>
struct Words {
  static_assert(sizeof(Order*) == 0, "the order must be warpbits::Lsb or warpbits::Msb");
};

template <>
struct Words<Lsb> {
  // Whether the low 32 bits of a wider field come first in the stream.
  static constexpr bool kLowHalfFirst = true;

  // Converts a word to the byte order that it has in global memory, or back.
  static WARPBITS_DEVICE u32 memory(u32 word) { return word; }

  // `from_field` makes a word that starts with the low `width` bits of `code` and is zero after
  // them. `to_field` returns the field in the first `width` bits of a word.
  static WARPBITS_DEVICE u32 from_field(u32 code, u32 width) { return zero_extend(code, width); }
  static WARPBITS_DEVICE u32 to_field(u32 word, u32 width) { return zero_extend(word, width); }

  // The number of zeros that a word starts with, up to 32. Reversing the word to count its leading
  // zeros would take two slow instructions, where this takes one.
  static WARPBITS_DEVICE u32 first_zeros(u32 word) { return count_ones((word - 1) & ~word); }

  // Moves the bits of a word later or earlier in the stream, by 0 to 32 places.
  static WARPBITS_DEVICE u32 later(u32 word, u32 places) { return shift_left(word, places); }
  static WARPBITS_DEVICE u32 earlier(u32 word, u32 places) { return shift_right(word, places); }

  // Returns the last `position` bits of `first`, followed by the start of `second`.
  static WARPBITS_DEVICE u32 join(u32 first, u32 second, u32 position) {
    return funnel_left(first, second, position);
  }

  // Returns the bits of `first` from `position` on, followed by the start of `second`.
  static WARPBITS_DEVICE u32 window(u32 first, u32 second, u32 position) {
    return funnel_right(first, second, position);
  }
};

template <>
struct Words<Msb> {
  static constexpr bool kLowHalfFirst = false;

  static WARPBITS_DEVICE u32 memory(u32 word) { return swap_bytes(word); }

  static WARPBITS_DEVICE u32 from_field(u32 code, u32 width) {
    return shift_left(code, 32 - width);
  }
  static WARPBITS_DEVICE u32 to_field(u32 word, u32 width) { return shift_right(word, 32 - width); }

  static WARPBITS_DEVICE u32 first_zeros(u32 word) { return leading_zeros(word); }

  static WARPBITS_DEVICE u32 later(u32 word, u32 places) { return shift_right(word, places); }
  static WARPBITS_DEVICE u32 earlier(u32 word, u32 places) { return shift_left(word, places); }

  static WARPBITS_DEVICE u32 join(u32 first, u32 second, u32 position) {
    return funnel_right(second, first, position);
  }
  static WARPBITS_DEVICE u32 window(u32 first, u32 second, u32 position) {
    return funnel_left(second, first, position);
  }
};

}  // namespace detail
}  // namespace warpbits
