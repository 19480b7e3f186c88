// BlockWriter, with which the thread blocks of a grid write one stream in parallel. The items
// appear in the stream in order, with no gaps between them.
#pragma once

#include <warpbits/detail/code_index.cuh>
#include <warpbits/detail/item_loop.cuh>
#include <warpbits/detail/tile_writer.cuh>
#include <warpbits/thread_writer.cuh>
#include <warpbits/tile.cuh>

namespace warpbits {

// Writes one tile of a stream from the fields that each thread emits.
//
// Every thread of the block must make the same call, once for each tile and stream. A call starts
// and ends with a barrier, so the storage can serve another purpose before and after it.
//
// Each call takes a function `emit(bits, i)`, which writes the fields of the thread's item `i` to
// `bits`, a ThreadWriter. It may run several times for one item, for example once to count the bits
// and once to write them. It must write the same fields each time, and must not contain a barrier
// or a shuffle.
//
// `Order` is Lsb or Msb, and `Threads` is the block size. `QueueBytes`, a multiple of 128, is the
// size of the buffer in shared memory. A tile that does not fit in it is written in several rounds,
// which gives the same bytes, or is a fault if `MaxRounds` is `Rounds::kOne`.
template <class Order, int Threads, int QueueBytes, Rounds MaxRounds = Rounds::kAny>
class BlockWriter {
  template <bool FixedWidth, class Tile>
  using TileWriter = detail::TileWriter<Order, Threads, QueueBytes, MaxRounds, FixedWidth, Tile>;

 public:
  // The writer's working memory. Place it in shared memory, aligned to 16 bytes. It needs no
  // initialising.
  class Storage {
    friend BlockWriter;
    detail::TileStorage<Threads, QueueBytes> tile;
  };

  WARPBITS_DEVICE BlockWriter(Storage& storage, const Output& output)
      : storage_(storage), output_(output) {}
  // The writer keeps a reference to the Output, which therefore cannot be a temporary.
  BlockWriter(Storage&, const Output&&) = delete;

  // Writes items of any length. The tile must come from `next_tile`.
  template <class Tile, class Emit>
  WARPBITS_DEVICE void write(const Tile& tile, Emit emit) {
    count_and_write(tile, emit, [](u64) {});
  }

  // Writes items in a variable-length code. It works like `write`, and if the output has an index
  // it also stores there the length of each run of 64 items, which a CodeReader needs. Each thread
  // must have 2, 4, 8, 16, 32 or 64 items, and the tile size must be a multiple of 256 items.
  template <class Tile, class Emit>
  WARPBITS_DEVICE void write_codes(const Tile& tile, Emit emit) {
    count_and_write(tile, emit,
                    [&](u64 bit_count) { detail::write_run_lengths(output_, tile, bit_count); });
  }

  // Writes items that are all `item_bits` long. The tile's offset follows from its number, so there
  // is no counting, scan or look-back, and the tile needs no ticket.
  template <class Tile, class Emit>
  WARPBITS_DEVICE void write_fixed(const Tile& tile, u32 item_bits, Emit emit) {
    TileWriter<true, Tile> writer(storage_.tile, output_, tile);
    const detail::Span span = detail::fixed_thread_span(tile, item_bits);
    // If every thread stores whole words and no others, the queue need not be cleared.
    const bool fills_words = Tile::kThreadItems % 32 == 0 && Tile::kItems * 4 <= QueueBytes &&
                             item_bits <= 32 && tile.tile_size() == Tile::kItems;
    if (!writer.begin({detail::kFixedTileCells, /*segments*/ false}, fills_words ? 0 : span.total))
      return;
    const detail::FixedPlace place(output_, tile, item_bits);
    const u64 start = place.start();
    detail::sync_block();
    const detail::ItemLoop<Order, ThreadWriter, Tile, Emit> items{tile, emit};
    writer.write_placed(
        start, span, [&](auto& sink, auto& verdict) { items.run_fixed(sink, verdict, item_bits); },
        /*all_empty*/ item_bits == 0);
    place.record(Fault::kOutputTooSmall);
  }

 private:
  template <class Tile, class Emit, class Counted>
  WARPBITS_DEVICE void count_and_write(const Tile& tile, Emit& emit, Counted counted) {
    TileWriter<false, Tile> writer(storage_.tile, output_, tile);
    if (!writer.begin({detail::kDenseTileCells, /*segments*/ false})) return;
    const detail::ItemLoop<Order, ThreadWriter, Tile, Emit> items{tile, emit};
    const u64 bit_count = items.count();
    counted(bit_count);
    writer.write_counted(
        bit_count, [&](auto& sink, auto& verdict) { items.run(sink, verdict); }, [](u64, u64) {});
  }

  Storage& storage_;
  const detail::Stream& output_;
};

}  // namespace warpbits
