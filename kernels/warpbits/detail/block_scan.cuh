// An exclusive prefix scan over a block. Each warp scans its own values, and then adds the totals
// of the warps before it.
#pragma once

#include <warpbits/detail/warp_scan.cuh>

namespace warpbits::detail {

struct Scanned {
  // The values of all earlier threads, combined.
  u64 before;
  u64 total;
};

template <int Threads>
struct BlockScan {
  static constexpr int kWarps = Threads / kWarpLanes;

  u64 warp_totals[kWarps];

  // Every thread of the block calls it. It contains one barrier.
  template <class Operation>
  WARPBITS_DEVICE Scanned operator()(u64 value, Operation combine) {
    const int lane = lane_index();
    const int warp = thread_index() / kWarpLanes;
    const u64 lanes_before = warp_scan(value, combine);
    if (lane == kWarpLanes - 1) warp_totals[warp] = combine(lanes_before, value);
    sync_block();

    const u64 warp_total = lane < kWarps ? warp_totals[lane] : 0;
    if (all_narrow(warp_total)) {
      const u32 warps_before = warp_sum(lane < warp ? static_cast<u32>(warp_total) : 0);
      return {warps_before + static_cast<u32>(lanes_before),
              warp_sum(static_cast<u32>(warp_total))};
    }
    const u64 warps = shuffle_scan<kWarps>(warp_total, combine);
    const u64 warps_before = shuffle(warps, larger(warp, 1) - 1);
    return {combine(warp ? warps_before : 0, lanes_before), shuffle(warps, kWarps - 1)};
  }
};

}  // namespace warpbits::detail
