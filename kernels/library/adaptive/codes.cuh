// Converts the bit patterns of a frame's values to integer codes and back, in place. All 32 lanes
// call these functions.
#pragma once

#include <library/adaptive/lanes.cuh>
#include <library/adaptive/steps.cuh>

namespace warpbits::library::adaptive {

// The map between a frame's codes and its values, with its scale. `docs/adaptive.md` defines both.
template <class Pattern>
struct Meaning {
  using Code = Register<Pattern>;
  using Steps = adaptive::Steps<Code>;
  static constexpr bool kMayHaveSteps = sizeof(Pattern) >= 2;
  static constexpr u32 kSignBit = kBitsOf<Pattern> - 1;
  static constexpr Code kSign = Code{1} << kSignBit;

  u32 map;
  // For kSteps, the step as `Steps` stores it. For the other maps, the number of low zero bits that
  // the codes leave out.
  u32 scale;

  WARPBITS_DEVICE bool is_valid(const Codec& codec) const {
    if (map == kSteps) return kMayHaveSteps && codec.is_float && Steps::is_normal(scale);
    return map < kMaps && scale <= kSignBit;
  }

  // Replaces this lane's patterns by their codes. Returns a mask of the values that would not be
  // decoded within the error bound. `may_miss` is a hint that there are such values.
  template <bool Bounded>
  WARPBITS_DEVICE u32 to_codes(const Codec& codec, Group<Code>& values, bool may_miss) const {
    if constexpr (Bounded) {
      if (likely(map == kSteps)) return count_steps(codec, values, may_miss);
    }
    if constexpr (Bounded && sizeof(Pattern) == 4) {
      // Rotating by a variable amount writes every code anew. If kPattern left its codes in place,
      // the far more common kSteps would have to move each of its own to the same register.
      const u32 signs = map == kSignLow;
#pragma unroll
      for (Code& bits : values) bits = bits << signs | (bits >> kSignBit & signs);
    } else if (map == kSignLow) {
#pragma unroll
      for (Code& bits : values) bits = (bits & ~kSign) << 1 | bits >> kSignBit;
    } else if (sizeof(Pattern) < 4 && codec.extends_sign) {
#pragma unroll
      for (Code& bits : values) bits = (bits ^ kSign) - kSign;
    }
    return 0;
  }

  // Shifts out the low zero bits that all the frame's codes share, and adjusts the scale to match.
  WARPBITS_DEVICE void drop_zero_bits(Group<Code>& codes) {
    const u32 signs = map == kSignLow;
    // One odd code shows that there are none, and most frames have one among the lanes' first
    // codes.
    if (likely(ballot(codes[0] >> signs & 1))) return;
    Code all = 0;
#pragma unroll
    for (const Code code : codes) all |= code;
    all = union_of_lanes(all) >> signs;
    if (all == 0 || all % 2 != 0) return;
    const u32 shift = lowest_set(all);
#pragma unroll
    for (Code& code : codes) code = static_cast<Signed<Code>>(code) >> shift | (code & signs);
    scale += map == kSteps ? shift * Steps::kOctave : shift;
  }

  // Replaces codes by their patterns. For elements narrower than Code, the bits above the pattern
  // are unspecified.
  template <int Count>
  WARPBITS_DEVICE void to_patterns(const Codec& codec, Code (&codes)[Count]) const {
    if (kMayHaveSteps && map == kSteps) {
      Floats<Pattern>(codec).decode_all(codes, Steps::step_of(scale));
    } else if (map == kSignLow) {
#pragma unroll
      for (Code& code : codes) code = (code >> 1 << scale & ~kSign) | code << kSignBit;
    } else if (scale != 0) {
#pragma unroll
      for (Code& code : codes) code <<= scale;
    }
  }

 private:
  // `to_codes` for kSteps: each code is the nearest whole number of steps.
  WARPBITS_DEVICE u32 count_steps(const Codec& codec, Group<Code>& values, bool may_miss) const {
    const Floats<Pattern> floats(codec);
    using Real = typename Steps::Real;
    const Real step = Steps::step_of(scale);
    const Real reciprocal = Steps::reciprocal(step);
    u32 misses = 0;
    if (sizeof(Pattern) >= 4 && Steps::is_modest_power_of_two(scale)) {
      // Such a step is at most twice the bound, and nothing is rounded but the quotient. So a value
      // misses only if it is NaN or its code would be out of range, and need not be rebuilt.
      constexpr Real kLargestCode = static_cast<Real>(Code{1} << (kBitsOf<Code> - 1));
      const auto is_miss = [&](int i) {
        return !(::fabs(bit_cast<Real>(values[i])) <= kLargestCode);
      };
#pragma unroll
      for (Code& value : values) value = to_bits(multiply(bit_cast<Real>(value), reciprocal));
      // Testing whether there is any miss takes half as long as marking them.
      if (!may_miss) {
#pragma unroll
        for (int i = 0; i < kGroupValues; ++i) may_miss |= is_miss(i);
      }
      if (ballot(may_miss)) {
#pragma unroll
        for (int i = 0; i < kGroupValues; ++i) set_bits_if(is_miss(i), misses, 1u << i);
      }
#pragma unroll
      for (Code& value : values) value = nearest_integer(bit_cast<Real>(value));
      return misses;
    }
#pragma unroll
    for (int i = 0; i < kGroupValues; ++i) {
      const Real value = floats.number(values[i]);
      values[i] = nearest_integer(multiply(value, reciprocal));
      // The subtraction is exact when the two numbers are close. NaN fails the comparison, and so
      // counts as a miss.
      const Real error = ::fabs(add(floats.number(floats.decode(values[i], step)), -value));
      set_bits_if(!(error <= bit_cast<Real>(static_cast<Code>(codec.limit))), misses, 1u << i);
    }
    return misses;
  }
};

}  // namespace warpbits::library::adaptive
