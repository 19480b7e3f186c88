// ThreadWriter, through which one thread appends its fields to a stream.
#pragma once

#include <warpbits/bit_cast.cuh>
#include <warpbits/codeword.cuh>
#include <warpbits/detail/bits.cuh>
#include <warpbits/detail/report.cuh>
#include <warpbits/detail/rice_pairs.cuh>
#include <warpbits/detail/thread_sinks.cuh>
#include <warpbits/order.cuh>

namespace warpbits {

// The type of the `bits` argument that a writer passes to your callback; you do not construct it.
// Each call appends to what the thread has written, and involves only the calling thread.
//
// Widths are from 0 to 64 for a 64-bit value. For any other value they are from 0 to 32, which
// halves the work. A field never spills into its neighbours: a value or a width that does not fit
// fails the launch, and the fault names the item.
template <class Order, class Sink>
class ThreadWriter {
 public:
  WARPBITS_DEVICE ThreadWriter(Sink& sink, detail::Verdict& verdict)
      : sink_(sink), verdict_(verdict) {}

  // Writes an integer as an unsigned field.
  template <class T>
  WARPBITS_DEVICE void put(T value, u32 width) {
    put_low(value, width);
    bool fits;
    if constexpr (sizeof(T) <= 4) {
      fits = detail::zero_extend(value, width) == static_cast<u32>(value);
    } else {
      fits = shifted_down(static_cast<u64>(value), width) == 0;
    }
    if constexpr (detail::kIsSigned<T>) fits = fits && value >= 0;
    require(fits);
  }

  // Writes an integer as a two's complement field.
  template <class T>
  WARPBITS_DEVICE void put_signed(T value, u32 width) {
    put_low(value, width);
    if constexpr (sizeof(T) <= 4 && detail::kIsSigned<T>) {
      require(detail::sign_extend(value, width) == value);
    } else {
      bool negative = false;
      if constexpr (detail::kIsSigned<T>) negative = value < 0;
      const u64 magnitude = negative ? ~static_cast<u64>(value) : static_cast<u64>(value);
      require(width ? shifted_down(magnitude, width - 1) == 0 : value == 0);
    }
  }

  // Writes the low `width` bits of an integer, and ignores the bits above them.
  template <class T>
  WARPBITS_DEVICE void put_low(T value, u32 width) {
    static_assert(detail::kIsInteger<T>,
                  "this takes an integer: round a float first, or write its bits with put_top");
    if constexpr (sizeof(T) <= 4) {
      verdict_.note_if(width > 32, Fault::kWidthOver32);
      sink_.append(static_cast<u32>(value), detail::smaller(width, 32u));
    } else {
      put_wide(static_cast<u64>(value), width);
    }
  }

  // This form is for use inside the library.
  WARPBITS_DEVICE void put_low(u32 value, detail::WordWidth width) {
    sink_.append(value, width.bits);
  }

  // Writes the top `width` bits of a value's bit pattern, like the layout `bitsN`.
  template <class T>
  WARPBITS_DEVICE void put_top(T value, u32 width) {
    put_bits(value, width, 8 * sizeof(T) - detail::smaller<u32>(width, 8 * sizeof(T)));
  }

  // Writes `width` bits of a value's bit pattern from `low_bit` up, like the layout `bitsN@LO`.
  template <class T>
  WARPBITS_DEVICE void put_bits(T value, u32 width, u32 low_bit) {
    constexpr u32 kBits = 8 * sizeof(T);
    const u32 inside = detail::smaller(width, kBits - detail::smaller(low_bit, kBits));
    verdict_.note_if(inside != width, detail::kWidthOverSizeOf<T>);
    const detail::Register<T> pattern = to_bits(value);
    if constexpr (sizeof(T) <= 4) {
      sink_.append(shifted_down(pattern, low_bit), detail::smaller(width, kBits));
    } else {
      put_wide(shifted_down(pattern, low_bit), width);
    }
  }

  // Writes any number of zeros.
  WARPBITS_DEVICE void put_zeros(u64 bit_count) { sink_.skip(bit_count); }

  // Writes a non-negative integer in a Rice code, like the layout `/riceK`. Here and in the next
  // three functions, `order` is K. It must be under 64 for a 64-bit value, and otherwise under 32.
  template <class T>
  WARPBITS_DEVICE void put_rice(T value, u32 order) {
    const auto number = unsigned_number(value);
    order = checked_order(number, order);
    const bool fits = number >> order <= kMaxRiceRun;
    require(fits, Fault::kCodeTooLong);
    put_unary(fits ? static_cast<u32>(number >> order) : 0, number, order);
  }

