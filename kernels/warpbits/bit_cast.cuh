// Reinterprets the bits of a value as another type. Any thread can call these functions, on the
// host or the device. They do no arithmetic, so NaN payloads and subnormals pass through unchanged
// under any compiler flag.
#pragma once

#include <warpbits/detail/types.cuh>

#if !defined(__CUDACC_RTC__)
#include <string.h>
#endif

namespace warpbits {

// Returns the `To` that has the same bytes as `from`, like C++20's `std::bit_cast`.
template <class To, class From>
WARPBITS_HOST_DEVICE To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From), "bit_cast: choose a type of the same size");
  To to;
  memcpy(static_cast<void*>(&to), &from, sizeof(To));
  return to;
}

// Returns the bit pattern of a value of 1, 2, 4 or 8 bytes, as an unsigned integer of that size.
template <class T>
WARPBITS_HOST_DEVICE auto to_bits(T value) {
  return bit_cast<detail::Unsigned<sizeof(T)>>(value);
}

}  // namespace warpbits
