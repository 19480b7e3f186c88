// The steps of reading one tile, which BlockReader and SegmentReader share. Every thread of the
// block makes each call.
//
// The tile's words are copied into the queue with coalesced loads, and each thread takes its fields
// from there. A tile that is larger than the queue is read from global memory instead.
//
// The argument `body(source, verdict)` is a function that reads all of one thread's fields.
#pragma once

#include <warpbits/detail/index.cuh>
#include <warpbits/detail/prefetch.cuh>
#include <warpbits/detail/stage.cuh>
#include <warpbits/detail/thread_source.cuh>
#include <warpbits/detail/tile_storage.cuh>

namespace warpbits::detail {

template <class Order, int Threads, int QueueBytes, Rounds MaxRounds, bool FixedWidth, class Tile>
class TileReader {
  static_assert(Tile::kThreads == Threads, "give the tile and the reader the same thread count");
  using Queue = detail::Queue<QueueBytes + kStagingSlackBytes, FixedWidth>;

 public:
  WARPBITS_DEVICE TileReader(TileStorage<Threads, QueueBytes, kStagingSlackBytes>& storage,
                             const Stream& input, const Tile& tile)
      : storage_(storage), input_(input), tile_(tile) {}

  // Checks the launch, and returns whether the tile may proceed. `scans` says that the tile's
  // offset depends on the lengths of earlier tiles.
  WARPBITS_DEVICE bool begin(bool scans, bool segments, bool wide_padding = false) {
    const bool chained = scans && !index_places_tiles<Tile>(input_);
    sync_block();
    return admit(input_, tile_, {chained ? u32{kDenseTileCells} : 0, segments, wide_padding});
  }

  // Returns the tile's start, from the index or by a look-back, or kNowhere after a fault. `total`
  // is the result of the scan over its threads. Contains one barrier.
  template <class Offsets>
  WARPBITS_DEVICE u64 locate(Offsets offsets, u64 total) {
    if (!index_places_tiles<Tile>(input_)) {
      const u64 start = ChainedScan(input_, tile_, offsets, total)
                            .locate(input_, tile_, Fault::kStreamTooShort, storage_.tile_start);
      prefetch_ahead(input_, start, offsets.offset(total));
      return start;
    }
    if (thread_index() == 0) storage_.tile_start = locate_by_index(input_, tile_, offsets, total);
    sync_block();
    return storage_.tile_start;
  }

  // Reads a tile in which this thread has `bit_count` bits. A scan gives each thread its offset.
  template <class Body>
  WARPBITS_DEVICE bool read_counted(u64 bit_count, Body body) {
    bit_count = smaller(bit_count, +kMaxThreadBits);
    const auto [before, total] = storage_.scan(bit_count, PlainOffsets());
    const u64 start = locate(PlainOffsets(), total);
    return read_placed(start, {before, before + bit_count, total}, body);
  }

  // Reads a tile that starts at bit `start`, and returns whether it could. It reads nothing if
  // `start` is kNowhere.
  template <class Body>
  WARPBITS_DEVICE bool read_placed(u64 start, const Span& span, Body body) {
    const bool queued = span.total <= 8 * QueueBytes;
    const bool readable = start != kNowhere && (queued || MaxRounds == Rounds::kAny);
    if (likely(readable && queued)) {
      const Queue queue(storage_.queue);
      const u32 position = stage<Threads>(queue, input_.words, start, static_cast<u32>(span.total));
      sync_block();
      take(QueueWords<Order, Queue>{queue}, position + static_cast<u32>(span.begin),
           position + static_cast<u32>(span.end), body);
    } else if constexpr (MaxRounds == Rounds::kAny) {
      const GlobalWords<Order> words{input_.words, (start + span.total + 31) / 32};
      if (readable) take(words, start + span.begin, start + span.end, body);
    } else if (start != kNowhere && thread_index() == 0) {
      report(input_, Fault::kQueueTooSmall, (span.total + 7) / 8);
    }
    sync_block();
    return readable;
  }

 private:
  template <class Supply, class Body>
  WARPBITS_DEVICE void take(Supply supply, u64 begin, u64 end, Body& body) {
    Source<Order, Supply> source(supply, begin);
    Verdict verdict;
    body(source, verdict);
    verdict.begin_item(0);
    verdict.note_if(source.position() != end, Fault::kBitCountChanged);
    verdict.submit(input_, tile_.first());
  }

  TileStorage<Threads, QueueBytes, kStagingSlackBytes>& storage_;
  const Stream& input_;
  const Tile& tile_;
};

}  // namespace warpbits::detail
