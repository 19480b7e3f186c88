// FastQuantizer, which rounds floats to levels whose step is chosen while the kernel runs, such as
// one step for each group of a model's weights.
#pragma once

#include <warpbits/detail/half_floats.cuh>

namespace warpbits {

// Rounds floats to fields of `Width` bits, from 1 to 22, and turns the fields back into floats. It
// costs one division to make, and one multiplication for each value.
//
// All its arithmetic is in float, and no compiler flag changes it. `value - origin` and `1 / step`
// are each rounded to the nearest float. The level is the integer nearest to their exact product,
// with ties to even. It lies within `0.5 + |level| * 2^-23` steps of the value, so for a strict
// error bound at a large width, use a Quantizer. A step under 2^-126 in magnitude, including zero,
// gives every finite value level 0, and no other value fits. If the step or the origin is infinite
// or NaN, no value fits.
//
// `Float` may be float, __half or __nv_bfloat16. Any thread can call these functions on its own,
// and all but `put` and `get` also work on the host.
template <int Width>
class FastQuantizer {
  static_assert(Width >= 1 && Width <= 22, "make the width from 1 to 22 bits, or use a Quantizer");

 public:
  // Signed multiples of a step, in a two's complement field.
  static WARPBITS_HOST_DEVICE FastQuantizer fixed(float step) {
    return {step, 0, false, 1 << (Width - 1)};
  }

  // An origin plus unsigned multiples of a step.
  static WARPBITS_HOST_DEVICE FastQuantizer unsigned_fixed(float step, float origin) {
    return {step, origin, true, 0};
  }

  // Returns a copy that gives a value outside the field's range the nearest level.
  // Otherwise such a value does not fit. NaN never fits.
  WARPBITS_HOST_DEVICE FastQuantizer saturating() const {
    FastQuantizer changed = *this;
    changed.saturates_ = true;
    return changed;
  }

  // Converts a value to its level, which is negative for some values of a signed field.
  template <class Float>
  WARPBITS_HOST_DEVICE Converted<i32> level(Float value) const {
    static_assert(sizeof(Float) <= 4 && !detail::kIsInteger<Float>,
                  "this takes a float, __half or __nv_bfloat16: use a Quantizer for a double");
    const float number = detail::to_number(value);
    // Under fast math, `-origin_` would flush a subnormal to zero.
    const float distance = has_origin_ ? detail::fused(origin_, -1.0f, number) : number;
    float sum = detail::fused(distance, reciprocal_, kPivot);
    const bool is_number = !detail::is_nan(sum);
    if (saturates_) sum = ::fminf(::fmaxf(sum, kPivot - sign_), kPivot - sign_ + kMask);
    const u32 level = to_bits(sum) - to_bits(+kPivot);
    return {static_cast<i32>(level), saturates_ ? is_number : level + sign_ <= kMask};
  }

  // Converts a value to its field. The bits above the field are zeros.
  template <class Float>
  WARPBITS_HOST_DEVICE Converted<u32> encode(Float value) const {
    const Converted<i32> rounded = level(value);
    return {rounded.value & kMask, rounded.fits};
  }

  // Converts a field or a level back to `level * step + origin`, which is rounded to a float and
  // then to Float. Only the low `Width` bits of `code` are used. The result fits if it is finite.
  template <class Float>
  WARPBITS_HOST_DEVICE Converted<Float> decode(u32 code) const {
    const float raised = bit_cast<float>(((code & kMask) ^ sign_) | to_bits(+kPivot));
    const float level = detail::add(raised, -(kPivot + sign_));
    return detail::to_nearest<Float>(detail::fused(level, step_, origin_));
  }

  // Encodes a value and writes it to a ThreadWriter. A value that does not fit fails the launch at
  // the current item.
  template <class Bits, class Float>
  WARPBITS_DEVICE void put(Bits& bits, Float value) const {
    const Converted<i32> rounded = level(value);
    bits.require(rounded.fits);
    bits.put_low(rounded.value, Width);
  }

  // Reads a field from a ThreadReader and decodes it. A value that is not finite fails the launch
  // at the current item.
  template <class Float, class Bits>
  WARPBITS_DEVICE Float get(Bits& bits) const {
    const Converted<Float> decoded = decode<Float>(static_cast<u32>(bits.get(Width)));
    bits.require(decoded.fits);
    return decoded.value;
  }

 private:
  static constexpr u32 kMask = (1u << Width) - 1;
  // Floats within 2^22 of this one are exactly 1 apart. Adding it to a number therefore rounds the
  // number to an integer, and leaves that integer in the low bits of the sum.
  static constexpr float kPivot = 0x1.8p23f;

  WARPBITS_HOST_DEVICE FastQuantizer(float step, float origin, bool has_origin, u32 sign)
      : step_(step), origin_(origin), sign_(sign), has_origin_(has_origin) {
    const float inverse = detail::is_under(step, 0x1p-126f) ? 0 : detail::reciprocal(step);
    const bool is_valid = detail::is_finite(step) & detail::is_finite(origin);
    reciprocal_ = is_valid ? inverse : detail::quiet_nan<float>();
  }

  float step_;
  float reciprocal_;
  float origin_;
  // The field's sign bit, or zero if it is unsigned.
  u32 sign_;
  bool has_origin_;
  bool saturates_ = false;
};

}  // namespace warpbits
