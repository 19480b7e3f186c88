// The arithmetic of steps, in the element's own type. `src/layout/adaptive/real.rs` mirrors it.
#pragma once

#include <library/adaptive/frame.cuh>

namespace warpbits::library::adaptive {

// `nearest_integer` takes ties to even and saturates. For NaN it gives some number.
#if defined(__CUDA_ARCH__)
WARPBITS_DEVICE i32 nearest_integer(float value) { return __float2int_rn(value); }
WARPBITS_DEVICE i64 nearest_integer(double value) { return __double2ll_rn(value); }
#else
template <class Real>
Signed<Real> nearest_integer(Real value) {
  constexpr Signed<Real> kLargest = ~0ull >> (65 - kBitsOf<Real>);
  if (::fabs(value) < static_cast<Real>(kLargest)) return static_cast<Signed<Real>>(::rint(value));
  return value < 0 ? ~kLargest : kLargest;
}
#endif

template <class Code>
struct Steps {
  using Real = Conditional<sizeof(Code) == 4, float, double>;
  static constexpr u32 kMantissaBits = sizeof(Code) == 4 ? 23 : 52;
  // A frame stores the 16 bits of its step that lie below the sign, and above these.
  static constexpr u32 kScaleShift = kBitsOf<Code> - 1 - Header::kScaleBits;
  // What doubling a step adds to its scale.
  static constexpr u32 kOctave = 1 << (kMantissaBits - kScaleShift);

  // Of a pattern's magnitude, rounded down.
  static WARPBITS_DEVICE u32 scale_of(Code pattern) { return pattern >> kScaleShift & 0xffff; }
  static WARPBITS_DEVICE Real step_of(u32 scale) {
    return bit_cast<Real>(Code{scale} << kScaleShift);
  }
  static WARPBITS_DEVICE bool is_normal(u32 scale) {
    return scale >= kOctave && scale < 0x10000 - kOctave;
  }

  static WARPBITS_DEVICE Real reciprocal(Real step) { return divide(Real(1), step); }

  static WARPBITS_DEVICE Real rebuild(Code code, Real step) {
    return multiply(static_cast<Real>(static_cast<Signed<Code>>(code)), step);
  }
};

}  // namespace warpbits::library::adaptive
