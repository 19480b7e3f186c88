// Reads one dense stream into all the threads of a grid: the mirror of BlockWriter.
#pragma once

#include <warpbits/detail/item_loop.cuh>
#include <warpbits/detail/tile_reader.cuh>
#include <warpbits/thread_reader.cuh>
#include <warpbits/tile.cuh>

namespace warpbits {

// All threads of the block make each call, once for each tile and stream. A call starts and ends
// with a barrier, so its storage can be used for something else on either side.
//
// `consume(bits, i)` reads the fields of the thread's item `i` from `bits`, a ThreadReader. It is
// run once for each item, in order. If the tile cannot be read, as when it reaches past the
// stream's end, it is not run at all: the launch fails, and the call returns false in every thread.
// A tile with a ticket must still go to the kernel's other streams then.
//
// A tile with more bits than `QueueBytes` holds is read from global memory, more slowly.
template <class Order, int Threads, int QueueBytes, Rounds MaxRounds = Rounds::kAny>
class BlockReader {
  template <bool FixedWidth, class Tile>
  using TileReader = detail::TileReader<Order, Threads, QueueBytes, MaxRounds, FixedWidth, Tile>;

 public:
  // Place it in shared memory, aligned to 16 bytes. It needs no initialising.
  class Storage {
    friend BlockReader;
    detail::TileStorage<Threads, QueueBytes, detail::kStagingSlackBytes> tile;
  };

  WARPBITS_DEVICE BlockReader(Storage& storage, const Input& input)
      : storage_(storage), input_(input) {}
  // It keeps a reference, so the stream cannot be a temporary.
  BlockReader(Storage&, const Input&&) = delete;

  // Items of `item_bits(i)` bits. The tile is from `next_tile`, unless the input has an index and
  // the tile a multiple of 4,096 items.
  template <class Tile, class ItemBits, class Consume>
  WARPBITS_DEVICE bool read(const Tile& tile, ItemBits item_bits, Consume consume) {
    TileReader<false, Tile> reader(storage_.tile, input_, tile);
    if (!reader.begin(/*scans*/ true, /*segments*/ false)) return false;
    u64 bit_count = 0;
    tile.for_each([&](int i) { bit_count += detail::bounded_bits(item_bits, i); });
    const detail::ItemLoop<Order, ThreadReader, Tile, Consume> items{tile, consume};
    return reader.read_counted(bit_count,
                               [&](auto& source, auto& verdict) { items.run(source, verdict); });
  }

  // Items of exactly `item_bits` each. There is no scan or waiting, so any tile will do.
  template <class Tile, class Consume>
  WARPBITS_DEVICE bool read_fixed(const Tile& tile, u32 item_bits, Consume consume) {
    TileReader<true, Tile> reader(storage_.tile, input_, tile);
    if (!reader.begin(/*scans*/ false, /*segments*/ false)) return false;
    const detail::ItemLoop<Order, ThreadReader, Tile, Consume> items{tile, consume};
    const u64 start = detail::locate_fixed(input_, tile, item_bits, Fault::kStreamTooShort);
    const detail::Span span = detail::fixed_thread_span(tile, item_bits);
    detail::prefetch_in_bursts(input_, tile.index(), start, span.total);
    return reader.read_placed(start, span, [&](auto& source, auto& verdict) {
      items.run_fixed(source, verdict, item_bits);
    });
  }

 private:
  Storage& storage_;
  const detail::Stream& input_;
};

}  // namespace warpbits
