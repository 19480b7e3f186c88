// BatchOutput, BatchInput and BatchTiles, with which one launch writes or reads a stream for each
// of any number of arrays.
#pragma once

#include <warpbits/detail/batch/batch_tile.cuh>
#include <warpbits/detail/batch/tile_loop.cuh>

namespace warpbits {

// The kernel argument for a batch whose streams are each an Output or each an Input. Get one from a
// `BatchScratch`, in the Rust crate or in `host_batch.cuh`. It serves one launch.
template <class AnyStream>
class BatchArgument {
  template <int, int>
  friend class BatchTiles;
  template <class, int, int>
  friend class BatchScratch;

  explicit BatchArgument(const detail::batch::Batch& batch) : batch_(batch) {}

  detail::batch::Batch batch_;
};
using BatchOutput = BatchArgument<Output>;
using BatchInput = BatchArgument<Input>;

// Hands a block its tiles of a batch. Each array is divided as a Tile<Threads, Items> divides the
// items of a single launch, and even an empty one has a tile. The grid may have any size.
//
// Every thread of the block must make one call, which contains barriers. It runs
// `visit(tile, stream)` for each of the block's tiles. `stream` is the array's Output or Input,
// which `visit` must take by reference. The two work with any reader or writer, just as for a
// single stream. The tile has two more calls: `tile.array()` is the number of its array, and
// `tile.values<T>()` points to that array's items.
template <int Threads, int Items>
class BatchTiles {
 public:
  // Working memory, which must be in shared memory and in no union. It needs no initialising.
  class Storage {
    friend BatchTiles;
    detail::batch::LoopStorage loop;
  };

  // Gives tiles that have tickets, as `next_tile` does. `visit` must pass every tile to its writer
  // or reader, because later tiles wait for it.
  template <class AnyStream, class Visit>
  static WARPBITS_DEVICE void for_each(const BatchArgument<AnyStream>& batch, Storage& storage,
                                       Visit visit) {
    run<AnyStream, true>(batch.batch_, storage, visit);
  }

  // Gives tiles with no tickets, as `block_tile` does, which is faster where they are enough.
  template <class AnyStream, class Visit>
  static WARPBITS_DEVICE void for_each_block_tile(const BatchArgument<AnyStream>& batch,
                                                  Storage& storage, Visit visit) {
    run<AnyStream, false>(batch.batch_, storage, visit);
  }

 private:
  template <class AnyStream, bool Ticketed, class Visit>
  static WARPBITS_DEVICE void run(const detail::batch::Batch& batch, Storage& storage,
                                  Visit& visit) {
    using namespace detail;
    if (block_index() >= batch.max_tiles) return;
    if (!block_has_threads(Threads) || batch.tile_bytes != batch.item_bytes * Threads * Items) {
      return fail_all(batch);
    }
    detail::batch::TileLoop<AnyStream, Threads, Ticketed>::run(
        batch, storage.loop, [&](const detail::batch::Assignment& assignment, AnyStream& stream) {
          const detail::batch::BatchTile<Threads, Items> tile(
              batch, assignment, reinterpret_cast<Stream&>(stream), Ticketed);
          visit(tile, static_cast<const AnyStream&>(stream));
        });
  }

  static WARPBITS_DEVICE void fail_all(const detail::batch::Batch& batch) {
    if (detail::block_index() != 0 || detail::thread_index() != 0 || batch.tile_count() == 0)
      return;
#pragma unroll 1
    for (u32 array = 0; array < batch.array_count; ++array) {
      batch.status(array, batch.first_tiles[array])->fault =
          ~detail::fault_key(Fault::kWrongBlockSize, 0);
      if (batch.stream_offsets) batch.stream_offsets[array + 1] = 0;
    }
  }
};

}  // namespace warpbits
