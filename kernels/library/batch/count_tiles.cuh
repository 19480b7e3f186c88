// The first kernel of a batch. It numbers the tiles of all the arrays by a scan over their lengths.
// If fixed-width streams are written end to end, it finds their offsets in the same way.
//
// It is one block, so it needs no look-back and no scratch that has been cleared. Its time is small
// beside that of the main kernel, which has at least one block for each array.
#pragma once

#include <warpbits/detail/block_scan.cuh>

#include <library/batch/batch.cuh>

namespace warpbits::library::batch {

struct CountTiles {
  static constexpr int kThreads = 1024;
  static constexpr int kMinBlocks = 1;
  // The consecutive arrays that a thread takes in each round.
  static constexpr int kThreadArrays = 4;
  using Arguments = Batch;
  using Storage = BlockScan<kThreads>;

  static WARPBITS_DEVICE void run(const Batch& batch, Storage& scan) {
    // Even an empty array has a tile, which records the end of its stream.
    const u64 tile_count = scan_arrays(batch, scan, batch.first_tiles, [&](u64 byte_len) {
      return byte_len ? (byte_len - 1) / batch.tile_bytes + 1 : 1;
    });
    if (batch.stream_offsets && !batch.places_streams_late()) {
      scan_arrays(batch, scan, batch.stream_offsets, [&](u64 byte_len) {
        return word_bytes(byte_len / batch.item_bytes * batch.item_bits);
      });
    }
    if (thread_index() != 0) return;
    batch.counters[kTicketCell] = 0;
    batch.counters[kTileCountCell] = tile_count;
    if (batch.stream_offsets) batch.stream_offsets[0] = 0;
  }

 private:
  // Stores in `sums[i]` the sum of `size(byte_len)` over the arrays before array `i`, for each `i`
  // up to and including the number of arrays. Returns the last of these sums.
  template <class Size>
  static WARPBITS_DEVICE u64 scan_arrays(const Batch& batch, Storage& scan, u64* sums, Size size) {
    const AddBits add;
    u64 earlier_rounds = 0;
    for (u64 round = 0; round < batch.array_count; round += kThreads * kThreadArrays) {
      const u64 first = round + thread_index() * kThreadArrays;
      u64 sizes[kThreadArrays], own = 0;
#pragma unroll
      for (int i = 0; i < kThreadArrays; ++i) {
        sizes[i] = first + i < batch.array_count ? batch.values.byte_lens[first + i] : 0;
      }
#pragma unroll
      for (int i = 0; i < kThreadArrays; ++i) {
        sizes[i] = first + i < batch.array_count ? size(batch.tiled_bytes(sizes[i])) : 0;
        own = add(own, sizes[i]);
      }
      const auto [before, total] = scan(own, add);
      u64 sum = add(earlier_rounds, before);
#pragma unroll
      for (int i = 0; i < kThreadArrays; ++i) {
        if (first + i < batch.array_count) sums[first + i] = sum;
        sum = add(sum, sizes[i]);
      }
      earlier_rounds = add(earlier_rounds, total);
      sync_block();
    }
    if (thread_index() == 0) sums[batch.array_count] = earlier_rounds;
    return earlier_rounds;
  }
};

}  // namespace warpbits::library::batch
