// Sinks, which receive the fields that one thread writes through a ThreadWriter.
//
// Every sink has `append(code, width)`, which takes a field of up to 32 bits and ignores the bits
// of `code` above it, and `skip(zeros)`, which takes any number of zeros.
#pragma once

#include <warpbits/detail/queue.cuh>

namespace warpbits::detail {

// One thread's bit count saturates here, so that the sum over a tile cannot exceed kMaxBits.
constexpr u64 kMaxThreadBits = 1ull << 45;

// Counts bits and writes nothing. It sums the widths of fields in 32 bits, which takes half the
// instructions. If a thread has 2^32 bits of fields the sum wraps, and the launch fails with
// kBitCountChanged.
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
  // The fields so far, at the start of the word.
  u32 word = 0;
  u32 bit_count = 0;

  WARPBITS_DEVICE void append(u32 code, u32 width) {
    word |= Words<Order>::later(Words<Order>::from_field(code, width), bit_count);
    bit_count += width;
  }

  // A group of more than 32 bits is a fault however long it is, so the count can be clamped.
  WARPBITS_DEVICE void skip(u64 zeros) { bit_count += static_cast<u32>(smaller(zeros, 64ull)); }
  WARPBITS_DEVICE void skip_short(u32 zeros) { skip(zeros); }
};

// Writes one thread's fields to the queue, which must have been cleared.
//
// Fields are collected in a register, and the thread that supplies a word's last bit stores that
// word. After a barrier, each thread ORs in its unfinished last word. So there is one atomic for
// each thread, and none for each field.
//
// Words that fall outside the queue are dropped. This lets a large tile be written in rounds, each
// of which keeps a different part, and it contains a callback that writes more than it counted.
template <class Order, class Queue>
class QueueSink {
 public:
  // `position` is the thread's first bit, counted from the start of the queue. It is negative if
  // the thread starts before the part of the tile that the queue holds.
  WARPBITS_DEVICE QueueSink(Queue queue, i64 position) : queue_(queue) { seek(position); }

  WARPBITS_DEVICE void append(u32 code, u32 width) {
    append_word(Words<Order>::from_field(code, width), width);
  }

  // Appends the first `width` bits of `word`, whose other bits must be zeros.
  WARPBITS_DEVICE void append_word(u32 word, u32 width) {
    const u32 fill = fill_;
    pending_ |= Words<Order>::join(0, word, fill);
    fill_ += width;
    const bool finished = (fill ^ fill_) & 32;
    queue_.store_if(finished, byte_offset_, pending_);
    if (finished) {
      pending_ = Words<Order>::join(word, 0, fill);
      byte_offset_ += 4;
    }
  }

  WARPBITS_DEVICE void skip(u64 zeros) {
    const bool finished = zeros >= 32 - phase();
    queue_.store_if(finished, byte_offset_, pending_);
    if (finished) pending_ = 0;
    seek(position() + static_cast<i64>(smaller(zeros, +kMaxThreadBits)));
  }

  // A cheaper `skip` in 32-bit arithmetic, for up to kMaxRiceRun zeros.
  WARPBITS_DEVICE void skip_short(u32 zeros) {
    fill_ = phase() + zeros;
    queue_.store_if(fill_ >= 32, byte_offset_, pending_);
    if (fill_ >= 32) pending_ = 0;
    byte_offset_ += fill_ / 32 * 4;
  }

  // Appends up to 31 bits of padding. `fill` is all zeros or all ones.
  WARPBITS_DEVICE void pad(u32 fill, u32 width) { append(fill, width); }

  // Appends padding of any length. It takes no longer than filling the queue.
  WARPBITS_DEVICE void pad_wide(u32 fill, u32 width) {
    const u32 head_bits = smaller(width, (0 - fill_) % 32);
    append(fill, head_bits);
    const i64 first_word = position() >> 5, end_word = first_word + (width - head_bits) / 32;
    const i64 stop = fill ? smaller<i64>(end_word, Queue::kBytes / 4) : 0;
#pragma unroll 1
    for (i64 word = larger<i64>(first_word, 0); word < stop; ++word) queue_.word(u32(word)) = fill;
    seek(32 * end_word + phase());
    append(fill, (width - head_bits) % 32);
  }

  WARPBITS_DEVICE GroupSink<Order> begin_group() const { return {}; }
  WARPBITS_DEVICE void end_group(GroupSink<Order> group) {
    append_word(group.word, group.bit_count);
  }

  // The position, modulo 32.
  WARPBITS_DEVICE u32 phase() const { return fill_ % 32; }

  // ORs the thread's unfinished last word into the queue. There must be a barrier between every
  // thread's last field and this call.
  WARPBITS_DEVICE void merge_rest() { queue_.merge(byte_offset_, pending_); }

  WARPBITS_DEVICE i64 position() const {
    return beyond_ + i64{static_cast<i32>(byte_offset_)} * 8 + phase();
  }

 private:
  // Splits a position into a 32-bit byte offset and, if it is far from the queue, a remainder in
  // `beyond_`. Appending a field then needs only 32-bit arithmetic.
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
  // Modulo 32, the number of bits of `pending_` that are in use. Shifts ignore its higher bits, so
  // it is never reduced, and bit 5 flips whenever a word is finished.
  u32 fill_;
  u32 pending_ = 0;
};

}  // namespace warpbits::detail
