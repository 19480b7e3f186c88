// The `bits` that a consumer is given: one thread's end of a BlockReader.
#pragma once

#include <warpbits/bit_cast.cuh>
#include <warpbits/detail/report.cuh>
#include <warpbits/order.cuh>

namespace warpbits {

// Widths are 0 to 64. Where the compiler can see that one is at most 32, only 32-bit work is done.
template <class Order, class Source>
class ThreadReader {
 public:
  WARPBITS_DEVICE ThreadReader(Source& source, detail::Verdict& verdict)
      : source_(source), verdict_(verdict) {}

  // An unsigned field.
  WARPBITS_DEVICE u64 get(u32 width) {
    if (width <= 32) return source_.take(width);
    verdict_.note_if(width > 64, Fault::kWidthOver64);
    const u32 high_width = detail::smaller(width, 64u) - 32;
    if constexpr (detail::Words<Order>::kLowHalfFirst) {
      const u64 low = source_.take(32);
      return u64{source_.take(high_width)} << 32 | low;
    } else {
      const u64 high = source_.take(high_width);
      return high << 32 | source_.take(32);
    }
  }

  // A two's complement field.
  WARPBITS_DEVICE i64 get_signed(u32 width) {
    const u64 code = get(width);
    if (width <= 32) return detail::sign_extend(static_cast<u32>(code), width);
    const u32 spare = 64 - detail::smaller(width, 64u);
    return static_cast<i64>(code << spare) >> spare;
  }

  // Sets the top `width` bits of a value's bit pattern and zeroes the rest: undoes `put_top`.
  template <class T>
  WARPBITS_DEVICE void get_top(T& value, u32 width) {
    get_bits(value, width, 8 * sizeof(T) - detail::smaller<u32>(width, 8 * sizeof(T)));
  }

  // Sets `width` bits of a value's bit pattern from `low_bit` up: undoes `put_bits`.
  template <class T>
  WARPBITS_DEVICE void get_bits(T& value, u32 width, u32 low_bit) {
    constexpr u32 kBits = 8 * sizeof(T);
    const u32 inside = detail::smaller(width, kBits - detail::smaller(low_bit, kBits));
    verdict_.note_if(inside != width, detail::kWidthOverSizeOf<T>);
    const detail::Register<T> code =
        sizeof(T) <= 4 ? source_.take(detail::smaller(width, kBits)) : get(width);
    value = bit_cast<T>(static_cast<detail::Unsigned<sizeof(T)>>(code << low_bit % kBits));
  }

  // Moves past any number of bits.
  WARPBITS_DEVICE void skip(u64 bit_count) { source_.skip(bit_count); }

  // Fails the launch at this item, unless `holds`.
  WARPBITS_DEVICE void require(bool holds, Fault fault = Fault::kValueDoesNotFit) {
    verdict_.note_if(!holds, fault);
  }

 private:
  Source& source_;
  detail::Verdict& verdict_;
};

}  // namespace warpbits
