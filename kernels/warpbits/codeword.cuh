// Types and helpers for variable-length codes. Any thread can use them, on the host or the device.
#pragma once

#include <warpbits/detail/types.cuh>

namespace warpbits {

// The codeword of one symbol in a prefix code. Its first bit enters the stream first in both bit
// orders, as in DEFLATE and JPEG. The Rust crate's `Codeword` has the same layout.
struct Codeword {
  // The codeword as a number, in which the first bit is the most significant.
  u32 bits;
  // The number of bits, from 1 to 32, or 0 for a symbol that has no codeword.
  u32 length;
};

// The most zeros that a Rice code may start with.
constexpr u32 kMaxRiceRun = 1 << 24;

// Maps a signed integer to an unsigned one, so that small magnitudes get short codes: 0, -1, 1, -2
// become 0, 1, 2, 3.
template <class T>
WARPBITS_HOST_DEVICE constexpr detail::Register<T> zigzag(T value) {
  static_assert(detail::kIsInteger<T> && detail::kIsSigned<T>, "zigzag takes a signed integer");
  using Word = detail::Register<T>;
  return static_cast<Word>(value) << 1 ^ static_cast<Word>(value >> (8 * sizeof(T) - 1));
}

// The inverse of `zigzag`.
template <class T>
WARPBITS_HOST_DEVICE constexpr detail::SignedRegister<T> unzigzag(T number) {
  const detail::Register<T> word = number;
  return static_cast<detail::SignedRegister<T>>(word >> 1 ^ (0 - (word & 1)));
}

}  // namespace warpbits
