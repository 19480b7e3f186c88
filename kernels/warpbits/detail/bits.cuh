// Bit operations that are overloaded for 32-bit and 64-bit words.
#pragma once

#include <warpbits/detail/intrinsics.cuh>

namespace warpbits::detail {

// A width that the library has checked to be at most 32, so that a writer need not check it again.
struct WordWidth {
  u32 bits;
};

WARPBITS_DEVICE u32 bit_length(u32 bits) { return highest_bit(bits) + 1; }
WARPBITS_DEVICE u32 bit_length(u64 bits) {
  const u32 high = static_cast<u32>(bits >> 32);
  return high ? 32 + bit_length(high) : bit_length(static_cast<u32>(bits));
}

// `low_bits` returns the low `width` bits of a word as an unsigned number, and `signed_low_bits` as
// a two's complement one.
WARPBITS_DEVICE u32 low_bits(u32 word, u32 width) { return zero_extend(word, width); }
WARPBITS_DEVICE u64 low_bits(u64 word, u32 width) {
  return width < 64 ? word & ~(~0ull << width) : word;
}

WARPBITS_DEVICE i32 signed_low_bits(u32 word, u32 width) { return sign_extend(word, width); }
WARPBITS_DEVICE i64 signed_low_bits(u64 word, u32 width) {
  const u32 spare = 64 - smaller(width, 64u);
  return width ? static_cast<i64>(word << spare) >> spare : 0;
}

}  // namespace warpbits::detail