  // Writes the same bits as `put_rice` for each number in turn, in about half the instructions.
  // `Count` must be a multiple of 4, up to 128.
  template <int Count>
  WARPBITS_DEVICE void put_rice_array(const u32 (&numbers)[Count], u32 order) {
    static_assert(Count % detail::kRiceStep == 0 && Count <= 128,
                  "give the array a multiple of 4 numbers, up to 128");
    order = checked_order(numbers[0], order);
    u32 all = 0, zeros = 0;
#pragma unroll
    for (const u32 number : numbers) {
      all |= number;
      // With `>>`, the compiler would keep every quotient in a register for the writing pass.
      zeros += detail::shift_right(number, order);
    }
    const bool all_fit = all >> order <= kMaxRiceRun;
    if (detail::kOnlyCounts<Sink> && detail::likely(all_fit)) {
      return sink_.skip(zeros + Count * (1 + order));
    }
#pragma unroll
    for (int i = 0; i < Count; i += detail::kRiceStep) {
      u32 step[] = {numbers[i], numbers[i + 1], numbers[i + 2], numbers[i + 3]};
      const detail::RicePairs<Order> pairs{order};
      const auto first = pairs.join(step[0], step[1]), second = pairs.join(step[2], step[3]);
      if (detail::likely(all_fit & (detail::larger(first.length, second.length) <= 32))) {
        sink_.append(first.bits, first.length);
        sink_.append(second.bits, second.length);
        continue;
      }
#pragma unroll 1
      for (int turn = 0; turn < detail::kRiceStep; ++turn) {
        put_rice(step[0], order);
        detail::shift_down(step, 0);
      }
    }
  }

  // Writes a non-negative integer in an Exp-Golomb code, like the layout `/egK`.
  template <class T>
  WARPBITS_DEVICE void put_exp_golomb(T value, u32 order) {
    put_exp_golomb_number(unsigned_number(value), false, order);
  }

  // Writes a signed integer in H.264's signed Exp-Golomb code, like the layout `/seK`.
  template <class T>
  WARPBITS_DEVICE void put_signed_exp_golomb(T value, u32 order) {
    static_assert(detail::kIsInteger<T> && detail::kIsSigned<T>, "this takes a signed integer");
    const detail::Register<T> twice = static_cast<detail::Register<T>>(value) << 1;
    put_exp_golomb_number(value > 0 ? twice - 1 : 0 - twice, value < 0 && twice == 0, order);
  }

  // Writes a codeword of a prefix code. A codeword of length 0 is a fault.
  WARPBITS_DEVICE void put_codeword(Codeword codeword) {
    require(codeword.length != 0, Fault::kNoCodeword);
    const u32 at_top = detail::shift_left(codeword.bits, 32 - codeword.length);
    put_low(kLowFirst ? detail::reverse_bits(at_top) : codeword.bits, codeword.length);
  }

  // Fails the launch at the current item if `holds` is false. `fault` must be a fault of the data;
  // any other is reported as kValueDoesNotFit.
  WARPBITS_DEVICE void require(bool holds, Fault fault = Fault::kValueDoesNotFit) {
    verdict_.note_if(!holds, detail::data_fault(fault));
  }

 private:
  static constexpr bool kLowFirst = detail::Words<Order>::kLowHalfFirst;

  template <class T>
  WARPBITS_DEVICE detail::Register<T> unsigned_number(T value) {
    static_assert(detail::kIsInteger<T>, "this takes an integer: round a float first");
    if constexpr (detail::kIsSigned<T>) require(value >= 0);
    return static_cast<detail::Register<T>>(value);
  }

  template <class Word>
  WARPBITS_DEVICE u32 checked_order(Word, u32 order) {
    verdict_.note_if(order >= 8 * sizeof(Word), detail::kWidthOverSizeOf<Word>);
    return order % (8 * sizeof(Word));
  }

  // Writes the Exp-Golomb code of `number`. If `overflowed` is set, the number to write is 2^N,
  // which has wrapped to zero in an N-bit Word.
  template <class Word>
  WARPBITS_DEVICE void put_exp_golomb_number(Word number, bool overflowed, u32 order) {
    order = checked_order(number, order);
    const Word raised = number + (Word{1} << order);
    const u32 width =
        overflowed || raised < number ? 8 * sizeof(Word) : detail::bit_length(raised) - 1;
    put_unary(width - order, raised, width);
  }

  // Writes `zeros` zeros, a one, and the low `width` bits of `suffix`. If these come to at most 32
  // bits, as they usually do, they are appended as one field.
  template <class Word>
  WARPBITS_DEVICE void put_unary(u32 zeros, Word suffix, u32 width) {
    u32 bit_count = zeros + 1 + width;
    if constexpr (detail::kOnlyCounts<Sink>) {
      sink_.append(0, bit_count);
    } else {
      const u32 low = static_cast<u32>(suffix);
      u32 field = kLowFirst ? detail::funnel_left(0, 2 * low + 1, zeros)
                            : detail::zero_extend(low, width) | detail::funnel_left(0, 1, width);
      if (!detail::likely(bit_count <= 32)) {
        sink_.skip_short(zeros);
        sink_.append(1, 1);
        if constexpr (sizeof(Word) == 8) return put_wide(suffix, width);
        field = low;
        bit_count = width;
      }
      sink_.append(field, bit_count);
    }
  }

  static WARPBITS_DEVICE u32 shifted_down(u32 value, u32 places) {
    return detail::shift_right(value, places);
  }

  static WARPBITS_DEVICE u64 shifted_down(u64 value, u32 places) {
    return places < 64 ? value >> places : 0;
  }

  WARPBITS_DEVICE void put_wide(u64 code, u32 width) {
    verdict_.note_if(width > 64, Fault::kWidthOver64);
    const u32 low_width = detail::smaller(width, 32u);
    const u32 high_width = detail::smaller(width, 64u) - low_width;
    if (kLowFirst) sink_.append(static_cast<u32>(code), low_width);
    sink_.append(static_cast<u32>(code >> 32), high_width);
    if (!kLowFirst) sink_.append(static_cast<u32>(code), low_width);
  }

  Sink& sink_;
  detail::Verdict& verdict_;
};

}  // namespace warpbits
