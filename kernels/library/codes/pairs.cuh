// The emitter for a scheme with `kPairs`. Most pairs of codes fit one field, which halves the
// writer's work.
#pragma once

#include <library/codes/coded.cuh>

namespace warpbits::library {

template <class Order, class Scheme, class Element, int Items>
struct PairEmitter {
  // The items that share one test of their pairs' lengths. With more there are fewer branches, but
  // one long pair sends more of them the slow way.
  static constexpr int kStep = 4;
  static_assert(Items % kStep == 0);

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

  // The first item of a step writes the others too.
  template <class Bits>
  WARPBITS_DEVICE void operator()(Bits& bits, int i) const {
    if (i % kStep != 0) return;
    Element step[kStep];
    for_each<kStep>([&](int item) { step[item] = numbers[i + item]; });
    Pair pairs[kStep / 2];
    u32 longest = 0;
    for_each<kStep / 2>([&](int pair) {
      pairs[pair] = join(step[2 * pair], step[2 * pair + 1]);
      longest = detail::larger(longest, pairs[pair].length);
    });
    if (detail::likely((longest <= 32) & quick)) {
      return for_each<kStep / 2>([&](int pair) {
        detail::assume(pairs[pair].length <= 32);
        bits.put_low(pairs[pair].field, pairs[pair].length);
      });
    }
    // Code that seldom runs is slow to fetch, so there is one copy, and the items take turns.
#pragma unroll 1
    for (int item = i; item < detail::smaller(i + kStep, size); ++item) {
      scheme.put(bits, step[0]);
      for_each<kStep - 1>([&](int turn) { step[turn] = step[turn + 1]; });
    }
  }

 private:
  struct Pair {
    // It means nothing if the length is over 32.
    u32 field;
    u32 length;
  };

  WARPBITS_DEVICE Pair join(u32 first, u32 second) const {
    constexpr bool kLowFirst = detail::Words<Order>::kLowHalfFirst;
    const u32 low = kLowFirst ? first : second, high = kLowFirst ? second : first;
    const u32 low_length = scheme.length(scheme.rank(low), 1);
    u32 field = scheme.template field<kLowFirst>(low);
    if (kLowFirst) field = detail::zero_extend(field, low_length);
    return {field | detail::funnel_left(0, scheme.template field<kLowFirst>(high), low_length),
            low_length + scheme.length(scheme.rank(high), 1)};
  }
};

}  // namespace warpbits::library
