// Marking the values that have a code within the bound, and are kept exactly all the same: the
// declared fill, and outliers that may be an undeclared one. `src/layout/adaptive/outliers.rs` has
// the rule for outliers, and says why a sample of the codes can rule them out.
//
// Each search takes codes whose holes have been bridged, so that every code is some value's own.
// All 32 lanes call these functions.
#pragma once

#include <library/adaptive/mask.cuh>
#include <library/adaptive/steps.cuh>

namespace warpbits::library::adaptive {

// A frame's lowest and highest code, and those of one lane.
template <class Code>
class Survey {
  using Number = Signed<Code>;
  using Steps = adaptive::Steps<Code>;
  using Real = typename Steps::Real;
  static constexpr int kMaxOutliers = 3;
  static constexpr Code kMaxOrdinaryJump = 15;

 public:
  // Every code must fit a `Word`, in which they are compared.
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

  // Marks the codes that come back within the bound of the declared fill.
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

  // Whether `outliers` might mark anything. It seldom does, and this is much quicker.
  WARPBITS_DEVICE bool may_have_outliers() const {
    if (Code(highest) - lowest <= kMaxOrdinaryJump) return lowest == highest;
    return Ends(*this, own_ends).has_gap();
  }

  // Marks each outlier whose code no other value shares. `coded` marks the values with a code.
  template <class Source>
  WARPBITS_DEVICE u32 outliers(u32 scale, const Source& source, const Group<Code>& codes,
                               u32 coded) const {
    if (lowest == highest) {
      // A frame with one code may be nothing but a fill.
      if (!ballot(coded)) return 0;
      const Code first = source.first_marked(coded);
      const bool is_exact_already = first == to_bits(Steps::rebuild(lowest, Steps::step_of(scale)));
      return !is_exact_already && source.are_all(first, coded) ? coded : 0;
    }
    const Ends ends(*this, codes);
    const Code longest_jump = ends.longest_jump();
    // Lanes 0 to 2 each judge one of the lowest codes, and lanes 3 to 5 one of the highest.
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
  // The lowest and the highest distinct codes, from the outside inward. A list that runs out of
  // codes repeats its last.
  struct Ends {
    Number lows[kMaxOutliers + 1];
    Number highs[kMaxOutliers + 1];

    // The lanes' `codes` must include the frame's lowest and highest.
    template <int Count>
    WARPBITS_DEVICE Ends(const Survey& survey, const Code (&codes)[Count])
        : lows{survey.lowest}, highs{survey.highest} {
#pragma unroll
      for (int rank = 0; rank < kMaxOutliers; ++rank) {
        // Differences wrap, so a code that is not further in counts as the furthest.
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

    // A jump that is longer than this is a gap.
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
