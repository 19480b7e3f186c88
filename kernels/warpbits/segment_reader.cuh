// SegmentReader, which reads a stream that has padding after each segment. It reads what a
// SegmentWriter writes.
#pragma once

#include <warpbits/detail/item_loop.cuh>
#include <warpbits/detail/segment_marks.cuh>
#include <warpbits/detail/tile_reader.cuh>
#include <warpbits/padding_units.cuh>
#include <warpbits/thread_reader.cuh>
#include <warpbits/tile.cuh>

namespace warpbits {

// A BlockReader that also skips the padding after each of the input's segments. The template
// arguments, the callbacks and the rules are those of BlockReader, so every thread of the block
// must make each call.
//
// Each thread may have at most 32 items. For both calls the tile must come from `next_tile`, unless
// the input has an index and the tile size is a multiple of 4,096 items. `Units` says how wide the
// padding may be.
template <class Order, int Threads, int QueueBytes, Rounds MaxRounds = Rounds::kAny,
          PaddingUnits Units = PaddingUnits::kUpToWord>
class SegmentReader {
  template <bool FixedWidth, class Tile>
  using TileReader = detail::TileReader<Order, Threads, QueueBytes, MaxRounds, FixedWidth, Tile>;
  static constexpr bool kWide = Units == PaddingUnits::kAny;
  template <class Tile>
  using Marks = detail::SegmentMarks<Threads, Tile, kWide>;

 public:
  // The reader's working memory. Place it in shared memory, aligned to 16 bytes. It needs no
  // initialising.
  class Storage {
    friend SegmentReader;
    detail::TileStorage<Threads, QueueBytes, detail::kStagingSlackBytes> tile;
    detail::MarkStorage<Threads> marks;
  };

  WARPBITS_DEVICE SegmentReader(Storage& storage, const Input& input)
      : storage_(storage), input_(input) {}
  // The reader keeps a reference to the Input, which therefore cannot be a temporary.
  SegmentReader(Storage&, const Input&&) = delete;

  // Reads items of varying lengths, where `item_bits(i)` gives the length of the thread's item `i`.
  template <class Tile, class ItemBits, class Consume>
  WARPBITS_DEVICE bool read(const Tile& tile, ItemBits item_bits, Consume consume) {
    TileReader<false, Tile> reader(storage_.tile, input_, tile);
    if (!reader.begin(/*scans*/ true, /*segments*/ true, kWide)) return false;
    const Marks<Tile> marks(storage_.marks, input_, tile, 0);
    const auto offsets = marks.offsets();
    const auto bounded_bits = [&](int i) { return detail::bounded_bits(item_bits, i); };
    const u64 move = marks.lengths().measure(bounded_bits).move;
    const detail::Scanned scanned = storage_.tile.scan(move, offsets);
    const u64 start = reader.locate(offsets, scanned.total);
    const detail::ItemLoop<Order, ThreadReader, Tile, Consume> items{tile, consume};
    const detail::Span span = detail::padded_span(offsets, start, scanned, move);
    return reader.read_placed(start, span, [&](auto& source, auto& verdict) {
      const u64 phase = kWide ? start + span.begin - source.position() : 0;
      items.run(source, verdict, marks.gaps(static_cast<u32>(phase)));
    });
  }

  // Reads items that are all `item_bits` long.
  template <class Tile, class Consume>
  WARPBITS_DEVICE bool read_fixed(const Tile& tile, u32 item_bits, Consume consume) {
    if constexpr (kWide) {
      return read(tile, [&](int) { return item_bits; }, consume);
    } else {
      TileReader<true, Tile> reader(storage_.tile, input_, tile);
      if (!reader.begin(/*scans*/ true, /*segments*/ true)) return false;
      const Marks<Tile> marks(storage_.marks, input_, tile, item_bits);
      const detail::ItemLoop<Order, ThreadReader, Tile, Consume> items{tile, consume};
      return reader.read_counted(marks.fixed_bit_count(), [&](auto& source, auto& verdict) {
        items.run_fixed(source, verdict, item_bits, marks.gaps(0));
      });
    }
  }

 private:
  Storage& storage_;
  const detail::Stream& input_;
};

}  // namespace warpbits
