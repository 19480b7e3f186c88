// CodeReader and SegmentCodeReader, which decode variable-length codes in parallel. They find where
// each thread starts from the index that a writer's `write_codes` fills.
#pragma once

#include <warpbits/detail/code_index.cuh>
#include <warpbits/detail/decode_batch.cuh>
#include <warpbits/detail/prefetch.cuh>
#include <warpbits/detail/run_gaps.cuh>
#include <warpbits/detail/stage.cuh>
#include <warpbits/detail/thread_source.cuh>
#include <warpbits/detail/tile_storage.cuh>
#include <warpbits/thread_reader.cuh>
#include <warpbits/tile.cuh>

namespace warpbits {

// Reads one tile of variable-length codes. Each thread decodes one run of 64 items.
//
// Every thread of the block must call `read`, which starts and ends with a barrier. The block size
// `Threads` must be a multiple of 64, and the input must have the index of a code. The tile needs
// no ticket.
//
// `QueueBytes`, a multiple of 128, is the size of the buffer in shared memory. A tile that does not
// fit in it is read from global memory, which is slower. So is a last tile that is not full.
// `Segmented` is for SegmentCodeReader, below.
template <class Order, int Threads, int QueueBytes, bool Segmented = false>
class CodeReader {
  using Gaps = detail::Conditional<Segmented, detail::RunGaps, detail::NoRunGaps>;
  using Queue = detail::Queue<QueueBytes + detail::kStagingSlackBytes, false>;

 public:
  // The reader's working memory. Place it in shared memory, aligned to 16 bytes. It needs no
  // initialising.
  class Storage {
    friend CodeReader;
    detail::TileStorage<Threads, QueueBytes, detail::kStagingSlackBytes> tile;
  };

  WARPBITS_DEVICE CodeReader(Storage& storage, const Input& input)
      : storage_(storage.tile), input_(input) {}
  // The reader keeps a reference to the Input, which therefore cannot be a temporary.
  CodeReader(Storage&, const Input&&) = delete;

  // Decodes the tile, and delivers each thread's items `Batch` at a time. `Batch` must divide 64.
  //
  // `decode(bits)` reads one item from a ThreadReader and returns it as a T. Unless the launch
  // fails, it runs exactly once for each of the thread's items, in order, so it may keep state such
  // as a running sum. A thread may decode all its items before it consumes any, so `decode` must
  // not depend on what `consume` does.
  //
  // `consume(offset, values)` receives the `Batch` items that start at item
  // `tile.first() + offset`. All threads call it together, and items past the end are zeros.
  //
  // Returns false in every thread, and fails the launch, if the index does not fit the stream or
  // the tile's run lengths do not add up. Any other mismatch, such as a run that does not end where
  // the index says, also fails the launch, but the items are consumed and the call returns true.
  template <class T, int Batch, class Tile, class Decode, class Consume>
  WARPBITS_DEVICE bool read(const Tile& tile, Decode decode, Consume consume) {
    using namespace detail;
    static_assert(Tile::kThreads == Threads, "give the tile and the reader the same thread count");
    static_assert(Tile::kThreadItems == kRunItems && Threads % 64 == 0 && kRunItems % Batch == 0,
                  "use a multiple of 64 threads, 64 items for each, and a Batch that divides 64");
    sync_block();
    if (!admit(input_, tile, {0, Segmented, /*wide padding*/ true})) return false;
    const u16* lengths = run_lengths(input_, tile);
    if (!lengths) return false;
    if constexpr (Segmented) {
      SegmentTable{input_, tile.item_count()}.validate(u64{tile.index()} * Threads + thread_index(),
                                                       Tile::count(tile.item_count()) * Threads);
      if (tile.item_count() == 0) return pass_empty_segments(tile);
    }
    const u32 listed_bits = tile.size() ? lengths[tile.first() / kRunItems] : 0;
    const Stretch stretch = locate_between_entries(input_, tile, kMaxBits);
    const u64 start = stretch.start, bit_count = stretch.bit_count;
    if (start == kNowhere) return false;

    const GlobalWords<Order> global{input_.words, (start + bit_count + 31) / 32};
    const bool queued = bit_count <= 8 * QueueBytes && tile.tile_size() == Tile::kItems;
    const Queue queue(storage_.queue);
    u32 position = 0;
    if (likely(queued)) {
      prefetch_by_periods(input_, start / 8, static_cast<u32>(bit_count) / 8);
      position = stage<Threads>(queue, input_.words, start, static_cast<u32>(bit_count));
    }
    // This array lies in local memory, which is slow. It is touched only if the thread's run is too
    // long for the index to record its length.
    T long_run[kRunItems];
    bool has_long_runs = false;
    const Span span = place_run(listed_bits, has_long_runs, [&](u64 before) {
      return decode_long_run(tile, global, start + before, decode, long_run);
    });
    const bool fits = span.total == bit_count;
    // A tile may span several index entries, and uses only the first. The others are checked too,
    // because a reader that started at one of them would trust it.
    const bool at_entry = tile.size() && tile.first() % (1u << kIndexShift) == 0;
    if (!fits || (at_entry && input_.index[tile.first() >> kIndexShift] != start + span.begin)) {
      report(input_, Fault::kIndexMismatch, tile.tile_first());
    }
    if (likely(fits && queued && !has_long_runs)) {
      take<T, Batch, true>(
          tile, QueueWords<Order, Queue>{queue}, position + static_cast<u32>(span.begin),
          position + static_cast<u32>(span.end), start + span.begin, decode, consume, nullptr);
    } else if (fits) {
      const GlobalWords<Order> own{input_.words, (start + span.end + 31) / 32};
      take<T, Batch, false>(tile, own, start + span.begin, start + span.end, start + span.begin,
                            decode, consume, listed_bits == kRunEscape ? long_run : nullptr);
    }
    sync_block();
    return fits;
  }

