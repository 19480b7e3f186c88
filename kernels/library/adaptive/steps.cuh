// The arithmetic of the kSteps map, in which a value is its code times a step. It is done in the
// element's own float type. `src/layout/adaptive/real.rs` mirrors it.
#pragma once

#include <library/adaptive/frame.cuh>

namespace warpbits::library::adaptive {

template <class Code>
struct Steps {
  using Real = Conditional<sizeof(Code) == 4, float, double>;
  static constexpr u32 kMantissaBits = sizeof(Code) == 4 ? 23 : 52;
  // A frame stores its step as a "scale", which is the 16 bits of the step's pattern below the
  // sign. This is the number of bits below those, which are all zeros.
  static constexpr u32 kScaleShift = kBitsOf<Code> - 1 - Header::kScaleBits;
  // Doubling a step adds this to its scale.
  static constexpr u32 kOctave = 1 << (kMantissaBits - kScaleShift);

  // Returns the scale of a pattern's magnitude, rounded down.
  static WARPBITS_DEVICE u32 scale_of(Code pattern) { return pattern >> kScaleShift & 0xffff; }
  static WARPBITS_DEVICE Real step_of(u32 scale) {
    return bit_cast<Real>(Code{scale} << kScaleShift);
  }
  static WARPBITS_DEVICE bool is_normal(u32 scale) {
    return scale >= kOctave && scale < 0x10000 - kOctave;
  }

  // Whether the step is a power of two that no code can multiply to infinity.
  static WARPBITS_DEVICE bool is_modest_power_of_two(u32 scale) {
    return scale % kOctave == 0 && scale < 0x10000 - (kBitsOf<Code> + 1) * kOctave;
  }

  static WARPBITS_DEVICE Real reciprocal(Real step) { return divide(Real(1), step); }

  static WARPBITS_DEVICE Real rebuild(Code code, Real step) {
    return multiply(static_cast<Real>(static_cast<Signed<Code>>(code)), step);
  }
};

}  // namespace warpbits::library::adaptive
