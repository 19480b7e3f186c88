// Copies a tile's part of the stream from global memory into a reader's queue.
#pragma once

#include <warpbits/detail/queue.cuh>

namespace warpbits::detail {

// The extra room that a reader's queue needs. The copy starts at a 16-byte boundary, so up to 127
// bits lie in the queue before the tile's first, and readers look up to two words past its last.
constexpr int kStagingSlackBytes = 128;

// Copies the words that hold `bit_count` bits of the stream, from bit `begin` on, into the queue.
// It keeps their byte order, and reads no other words. Returns the position of bit `begin` in the
// queue. Every thread of the block calls it, and a barrier must follow.
template <int Threads, class Queue>
WARPBITS_DEVICE u32 stage(Queue queue, const u32* words, u64 begin, u32 bit_count) {
  const u32* first_word = words + begin / 32;
  const u32 lead = reinterpret_cast<u64>(first_word) / 4 % 4;
  const u32 position = lead * 32 + begin % 32;
  const u32 end_word = (position + bit_count + 31) / 32;
  const u32 end_vector = end_word / 4;

  const u32 thread = thread_index();
  const u32 own_vector = thread ? thread : Threads;
  const Vector* from = reinterpret_cast<const Vector*>(first_word + (own_vector * 4 - lead));
  u32 place = Queue::place(own_vector * sizeof(Vector));
#pragma unroll 1
  for (u32 vector = own_vector; vector < end_vector; vector += Threads, from += Threads) {
    start_copy(reinterpret_cast<Vector&>(queue.at_place(place)), from);
    constexpr u32 kStepBytes = Threads * sizeof(Vector);
    place = kStepBytes % Queue::kPeriod == 0 ? place + kStepBytes
                                             : Queue::place(vector * sizeof(Vector) + kStepBytes);
  }
  // The first and the last vector may lie partly outside the range, so eight threads copy them one
  // word each.
  const u32 edge = thread < 4 ? thread : larger(end_vector, 1u) * 4 + thread - 4;
  if (thread < 8 && edge >= lead && edge < end_word)
    start_copy(queue.word(edge), first_word + (edge - lead));
  finish_copies();
  return position;
}

}  // namespace warpbits::detail
