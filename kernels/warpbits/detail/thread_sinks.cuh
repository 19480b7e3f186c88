// Where one thread's fields go. A sink takes fields of up to 32 bits with `append`, ignoring the
// bits of a code above its width, and runs of zeros with `skip`.
#pragma once

#include <warpbits/detail/queue.cuh>

namespace warpbits::detail {

// One thread's bit count stops here, so that a whole tile's cannot pass kMaxBits.
constexpr u64 kMaxThreadBits = 1ull << 45;

// Only counts. Fields are summed in 32 bits, which takes half the instructions: a thread that has
// 2^32 bits of them is reported as changing its count.
class CountingSink {
 public:
  WARPBITS_DEVICE void append(u32, u32 width) { field_bits_ += width; }

  WARPBITS_DEVICE void skip(u64 zeros) {
    zeros_ = smaller(zeros_ + smaller(zeros, +kMaxThreadBits), +kMaxThreadBits);
  }

  WARPBITS_DEVICE u64 bit_count() const { return zeros_ + field_bits_; }

 private:
  u64 zeros_ = 0;
  u32 field_bits_ = 0;
};

template <class Sink>
constexpr bool kOnlyCounts = false;
template <>
inline constexpr bool kOnlyCounts<CountingSink> = true;

// Joins a few narrow fields in a register, so that the queue sees them as one.
template <class Order>
struct GroupSink {
  // Starts with the fields.
  u32 word = 0;
  u32 bit_count = 0;

  WARPBITS_DEVICE void append(u32 code, u32 width) {
    word |= Words<Order>::later(Words<Order>::from_field(code, width), bit_count);
    bit_count += width;
  }

  // Anything over 32 bits is a miscount, and need only stay one.
  WARPBITS_DEVICE void skip(u64 zeros) { bit_count += static_cast<u32>(smaller(zeros, 64ull)); }
  WARPBITS_DEVICE void skip_run(u32 zeros) { skip(zeros); }
};

// Gathers fields in a register. The thread that has a word's last bit stores it in the cleared
// queue. After a barrier each thread ORs in what it has left, so there is one atomic for each
// thread, and none for each field.
//
// The queue is a window on the tile's bits. Words outside it are dropped, which serves both a tile
// that drains in rounds and an emitter that writes more than it counted.
template <class Order, class Queue>
class QueueSink {
 public:
  // `position` counts from the start of the queue, and is negative before it.
  WARPBITS_DEVICE QueueSink(Queue queue, i64 position) : queue_(queue) { seek(position); }

  WARPBITS_DEVICE void append(u32 code, u32 width) {
    append_word(Words<Order>::from_field(code, width), width);
  }

  // `word` starts with `width` bits and is zero after them.
  WARPBITS_DEVICE void append_word(u32 word, u32 width) {
    const u32 fill = fill_;
    pending_ |= Words<Order>::join(0, word, fill);
    fill_ += width;
    const bool finished = fill_ >= 32;
    queue_.store_if(finished, byte_offset_, pending_);
    if (finished) {
      pending_ = Words<Order>::join(word, 0, fill);
      fill_ -= 32;
      byte_offset_ += 4;
    }
  }

  WARPBITS_DEVICE void skip(u64 zeros) {
    const bool finished = zeros >= 32 - fill_ % 32;
    queue_.store_if(finished, byte_offset_, pending_);
    if (finished) pending_ = 0;
    seek(position() + static_cast<i64>(smaller(zeros, +kMaxThreadBits)));
  }

  // The same in 32-bit steps, for up to kMaxRiceRun.
  WARPBITS_DEVICE void skip_run(u32 zeros) {
    fill_ += zeros;
    queue_.store_if(fill_ >= 32, byte_offset_, pending_);
    if (fill_ >= 32) pending_ = 0;
    byte_offset_ += fill_ / 32 * 4;
    fill_ %= 32;
  }

  // Padding of up to 31 bits.
  WARPBITS_DEVICE void pad(u32 fill, u32 width) { append(fill, width); }

  WARPBITS_DEVICE GroupSink<Order> begin_group() const { return {}; }
  WARPBITS_DEVICE void end_group(GroupSink<Order> group) {
    append_word(group.word, group.bit_count);
  }

  // The position, modulo 32.
  WARPBITS_DEVICE u32 phase() const { return fill_; }

  // Follows a barrier, which follows every thread's last field.
  WARPBITS_DEVICE void merge_rest() { queue_.merge(byte_offset_, pending_); }

  WARPBITS_DEVICE i64 position() const {
    return beyond_ + i64{static_cast<i32>(byte_offset_)} * 8 + fill_;
  }

 private:
  // A position far from the queue is kept in two parts, so that fields need only 32-bit steps.
  WARPBITS_DEVICE void seek(i64 position) {
    constexpr i64 kFar = 1ll << 33;
    const i64 near = larger(smaller(position & ~31ll, +kFar), -kFar);
    beyond_ = (position & ~31ll) - near;
    byte_offset_ = static_cast<u32>(near >> 3);
    fill_ = position & 31;
  }

  Queue queue_;
  i64 beyond_;
  u32 byte_offset_;
  // The bits of `pending_` in use.
  u32 fill_;
  u32 pending_ = 0;
};

}  // namespace warpbits::detail
