// The kernel that packs an array into fields whose widths are known in advance. `Fields` is
// GivenWidths or one of the classes in `fields/`.
#pragma once

#include <library/job.cuh>

namespace warpbits::library {

template <class Order, class ElementFields, Segments Segmenting, int Threads, int Items,
          int QueueBytes, int MinBlocks>
struct Pack {
  static constexpr int kThreads = Threads;
  static constexpr int kMinBlocks = MinBlocks;
  static constexpr bool kSegmented = Segmenting != Segments::kNone;
  using Fields = typename InFixedFormat<ElementFields>::Type;
  using Element = typename Fields::Element;
  static constexpr Rounds kRounds = rounds_needed<Element>(Threads * Items, Segmenting, QueueBytes);
  using Writer = WriterFor<Order, Segmenting, Threads, QueueBytes, kRounds>;
  using Arguments = Job<Output, typename Fields::Parameters>;
  static constexpr bool kTicketed = kSegmented || !Fields::kFixedWidth;
  // See `Tile::load`.
  static constexpr bool kStagesLoads = kTicketed || sizeof(Element) * Items > 64;
  union Storage {
    typename Writer::Storage writer;
    detail::Conditional<kStagesLoads, ArrayStorage<Element, Threads, Items>, u8> array;
  };

  template <class AnyJob>
  static WARPBITS_DEVICE void run(const AnyJob& job, Storage& storage) {
    const auto tile =
        !kTicketed ? tile_by_index<Threads, Items>(job) : tile_by_ticket<Threads, Items>(job);
    // This starts loading any given widths. They are checked only after the load of the values has
    // started too, so that the two loads overlap.
    Fields fields(job, tile);
    Element values[Items];
    if constexpr (kStagesLoads) {
      tile.load(static_cast<const Element*>(job.values), values, storage.array);
    } else {
      tile.load(static_cast<const Element*>(job.values), values);
    }
    fields.check(job, tile);
    if constexpr (kConvertsInPlace<Fields>) fields.encode(job.stream, tile, values);

    const auto emit = [&](auto& bits, int i) { fields.put(bits, values[i], i); };
    Writer writer(storage.writer, job.stream);
    if constexpr (Fields::kFixedWidth) {
      writer.write_fixed(tile, fields.width(0), emit);
    } else {
      fields.check_values(job, tile, values);
      writer.write(tile, fields.measured(emit));
    }
  }
};

}  // namespace warpbits::library
