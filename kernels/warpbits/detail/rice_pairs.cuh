// The fast path for arrays of Rice codes. Two codes usually fit in 32 bits, and handling them as
// one field halves the work of a sink or a source.
#pragma once

#include <warpbits/order.cuh>

namespace warpbits::detail {

// This many codes share one test of whether their pairs fit. A larger step means fewer branches,
// but one long pair then sends more codes down the slow path.
constexpr int kRiceStep = 4;

template <class Order>
struct RicePairs {
  // The two codes as one field, which is unspecified if `length` is over 32.
  struct Field {
    u32 bits;
    u32 length;
  };

  // Under 32.
  u32 order;

  // Neither quotient may be over kMaxRiceRun.
  WARPBITS_DEVICE Field join(u32 first, u32 second) const {
    const u32 low = kLowFirst ? first : second, high = kLowFirst ? second : first;
    const u32 low_code = kLowFirst ? zero_extend(code(low), length(low)) : code(low);
    return {low_code | funnel_left(0, code(high), length(low)), length(low) + length(high)};
  }

  // Decodes the two codes that `word` starts with, and returns their length. If that is over 32,
  // the numbers are unspecified.
  WARPBITS_DEVICE u32 split(u32 word, u32& first, u32& second) const {
    const u32 first_length = take(word, first);
    return first_length + take(Words<Order>::earlier(word, first_length), second);
  }

  // The same for one code.
  WARPBITS_DEVICE u32 take(u32 word, u32& number) const {
    const u32 zeros = Words<Order>::first_zeros(word);
    const u32 suffix = Words<Order>::to_field(Words<Order>::earlier(word, zeros + 1), order);
    number = zeros * (1u << order) + suffix;
    return zeros + 1 + order;
  }

 private:
  static constexpr bool kLowFirst = Words<Order>::kLowHalfFirst;

  WARPBITS_DEVICE u32 length(u32 number) const { return (number >> order) + 1 + order; }

  // For Lsb, the bits above the code are unspecified.
  WARPBITS_DEVICE u32 code(u32 number) const {
    const u32 one = 1u << order;
    return kLowFirst ? funnel_left(0, 2 * number + 1, number >> order) : (number & (one - 1)) | one;
  }
};

// Moves each element one place down, and puts `last` at the end. Registers cannot be indexed at run
// time, so a loop that is not unrolled uses this to visit an array's elements in turn.
template <int Count>
WARPBITS_DEVICE void shift_down(u32 (&numbers)[Count], u32 last) {
#pragma unroll
  for (int i = 1; i < Count; ++i) numbers[i - 1] = numbers[i];
  numbers[Count - 1] = last;
}

}  // namespace warpbits::detail
