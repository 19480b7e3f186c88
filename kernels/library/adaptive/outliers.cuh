// Finds the values that must be kept exactly even though they have a code within the bound. These
// are values that could be mistaken for the declared fill, and outliers, which may be an undeclared
// fill. `src/layout/adaptive/outliers.rs` defines outliers, and explains why a sample of the codes
// can prove that there are none.
//
// The codes must have been through `bridge_holes`, so that each is the code of some real value. All
// 32 lanes call these functions.
#pragma once

#include <library/adaptive/mask.cuh>
#include <library/adaptive/steps.cuh>

namespace warpbits::library::adaptive {

// The lowest and highest codes of a frame and of this lane, and the searches that start from them.
template <class Code>
class Survey {
  using Number = Signed<Code>;
  using Steps = adaptive::Steps<Code>;
  using Real = typename Steps::Real;
  static constexpr int kMaxOutliers = 3;
  static constexpr Code kMaxOrdinaryJump = 15;

 public:
  // Finds the extremes of `codes`. They are compared as `Word`s, so every code must fit in one.
  template <class Word>
  static WARPBITS_DEVICE Survey of(const Group<Code>& codes) {
    Word low = static_cast<Word>(codes[0]), high = low;
#pragma unroll
    for (const Code code : codes) {
      low = smaller(low, static_cast<Word>(code));
      high = larger(high, static_cast<Word>(code));
    }
    return {{Code(Number{low}), Code(Number{high})}, lowest_of_lanes(low), highest_of_lanes(high)};
  }

  // Returns a mask of this lane's codes whose decoded values lie within the bound of the declared
  // fill.
  WARPBITS_DEVICE u32 near_declared_fill(const Codec& codec, u32 scale,
                                         const Group<Code>& codes) const {
    const Real fill = bit_cast<Real>(static_cast<Code>(codec.fill));
    const Real limit = bit_cast<Real>(static_cast<Code>(codec.limit));
    const auto above_fill = [&](Code code) {
      return add(Steps::rebuild(code, Steps::step_of(scale)), -fill);
    };
    if (likely(!(above_fill(lowest) <= limit && above_fill(highest) >= -limit))) return 0;
    u32 marks = 0;
#pragma unroll
    for (int i = 0; i < kGroupValues; ++i) {
      set_bits_if(::fabs(above_fill(codes[i])) <= limit, marks, 1u << i);
    }
    return marks;
  }

  // A quick test on each lane's two extreme codes. If it is false, as it usually is, the much
  // slower `outliers` would find nothing.
  WARPBITS_DEVICE bool may_have_outliers() const {
    if (Code(highest) - lowest <= kMaxOrdinaryJump) return lowest == highest;
    return Ends(*this, own_ends).has_gap();
  }

  // Returns a mask of this lane's outliers, leaving out any whose code is shared by a different
  // value. `coded` marks the values that have a code.
  template <class Source>
  WARPBITS_DEVICE u32 outliers(u32 scale, const Source& source, const Group<Code>& codes,
                               u32 coded) const {
    if (lowest == highest) {
      // If all the values are equal they may be an undeclared fill, so they are kept exactly.
      if (!ballot(coded)) return 0;
      const Code first = source.first_marked(coded);
      const bool is_exact_already = first == to_bits(Steps::rebuild(lowest, Steps::step_of(scale)));
      return !is_exact_already && source.are_all(first, coded) ? coded : 0;
    }
    const Ends ends(*this, codes);
    const Code longest_jump = ends.longest_jump();
    // Lanes 0 to 2 each take one of the three lowest codes, and lanes 3 to 5 one of the three
    // highest. A code is an outlier if a gap lies anywhere between it and the bulk.
    Code own_code = 0;
    bool is_outlier = false, low_gap = false, high_gap = false;
#pragma unroll
    for (int rank = kMaxOutliers - 1; rank >= 0; --rank) {
      low_gap |= ends.low_jump(rank) > longest_jump;
      high_gap |= ends.high_jump(rank) > longest_jump;
      if (lane_index() == rank) own_code = ends.lows[rank], is_outlier = low_gap;
      if (lane_index() == rank + kMaxOutliers) own_code = ends.highs[rank], is_outlier = high_gap;
    }
    u32 marks = 0;
#pragma unroll 1
    for (u32 rest = ballot(is_outlier); rest; rest &= rest - 1) {
      const u32 owners = marks_of(codes, shuffle(own_code, lowest_set(rest))) & coded;
      if (source.are_all(source.first_marked(owners), owners)) marks |= owners;
    }
    return marks;
  }

  Code own_ends[2];
  Number lowest;
  Number highest;

 private:
  // The four lowest and the four highest distinct codes, each list starting with the most extreme.
  // If there are too few distinct codes, a list repeats its last.
  struct Ends {
    Number lows[kMaxOutliers + 1];
    Number highs[kMaxOutliers + 1];

    // Between them, the lanes' `codes` must include the frame's lowest and highest.
    template <int Count>
    WARPBITS_DEVICE Ends(const Survey& survey, const Code (&codes)[Count])
        : lows{survey.lowest}, highs{survey.highest} {
#pragma unroll
      for (int rank = 0; rank < kMaxOutliers; ++rank) {
        // Find the nearest code further inward. The differences wrap, so a code that is not further
        // inward appears to be the furthest away, and is not chosen.
        const Code above = Code(lows[rank]) + 1;
        Code rise = ~Code{0}, fall = 0;
#pragma unroll
        for (const Code code : codes) {
          rise = smaller(rise, code - above);
          fall = larger(fall, code - highs[rank]);
        }
        lows[rank + 1] = larger<Number>(lows[rank], above + lowest_of_lanes(rise));
        highs[rank + 1] = smaller<Number>(highs[rank], highs[rank] + highest_of_lanes(fall));
      }
    }

    WARPBITS_DEVICE Code low_jump(int rank) const { return Code(lows[rank + 1]) - lows[rank]; }
    WARPBITS_DEVICE Code high_jump(int rank) const { return Code(highs[rank]) - highs[rank + 1]; }

    // The longest jump between neighbouring codes that does not count as a gap.
    WARPBITS_DEVICE Code longest_jump() const {
      const Number low = lows[kMaxOutliers];
      const Code bulk = Code(larger(highs[kMaxOutliers], low)) - low;
      return Number(bulk) < 0 ? ~Code{0} : larger(2 * bulk, +kMaxOrdinaryJump);
    }

    WARPBITS_DEVICE bool has_gap() const {
      Code jump = 0;
#pragma unroll
      for (int rank = 0; rank < kMaxOutliers; ++rank) {
        jump = larger(jump, larger(low_jump(rank), high_jump(rank)));
      }
      return jump > longest_jump();
    }
  };
};

}  // namespace warpbits::library::adaptive
