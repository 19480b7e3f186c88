// Floats as `q`, `fix`, `ufix`, `u` and `i` fields, on the host and the device, with the codes and
// values that the layouts of those names give.
#pragma once

#include <warpbits/detail/grid.cuh>

namespace warpbits {

// Make one on the host and pass it to a kernel by value, or make it in the kernel from constants.
// Its arguments are not checked: they must be those of a valid layout.
class Quantizer {
 public:
  enum class Nan { kRefused, kReserved };

  // `qN:MIN..MAX`, and with `Nan::kReserved`, `qN:MIN..MAX+nan`.
  static WARPBITS_HOST_DEVICE Quantizer levels(u32 width, double min, double max,
                                               Nan nan = Nan::kRefused) {
    const double top = static_cast<double>((1ull << width) - (nan == Nan::kReserved ? 2 : 1));
    return unsigned_fixed(width, detail::divide(detail::add(max, -min), top), min, nan);
  }

  // `fixN:STEP@ORIGIN`. With the defaults it is `iN`.
  static WARPBITS_HOST_DEVICE Quantizer fixed(u32 width, double step = 1, double origin = 0,
                                              Nan nan = Nan::kRefused) {
    return {width, true, step, origin, nan == Nan::kReserved};
  }

  // `ufixN:STEP@ORIGIN`. With the defaults it is `uN`.
  static WARPBITS_HOST_DEVICE Quantizer unsigned_fixed(u32 width, double step = 1,
                                                       double origin = 0, Nan nan = Nan::kRefused) {
    return {width, false, step, origin, nan == Nan::kReserved};
  }

  WARPBITS_HOST_DEVICE Quantizer with(Rounding rounding) const {
    Quantizer changed = *this;
    changed.grid_.rounding = rounding;
    return changed;
  }

  WARPBITS_HOST_DEVICE Quantizer with(Overflow overflow) const {
    Quantizer changed = *this;
    changed.grid_.overflow = overflow;
    return changed;
  }

  WARPBITS_HOST_DEVICE u32 width() const { return grid_.width; }

  // The field for a float or a double, with zeros above it.
  template <class Float>
  WARPBITS_HOST_DEVICE Converted<u64> encode(Float value) const {
    const double wide = detail::widen(value);
    if (grid_.is_quick() && !(grid_.minds_underflow() && grid_.may_underflow(value))) {
      const double whole = grid_.round(grid_.quotient(wide));
      if (detail::is_between(whole, grid_.lowest, grid_.highest)) {
        return {grid_.nearest_code<u64>(whole) & grid_.mask(), true};
      }
    }
    const Converted<u64> code = grid_.encode<u64>(wide);
    return {code.value & grid_.mask(), code.fits};
  }

  // The float or double for the low bits of `code`. It does not fit if it would be infinite.
  template <class Float>
  WARPBITS_HOST_DEVICE Converted<Float> decode(u64 code) const {
    code &= grid_.mask();
    if (grid_.is_nan_code(code)) return {detail::quiet_nan<Float>(), true};
    const double wide = width() <= 32 ? grid_.decode(static_cast<u32>(code)) : grid_.decode(code);
    if constexpr (sizeof(Float) == 4) {
      const float value = detail::narrow(wide);
      return {value, detail::is_finite(value)};
    } else {
      return {wide, detail::is_finite(wide)};
    }
  }

  // Writes a value to a ThreadWriter. One that does not fit fails the launch at this item.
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

  // Reads a value from a ThreadReader.
  template <class Float, class Bits>
  WARPBITS_DEVICE Float get(Bits& bits) const {
    const Converted<Float> decoded = decode<Float>(bits.get(width()));
    bits.require(decoded.fits);
    return decoded.value;
  }

 private:
  WARPBITS_HOST_DEVICE Quantizer(u32 width, bool is_signed, double step, double origin,
                                 bool has_nan)
      : grid_{} {
    grid_.origin = detail::add(origin, 0.0);
    grid_.step = step;
    grid_.reciprocal = detail::divide(1.0, step);
    grid_.width = width;
    grid_.has_nan = has_nan;
    const u64 mask = grid_.mask();
    grid_.sign = is_signed ? mask ^ mask >> 1 : 0;
    grid_.nan_code = is_signed ? grid_.sign : mask;
    grid_.lowest_code = is_signed ? u64{has_nan} - grid_.sign : 0;
    grid_.highest_code = is_signed ? mask >> 1 : mask - u64{has_nan};
    grid_.lowest = -inward(0 - grid_.lowest_code);
    grid_.highest = inward(grid_.highest_code);
  }

  // An end is a power of two or just short of one, so this clears what a double cannot hold.
  static WARPBITS_HOST_DEVICE double inward(u64 end) {
    return static_cast<double>(end & ~(end >> 53));
  }

  detail::Grid grid_;
};

}  // namespace warpbits
