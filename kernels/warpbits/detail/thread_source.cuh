// Where one thread's fields come from: a two-word window that slides over the stream.
#pragma once

#include <warpbits/detail/queue.cuh>
#include <warpbits/detail/thread_sinks.cuh>

namespace warpbits::detail {

// Words staged in the queue. Past its end the last repeats, so that no read leaves it.
template <class Order, class Queue>
struct QueueWords {
  Queue queue;
  u32 byte_offset = 0;

  WARPBITS_DEVICE void seek(u64 word) {
    byte_offset = static_cast<u32>(smaller(word, 1ull << 28)) * 4;
  }
  WARPBITS_DEVICE u64 tell() const { return byte_offset / 4; }
  WARPBITS_DEVICE bool is_spent() const { return byte_offset > Queue::kBytes + 8; }

  WARPBITS_DEVICE u32 next() {
    const u32 word = queue.at_place(Queue::place(smaller(byte_offset, Queue::kBytes - 4)));
    byte_offset += 4;
    return Words<Order>::memory(word);
  }
};

// Words in global memory, and zeros past their end.
template <class Order>
struct GlobalWords {
  const u32* words;
  u64 word_count;
  u64 index = 0;

  WARPBITS_DEVICE void seek(u64 word) { index = word; }
  WARPBITS_DEVICE u64 tell() const { return index; }
  WARPBITS_DEVICE bool is_spent() const { return index > word_count + 2; }

  WARPBITS_DEVICE u32 next() {
    const u32 word = index < word_count ? Words<Order>::memory(words[index]) : 0;
    ++index;
    return word;
  }
};

// A few narrow fields taken from a Source as one: the mirror of GroupSink.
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

template <class Order, class Supply>
class Source {
 public:
  // `position` counts from the supply's first word.
  WARPBITS_DEVICE Source(Supply supply, u64 position) : supply_(supply) { seek(position); }

  // The next 32 bits.
  WARPBITS_DEVICE u32 peek() const { return Words<Order>::window(first_, second_, used_); }

  // Moves on by 0 to 32 bits.
  WARPBITS_DEVICE void advance(u32 width) {
    used_ += width;
    if (used_ >= 32) {
      used_ -= 32;
      first_ = second_;
      second_ = supply_.next();
    }
  }

  // The next field of 0 to 32 bits.
  WARPBITS_DEVICE u32 take(u32 width) {
    const u32 code = Words<Order>::to_field(peek(), width);
    advance(width);
    return code;
  }

  WARPBITS_DEVICE void skip(u64 bit_count) {
    seek(position() + smaller(bit_count, +kMaxThreadBits));
  }

  // Moves to the next one, and returns the zeros before it. Gives up, with a number over `limit`,
  // once there are more or the supply is spent.
  WARPBITS_DEVICE u32 skip_zeros(u32 limit) {
    u32 zeros = 0, more;
#pragma unroll 1
    do {
      more = Words<Order>::first_zeros(peek());
      advance(more);
      zeros = supply_.is_spent() ? limit + 1 : zeros + more;
    } while (more == 32 && zeros <= limit);
    return zeros;
  }

  WARPBITS_DEVICE void pad(u32, u32 width) { advance(width); }

  WARPBITS_DEVICE GroupSource<Order> begin_group() const { return {peek()}; }
  WARPBITS_DEVICE void end_group(GroupSource<Order> group) { advance(group.bit_count); }

  // The position modulo 32, which is also the stream's.
  WARPBITS_DEVICE u32 phase() const { return used_; }

  WARPBITS_DEVICE u64 position() const { return (supply_.tell() - 2) * 32 + used_; }

 private:
  WARPBITS_DEVICE void seek(u64 position) {
    used_ = position % 32;
    supply_.seek(position / 32);
    first_ = supply_.next();
    second_ = supply_.next();
  }

  Supply supply_;
  // The bits of `first_` already taken.
  u32 used_;
  u32 first_;
  u32 second_;
};

}  // namespace warpbits::detail
