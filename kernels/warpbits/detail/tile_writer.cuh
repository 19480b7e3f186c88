// The steps of writing one tile, which BlockWriter and SegmentWriter share. Every thread of the
// block makes each call.
//
// The threads count their bits, and a scan gives each its offset in the tile. They then gather
// their fields in the queue. One warp finds the tile's offset in the stream by a look-back, and the
// queue is copied out with coalesced stores. A tile that is larger than the queue is gathered and
// copied in several rounds, so the size of the queue affects the speed but never the bytes.
//
// The argument `body(sink, verdict)` is a function that writes all of one thread's fields.
#pragma once

#include <warpbits/detail/index.cuh>
#include <warpbits/detail/seam.cuh>
#include <warpbits/detail/thread_sinks.cuh>
#include <warpbits/detail/tile_storage.cuh>

namespace warpbits::detail {

template <class Order, int Threads, int QueueBytes, Rounds MaxRounds, bool FixedWidth, class Tile>
class TileWriter {
  static_assert(Tile::kThreads == Threads, "give the tile and the writer the same thread count");
  using Queue = detail::Queue<QueueBytes, FixedWidth>;
  using Sink = QueueSink<Order, Queue>;

 public:
  WARPBITS_DEVICE TileWriter(TileStorage<Threads, QueueBytes>& storage, const Stream& output,
                             const Tile& tile)
      : storage_(storage), queue_(storage.queue), output_(output), tile_(tile) {}

  // Checks the launch, and returns whether the tile may proceed. If so, it clears enough of the
  // queue for `max_bits` bits, and a barrier must follow.
  WARPBITS_DEVICE bool begin(Needs needs, u64 max_bits = Queue::kBits) {
    sync_block();
    if (!admit(output_, tile_, needs)) return false;
    chained_ = needs.ticket();
    // A branch around this would make the compiler find the queue's address anew for each field.
    queue_.template clear<Threads>(queued_bits(max_bits));
    return true;
  }

  // Writes a tile in which this thread has `bit_count` bits. If the tile fits in the output, each
  // thread calls `placed(tile_start, thread_start)` as soon as those offsets are known.
  template <class Body, class Placed>
  WARPBITS_DEVICE void write_counted(u64 bit_count, Body body, Placed placed) {
    const auto [before, total] = storage_.scan(bit_count, PlainOffsets());
    const Span span{before, before + bit_count, total};
    const ChainedScan chain(output_, tile_, PlainOffsets(), total);
    // Gathering before the look-back gives earlier tiles time to publish their lengths.
    if (total <= Queue::kBits) gather(static_cast<u32>(before), span.end, true, body);
    const u64 start = chain.locate(output_, tile_, Fault::kOutputTooSmall, storage_.tile_start);
    if (start != kNowhere) placed(start, start + before);
    finish(start, span, body, false);
  }

  // Writes a tile that starts at bit `start`, or nothing if that is kNowhere. `all_empty` says that
  // no tile of the launch has any bits. The first tile then finishes the output's word alone, since
  // otherwise tiles with no ticket would wait for each other.
  template <class Body>
  WARPBITS_DEVICE void write_placed(u64 start, const Span& span, Body body,
                                    bool all_empty = false) {
    if (start != kNowhere && span.total <= Queue::kBits) {
      gather(static_cast<u32>(span.begin), span.end, true, body);
      sync_block();
    }
    finish(start, span, body, all_empty);
  }

 private:
  static WARPBITS_DEVICE u32 queued_bits(u64 bit_count) {
    return static_cast<u32>(smaller<u64>(bit_count, Queue::kBits));
  }

  // Fills the queue, which must have been cleared. This thread's bits lie from `begin` to `end`,
  // counted from the start of the queue. A barrier must follow.
  template <class Body>
  WARPBITS_DEVICE void gather(i64 begin, i64 end, bool takes_part, Body& body) {
    Sink sink(queue_, begin);
    if (takes_part) {
      Verdict verdict;
      body(sink, verdict);
      verdict.begin_item(0);
      verdict.note_if(sink.position() != end, Fault::kBitCountChanged);
      verdict.submit(output_, tile_.first());
    }
    sync_block();
    sink.merge_rest();
  }

