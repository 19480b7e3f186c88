// The emitter for a scheme with `kPairs`. Most pairs of codes fit one field, which halves the
// writer's work.
#pragma once

#include <library/codes/coded.cuh>

namespace warpbits::library {

template <class Order, class Scheme, class Element, int Items>
struct PairEmitter {
  const Scheme& scheme;
  const Held<Element, Items>& numbers;
  int size;
  // Whether the thread has all its items, and their numbers are ordinary.
  bool quick;

  // The first item counts for all.
  WARPBITS_DEVICE void operator()(ThreadWriter<Order, detail::CountingSink>& bits, int i) const {
    if (i != 0) return;
    if (detail::likely(quick)) {
      u32 ranks = 0;
      for_each<Items>([&](int item) { ranks += scheme.rank(numbers[item]); });
      return bits.put_zeros(scheme.length(ranks, Items));
    }
    for_each<Items>([&](int item) {
      if (item < size) scheme.put(bits, numbers[item]);
    });
  }

  // An even item writes the next one too.
  template <class Bits>
  WARPBITS_DEVICE void operator()(Bits& bits, int i) const {
    constexpr bool kLowFirst = detail::Words<Order>::kLowHalfFirst;
    if (i % 2 != 0) return;
    const Element first = numbers[i], second = numbers[i + 1];
    const u32 low = kLowFirst ? first : second, high = kLowFirst ? second : first;
    const u32 low_length = scheme.length(scheme.rank(low), 1);
    const u32 length = low_length + scheme.length(scheme.rank(high), 1);
    if (detail::likely((length <= 32) & quick)) {
      detail::assume(length <= 32);
      u32 field = scheme.template field<kLowFirst>(low);
      if (kLowFirst) field = detail::zero_extend(field, low_length);
      return bits.put_low(
          field | detail::funnel_left(0, scheme.template field<kLowFirst>(high), low_length),
          length);
    }
#pragma unroll 1
    for (int item = i; item < detail::smaller(i + 2, size); ++item)
      scheme.put(bits, item == i ? first : second);
  }
};

}  // namespace warpbits::library
