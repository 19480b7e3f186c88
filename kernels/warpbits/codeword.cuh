// What variable-length codes share, on the host and the device.
#pragma once

#include <warpbits/detail/types.cuh>

namespace warpbits {

// One symbol's code. Its first bit goes first in either order, as DEFLATE and JPEG both have it.
// The Rust crate's `Codeword` is the same.
struct Codeword {
  // The code as a number, with its first bit highest.
  u32 bits;
  // From 1 to 32, or 0 for a symbol that has no code.
  u32 length;
};

// The longest run of zeros in a Rice code.
constexpr u32 kMaxRiceRun = 1 << 24;

// 0, -1, 1, -2 become 0, 1, 2, 3.
template <class T>
WARPBITS_HOST_DEVICE constexpr detail::Register<T> zigzag(T value) {
  static_assert(detail::kIsInteger<T> && detail::kIsSigned<T>, "zigzag takes a signed integer");
  using Word = detail::Register<T>;
  return static_cast<Word>(value) << 1 ^ static_cast<Word>(value >> (8 * sizeof(T) - 1));
}

template <class T>
WARPBITS_HOST_DEVICE constexpr detail::SignedRegister<T> unzigzag(T number) {
  const detail::Register<T> word = number;
  return static_cast<detail::SignedRegister<T>>(word >> 1 ^ (0 - (word & 1)));
}

}  // namespace warpbits
