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

// Where a queue's bits go in global memory, which is divided there into aligned vectors.
//
// Word `i` of the destination is made of the queue's words `i - 1` and `i`. Vector 0 is the one
// that holds word 0, and the inner vectors are the later ones that the bits fill completely.
template <class Order, class Queue>
class Destination {
 public:
  // The queue's first `bit_count` bits start `phase` bits into `words[0]`.
  WARPBITS_DEVICE Destination(Queue queue, u32 bit_count, u32* words, u32 phase)
      : queue_(queue),
        words_(words),
        phase_(phase),
        skew_(reinterpret_cast<u64>(words) / 4 % 4),
        end_vector_(larger(((phase + bit_count) / 32 + skew_) / 4, 1u)) {}

  // The first word of the inner vectors, and the word after their last.
  WARPBITS_DEVICE u32 inner_begin() const { return 4 - skew_; }
  WARPBITS_DEVICE u32 inner_end() const { return 4 * end_vector_ - skew_; }

  // Stores any word but word 0.
  WARPBITS_DEVICE void store_word(u32 index) const {
    words_[index] = Words<Order>::memory(
        Words<Order>::join(queue_.word(index - 1), queue_.word(index), phase_));
  }

  // Stores the inner vectors. `Threads` threads call it, and `thread` numbers them from 0.
  template <int Threads>
  WARPBITS_DEVICE void store_inner_vectors(u32 thread) const {
    if (skew_ < 2) {
      skew_ == 0 ? store_skewed<Threads, 0>(thread) : store_skewed<Threads, 1>(thread);
    } else {
      skew_ == 2 ? store_skewed<Threads, 2>(thread) : store_skewed<Threads, 3>(thread);
    }
  }

 private:
  // Registers cannot be indexed at run time, so there is a loop for each skew.
  template <int Threads, int Skew>
  WARPBITS_DEVICE void store_skewed(u32 thread) const {
    Vector* vectors = reinterpret_cast<Vector*>(words_ - Skew);
    // Vectors are assigned to threads by address, so that each warp stores whole cache lines.
    const u32 lead = reinterpret_cast<u64>(vectors) / sizeof(Vector) % 8;
#pragma unroll 1
    for (i32 index = thread - lead; index < static_cast<i32>(end_vector_); index += Threads) {
      if (index <= 0) continue;
      const Vector sources[] = {queue_.vector(index - 1), queue_.vector(index)};
      const auto source = [&](int word) { return sources[word / 4].words[word % 4]; };
      Vector vector;
#pragma unroll
      for (int word = 0; word < 4; ++word) {
        vector.words[word] = Words<Order>::memory(
            Words<Order>::join(source(3 - Skew + word), source(4 - Skew + word), phase_));
      }
      vectors[index] = vector;
    }
  }

  Queue queue_;
  u32* words_;
  u32 phase_;
  // The number of words in vector 0 that come before `words[0]`.
  u32 skew_;
  u32 end_vector_;
};

// Stores the queue's first `bit_count` bits, which start `phase` bits into `words[0]`. It leaves
// two words to the caller: `words[0]`, which may hold earlier bits, and a last word that is only
// partly filled. Every thread of the block calls it.
template <class Order, int Threads, class Queue>
WARPBITS_DEVICE void drain(Queue queue, u32 bit_count, u32* words, u32 phase) {
  const Destination<Order, Queue> destination(queue, bit_count, words, phase);
  const u32 thread = thread_index();
  destination.template store_inner_vectors<Threads>(thread);
  // Threads 1 to 3 take the words before those vectors, and threads 4 to 6 the words after them.
  if (thread >= 7) return;
  const u32 word = thread < 4 ? thread : destination.inner_end() + thread - 4;
  const bool is_outer = thread >= 4 || (word != 0 && word < destination.inner_begin());
  if (is_outer && word < (phase + bit_count) / 32) destination.store_word(word);
}

// The same, a word at a time. This is faster if there is at most a vector for each thread.
template <class Order, int Threads, class Queue>
WARPBITS_DEVICE void drain_words(Queue queue, u32 bit_count, u32* words, u32 phase) {
  const Destination<Order, Queue> destination(queue, bit_count, words, phase);
#pragma unroll 1
  for (u32 word = thread_index() + 1; word < (phase + bit_count) / 32; word += Threads) {
    destination.store_word(word);
  }
}

// Stores the queue's first `vector_count` vectors as they are. Every thread of the block calls it.
template <class Order, int Threads, class Queue>
WARPBITS_DEVICE void drain_aligned(Queue queue, u32 vector_count, Vector* vectors) {
#pragma unroll 1
  for (u32 index = thread_index(); index < vector_count; index += Threads) {
    Vector vector = queue.vector(index);
#pragma unroll
    for (u32& word : vector.words) word = Words<Order>::memory(word);
    vectors[index] = vector;
  }
}

}  // namespace warpbits::detail
