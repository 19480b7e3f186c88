// Quantizer, which converts between floats and `q`, `fix`, `ufix`, `u` and `i` fields. It gives the
// same codes and values as the layouts of those names.
#pragma once

#include <warpbits/detail/grid.cuh>
#include <warpbits/detail/half_floats.cuh>

namespace warpbits {

// Rounds floats to evenly spaced levels, and turns the levels back into floats.
//
// Make one on the host or in Rust and pass it to a kernel by value, or make it `constexpr` in the
// kernel. Its arguments are not checked, and must be those of a valid layout. Any thread can call
// its functions on its own, and all but `put` and `get` also work on the host. `Float` may be
// float, double, __half or __nv_bfloat16.
class Quantizer {
 public:
  // The layout `qN:MIN..MAX`: 2^width levels from `min` to `max`, both included.
  static WARPBITS_HOST_DEVICE constexpr Quantizer quantized(u32 width, double min, double max) {
    Quantizer levels(width, false, 1, min);
    levels.span_ = sum(max, -min);
    return levels.with_derived_members();
  }

  // The layout `fixN:STEP@ORIGIN`: signed multiples of a step. With the defaults it is `iN`.
  static WARPBITS_HOST_DEVICE constexpr Quantizer fixed(u32 width, double step = 1,
                                                        double origin = 0) {
    return Quantizer(width, true, step, origin).with_derived_members();
  }

  // The layout `ufixN:STEP@ORIGIN`: unsigned multiples of a step. With the defaults it is `uN`.
  static WARPBITS_HOST_DEVICE constexpr Quantizer unsigned_fixed(u32 width, double step = 1,
                                                                 double origin = 0) {
    return Quantizer(width, false, step, origin).with_derived_members();
  }

  // Returns a copy that reserves one code for NaN, like a layout with `+nan`.
  WARPBITS_HOST_DEVICE constexpr Quantizer with_nan() const {
    Quantizer changed = *this;
    changed.grid_.has_nan = true;
    return changed.with_derived_members();
  }

  // Returns a copy with another rounding. The default is `Rounding::kEven`.
  WARPBITS_HOST_DEVICE constexpr Quantizer with_rounding(Rounding rounding) const {
    Quantizer changed = *this;
    changed.grid_.rounding = rounding;
    return changed;
  }

  // Returns a copy with another overflow option. The default is `Overflow::kError`.
  WARPBITS_HOST_DEVICE constexpr Quantizer with_overflow(Overflow overflow) const {
    Quantizer changed = *this;
    changed.grid_.overflow = overflow;
    return changed;
  }

  // The width of the field in bits.
  WARPBITS_HOST_DEVICE constexpr u32 width() const { return grid_.width; }

  // Converts a value to its field. The bits above the field are zeros.
  template <class Float>
  WARPBITS_HOST_DEVICE Converted<u64> encode(Float value) const {
    const auto number = detail::to_number(value);
    const double wide = detail::widen(number);
    if (grid_.can_use_reciprocal() && !(grid_.underflow_matters() && grid_.may_underflow(number))) {
      const double whole = grid_.round(grid_.quotient(wide));
      if (detail::is_between(whole, grid_.lowest, grid_.highest)) {
        return {grid_.nearest_code<u64>(whole) & grid_.mask(), true};
      }
    }
    const Converted<u64> code = grid_.encode<u64>(wide);
    return {code.value & grid_.mask(), code.fits};
  }

  // Like `encode`, but a signed field is sign-extended. Use this to take differences of levels.
  template <class Float>
  WARPBITS_HOST_DEVICE Converted<i64> level(Float value) const {
    const Converted<u64> code = encode(value);
    return {static_cast<i64>((code.value ^ grid_.sign) - grid_.sign), code.fits};
  }

  // Converts a field or a level back to a value. Only the low `width()` bits of `code`
  // are used. The result does not fit if it would be infinite.
  template <class Float>
  WARPBITS_HOST_DEVICE Converted<Float> decode(u64 code) const {
    code &= grid_.mask();
    if (grid_.is_nan_code(code)) {
      return {detail::from_computed<Float>(detail::quiet_nan<detail::Computed<Float>>()), true};
    }
    const double wide = width() <= 32 ? grid_.decode(static_cast<u32>(code)) : grid_.decode(code);
    return detail::to_nearest<Float>(wide);
  }

  // Encodes a value and writes it to a ThreadWriter. A value that does not fit fails the launch at
  // the current item.
  template <class Bits, class Float>
  WARPBITS_DEVICE void put(Bits& bits, Float value) const {
    const Converted<u64> code = encode(value);
    bits.require(code.fits);
    if (width() <= 32) {
      bits.put_low(static_cast<u32>(code.value), width());
    } else {
      bits.put_low(code.value, width());
    }
  }

  // Reads a field from a ThreadReader and decodes it. A value that would be infinite fails the
  // launch at the current item.
  template <class Float, class Bits>
  WARPBITS_DEVICE Float get(Bits& bits) const {
    const Converted<Float> decoded = decode<Float>(bits.get(width()));
    bits.require(decoded.fits);
    return decoded.value;
  }

 private:
  WARPBITS_HOST_DEVICE constexpr Quantizer(u32 width, bool is_signed, double step, double origin) {
    grid_.origin = sum(origin, 0.0);
    grid_.step = step;
    grid_.width = width;
    grid_.sign = is_signed ? grid_.mask() ^ grid_.mask() >> 1 : 0;
  }

  // Returns a copy in which the rest of the grid is worked out from the width, the step or the
  // span, and whether NaN has a code.
  WARPBITS_HOST_DEVICE constexpr Quantizer with_derived_members() const {
    Quantizer done = *this;
    detail::Grid& grid = done.grid_;
    const u64 mask = grid.mask();
    grid.nan_code = grid.sign ? grid.sign : mask;
    grid.lowest_code = grid.sign ? u64{grid.has_nan} - grid.sign : 0;
    grid.highest_code = grid.sign ? mask >> 1 : mask - grid.has_nan;
    grid.lowest = -inward(0 - grid.lowest_code);
    grid.highest = inward(grid.highest_code);
    if (span_ != 0) grid.step = quotient(span_, grid.highest);
    grid.reciprocal = quotient(1.0, grid.step);
    return done;
  }

  // Converts the magnitude of the lowest or highest code to a double, rounding toward zero. That
  // magnitude is a power of two or just under one, so the mask clears exactly the bits that a
  // double cannot hold.
  static WARPBITS_HOST_DEVICE constexpr double inward(u64 end) {
    return static_cast<double>(end & ~(end >> 53));
  }

  // At run time these two use operations that `--use_fast_math` and similar flags cannot change. At
  // compile time the plain operators do, since no flag affects a constant expression.
  static WARPBITS_HOST_DEVICE constexpr double sum(double left, double right) {
    return __builtin_is_constant_evaluated() ? left + right : detail::add(left, right);
  }

  static WARPBITS_HOST_DEVICE constexpr double quotient(double left, double right) {
    return __builtin_is_constant_evaluated() ? left / right : detail::divide(left, right);
  }

  // `src/layout/quantizer.rs` mirrors these members. The span is `max - min` for a `q` field, and
  // zero for the others.
  detail::Grid grid_{};
  double span_ = 0;
};

}  // namespace warpbits
