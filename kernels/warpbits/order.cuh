// The two bit orders. Pass one as a collective's first template argument.
//
// In registers and shared memory a word holds 32 stream bits as a number. Each order says which end
// of that number is early, and all other code is written once in those terms.
#pragma once

#include <warpbits/detail/intrinsics.cuh>

namespace warpbits {

// A field's low bit goes first, in little-endian words: DEFLATE, Parquet.
struct Lsb;
// A field's high bit goes first, in big-endian words: JPEG, FLAC, GRIB, O-RAN.
struct Msb;

namespace detail {

// Widths are 0 to 32 here, and a `position` counts modulo 32.
template <class Order>
struct Words {
  static_assert(sizeof(Order*) == 0, "the order must be warpbits::Lsb or warpbits::Msb");
};

template <>
struct Words<Lsb> {
  static constexpr bool kLowHalfFirst = true;

  // Converts between a word and its bytes in global memory, either way.
  static WARPBITS_DEVICE u32 memory(u32 word) { return word; }

  // A word that starts with the low `width` bits of `code` and is zero after them, and back.
  static WARPBITS_DEVICE u32 from_field(u32 code, u32 width) { return zero_extend(code, width); }
  static WARPBITS_DEVICE u32 to_field(u32 word, u32 width) { return zero_extend(word, width); }

  // The zeros that a word starts with, up to 32.
  static WARPBITS_DEVICE u32 first_zeros(u32 word) { return leading_zeros(reverse_bits(word)); }

  // Moves the bits of a word 0 to 32 places.
  static WARPBITS_DEVICE u32 later(u32 word, u32 places) { return shift_left(word, places); }
  static WARPBITS_DEVICE u32 earlier(u32 word, u32 places) { return shift_right(word, places); }

  // The last `position` bits of `first`, then the start of `second`.
  static WARPBITS_DEVICE u32 join(u32 first, u32 second, u32 position) {
    return funnel_left(first, second, position);
  }

  // The bits of `first` from `position` on, then the start of `second`.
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
