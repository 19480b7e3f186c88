// The kernels that pack and unpack records. `Arrays` has a `Rows` class for each array.
#pragma once

#include <library/fixed/record.cuh>

namespace warpbits::library {

template <class Order, Segments Segmenting, int Threads, int Items, int QueueBytes, int MinBlocks,
          class... Arrays>
struct PackRecords {
  static constexpr int kThreads = Threads;
  static constexpr int kMinBlocks = MinBlocks;
  static constexpr bool kSegmented = Segmenting != Segments::kNone;
  static constexpr int kTileBytes = Threads * Items * (sizeof(typename Arrays::Element) + ...);
  static constexpr Rounds kRounds =
      !kSegmented && kTileBytes <= QueueBytes ? Rounds::kOne : Rounds::kAny;
  using Writer = WriterFor<Order, Segmenting, Threads, QueueBytes, kRounds>;
  using Arguments = RecordJob<Output, (Arrays::kFields + ...)>;
  union Storage {
    typename Writer::Storage writer;
    detail::Vector array[((Arrays::kStagesLoads *
                           sizeof(ArrayStorage<typename Arrays::Element, Threads, Items>)) +
                          ...) /
                             sizeof(detail::Vector) +
                         1];
  };

  template <class AnyJob>
  static WARPBITS_DEVICE void run(const AnyJob& job, Storage& storage) {
    const auto tile =
        kSegmented ? tile_by_ticket<Threads, Items>(job) : tile_by_index<Threads, Items>(job);
    Record<Arrays...> record(job, tile);
    // A staged load waits for its data, so the direct ones are started first, to overlap with it.
    (static_cast<Arrays&>(record).load_direct(job, tile), ...);
    (static_cast<Arrays&>(record).load_staged(job, tile, storage.array), ...);
    (static_cast<Arrays&>(record).encode(job.stream, tile), ...);
    const auto emit = [&](auto& bits, int i) { (static_cast<Arrays&>(record).put(bits, i), ...); };
    Writer(storage.writer, job.stream).write_fixed(tile, static_cast<u32>(job.item_bits), emit);
  }
};

template <class Order, Segments Segmenting, int Threads, int Items, int QueueBytes, int MinBlocks,
          class... Arrays>
struct UnpackRecords {
  static constexpr int kThreads = Threads;
  static constexpr int kMinBlocks = MinBlocks;
  static constexpr bool kSegmented = Segmenting != Segments::kNone;
  using Reader = ReaderFor<Order, Segmenting, Threads, QueueBytes>;
  using Arguments = RecordJob<Input, (Arrays::kFields + ...)>;
  union Storage {
    typename Reader::Storage reader;
    // The arrays are stored through this memory one after another, so it must be large enough for
    // any of them.
    detail::Vector arrays[(sizeof(ArrayStorage<typename Arrays::Element, Threads, Items>) + ...) /
                              sizeof(detail::Vector) +
                          1];
  };

  template <class AnyJob>
  static WARPBITS_DEVICE void run(const AnyJob& job, Storage& storage) {
    const auto tile = !kSegmented || detail::index_places_tiles<Tile<Threads, Items>>(job.stream)
                          ? tile_by_index<Threads, Items>(job)
                          : tile_by_ticket<Threads, Items>(job);
    Record<Arrays...> record(job, tile);
    const auto consume = [&](auto& bits, int i) {
      (static_cast<Arrays&>(record).get(bits, i), ...);
    };
    Reader reader(storage.reader, job.stream);
    if (!reader.read_fixed(tile, static_cast<u32>(job.item_bits), consume)) return;
    (static_cast<Arrays&>(record).store(job, tile, storage.arrays), ...);
  }
};

}  // namespace warpbits::library
