// Emptying the queue into global memory. The queue starts at the tile's own bit 0, so threads can
// fill it before the tile's place is known, and its words are shifted on the way out.
#pragma once

#include <warpbits/detail/queue.cuh>

namespace warpbits::detail {

// A tile's two ends: all that it takes to finish the words that it shares with its neighbours.
struct Edges {
  // The first 32 bits. If there are fewer, zeros follow them.
  u32 head;
  // The last 32 bits. If there are fewer, zeros precede them.
  u32 tail;
};

// The edges of the queue's first `bit_count` bits, which follow the 32 in `before`.
template <class Order, class Queue>
WARPBITS_DEVICE Edges queue_edges(Queue queue, u32 bit_count, u32 before = 0) {
  const u32 whole = bit_count / 32;
  const u32 last_whole = whole ? queue.word(whole - 1) : before;
  const u32 partial = bit_count % 32 ? queue.word(whole) : 0;
  return {bit_count ? queue.word(0) : 0, Words<Order>::window(last_whole, partial, bit_count)};
}

// Stores each word that the queue's `bit_count` bits finish, except the first: that one starts
// before the queue. `words` points at it, and the queue starts `phase` bits into it.
// `Threads` threads call it, each with its own number.
template <class Order, int Threads, class Queue>
WARPBITS_DEVICE void drain(Queue queue, u32 bit_count, u32* words, u32 phase, i32 thread) {
  // Threads are dealt by address, so that each warp's store is one whole cache line.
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
