// The `bits` that a consumer is given: one thread's end of a BlockReader.
#pragma once

#include <warpbits/bit_cast.cuh>
#include <warpbits/codeword.cuh>
#include <warpbits/detail/bits.cuh>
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
    if constexpr (Words::kLowHalfFirst) {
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
    return detail::signed_low_bits(code, width);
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

  // The next 0 to 32 bits as a field, which stay to be read: the index of a prefix code's table.
  // Bits past the tile's end mean nothing.
  WARPBITS_DEVICE u32 peek(u32 width) const {
    return Words::to_field(source_.peek(), detail::smaller(width, 32u));
  }

  // These three undo their namesakes in ThreadWriter, for a T of 32 or 64 bits. A number that T
  // cannot hold is a fault, and so is an endless run of zeros.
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
    return get_raised<T>(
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
    return static_cast<T>(get_raised<Word>(order, unfold, [&](Word number, bool overflowed) {
      // The lowest value folds to one past the largest word, and the largest word to no value.
      require(overflowed ? number == 0 : number != ~Word{0});
      return unfold(number - overflowed);
    }));
  }

  // Moves past any number of bits.
  WARPBITS_DEVICE void skip(u64 bit_count) { source_.skip(bit_count); }

  // Fails the launch at this item, unless `holds`. The fault is one of the data's.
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

  // Passes a code that lies within `next`, and gives the field after its zeros and its one.
  WARPBITS_DEVICE u32 take_suffix(u32 next, u32 zeros, u32 width) {
    source_.advance(zeros + 1 + width);
    return Words::to_field(Words::earlier(next, zeros + 1), width);
  }

  // Passes up to `max_zeros` zeros and a one, and gives the number of zeros.
  WARPBITS_DEVICE u32 skip_unary(u32 max_zeros) {
    const u32 zeros = source_.skip_zeros(max_zeros);
    require(zeros <= max_zeros, Fault::kInvalidCode);
    source_.advance(1);
    return zeros <= max_zeros ? zeros : 0;
  }

  // `width` is at most the word's.
  template <class Word>
  WARPBITS_DEVICE Word take_word(u32 width) {
    if constexpr (sizeof(Word) == 4) {
      return source_.take(width);
    } else {
      return get(width);
    }
  }

  // Reads an Exp-Golomb code, and returns `from_short(number)` or, for one of over 32 bits,
  // `from_long(number, overflowed)`. Such a number may be past the word's range.
  template <class Word, class FromShort, class FromLong>
  WARPBITS_DEVICE Word get_raised(u32 order, FromShort from_short, FromLong from_long) {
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
