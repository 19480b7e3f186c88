// The writer's callback for a scheme whose `kPairs` is true. Two codes usually fit in one 32-bit
// field, and writing them together halves the writer's work.
#pragma once

#include <library/codes/coded.cuh>

namespace warpbits::library {

template <class Order, class Scheme, class Element, int Items>
struct PairEmitter {
  // This many items share one test of whether their pairs fit. A larger step means fewer branches,
  // but one long pair then sends more items down the slow path.
  static constexpr int kStep = 4;
  static_assert(Items % kStep == 0);

  const Scheme& scheme;
  const PackedNumbers<Element, Items>& numbers;
  int size;
  // Whether the thread has all its items, and their numbers are ordinary.
  bool quick;

  // The counting pass. The call for item 0 counts the bits of all the thread's items.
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

  // The writing pass. The call for the first item of each step writes the whole step.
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
    // Instructions that seldom run are slow to fetch, so this loop is not unrolled. Registers
    // cannot be indexed at run time, so each item in turn is shifted into `step[0]`.
#pragma unroll 1
    for (int item = i; item < detail::smaller(i + kStep, size); ++item) {
      scheme.put(bits, step[0]);
      for_each<kStep - 1>([&](int turn) { step[turn] = step[turn + 1]; });
    }
  }

 private:
  struct Pair {
    // The two codes joined. It is unspecified if `length` is over 32.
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
