// Chooses a frame's map, its step and its first fill from a sample of two values in each lane.
// `src/layout/adaptive/plan.rs` makes the same choices, and gives the reasons for them.
#pragma once

#include <library/adaptive/lanes.cuh>
#include <library/adaptive/steps.cuh>

namespace warpbits::library::adaptive {

template <class Pattern>
class Plan {
  using Code = Register<Pattern>;
  using Key = Signed<Code>;
  static constexpr int kTooManyHuge = 8;
  static constexpr int kManySignChanges = 4;
  static constexpr Code kMinFillGap = 256;
  static constexpr Code kSign = Code{1} << (kBitsOf<Pattern> - 1);

 public:
  u32 map = kPattern;
  // If the map is kSteps, this is the step, as `Steps` stores it.
  u32 scale = 0;
  bool has_fill = false;
  Code fill = 0;

  // `first` and `last` are the patterns at the two ends of this lane's first block. All 32 lanes
  // construct the plan, and get the same one.
  WARPBITS_DEVICE Plan(const Codec& codec, Code first, Code last) {
    const bool declared = codec.has_fill && ballot(first == static_cast<Code>(codec.fill));
    has_fill = declared;
    fill = static_cast<Code>(codec.fill);
    if constexpr (sizeof(Pattern) >= 2) {
      if (codec.limit && plan_steps(codec, first, last)) return;
    }
    const Code extended = codec.extends_sign ? (first ^ kSign) - kSign : first;
    if (!declared) find_outlying_repeat(first, last, codec.is_float ? first & ~kSign : extended);
    const bool changes = (first ^ last) & kSign && !is_fill(first) && !is_fill(last);
    if (codec.is_float && count_ones(ballot(changes)) >= kManySignChanges) map = kSignLow;
  }

 private:
  WARPBITS_DEVICE bool is_fill(Code pattern) const { return has_fill && pattern == fill; }

  // Chooses the step for an error bound. Returns false if too many samples are huge, which means
  // too large for steps to save any bits.
  WARPBITS_DEVICE bool plan_steps(const Codec& codec, Code first, Code last) {
    using Steps = adaptive::Steps<Code>;
    using Real = typename Steps::Real;
    const Floats<Pattern> floats(codec);
    const Code limit_pattern = static_cast<Code>(codec.limit);
    const u32 exact_scale = (Steps::scale_of(limit_pattern) & -Steps::kOctave) + Steps::kOctave;
    const Real value = floats.number(first);
    // This step is a power of two, so negating its exponent gives its reciprocal with no division.
    const Real quotient =
        multiply(value, Steps::step_of(0x10000 - 2 * Steps::kOctave - exact_scale));
    const bool ordinary = ::fabs(quotient) < floats.huge();
    const Code code = nearest_integer(quotient);

    if (const u32 huge = ballot(!ordinary)) {
      if (!has_fill) fill = shuffle(first, lowest_set(huge));
      has_fill = true;
      if (has_too_many_huge(first, !ordinary && first != fill)) return false;
    } else if (!has_fill) {
      find_outlying_repeat(first, last, code);
    }

    const bool counts = ordinary && !is_fill(first);
    const bool on_grid =
        code % 2 == 0 && Steps::rebuild(code, Steps::step_of(exact_scale)) == value;
    map = kSteps;
    scale = exact_scale;
    if (ballot(counts && !on_grid) || !ballot(counts && (first & ~kSign))) {
      const Code least = larger(limit_pattern, to_bits(floats.least_normal()));
      const Code size = counts ? to_bits(value) << 1 >> 1 : 0;
      const u32 reach = warp_max(static_cast<i32>(Steps::scale_of(larger(size, least))));
      const Real margin = multiply(Steps::step_of(reach), floats.rounding());
      const Real room = add(bit_cast<Real>(limit_pattern), -margin);
      if (room > 0) scale = larger(scale, Steps::scale_of(to_bits(add(room, room))));
    }
    return true;
  }

  // The first huge sample may be a second fill, so the samples that equal it are not counted.
  static WARPBITS_DEVICE bool has_too_many_huge(Code first, bool is_huge) {
    const u32 huge = ballot(is_huge);
    if (count_ones(huge) < kTooManyHuge) return false;
    const Code second_fill = shuffle(first, lowest_set(huge));
    return count_ones(ballot(is_huge && first != second_fill)) >= kTooManyHuge;
  }

  // Takes the first sample that equals the other end of its block, and makes it the fill if it lies
  // far from all other samples. Distances are measured between keys.
  WARPBITS_DEVICE void find_outlying_repeat(Code first, Code last, Key key) {
    has_fill = false;
    const u32 repeats = ballot(first == last);
    if (!repeats) return;
    fill = shuffle(first, lowest_set(repeats));
    const u32 others = ballot(first != fill);
    if (!others) return;
    const Key fill_key = shuffle(key, lowest_set(repeats));
    const Key any_other = shuffle(key, lowest_set(others));
    const Key lowest = lowest_of_lanes(first != fill ? key : any_other);
    const Key highest = highest_of_lanes(first != fill ? key : any_other);
    const Code gap =
        (Code(larger(fill_key, highest)) - highest) + (Code(lowest) - smaller(fill_key, lowest));
    has_fill = gap >= kMinFillGap && gap / 2 > Code(highest) - lowest;
  }
};

}  // namespace warpbits::library::adaptive
