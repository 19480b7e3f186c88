// A BlockReader that skips the padding after each of the input's segments.
#pragma once

#include <warpbits/detail/item_loop.cuh>
#include <warpbits/detail/segment_marks.cuh>
#include <warpbits/detail/tile_reader.cuh>
#include <warpbits/thread_reader.cuh>
#include <warpbits/tile.cuh>

namespace warpbits {

// The calls are BlockReader's, with at most 32 items a thread. Both want a tile from `next_tile`,
// unless the input has an index and the tile a multiple of 4,096 items.
template <class Order, int Threads, int QueueBytes, Rounds MaxRounds = Rounds::kAny>
class SegmentReader {
  template <bool FixedWidth, class Tile>
  using TileReader = detail::TileReader<Order, Threads, QueueBytes, MaxRounds, FixedWidth, Tile>;

 public:
  class Storage {
    friend SegmentReader;
    detail::TileStorage<Threads, QueueBytes, detail::kStagingSlackBytes> tile;
    detail::MarkStorage<Threads> marks;
  };

  WARPBITS_DEVICE SegmentReader(Storage& storage, const Input& input)
      : storage_(storage), input_(input) {}
  // It keeps a reference, so the stream cannot be a temporary.
  SegmentReader(Storage&, const Input&&) = delete;

  template <class Tile, class ItemBits, class Consume>
  WARPBITS_DEVICE bool read(const Tile& tile, ItemBits item_bits, Consume consume) {
    TileReader<false, Tile> reader(storage_.tile, input_, tile);
    if (!reader.begin(/*scans*/ true, /*segments*/ true)) return false;
    const detail::SegmentMarks marks(storage_.marks, input_, tile, 0);
    const detail::PaddedOffsets offsets = marks.offsets();
    const auto bounded_bits = [&](int i) { return detail::bounded_bits(item_bits, i); };
    const u64 move = marks.lengths().measure(bounded_bits).move;
    const detail::Scanned scanned = storage_.tile.scan(move, offsets);
    const u64 start = reader.locate(offsets, scanned.total);
    const detail::ItemLoop<Order, ThreadReader, Tile, Consume> items{tile, consume};
    return reader.read_placed(
        start, detail::padded_span(offsets, start, scanned, move),
        [&](auto& source, auto& verdict) { items.run(source, verdict, marks.gaps(0)); });
  }

  template <class Tile, class Consume>
  WARPBITS_DEVICE bool read_fixed(const Tile& tile, u32 item_bits, Consume consume) {
    TileReader<true, Tile> reader(storage_.tile, input_, tile);
    if (!reader.begin(/*scans*/ true, /*segments*/ true)) return false;
    const detail::SegmentMarks marks(storage_.marks, input_, tile, item_bits);
    const detail::ItemLoop<Order, ThreadReader, Tile, Consume> items{tile, consume};
    return reader.read_counted(marks.fixed_bit_count(), [&](auto& source, auto& verdict) {
      items.run_fixed(source, verdict, item_bits, marks.gaps(0));
    });
  }

 private:
  Storage& storage_;
  const detail::Stream& input_;
};

}  // namespace warpbits
