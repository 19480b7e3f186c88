// ThreadReader, through which one thread takes its fields from a stream.
#pragma once

#include <warpbits/bit_cast.cuh>
#include <warpbits/codeword.cuh>
#include <warpbits/detail/bits.cuh>
#include <warpbits/detail/report.cuh>
#include <warpbits/detail/rice_pairs.cuh>
#include <warpbits/order.cuh>

namespace warpbits {

// The type of the `bits` argument that a reader passes to your callback; you do not construct it.
// Each call reads on from where the last one stopped, and involves only the calling thread.
//
// Widths are from 0 to 64. If the compiler can see that a width is at most 32, it generates only
// 32-bit arithmetic. `peek` and the Rice and Exp-Golomb calls are not available in `read_fixed`.
template <class Order, class Source>
class ThreadReader {
 public:
  WARPBITS_DEVICE ThreadReader(Source& source, detail::Verdict& verdict)
      : source_(source), verdict_(verdict) {}

  // Reads an unsigned field.
  WARPBITS_DEVICE u64 get(u32 width) {
    if (width <= 32) return source_.take(width);
    verdict_.note_if(width > 64, Fault::kWidthOver64);
    const u32 high_width = detail::smaller(width, 64u) - 32;
    if constexpr (Words::kLowHalfFirst) {
      const u64 low = source_.take(32);
      return u64{source_.take(high_width)} << 32 | low;
    } else {
      const u64 high = source_.take(high_width);
      return high << 32 | source_.take(32);
    }
  }

  // Reads a two's complement field.
  WARPBITS_DEVICE i64 get_signed(u32 width) {
    const u64 code = get(width);
    if (width <= 32) return detail::sign_extend(static_cast<u32>(code), width);
    return detail::signed_low_bits(code, width);
  }

  // Reads a field into the top `width` bits of a value's bit pattern, and zeroes the other bits. It
  // is the inverse of `put_top`.
  template <class T>
  WARPBITS_DEVICE void get_top(T& value, u32 width) {
    get_bits(value, width, 8 * sizeof(T) - detail::smaller<u32>(width, 8 * sizeof(T)));
  }

  // Reads a field into a value's bit pattern from `low_bit` up, and zeroes the other bits. It is
  // the inverse of `put_bits`.
  template <class T>
  WARPBITS_DEVICE void get_bits(T& value, u32 width, u32 low_bit) {
    constexpr u32 kBits = 8 * sizeof(T);
    const u32 inside = detail::smaller(width, kBits - detail::smaller(low_bit, kBits));
    verdict_.note_if(inside != width, detail::kWidthOverSizeOf<T>);
    const detail::Register<T> code =
        sizeof(T) <= 4 ? source_.take(detail::smaller(width, kBits)) : get(width);
    value = bit_cast<T>(static_cast<detail::Unsigned<sizeof(T)>>(code << low_bit % kBits));
  }

  // Returns the next 0 to 32 bits as a field without consuming them, for example to index the table
  // of a prefix code. Bits past the end of the tile are unspecified.
  WARPBITS_DEVICE u32 peek(u32 width) const {
    return Words::to_field(source_.peek(), detail::smaller(width, 32u));
  }

  // These three read a Rice, an Exp-Golomb and a signed Exp-Golomb code, as ThreadWriter writes
  // them. T must have 32 or 64 bits. A number that T cannot hold is a fault, and so is a code that
  // starts with more zeros than any valid one.
  template <class T = u32>
  WARPBITS_DEVICE T get_rice(u32 order) {
    order = checked_order<T>(order);
    const u32 next = source_.peek();
    u32 zeros = Words::first_zeros(next);
    if (detail::likely(zeros + order < 32)) return zeros << order | take_suffix(next, zeros, order);
    zeros = skip_unary(kMaxRiceRun);
    require(T{zeros} << order >> order == zeros);
    return T{zeros} << order | take_word<T>(order);
  }

  template <class T = u32>
  WARPBITS_DEVICE T get_exp_golomb(u32 order) {
    return get_exp_golomb_number<T>(
        order, [](T number) { return number; },
        [&](T number, bool overflowed) {
          require(!overflowed);
          return number;
        });
  }

  template <class T = i32>
  WARPBITS_DEVICE T get_signed_exp_golomb(u32 order) {
    using Word = detail::Register<T>;
    const auto unfold = [](Word number) { return 0 - static_cast<Word>(unzigzag(number)); };
    return static_cast<T>(
        get_exp_golomb_number<Word>(order, unfold, [&](Word number, bool overflowed) {
          // The most negative value is coded as 2^N, one more than an N-bit Word can hold. The
          // largest Word would stand for a positive value that T cannot hold.
          require(overflowed ? number == 0 : number != ~Word{0});
          return unfold(number - overflowed);
        }));
  }

