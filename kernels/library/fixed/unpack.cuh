// The kernel that unpacks fields whose widths are known in advance into an array. `Fields` is
// GivenWidths or one of the classes in `fields/`.
#pragma once

#include <library/job.cuh>

namespace warpbits::library {

template <class Order, class ElementFields, Segments Segmenting, int Threads, int Items,
          int QueueBytes, int MinBlocks>
struct Unpack {
  static constexpr int kThreads = Threads;
  static constexpr int kMinBlocks = MinBlocks;
  static constexpr bool kSegmented = Segmenting != Segments::kNone;
  using Fields = typename InFixedFormat<ElementFields>::Type;
  using Element = typename Fields::Element;
  static constexpr Rounds kRounds = rounds_needed<Element>(Threads * Items, Segmenting, QueueBytes);
  using Reader = ReaderFor<Order, Segmenting, Threads, QueueBytes, kRounds>;
  using Arguments = Job<Input, typename Fields::Parameters>;
  union Storage {
    typename Reader::Storage reader;
    ArrayStorage<Element, Threads, Items> array;
  };

  template <class AnyJob>
  static WARPBITS_DEVICE void run(const AnyJob& job, Storage& storage) {
    constexpr bool kFixed = Fields::kFixedWidth && !kSegmented;
    const auto tile = kFixed || detail::index_places_tiles<Tile<Threads, Items>>(job.stream)
                          ? tile_by_index<Threads, Items>(job)
                          : tile_by_ticket<Threads, Items>(job);
    Fields fields(job, tile);
    fields.check(job, tile);

    Element values[Items] = {};
    const auto width = [&](int i) { return fields.width(i); };
    const auto consume = [&](auto& bits, int i) { values[i] = fields.get(bits, i); };
    Reader reader(storage.reader, job.stream);
    bool read;
    if constexpr (Fields::kFixedWidth) {
      read = reader.read_fixed(tile, width(0), consume);
    } else {
      read = reader.read(tile, width, fields.measured(consume));
    }
    if (!read) return;
    if constexpr (kConvertsInPlace<Fields>) fields.decode(job.stream, tile, values);
    tile.store(static_cast<Element*>(job.values), values, storage.array);
  }
};

}  // namespace warpbits::library
