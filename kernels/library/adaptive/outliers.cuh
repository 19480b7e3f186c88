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
// Codes are compared as `Number`s, which is a signed type that every code must fit in.
template <class Pattern, class Number>
class Survey {
  using Code = Register<Pattern>;
  using Word = Unsigned<sizeof(Number)>;
  using Steps = adaptive::Steps<Code>;
  using Real = typename Steps::Real;
  static constexpr int kMaxOutliers = 3;
  static constexpr Word kMaxOrdinaryJump = 15;

 public:
  // `scale` is the frame's step, as `Steps` stores it.
  WARPBITS_DEVICE Survey(const Codec& codec, const Group<Code>& codes, u32 scale)
      : floats_(codec), step_(Steps::step_of(scale)) {
    Number low = static_cast<Number>(codes[0]), high = low;
#pragma unroll
    for (const Code code : codes) {
      low = smaller(low, static_cast<Number>(code));
      high = larger(high, static_cast<Number>(code));
    }
    own_ends_[0] = low, own_ends_[1] = high;
    lowest_ = lowest_of_lanes(low), highest_ = highest_of_lanes(high);
  }

  // Whether the decoded values reach to within the bound of the declared fill.
  WARPBITS_DEVICE bool spans_declared_fill(const Codec& codec) const {
    return above_fill(codec, lowest_) <= limit(codec) &&
           above_fill(codec, highest_) >= -limit(codec);
  }

  // Returns a mask of this lane's codes whose decoded values lie within the bound of the declared
  // fill.
  WARPBITS_DEVICE u32 near_declared_fill(const Codec& codec, const Group<Code>& codes) const {
    if (!spans_declared_fill(codec)) return 0;
    u32 marks = 0;
#pragma unroll
    for (int i = 0; i < kGroupValues; ++i) {
      set_bits_if(::fabs(above_fill(codec, codes[i])) <= limit(codec), marks, 1u << i);
    }
    return marks;
  }

  // A quick test that is true only if `outliers`, with the same arguments, would find none.
  //
  // It cuts the range into 17 to 32 buckets of equal width, and sees which of them hold one of
  // three samples from each lane. If `filled` do, the bulk is wider than `filled - 8` buckets, and
  // any jump is shorter than the empty ones plus two. So with few empty buckets no jump can be a
  // gap. Otherwise it looks for a gap among the samples themselves.
  WARPBITS_DEVICE bool is_evenly_spread(const Group<Code>& codes, Code first_pattern,
                                        u32 coded) const {
    if (range() <= kMaxOrdinaryJump) return range() != 0 || !may_be_a_fill(first_pattern, coded);
    const u32 shift = bit_length(range()) - 5;
    const auto bucket = [&](Word code) { return 1u << ((code - lowest_) >> shift); };
    const u32 filled = count_ones(
        warp_or(bucket(own_ends_[0]) | bucket(own_ends_[1]) | bucket(codes[kGroupValues / 2])));
    const u32 empty = (range() >> shift) + 1 - filled;
    if (likely(empty + 2 + 2 * 8 <= 2 * filled)) return true;
    const Word samples[] = {own_ends_[0], own_ends_[1], static_cast<Word>(codes[kGroupValues / 2])};
    return !Ends(*this, samples).has_gap();
  }

