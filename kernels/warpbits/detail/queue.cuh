// The queue: a buffer in shared memory that holds a stretch of the stream on its way between the
// threads and global memory.
#pragma once

#include <warpbits/order.cuh>

namespace warpbits::detail {

// A view of `Bytes` of shared memory, where `Bytes` is a multiple of 128.
//
// Swizzling avoids bank conflicts. With fixed widths of 16 or 32 bits, neighbouring threads work 8
// or 16 words apart, and so use the same few banks. A swizzled queue spreads them out, by XORing
// the position of each vector within its 128-byte row with the row's number. Varying widths spread
// the threads out anyway, so their queue is not swizzled, which saves two instructions a field.
template <int Bytes, bool Swizzled>
class Queue {
 public:
  static constexpr u32 kBytes = Bytes;
  static constexpr u32 kBits = kBytes * 8;
  // The swizzle repeats after this many bytes: `place(x + kPeriod)` is `place(x) + kPeriod`.
  static constexpr u32 kPeriod = Swizzled ? 1024 : 4;

  WARPBITS_DEVICE explicit Queue(Vector (&memory)[Bytes / sizeof(Vector)]) : vectors_(memory) {}

  // Returns the byte offset in shared memory at which the queue's word at `byte_offset` is kept.
  static WARPBITS_DEVICE u32 place(u32 byte_offset) {
    return Swizzled ? byte_offset ^ (byte_offset >> 3 & 0x70) : byte_offset;
  }

  WARPBITS_DEVICE u32& at_place(u32 place) const {
    return *reinterpret_cast<u32*>(reinterpret_cast<u8*>(vectors_) + place);
  }

  WARPBITS_DEVICE u32& word(u32 index) const { return at_place(place(index * 4)); }

  WARPBITS_DEVICE Vector& vector(u32 index) const {
    return vectors_[Swizzled ? index ^ (index >> 3 & 7) : index];
  }

  // `store_if` stores a word, and `merge` ORs bits into one. Both do nothing if `byte_offset` is
  // outside the queue.
  WARPBITS_DEVICE void store_if(bool wanted, u32 byte_offset, u32 word) const {
    const u32 kept_at = place(byte_offset);
    if (wanted & (byte_offset < kBytes)) at_place(kept_at) = word;
  }

  WARPBITS_DEVICE void merge(u32 byte_offset, u32 bits) const {
    if (bits != 0 && byte_offset < kBytes) atomic_or(&at_place(place(byte_offset)), bits);
  }

  // Zeroes the 128-byte rows that hold the first `bit_count` bits. The whole block calls it.
  template <int Threads>
  WARPBITS_DEVICE void clear(u32 bit_count = kBits) const {
    const u32 thread = thread_index();
    assume(thread < Threads);
    const u32 end = smaller<u32>((bit_count + 1023) / 1024 * 8, kBytes / sizeof(Vector));
    constexpr int kTurns = (kBytes / sizeof(Vector) + Threads - 1) / Threads;
#pragma unroll 16
    for (int turn = 0; turn < kTurns; ++turn) {
      if (turn * Threads + thread < end) vectors_[turn * Threads + thread] = Vector{};
    }
  }

 private:
  Vector* vectors_;
};

}  // namespace warpbits::detail
