// BlockReader, with which the thread blocks of a grid read one stream in parallel. It reads what a
// BlockWriter writes.
#pragma once

#include <warpbits/detail/item_loop.cuh>
#include <warpbits/detail/tile_reader.cuh>
#include <warpbits/thread_reader.cuh>
#include <warpbits/tile.cuh>

namespace warpbits {

// Reads one tile of a stream, and hands each thread the fields of its own items.
//
// Every thread of the block must make the same call, once for each tile and stream. A call starts
// and ends with a barrier, so the storage can serve another purpose before and after it.
//
// Each call takes a function `consume(bits, i)`, which reads the fields of the thread's item `i`
// from `bits`, a ThreadReader. It runs once for each item, in order.
//
// If the tile cannot be read, for example because it reaches past the end of the stream, `consume`
// does not run, the launch fails, and the call returns false in every thread. If that tile came
// from `next_tile`, the block must still pass it to the readers and writers of the kernel's other
// streams, because later tiles wait for it there.
//
// `Order` is Lsb or Msb, and `Threads` is the block size. `QueueBytes`, a multiple of 128, is the
// size of the buffer in shared memory. A tile that does not fit in it is read from global memory,
// which is slower, or is a fault if `MaxRounds` is `Rounds::kOne`.
template <class Order, int Threads, int QueueBytes, Rounds MaxRounds = Rounds::kAny>
class BlockReader {
  template <bool FixedWidth, class Tile>
  using TileReader = detail::TileReader<Order, Threads, QueueBytes, MaxRounds, FixedWidth, Tile>;

 public:
  // The reader's working memory. Place it in shared memory, aligned to 16 bytes. It needs no
  // initialising.
  class Storage {
    friend BlockReader;
    detail::TileStorage<Threads, QueueBytes, detail::kStagingSlackBytes> tile;
  };

  WARPBITS_DEVICE BlockReader(Storage& storage, const Input& input)
      : storage_(storage), input_(input) {}
  // The reader keeps a reference to the Input, which therefore cannot be a temporary.
  BlockReader(Storage&, const Input&&) = delete;

  // Reads items of varying lengths, where `item_bits(i)` gives the length of the thread's item `i`.
  // The tile must come from `next_tile`, unless the input has an index and the tile size is a
  // multiple of 4,096 items.
  template <class Tile, class ItemBits, class Consume>
  WARPBITS_DEVICE bool read(const Tile& tile, ItemBits item_bits, Consume consume) {
    TileReader<false, Tile> reader(storage_.tile, input_, tile);
    if (!reader.begin(/*scans*/ true, /*segments*/ false)) return false;
    u64 bit_count = 0;
    if constexpr (detail::kMeasuredGroup<Consume> > 0) {
      bit_count = consume.bit_count;
    } else {
      tile.for_each([&](int i) { bit_count += detail::bounded_bits(item_bits, i); });
    }
    const detail::ItemLoop<Order, ThreadReader, Tile, Consume> items{tile, consume};
    return reader.read_counted(bit_count,
                               [&](auto& source, auto& verdict) { items.run(source, verdict); });
  }

  // Reads items that are all `item_bits` long. The tile's offset follows from its number, so no
  // block waits for another and the tile needs no ticket.
  template <class Tile, class Consume>
  WARPBITS_DEVICE bool read_fixed(const Tile& tile, u32 item_bits, Consume consume) {
    TileReader<true, Tile> reader(storage_.tile, input_, tile);
    if (!reader.begin(/*scans*/ false, /*segments*/ false)) return false;
    const detail::ItemLoop<Order, ThreadReader, Tile, Consume> items{tile, consume};
    const detail::FixedPlace place(input_, tile, item_bits);
    const u64 start = place.start();
    place.record(Fault::kStreamTooShort);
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
