// Sources, which supply the fields that one thread reads through a ThreadReader.
#pragma once

#include <warpbits/detail/queue.cuh>
#include <warpbits/detail/thread_sinks.cuh>

namespace warpbits::detail {

// Supplies a Source with words from the queue. Past the queue's end it repeats the last word, so no
// read is out of bounds.
template <class Order, class Queue>
struct QueueWords {
  Queue queue;
  u32 byte_offset = 0;

  WARPBITS_DEVICE void seek(u64 word) {
    byte_offset = static_cast<u32>(smaller(word, 1ull << 28)) * 4;
  }
  WARPBITS_DEVICE u64 tell() const { return byte_offset / 4; }
  WARPBITS_DEVICE bool is_exhausted() const { return byte_offset > Queue::kBytes + 8; }

  WARPBITS_DEVICE u32 next() {
    const u32 word = queue.at_place(Queue::place(smaller(byte_offset, Queue::kBytes - 4)));
    byte_offset += 4;
    return Words<Order>::memory(word);
  }
};

// Supplies a Source with words from global memory, and with zeros after the first `word_count`.
template <class Order>
struct GlobalWords {
  const u32* words;
  u64 word_count;
  u64 index = 0;

  WARPBITS_DEVICE void seek(u64 word) { index = word; }
  WARPBITS_DEVICE u64 tell() const { return index; }
  WARPBITS_DEVICE bool is_exhausted() const { return index > word_count + 2; }

  WARPBITS_DEVICE u32 next() {
    const u32 word = index < word_count ? Words<Order>::memory(words[index]) : 0;
    ++index;
    return word;
  }
};

// Splits one word of a Source into a few narrow fields. It is the reader's counterpart of
// GroupSink.
template <class Order>
struct GroupSource {
  u32 word;
  u32 bit_count = 0;

  WARPBITS_DEVICE u32 take(u32 width) {
    const u32 code = Words<Order>::to_field(Words<Order>::earlier(word, bit_count), width);
    bit_count += width;
    return code;
  }

  WARPBITS_DEVICE void skip(u64 skipped) { bit_count += static_cast<u32>(smaller(skipped, 64ull)); }
};

// Reads fields from a window of two words, held in registers, that slides along the stream.
// `Supply` is QueueWords or GlobalWords.
template <class Order, class Supply>
class Source {
 public:
  // `position` is the first bit to read, counted from the supply's first word.
  WARPBITS_DEVICE Source(Supply supply, u64 position) : supply_(supply) { seek(position); }

  // Returns the next 32 bits without consuming them.
  WARPBITS_DEVICE u32 peek() const { return Words<Order>::window(first_, second_, used_); }

  // Consumes 0 to 32 bits. The width is taken modulo 64.
  WARPBITS_DEVICE void advance(u32 width) {
    const u32 used = used_;
    used_ += width;
    if ((used ^ used_) & 32) {
      first_ = second_;
      second_ = supply_.next();
    }
  }

  // Consumes and returns a field of 0 to 32 bits.
  WARPBITS_DEVICE u32 take(u32 width) {
    const u32 code = Words<Order>::to_field(peek(), width);
    advance(width);
    return code;
  }

  WARPBITS_DEVICE void skip(u64 bit_count) {
    seek(position() + smaller(bit_count, +kMaxThreadBits));
  }

  // Consumes zeros up to the next one bit, and returns their number. If there are more than
  // `limit`, or the words run out first, it stops and returns a number greater than `limit`.
  WARPBITS_DEVICE u32 skip_zeros(u32 limit) {
    u32 zeros = 0, more;
#pragma unroll 1
    do {
      more = Words<Order>::first_zeros(peek());
      advance(more);
      zeros = supply_.is_exhausted() ? limit + 1 : zeros + more;
    } while (more == 32 && zeros <= limit);
    return zeros;
  }

  WARPBITS_DEVICE void pad(u32, u32 width) { advance(width); }
  WARPBITS_DEVICE void pad_wide(u32, u32 width) { skip(width); }

  WARPBITS_DEVICE GroupSource<Order> begin_group() const { return {peek()}; }
  WARPBITS_DEVICE void end_group(GroupSource<Order> group) { advance(group.bit_count); }

  // The position modulo 32, which equals the position in the stream modulo 32.
  WARPBITS_DEVICE u32 phase() const { return used_ % 32; }

  WARPBITS_DEVICE u64 position() const { return (supply_.tell() - 2) * 32 + phase(); }

 private:
  WARPBITS_DEVICE void seek(u64 position) {
    used_ = position % 32;
    supply_.seek(position / 32);
    first_ = supply_.next();
    second_ = supply_.next();
  }

  Supply supply_;
  // Modulo 32, the number of bits of `first_` that have been consumed. Like a QueueSink's count, it
  // is never reduced.
  u32 used_;
  u32 first_;
  u32 second_;
};

}  // namespace warpbits::detail