  // Does the work of `finish` for a tile that fills whole vectors of memory, as most tiles of
  // fixed-width items do. It needs no shifts and has no seams. Returns false for any other tile.
  WARPBITS_DEVICE bool try_finish_aligned(u64 start, const Span& span) {
    constexpr u32 kVectorBits = 8 * sizeof(Vector);
    const u32 address_bits = 8 * static_cast<u32>(reinterpret_cast<u64>(output_.words));
    const u32 bit_count = static_cast<u32>(span.total);
    const u32 phases = address_bits | static_cast<u32>(start) | bit_count;
    if (phases % kVectorBits != 0 || span.total > Queue::kBits) return false;
    drain_aligned<Order, Threads>(queue_, bit_count / kVectorBits,
                                  reinterpret_cast<Vector*>(output_.words) + start / kVectorBits);
    write_index(output_, tile_, start, span);
    sync_block();
    return true;
  }

  // Copies the queue to the output, or writes the tile in rounds if it is larger than the queue. It
  // also completes the seams and writes the index.
  template <class Body>
  WARPBITS_DEVICE void finish(u64 start, const Span& span, Body& body, bool all_empty) {
    if (start == kNowhere) return sync_block();
    if (FixedWidth && !chained_ && try_finish_aligned(start, span)) return;
    // The last warp handles the seams, because it has the fewest words to copy.
    const bool on_seam = warp_index() == Threads / kWarpLanes - 1 && !(all_empty && tile_.index());
    const TileCells cells = chained_ ? chained_cells(output_, tile_, 0)
                                     : TileCells{output_.scratch + kTicketCells, kFixedTileCells};
    Seam<Order> seam(output_.words, cells, tile_.index(), tile_.is_last() || all_empty, start,
                     start + span.total);
    if (likely(span.total <= Queue::kBits)) {
      const u32 bit_count = static_cast<u32>(span.total);
      if (on_seam) seam.offer(queue_edges<Order>(queue_, bit_count));
      drain<Order, Threads>(queue_, bit_count, output_.words + start / 32, start % 32);
    } else {
      const Edges edges = drain_in_rounds(start, span, body);
      if (on_seam) seam.offer(edges);
    }
    write_index(output_, tile_, start, span);
    sync_block();
    if (!on_seam) return;
    seam.settle();
    if (seam.is_stale()) report(output_, Fault::kStateReused);
  }

  template <class Body>
  WARPBITS_DEVICE Edges drain_in_rounds(u64 start, const Span& span, Body& body) {
    Edges edges{};
    if constexpr (MaxRounds == Rounds::kOne) {
      if (thread_index() == 0) report(output_, Fault::kQueueTooSmall, (span.total + 7) / 8);
    } else {
      for (u64 window = 0; window < span.total; window += Queue::kBits) {
        if (window) {
          sync_block();
          queue_.template clear<Threads>();
          sync_block();
        }
        // The bounds are inclusive so that even a thread with no bits takes part in a round, where
        // its values are checked.
        const bool takes_part = span.end >= window && span.begin <= window + Queue::kBits;
        gather(span.begin - window, span.end - window, takes_part, body);
        sync_block();
        const Edges round =
            drain_round(start + window, queued_bits(span.total - window), window != 0, edges.tail);
        edges = {window ? edges.head : round.head, round.tail};
      }
    }
    return edges;
  }

  // Copies out the queue in one round. After the first round, the first word is not a seam and is
  // stored here. It starts with the end of `before`, the last 32 bits of the previous round.
  WARPBITS_DEVICE Edges drain_round(u64 start, u32 bit_count, bool owns_first_word, u32 before) {
    u32* words = output_.words + start / 32;
    const u32 phase = start % 32;
    if constexpr (QueueBytes <= Threads * sizeof(Vector)) {
      drain_words<Order, Threads>(queue_, bit_count, words, phase);
    } else {
      drain<Order, Threads>(queue_, bit_count, words, phase);
    }
    const Edges edges = queue_edges<Order>(queue_, bit_count, before);
    if (owns_first_word && thread_index() == 0 && phase + bit_count >= 32) {
      *words = Words<Order>::memory(Words<Order>::join(before, edges.head, phase));
    }
    return edges;
  }

  TileStorage<Threads, QueueBytes>& storage_;
  Queue queue_;
  const Stream& output_;
  const Tile& tile_;
  bool chained_ = false;
};

}  // namespace warpbits::detail
