// Copies a writer's queue from shared memory to global memory. The queue starts at the tile's own
// bit 0, so that threads can fill it before the tile's offset in the stream is known. Its words are
// therefore shifted into place on the way out.
#pragma once

#include <warpbits/detail/queue.cuh>

namespace warpbits::detail {

// The bits at the two ends of a tile, which are all that is needed to complete its seams.
struct Edges {
  // The first 32 bits. If there are fewer, zeros follow them.
  u32 head;
  // The last 32 bits. If there are fewer, zeros precede them.
  u32 tail;
};

// Returns the edges of the first `bit_count` bits in the queue. `before` holds the 32 bits that
// precede the queue, which enter the tail if `bit_count` is under 32.
template <class Order, class Queue>
WARPBITS_DEVICE Edges queue_edges(Queue queue, u32 bit_count, u32 before = 0) {
  const u32 whole = bit_count / 32;
  const u32 last_whole = whole ? queue.word(whole - 1) : before;
  const u32 partial = bit_count % 32 ? queue.word(whole) : 0;
  return {bit_count ? queue.word(0) : 0, Words<Order>::window(last_whole, partial, bit_count)};
}

// Stores the queue's first `bit_count` bits, which start `phase` bits into `words[0]`. It leaves
// two words to the caller: `words[0]`, which may hold earlier bits, and a last word that is only
// partly filled. `Threads` threads call it, and `thread` numbers them from 0.
template <class Order, int Threads, class Queue>
WARPBITS_DEVICE void drain(Queue queue, u32 bit_count, u32* words, u32 phase, i32 thread) {
  // Words are assigned to threads by address, so that each warp stores one whole cache line.
  const i32 lead = reinterpret_cast<u64>(words) / 4 % kWarpLanes;
  u32 index = thread - lead + (thread > lead ? 0 : Threads);
  u32 previous = Queue::place(index * 4 - 4);
  u32 current = Queue::place(index * 4);
  words += index;
#pragma unroll 4
  for (const u32 end = (phase + bit_count) / 32; index < end; index += Threads) {
    const u32 word = Words<Order>::join(queue.at_place(previous), queue.at_place(current), phase);
    *words = Words<Order>::memory(word);
    words += Threads;
    constexpr bool kPeriodic = Threads * 4 % Queue::kPeriod == 0;
    previous = kPeriodic ? previous + Threads * 4 : Queue::place((index + Threads) * 4 - 4);
    current = kPeriodic ? current + Threads * 4 : Queue::place((index + Threads) * 4);
  }
}

}  // namespace warpbits::detail