  // Reads the same numbers as `get_rice` for each element in turn, in about half the instructions.
  // `Count` must be a multiple of 4.
  template <int Count>
  WARPBITS_DEVICE void get_rice_array(u32 (&numbers)[Count], u32 order) {
    static_assert(Count % detail::kRiceStep == 0, "give the array a multiple of 4 numbers");
    const detail::RicePairs<Order> pairs{checked_order<u32>(order)};
#pragma unroll
    for (int i = 0; i < Count; i += detail::kRiceStep) {
      // Read two pairs as if both were short, and go back if one was not.
      const Source start = source_;
      u32 step[detail::kRiceStep];
      const u32 first_length = pairs.split(source_.peek(), step[0], step[1]);
      source_.advance(first_length);
      const u32 second_length = pairs.split(source_.peek(), step[2], step[3]);
      if (detail::likely(detail::larger(first_length, second_length) <= 32)) {
        source_.advance(second_length);
      } else {
        source_ = start;
#pragma unroll 1
        for (int turn = 0; turn < detail::kRiceStep; ++turn) {
          detail::shift_down(step, get_rice(pairs.order));
        }
      }
#pragma unroll
      for (int turn = 0; turn < detail::kRiceStep; ++turn) numbers[i + turn] = step[turn];
    }
  }

  // Skips any number of bits.
  WARPBITS_DEVICE void skip(u64 bit_count) { source_.skip(bit_count); }

  // Fails the launch at the current item if `holds` is false. `fault` must be a fault of the data;
  // any other is reported as kValueDoesNotFit.
  WARPBITS_DEVICE void require(bool holds, Fault fault = Fault::kValueDoesNotFit) {
    verdict_.note_if(!holds, detail::data_fault(fault));
  }

 private:
  using Words = detail::Words<Order>;

  template <class Word>
  WARPBITS_DEVICE u32 checked_order(u32 order) {
    static_assert(sizeof(Word) >= 4 && !detail::kIsSigned<Word>, "read the code as a u32 or a u64");
    verdict_.note_if(order >= 8 * sizeof(Word), detail::kWidthOverSizeOf<Word>);
    return order % (8 * sizeof(Word));
  }

  // Consumes a Golomb code that lies wholly within the 32 bits of `next`, and returns the field
  // that follows its zeros and its one.
  WARPBITS_DEVICE u32 take_suffix(u32 next, u32 zeros, u32 width) {
    source_.advance(zeros + 1 + width);
    return Words::to_field(Words::earlier(next, zeros + 1), width);
  }

  // Consumes up to `max_zeros` zeros and the one after them, and returns the number of zeros.
  WARPBITS_DEVICE u32 skip_unary(u32 max_zeros) {
    const u32 zeros = source_.skip_zeros(max_zeros);
    require(zeros <= max_zeros, Fault::kInvalidCode);
    source_.advance(1);
    return zeros <= max_zeros ? zeros : 0;
  }

  // Reads a field that is no wider than Word.
  template <class Word>
  WARPBITS_DEVICE Word take_word(u32 width) {
    if constexpr (sizeof(Word) == 4) {
      return source_.take(width);
    } else {
      return get(width);
    }
  }

  // Reads an Exp-Golomb code. If the code has at most 32 bits, it returns `from_short(number)`.
  // Otherwise it returns `from_long(number, overflowed)`, where `overflowed` says that the number
  // was too large for Word and has wrapped.
  template <class Word, class FromShort, class FromLong>
  WARPBITS_DEVICE Word get_exp_golomb_number(u32 order, FromShort from_short, FromLong from_long) {
    constexpr u32 kBits = 8 * sizeof(Word);
    order = checked_order<Word>(order);
    const Word lowest = Word{1} << order;
    const u32 next = source_.peek();
    const u32 zeros = Words::first_zeros(next);
    if (detail::likely(2 * zeros + order < 32)) {
      return from_short((lowest << zeros) + take_suffix(next, zeros, zeros + order) - lowest);
    }
    const u32 width = skip_unary(64 - order) + order;
    require(width <= kBits);
    const Word suffix = take_word<Word>(detail::smaller(width, kBits));
    const Word top = width < kBits ? Word{1} << width : 0;
    return from_long(top + suffix - lowest, width >= kBits && suffix >= lowest);
  }

  Source& source_;
  detail::Verdict& verdict_;
};

}  // namespace warpbits
