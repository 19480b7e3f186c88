// SegmentWriter, which writes a stream that has padding after each segment.
#pragma once

#include <warpbits/detail/code_index.cuh>
#include <warpbits/detail/item_loop.cuh>
#include <warpbits/detail/segment_marks.cuh>
#include <warpbits/detail/tile_writer.cuh>
#include <warpbits/padding_units.cuh>
#include <warpbits/thread_writer.cuh>
#include <warpbits/tile.cuh>

namespace warpbits {

// A BlockWriter that also pads the stream after each of the output's segments, and stores the
// segments' offsets if the output asks for them. The template arguments, the callback and the rules
// are those of BlockWriter, so every thread of the block must make each call.
//
// Each thread may have at most 32 items. For every call the tile must come from `next_tile`.
// `Units` says how wide the padding may be.
template <class Order, int Threads, int QueueBytes, Rounds MaxRounds = Rounds::kAny,
          PaddingUnits Units = PaddingUnits::kUpToWord>
class SegmentWriter {
  template <bool FixedWidth, class Tile>
  using TileWriter = detail::TileWriter<Order, Threads, QueueBytes, MaxRounds, FixedWidth, Tile>;
  static constexpr bool kWide = Units == PaddingUnits::kAny;
  template <class Tile>
  using Marks = detail::SegmentMarks<Threads, Tile, kWide>;
  static constexpr detail::Needs kNeeds{detail::kDenseTileCells, /*segments*/ true, kWide};

 public:
  // The writer's working memory. Place it in shared memory, aligned to 16 bytes. It needs no
  // initialising.
  class Storage {
    friend SegmentWriter;
    detail::TileStorage<Threads, QueueBytes> tile;
    detail::MarkStorage<Threads> marks;
  };

  WARPBITS_DEVICE SegmentWriter(Storage& storage, const Output& output)
      : storage_(storage), output_(output) {}
  // The writer keeps a reference to the Output, which therefore cannot be a temporary.
  SegmentWriter(Storage&, const Output&&) = delete;

  // Writes items of any length.
  template <class Tile, class Emit>
  WARPBITS_DEVICE void write(const Tile& tile, Emit emit) {
    const detail::ItemLoop<Order, ThreadWriter, Tile, Emit> items{tile, emit};
    write_measured(tile, items, [&](int i) { return items.count(i); }, [](u64) {});
  }

  // Works like `write`, and fills the index that a SegmentCodeReader needs. The tile's shape is as
  // for `BlockWriter::write_codes`. The length of a run includes the padding after its items.
  template <class Tile, class Emit>
  WARPBITS_DEVICE void write_codes(const Tile& tile, Emit emit) {
    const detail::ItemLoop<Order, ThreadWriter, Tile, Emit> items{tile, emit};
    write_measured(
        tile, items, [&](int i) { return items.count(i); },
        [&](u64 bit_count) { detail::write_run_lengths(output_, tile, bit_count); });
  }

  // Writes items that are all `item_bits` long. This is faster than `write`, because a segment's
  // padding then follows from its number of items.
  template <class Tile, class Emit>
  WARPBITS_DEVICE void write_fixed(const Tile& tile, u32 item_bits, Emit emit) {
    const detail::ItemLoop<Order, ThreadWriter, Tile, Emit> items{tile, emit};
    if constexpr (kWide) {
      write_measured(tile, items, [&](int) { return item_bits; }, [](u64) {});
    } else {
      TileWriter<true, Tile> writer(storage_.tile, output_, tile);
      if (!writer.begin(kNeeds)) return;
      const Marks<Tile> marks(storage_.marks, output_, tile, item_bits);
      writer.write_counted(
          marks.fixed_bit_count(),
          [&](auto& sink, auto& verdict) {
            items.run_fixed(sink, verdict, item_bits, marks.gaps(marks.fixed_phase()));
          },
          [&](u64 tile_start, u64 thread_start) {
            marks.write_fixed_offsets(tile_start, thread_start);
          });
    }
  }

 private:
  // `item_bits(i)` gives the length of item `i`. Each thread calls `measured` with the length of
  // all its items and their padding.
  template <class Tile, class Items, class ItemBits, class Measured>
  WARPBITS_DEVICE void write_measured(const Tile& tile, const Items& items, ItemBits item_bits,
                                      Measured measured) {
    TileWriter<false, Tile> writer(storage_.tile, output_, tile);
    if (!writer.begin(kNeeds)) return;
    const Marks<Tile> marks(storage_.marks, output_, tile, 0);
    const auto offsets = marks.offsets();
    const auto lengths = marks.lengths();
    const detail::ThreadLength mine = lengths.measure(item_bits);
    const detail::Scanned scanned = storage_.tile.scan(mine.move, offsets);

    // The amount of padding depends on where the tile starts in the stream. So, unlike in
    // BlockWriter, the look-back must finish before the fields are gathered.
    const u64 start = detail::ChainedScan(output_, tile, offsets, scanned.total)
                          .locate(output_, tile, Fault::kOutputTooSmall, storage_.tile.tile_start);
    const detail::Span span = detail::padded_span(offsets, start, scanned, mine.move);
    measured(span.end - span.begin);
    const auto bits_of = [&](u32 which) -> u64 {
      if (mine.head_bits == detail::ThreadLength::kUnknown) return lengths.sum(item_bits, which);
      return which ? mine.head_bits : 0;
    };
    if (start != detail::kNowhere) marks.write_offsets(bits_of, start + span.begin);
    writer.write_placed(start, span, [&](auto& sink, auto& verdict) {
      const u64 phase = kWide ? start + span.begin - sink.position() : start;
      items.run(sink, verdict, marks.gaps(static_cast<u32>(phase)));
    });
  }

  Storage& storage_;
  const detail::Stream& output_;
};

}  // namespace warpbits
