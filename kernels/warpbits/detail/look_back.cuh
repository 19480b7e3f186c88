// A prefix scan over tiles in one pass, by decoupled look-back (Merrill and Garland, 2016).
//
// Each tile publishes its own value at once. One of its warps then walks back over earlier tiles,
// combining theirs, until it meets a tile that already knows its prefix. Tiles are handed out by
// ticket, so every tile waited for belongs to a block that is running.
//
// A cell holds its state and its value in one word, so relaxed accesses need no fence.
#pragma once

#include <warpbits/detail/tuning.cuh>
#include <warpbits/detail/warp_scan.cuh>

namespace warpbits::detail {

// One cell for each tile, `stride` cells apart.
struct TileCells {
  u64* first;
  u32 stride;

  WARPBITS_DEVICE u64* of(u32 tile) const { return first + u64{tile} * stride; }
};

class LookBack {
 public:
  enum State : u64 {
    kUnknown = 0,
    // The value is the tile's own.
    kPartial = 1ull << 62,
    // The value covers this tile and every earlier one that matters.
    kComplete = 2ull << 62,
  };

  // `cells` start as zeros.
  WARPBITS_DEVICE LookBack(TileCells cells, u32 tile) : cells_(cells), tile_(tile) {}

  // Values have 62 bits. One thread of the tile makes all its calls, which keeps them in order.
  WARPBITS_DEVICE void publish(State state, u64 value) const {
    store_relaxed(cells_.of(tile_), state | value);
  }

  // Combines `initial` and the values of all earlier tiles. A whole warp calls it, and asks for
  // `Rows` times 32 cells in each trip to memory.
  template <int Rows, class Operation>
  WARPBITS_DEVICE u64 prefix(u64 initial, Operation combine) const {
    // Lane 31 looks at the newest tile not yet accounted for.
    i32 tile = static_cast<i32>(tile_) - kWarpLanes + lane_index();
    u64 nearer = 0;
    while (true) {
      u64 rows[Rows];
#pragma unroll
      for (int row = 0; row < Rows; ++row) {
        const i32 earlier = tile - row * kWarpLanes;
        rows[row] = earlier < 0 ? kComplete | initial : load_relaxed(cells_.of(earlier));
      }
#pragma unroll
      for (int row = 0; row < Rows; ++row) {
        const u64 value = rows[row] & (kPartial - 1);
        const int first_partial = kWarpLanes - leading_zeros(ballot(rows[row] >= kComplete));
        const bool counts = lane_index() >= first_partial;
        if (ballot(counts && rows[row] == kUnknown)) {
          pause(kPollPauseNanoseconds);
          break;
        }
        nearer = combine(warp_reduce(counts ? value : 0, combine), nearer);
        if (first_partial) return combine(shuffle(value, first_partial - 1), nearer);
        tile -= kWarpLanes;
      }
    }
  }

 private:
  TileCells cells_;
  u32 tile_;
};

}  // namespace warpbits::detail
