// Reads variable-length codes in parallel, by the index that `BlockWriter::write_codes` fills.
#pragma once

#include <warpbits/detail/code_index.cuh>
#include <warpbits/detail/prefetch.cuh>
#include <warpbits/detail/stage.cuh>
#include <warpbits/detail/thread_source.cuh>
#include <warpbits/detail/tile_storage.cuh>
#include <warpbits/thread_reader.cuh>
#include <warpbits/tile.cuh>

namespace warpbits {

// Each thread reads one run of 64 items. The tile needs no ticket, and has a multiple of 64
// threads. All threads of the block make the call, which starts and ends with a barrier.
//
// The last tile, and any with more bits than `QueueBytes` holds, is read from global memory, more
// slowly.
template <class Order, int Threads, int QueueBytes>
class CodeReader {
  using Queue = detail::Queue<QueueBytes + detail::kStagingSlackBytes, false>;

 public:
  // Place it in shared memory, aligned to 16 bytes. It needs no initialising.
  class Storage {
    friend CodeReader;
    detail::TileStorage<Threads, QueueBytes, detail::kStagingSlackBytes> tile;
  };

  WARPBITS_DEVICE CodeReader(Storage& storage, const Input& input)
      : storage_(storage.tile), input_(input) {}
  // It keeps a reference, so the stream cannot be a temporary.
  CodeReader(Storage&, const Input&&) = delete;

  // `decode(bits)` reads one item from a ThreadReader and returns it as a T. It runs exactly once
  // for each of the thread's items, in order, so it may keep state such as a running sum. All
  // threads call `consume(offset, values)` together, for each `Batch` of their items: those from
  // `tile.first() + offset` on. Items past the end are zeros. A thread may decode all its items
  // before it consumes any, so `decode` must not depend on what `consume` does.
  //
  // Returns false in every thread if the index does not fit the stream. A run that does not end
  // where the index says fails the launch too, once it has been consumed.
  template <class T, int Batch, class Tile, class Decode, class Consume>
  WARPBITS_DEVICE bool read(const Tile& tile, Decode decode, Consume consume) {
    using namespace detail;
    static_assert(Tile::kThreads == Threads, "give the tile and the reader the same thread count");
    static_assert(Tile::kThreadItems == kRunItems && Threads % 64 == 0 && kRunItems % Batch == 0,
                  "give each of a multiple of 64 threads 64 items, in batches that divide 64");
    sync_block();
    if (!admit(input_, tile, {0, /*segments*/ false})) return false;
    const u16* lengths = run_lengths(input_, tile);
    if (!lengths) return false;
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
    // Only a run that is too long for the index touches this, which lies in local memory.
    T long_run[kRunItems];
    bool has_long_runs = false;
    const Span span = place_run(listed_bits, has_long_runs, [&](u64 before) {
      return decode_long_run(tile, global, start + before, decode, long_run);
    });
    const bool fits = span.total == bit_count;
    // An entry inside the tile is not used here, but a reader that starts there would trust it.
    const bool at_entry = tile.size() && tile.first() % (1u << kIndexShift) == 0;
    if (!fits || (at_entry && input_.index[tile.first() >> kIndexShift] != start + span.begin)) {
      report(input_, Fault::kIndexMismatch, tile.tile_first());
    }
    if (likely(fits && queued && !has_long_runs)) {
      take<T, Batch, true>(tile, QueueWords<Order, Queue>{queue},
                           position + static_cast<u32>(span.begin),
                           position + static_cast<u32>(span.end), decode, consume, nullptr);
    } else if (fits) {
      const GlobalWords<Order> own{input_.words, (start + span.end + 31) / 32};
      take<T, Batch, false>(tile, own, start + span.begin, start + span.end, decode, consume,
                            listed_bits == kRunEscape ? long_run : nullptr);
    }
    sync_block();
    return fits;
  }

 private:
  // Scans the runs' lengths. A run that is too long for the index can be measured only once its
  // start is known, so those take turns. Holds a barrier.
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

  // Decodes a run into `values`, since nothing else shows its length, and returns that length.
  //
  // A bad index can give every tile the whole stream to walk. Some earlier tile then ends before it
  // starts, and its report stops this one.
  template <class Tile, class Supply, class Decode, class T>
  WARPBITS_DEVICE u64 decode_long_run(const Tile& tile, Supply supply, u64 begin, Decode& decode,
                                      T* values) const {
    const u64 own_fault = ~detail::fault_key(Fault::kIndexMismatch, tile.tile_first());
    detail::Source<Order, Supply> source(supply, begin);
    detail::Verdict verdict;
    ThreadReader<Order, decltype(source)> bits(source, verdict);
#pragma unroll 1
    for (int i = 0; i < tile.size(); ++i) {
      verdict.begin_item(i);
      values[i] = detail::load_relaxed(&input_.status->fault) <= own_fault ? T(decode(bits)) : T();
    }
    verdict.submit(input_, tile.first());
    return source.position() - begin;
  }

  // `decoded` has the run's items if it has been decoded already, and is otherwise null.
  template <class T, int Batch, bool Whole, class Tile, class Supply, class Decode, class Consume>
  WARPBITS_DEVICE void take(const Tile& tile, Supply supply, u64 begin, u64 end, Decode& decode,
                            Consume& consume, const T* decoded) {
    detail::Source<Order, Supply> source(supply, begin);
#pragma unroll 1
    for (int offset = 0; offset < static_cast<int>(detail::kRunItems); offset += Batch) {
      detail::Verdict verdict;
      ThreadReader<Order, decltype(source)> bits(source, verdict);
      T values[Batch] = {};
      if constexpr (Whole) {
#pragma unroll
        for (int i = 0; i < Batch; ++i) {
          verdict.begin_item(i);
          values[i] = decode(bits);
        }
      } else {
        // Registers cannot be indexed at run time, so the items move along as each joins them.
#pragma unroll 1
        for (int i = 0; i < Batch; ++i) {
#pragma unroll
          for (int later = 1; later < Batch; ++later) values[later - 1] = values[later];
          verdict.begin_item(i);
          values[Batch - 1] = T();
          if (offset + i >= tile.size()) continue;
          values[Batch - 1] = decoded ? decoded[offset + i] : T(decode(bits));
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

}  // namespace warpbits