  // Returns a mask of this lane's outliers, leaving out any whose code is shared by a different
  // value. `coded` marks the values that have a code, and `first_pattern` is this lane's first
  // value.
  template <class Source>
  WARPBITS_DEVICE u32 outliers(const Source& source, const Group<Code>& codes, Code first_pattern,
                               u32 coded) const {
    if (range() == 0) {
      // If all the values are equal they may be an undeclared fill, so they are kept exactly.
      if (!may_be_a_fill(first_pattern, coded)) return 0;
      const Code first = source.first_marked(coded);
      return first != decode(lowest_) && source.are_all(first, coded) ? coded : 0;
    }
    const Ends ends(*this, codes);
    const Word longest_jump = ends.longest_jump();
    // Lanes 0 to 2 each take one of the three lowest codes, and lanes 3 to 5 one of the three
    // highest. A code is an outlier if a gap lies anywhere between it and the bulk.
    Number own_code = 0;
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
      const Code code = Signed<Code>{shuffle(own_code, lowest_set(rest))};
      const u32 owners = marks_of(codes, code) & coded;
      // Every later tile waits for this frame's length, so a lone value is spared the slow loads.
      const bool is_alone = warp_sum(count_ones(owners)) == 1;
      if (is_alone || source.are_all(source.first_marked(owners), owners)) marks |= owners;
    }
    return marks;
  }

 private:
  WARPBITS_DEVICE Word range() const { return Word(highest_) - lowest_; }

  WARPBITS_DEVICE Code decode(Number code) const {
    return floats_.decode(Signed<Code>{code}, step_);
  }

  WARPBITS_DEVICE Real above_fill(const Codec& codec, Number code) const {
    return add(floats_.number(decode(code)), -floats_.number(static_cast<Code>(codec.fill)));
  }

  static WARPBITS_DEVICE Real limit(const Codec& codec) {
    return bit_cast<Real>(static_cast<Code>(codec.limit));
  }

  // For a frame with a single code: whether the lanes' first values leave it possible that all the
  // coded values are equal, and differ from what that code decodes to.
  WARPBITS_DEVICE bool may_be_a_fill(Code first_pattern, u32 coded) const {
    const u32 samples = ballot(coded & 1);
    if (!samples) return ballot(coded);
    const Code sample = shuffle(first_pattern, lowest_set(samples));
    return sample != decode(lowest_) && !(ballot(first_pattern != sample) & samples);
  }

  // The four lowest and the four highest distinct codes, each list starting with the most extreme.
  // If there are too few distinct codes, a list repeats its last.
  struct Ends {
    Number lows[kMaxOutliers + 1];
    Number highs[kMaxOutliers + 1];

    // Between them, the lanes' `codes` must include the frame's lowest and highest.
    template <class Sample, int Count>
    WARPBITS_DEVICE Ends(const Survey& survey, const Sample (&codes)[Count])
        : lows{survey.lowest_}, highs{survey.highest_} {
#pragma unroll
      for (int rank = 0; rank < kMaxOutliers; ++rank) {
        // Find the nearest code further inward. The differences wrap, so a code that is not further
        // inward appears to be the furthest away, and is not chosen.
        const Word above = Word(lows[rank]) + 1;
        Word rise = ~Word{0}, fall = 0;
#pragma unroll
        for (const Sample code : codes) {
          rise = smaller(rise, static_cast<Word>(code) - above);
          fall = larger(fall, static_cast<Word>(code) - highs[rank]);
        }
        lows[rank + 1] = larger<Number>(lows[rank], above + lowest_of_lanes(rise));
        highs[rank + 1] = smaller<Number>(highs[rank], highs[rank] + highest_of_lanes(fall));
      }
    }

    WARPBITS_DEVICE Word low_jump(int rank) const { return Word(lows[rank + 1]) - lows[rank]; }
    WARPBITS_DEVICE Word high_jump(int rank) const { return Word(highs[rank]) - highs[rank + 1]; }

    // The longest jump between neighbouring codes that does not count as a gap.
    WARPBITS_DEVICE Word longest_jump() const {
      const Number low = lows[kMaxOutliers];
      const Word bulk = Word(larger(highs[kMaxOutliers], low)) - low;
      return Number(bulk) < 0 ? ~Word{0} : larger(2 * bulk, +kMaxOrdinaryJump);
    }

    WARPBITS_DEVICE bool has_gap() const {
      Word jump = 0;
#pragma unroll
      for (int rank = 0; rank < kMaxOutliers; ++rank) {
        jump = larger(jump, larger(low_jump(rank), high_jump(rank)));
      }
      return jump > longest_jump();
    }
  };

  Floats<Pattern> floats_;
  Real step_;
  Word own_ends_[2];
  Number lowest_;
  Number highest_;
};

}  // namespace warpbits::library::adaptive
