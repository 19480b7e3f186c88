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

  using TakesAllItems = void;

  // The counting pass.
  WARPBITS_DEVICE void operator()(ThreadWriter<Order, detail::CountingSink>& bits, int) const {
    if (detail::likely(quick)) {
      u32 ranks = 0;
      for_each<Items>([&](int item) { ranks += scheme.rank(numbers[item]); });
      return bits.put_zeros(scheme.length(ranks, Items));
    }
    for_each<Items>([&](int item) {
      if (item < size) scheme.put(bits, numbers[item]);
    });
  }

  // The writing pass.
  template <class Bits>
  WARPBITS_DEVICE void operator()(Bits& bits, int) const {
    for_each<Items / kStep>([&](int step) { put_step(bits, step * kStep); });
  }

 private:
  struct Pair {
    // The two codes joined. It is unspecified if `length` is over 32.
    u32 field;
    u32 length;
  };

  // Writes the step that starts with item `i`.
  template <class Bits>
  WARPBITS_DEVICE void put_step(Bits& bits, int i) const {
    Pair pairs[kStep / 2];
    u32 longest = 0;
    for_each<kStep / 2>([&](int pair) {
      pairs[pair] = join(numbers[i + 2 * pair], numbers[i + 2 * pair + 1]);
      longest = detail::larger(longest, pairs[pair].length);
    });
    if (detail::likely(longest < (quick ? 33 : 0))) {
      return for_each<kStep / 2>([&](int pair) {
        bits.put_low(pairs[pair].field, detail::WordWidth{pairs[pair].length});
      });
    }
    // Instructions that seldom run are slow to fetch, so this loop is not unrolled. Registers
    // cannot be indexed at run time, so it selects each item in turn.
#pragma unroll 1
    for (int item = i; item < detail::smaller(i + kStep, size); ++item) {
      Element number = numbers[i];
      for_each<kStep - 1>(
          [&](int later) { number = item > i + later ? numbers[i + later + 1] : number; });
      scheme.put(bits, number);
    }
  }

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
