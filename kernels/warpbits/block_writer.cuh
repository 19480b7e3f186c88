// Writes one dense stream from all the threads of a grid, in the order of their items.
#pragma once

#include <warpbits/detail/code_index.cuh>
#include <warpbits/detail/item_loop.cuh>
#include <warpbits/detail/tile_writer.cuh>
#include <warpbits/thread_writer.cuh>
#include <warpbits/tile.cuh>

namespace warpbits {

// All threads of the block make each call, once for each tile and stream. A call starts and ends
// with a barrier, so its storage can be used for something else on either side.
//
// `emit(bits, i)` writes the fields of the thread's item `i` to `bits`, a ThreadWriter. It may be
// run several times, and must write the same fields each time.
//
// A tile with more bits than `QueueBytes` holds drains in several rounds, with the same bytes.
template <class Order, int Threads, int QueueBytes, Rounds MaxRounds = Rounds::kAny>
class BlockWriter {
  template <bool FixedWidth, class Tile>
  using TileWriter = detail::TileWriter<Order, Threads, QueueBytes, MaxRounds, FixedWidth, Tile>;

 public:
  // Place it in shared memory, aligned to 16 bytes. It needs no initialising.
  class Storage {
    friend BlockWriter;
    detail::TileStorage<Threads, QueueBytes> tile;
  };

  WARPBITS_DEVICE BlockWriter(Storage& storage, const Output& output)
      : storage_(storage), output_(output) {}
  // It keeps a reference, so the stream cannot be a temporary.
  BlockWriter(Storage&, const Output&&) = delete;

  // Items of any length. The tile is from `next_tile`.
  template <class Tile, class Emit>
  WARPBITS_DEVICE void write(const Tile& tile, Emit emit) {
    count_and_write(tile, emit, [](u64) {});
  }

  // The same for variable-length codes. An index also gets the length of each run of 64 items,
  // which a CodeReader needs. A thread has 2, 4, 8, 16, 32 or 64 items, and the tile a multiple of
  // 256.
  template <class Tile, class Emit>
  WARPBITS_DEVICE void write_codes(const Tile& tile, Emit emit) {
    count_and_write(tile, emit,
                    [&](u64 bit_count) { detail::write_run_lengths(output_, tile, bit_count); });
  }

  // Items of exactly `item_bits` each. There is no counting, scan or waiting, so any tile will do.
  template <class Tile, class Emit>
  WARPBITS_DEVICE void write_fixed(const Tile& tile, u32 item_bits, Emit emit) {
    TileWriter<true, Tile> writer(storage_.tile, output_, tile);
    const detail::Span span = detail::fixed_thread_span(tile, item_bits);
    if (!writer.begin({detail::kFixedTileCells, /*segments*/ false}, span.total)) return;
    const u64 start = detail::locate_fixed(output_, tile, item_bits, Fault::kOutputTooSmall);
    detail::sync_block();
    const detail::ItemLoop<Order, ThreadWriter, Tile, Emit> items{tile, emit};
    writer.write_placed(
        start, span, [&](auto& sink, auto& verdict) { items.run_fixed(sink, verdict, item_bits); },
        /*all_empty*/ item_bits == 0);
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
