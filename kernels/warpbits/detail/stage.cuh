// Filling the queue from global memory.
#pragma once

#include <warpbits/detail/queue.cuh>

namespace warpbits::detail {

// Staging starts at a 16-byte boundary, so up to 127 bits lie in the queue before a tile's first.
// Readers look up to two words past its last.
constexpr int kStagingSlackBytes = 128;

// Copies the words that hold `bit_count` stream bits from `begin` on into the queue, and reads no
// others. Returns the position there of the first bit. All threads call it.
template <class Order, int Threads, class Queue>
WARPBITS_DEVICE u32 stage(Queue queue, const u32* words, u64 begin, u32 bit_count) {
  const u32 lead = reinterpret_cast<u64>(words + begin / 32) / 4 % 4;
  const u32 position = lead * 32 + begin % 32;
  const u32 end_word = (position + bit_count + 31) / 32;
  const u32 end_vector = end_word / 4;
  const u32* first_word = words + begin / 32;

  // Eight threads load the two vectors that may be partly outside, word by word.
  const u32 thread = thread_index();
  const u32 edge = thread < 4 ? thread : larger(end_vector, 1u) * 4 + thread - 4;
  const bool on_edge = thread < 8 && edge >= lead && edge < end_word;
  const u32 edge_word = on_edge ? first_word[edge - lead] : 0;

  // Up to four loads are in flight before the first is waited for.
  constexpr u32 kBatch = smaller<u32>(Queue::kBytes / sizeof(Vector) / Threads + 1, 4);
  const auto is_whole = [&](u32 vector) { return vector != 0 && vector < end_vector; };
  for (u32 first = thread; first < end_vector; first += kBatch * Threads) {
    Vector batch[kBatch];
#pragma unroll
    for (u32 load = 0; load < kBatch; ++load) {
      const u32 vector = first + load * Threads;
      if (!is_whole(vector)) continue;
      batch[load] =
          load_streaming(reinterpret_cast<const Vector*>(first_word + (vector * 4 - lead)));
    }
#pragma unroll
    for (u32 load = 0; load < kBatch; ++load) {
      const u32 vector = first + load * Threads;
      if (!is_whole(vector)) continue;
#pragma unroll
      for (u32& word : batch[load].words) word = Words<Order>::memory(word);
      queue.vector(vector) = batch[load];
    }
  }
  if (on_edge) queue.word(edge) = Words<Order>::memory(edge_word);
  return position;
}

}  // namespace warpbits::detail
