// The shared memory that the block, segment and code readers and writers all need.
#pragma once

#include <warpbits/detail/block_scan.cuh>
#include <warpbits/rounds.cuh>

namespace warpbits::detail {

template <int Threads, int QueueBytes, int SlackBytes = 0>
struct TileStorage {
  static_assert(Threads % 32 == 0 && Threads >= 32 && Threads <= 1024,
                "make the thread count a multiple of 32, from 32 to 1024");
  static_assert(QueueBytes % 128 == 0 && QueueBytes >= 128 && QueueBytes <= 1 << 20,
                "make the queue's size a multiple of 128 bytes, from 128 to what a block can have");

  Vector queue[(QueueBytes + SlackBytes) / sizeof(Vector)];
  BlockScan<Threads> scan;
  u64 tile_start;
};

}  // namespace warpbits::detail
