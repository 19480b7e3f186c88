// Surveys a tile's staged values, and leaves out those that are special.
#pragma once

#include <library/compact/own_run.cuh>
#include <library/compact/specials.cuh>

namespace warpbits::library::compact {

// What is known about the staged values that get codes. Every thread of the block has one, and
// calls each function that takes the block, all of which have barriers.
template <class Types>
class Survey {
  using Code = typename Types::Code;
  using Key = typename Types::Key;
  using Ends = compact::Ends<Types>;

 public:
  Extremes<Key> keys;
  // The bits that are not the same in all their patterns. Only a lossless layout finds them.
  Code varying;
  // A bit for each of them in this thread's run.
  u32 coded;

  WARPBITS_DEVICE explicit Survey(const Element<Types>& element) : element_(element) {}

  // Takes all the values, as quickly as it can. If the layout is lossless and one is minus zero,
  // the highest key is that of a NaN.
  WARPBITS_DEVICE void take_all(Block<Types>& block) {
    coded = block.inside();
    Extremes<Key> own = Extremes<Key>::none();
    Code ones = 0, common_ones = ~Code{0};
    Key least_pattern = 0;
    if constexpr (sizeof(typename Types::Cell) == 2) {
      if (coded) take_pairs(block, own, ones, common_ones, least_pattern);
    } else {
      OwnRun(block).template pass<Access::kPatterns, 8>(0, [&](Code pattern, bool) {
        own.include(element_.key(pattern));
        if constexpr (Types::kIsLossless)
          ones |= pattern, common_ones &= pattern,
              least_pattern = smaller<Key>(least_pattern, pattern);
        return false;
      });
    }
    if (Types::kIsLossless && element_.is_float() &&
        least_pattern == ~static_cast<Key>(element_.kSign - 1))
      own.high = static_cast<Key>(element_.kSign - 1);
    combine(block, own, ones, common_ones);
  }

  WARPBITS_DEVICE bool is_constant() const {
    return Types::kIsLossless ? !varying : keys.low == keys.high;
  }

  WARPBITS_DEVICE Extremes<Key> finite_keys() const {
    return {~element_.largest_key(), element_.largest_key()};
  }

  // Whether the values that `take_all` took may include any but outliers that are special.
  WARPBITS_DEVICE bool may_have_specials(Patterns<Code> common) const {
    return common.mask || keys.low < finite_keys().low || keys.high > finite_keys().high ||
           (!Types::kIsLossless && element_.has_declared() &&
            keys.holds(element_.key(element_.declared())));
  }

  // Takes the ordinary values whose keys lie in `window`.
  WARPBITS_DEVICE void take_within(Block<Types>& block, Patterns<Code> common,
                                   Extremes<Key> window) {
    Extremes<Key> own = Extremes<Key>::none();
    Code ones = 0, common_ones = ~Code{0};
    const Patterns<Code> declared = element_.has_declared()
                                        ? Patterns<Code>{~Code{0}, element_.declared()}
                                        : Patterns<Code>::none();
    const Code span = static_cast<Code>(window.high) - window.low;
    coded = block.inside() &
            OwnRun(block).template pass<Access::kPatterns, 2>(0, [&](Code pattern, bool) {
              const Key key = element_.key(pattern);
              const bool is_taken = (static_cast<Code>(key) - window.low <= span) &
                                    !common.has(pattern) & !declared.has(pattern);
              if (is_taken) own.include(key);
              if (Types::kIsLossless && is_taken) ones |= pattern, common_ones &= pattern;
              return is_taken;
            });
    combine(block, own, ones, common_ones);
  }

  // Whether some of the keys may be outliers. A whole warp calls it, with a sample in each lane.
  WARPBITS_DEVICE bool suspects_outliers(Code sample) const {
    Ends ends(element_, keys);
#pragma unroll 1
    for (u32 rank = 1; rank < 4; ++rank) {
      Extremes<Key> own = ends.inside(of_warp_);
      ends.include(own, element_.key(sample)), ends.add(rank, own.of_warp());
    }
    return ends.gaps(3);
  }