 private:
  // Ends a launch that has no items. Its index has no entry for the start, only one for the end.
  template <class Tile>
  WARPBITS_DEVICE bool pass_empty_segments(const Tile& tile) const {
    using namespace detail;
    const PaddedOffsets<true> offsets{input_.segment_count ? padding_mask<true>(input_) : 0};
    if (thread_index() == 0) locate_by_index(input_, tile, offsets, offsets.kBoundary);
    return true;
  }

  // Finds where this thread's run lies in the tile, by a scan of the lengths of the runs. A run
  // that is too long for the index must be decoded by `measure(start)` to learn its length, and its
  // start is known only once all earlier lengths are. Such runs are therefore measured one at a
  // time, with a scan after each. Contains a barrier.
  template <class Measure>
  WARPBITS_DEVICE detail::Span place_run(u32 listed_bits, bool& has_long_runs, Measure measure) {
    constexpr u64 kUnknown = 1ull << 44;
    u64 own = listed_bits == detail::kRunEscape ? kUnknown : listed_bits;
    while (true) {
      const auto [before, total] = storage_.scan(own, detail::AddBits());
      if (detail::likely(total < kUnknown)) return {before, before + own, total};
      has_long_runs = true;
      if (own == kUnknown && before < kUnknown)
        own = detail::smaller(measure(before), kUnknown / 2048);
      detail::sync_block();
    }
  }

  // Decodes a run that is too long for the index into `values`, and returns its length in bits.
  //
  // A damaged index could make every tile decode the whole stream, which would take quadratic time.
  // But in such an index some earlier tile ends before it starts, and reports a fault. So decoding
  // stops as soon as a fault appears that outranks this tile's own.
  template <class Tile, class Supply, class Decode, class T>
  WARPBITS_DEVICE u64 decode_long_run(const Tile& tile, Supply supply, u64 begin, Decode& decode,
                                      T* values) const {
    const u64 own_fault = ~detail::fault_key(Fault::kIndexMismatch, tile.tile_first());
    detail::Source<Order, Supply> source(supply, begin);
    detail::Verdict verdict;
    ThreadReader<Order, decltype(source)> bits(source, verdict);
    Gaps gaps(input_, tile.item_count(), tile.first(), source, begin);
#pragma unroll 1
    for (int i = 0; i < tile.size(); ++i) {
      verdict.begin_item(i);
      values[i] = detail::load_relaxed(&input_.status->fault) <= own_fault ? T(decode(bits)) : T();
      gaps.pass(source);
    }
    verdict.submit(input_, tile.first());
    return source.position() - begin;
  }

  // Decodes and consumes this thread's run, which lies from bit `begin` to bit `end` of `supply`,
  // and starts at bit `start` of the stream. `Whole` says that the run has all 64 items. If the run
  // has been decoded already, `decoded` points to its items; otherwise it is null.
  template <class T, int Batch, bool Whole, class Tile, class Supply, class Decode, class Consume>
  WARPBITS_DEVICE void take(const Tile& tile, Supply supply, u64 begin, u64 end, u64 start,
                            Decode& decode, Consume& consume, const T* decoded) {
    detail::Source<Order, Supply> source(supply, begin);
    Gaps gaps(input_, tile.item_count(), tile.first(), source, start);
#pragma unroll 1
    for (int offset = 0; offset < static_cast<int>(detail::kRunItems); offset += Batch) {
      detail::Verdict verdict;
      ThreadReader<Order, decltype(source)> bits(source, verdict);
      T values[Batch] = {};
      if (Whole && gaps.pass_unpadded(Batch)) {
        detail::decode_batch(decode, source, bits, verdict, values);
      } else {
        // This loop is not unrolled, and registers cannot be indexed at run time. So each new item
        // enters at the end of the array, and the others shift down.
#pragma unroll 1
        for (int i = 0; i < Batch; ++i) {
#pragma unroll
          for (int later = 1; later < Batch; ++later) values[later - 1] = values[later];
          verdict.begin_item(i);
          values[Batch - 1] = T();
          if (offset + i >= tile.size()) continue;
          values[Batch - 1] = decoded ? decoded[offset + i] : T(decode(bits));
          gaps.pass(source);
        }
      }
      verdict.submit(input_, tile.first() + offset);
      consume(offset, values);
    }
    if (!decoded && source.position() != end)
      detail::report(input_, Fault::kIndexMismatch, tile.first());
  }

  detail::TileStorage<Threads, QueueBytes, detail::kStagingSlackBytes>& storage_;
  const detail::Stream& input_;
};

// A CodeReader that also skips the padding, of any unit, after each of the input's segments. It
// reads what `SegmentWriter::write_codes` writes. A thread's 64 items may span several segments.
template <class Order, int Threads, int QueueBytes>
using SegmentCodeReader = CodeReader<Order, Threads, QueueBytes, true>;

}  // namespace warpbits