  // Returns the keys that are not outliers.
  WARPBITS_DEVICE Extremes<Key> find_bulk(Block<Types>& block) const {
    Ends ends(element_, keys);
#pragma unroll 1
    for (u32 rank = 1;; ++rank) {
      Extremes<Key> own = Extremes<Key>::none();
      OwnRun(block).template pass<Access::kPatterns, 2>(coded, [&](Code pattern, bool is_coded) {
        if (is_coded) ends.include(own, element_.key(pattern));
        return false;
      });
      own = own.of_warp();
      Code both[] = {static_cast<Code>(own.low), static_cast<Code>(own.high)};
      block.exchange(both);
      const Extremes<Key> of_warp{static_cast<Key>(both[0]), static_cast<Key>(both[1])};
      ends.add(rank, of_warp.of_warp());

      // The warps' extremes stand in for the ranks that are left. The true bulk is at least theirs,
      // and at most that of this rank, so the gaps are settled if both give the same ones.
      Ends guessed = ends;
#pragma unroll 1
      for (u32 later = rank + 1; later < 4; ++later)
        guessed.add(later, guessed.inside(of_warp).of_warp());
      const u32 gaps = guessed.gaps(3), known_ranks = ((2u << rank) - 1) * 0x11;
      if (gaps == (guessed.gaps(rank) & known_ranks)) return guessed.within(gaps);
    }
  }

 private:
  // The part of `take_all` for cells of 16 bits, which takes two at a time.
  WARPBITS_DEVICE void take_pairs(const Block<Types>& block, Extremes<Key>& own, u32& ones,
                                  u32& common_ones, Key& least_pattern) const {
    // A byte's key is made positive here, and put right after.
    constexpr u32 kBoth = 0x00010001, kOffset = sizeof(typename Types::Pattern) == 1 ? 0x80 : 0;
    const u32 bias = (element_.bias() ^ kOffset) * kBoth, flipped = element_.flipped_bits() * kBoth;
    u32 lows = 0x7fff * kBoth, highs = 0x8000 * kBoth, least = 0;
    OwnRun(block).template for_each_word<false>([&](u32 pair) {
      const u32 keys = (select_bytes(pair, 0, 0xbb99) & flipped) ^ pair ^ bias;
      lows = smaller_signed_halves(lows, keys), highs = larger_signed_halves(highs, keys);
      least = smaller_signed_halves(least, pair), ones |= pair, common_ones &= pair;
    });
    const auto half = [](u32 pair, u32 shift) {
      return as_signed(static_cast<u16>(pair >> shift));
    };
    own = {smaller(half(lows, 0), half(lows, 16)) - i32{kOffset},
           larger(half(highs, 0), half(highs, 16)) - i32{kOffset}};
    least_pattern = smaller(half(least, 0), half(least, 16));
    ones = (ones | ones >> 16) & 0xffff, common_ones &= common_ones >> 16;
  }

  WARPBITS_DEVICE void combine(Block<Types>& block, Extremes<Key> own, Code ones,
                               Code common_ones) {
    own = own.of_warp();
    Code all[] = {static_cast<Code>(own.low), static_cast<Code>(own.high),
                  Types::kIsLossless ? union_of_lanes(ones) : 0,
                  Types::kIsLossless ? union_of_lanes(~common_ones) : 0};
    block.exchange(all);
    of_warp_ = {static_cast<Key>(all[0]), static_cast<Key>(all[1])};
    keys = of_warp_.of_warp(),
    varying = Types::kIsLossless ? union_of_lanes(all[2]) & union_of_lanes(all[3]) : 0;
  }

  const Element<Types>& element_;
  // The extremes of the warp whose number is this lane's, modulo 8.
  Extremes<Key> of_warp_;
};

}  // namespace warpbits::library::compact
