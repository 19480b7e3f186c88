// Interpolates a tile's cells in place. `src/layout/compact/passes.rs` lists the same passes.
#pragma once

#include <library/compact/workspace.cuh>

namespace warpbits::library::compact {

struct alignas(Vector) Pass {
  // Gives the known value before each new one. The low half is the offset of its cell in bytes, and
  // the high half is its place in its line.
  Lattice points;
  // The bytes from a new value's cell to that of the nearest known one.
  i32 distance;
  // The number of its first residual, and how many it has.
  u32 first;
  u32 count;
  // The place of a line's last known value, in the high half.
  i32 last_place;
  u32 shift;
  u32 is_cubic;

  // Rebuilds every `stride`th value. `residual(number, cell, prediction, shift)` gives each one's
  // residual.
  template <bool IsCubic, class Residual>
  WARPBITS_DEVICE void run(u32* cells, u32 stride, Residual residual) const {
    constexpr i32 kPlace = 1 << 16;
#pragma unroll 1
    for (u32 point = thread_index(); point < count; point += stride) {
      const i32 both = points[point];
      u8* const known = reinterpret_cast<u8*>(cells) + (both & (kPlace - 1));
      const auto at = [&](i32 halves) -> u32& {
        return *reinterpret_cast<u32*>(known + halves * distance);
      };
      const u32 before = at(0);
      // This is where a straight line through the two values before would lead.
      const u32 ahead = IsCubic && both >= kPlace ? 2 * before - at(-2) : before;
      const u32 after = both < last_place ? at(2) : ahead;
      u32 sum = 8 * (before + after);
      if constexpr (IsCubic) {
        // The cubic is the straight line plus the bends on both sides. At an end, one bend counts
        // twice.
        const u32 bend_before = both >= kPlace ? ahead - after : 0;
        const u32 bend_after =
            both < last_place - kPlace ? 2 * after - before - at(4) : bend_before;
        sum += (both >= kPlace ? bend_before : bend_after) + bend_after;
      }
      const u32 prediction = static_cast<i32>(sum) >> 4;
      at(1) = prediction + (residual(first + point, at(1), prediction, shift) << shift);
    }
  }
};

class Interpolation {
 public:
  // Lists the passes, with a lane for each. One whole warp calls it.
  WARPBITS_DEVICE void plan(const Box& box, Predictor how) {
    u32 levels[3], level_sum = 0;
#pragma unroll
    for (int axis = 0; axis < 3; ++axis)
      level_sum += levels[axis] = bit_length(box.extents[axis] - 1);
    const u32 own = lane_index();
    if (own == 0) pass_count_ = level_sum;
    if (own >= level_sum) return;
    int chosen = -1;
#pragma unroll 1
    for (u32 pass = 0; pass <= own; ++pass) {
      u32 most = 0;
      const int previous = chosen;
#pragma unroll
      for (int axis = 2; axis >= 0; --axis) {
        levels[axis] -= axis == previous;
        const u32 urgency = 4 * levels[axis] + how.roughness(axis);
        if (levels[axis] && urgency >= most) most = urgency, chosen = axis;
      }
    }
    Pass pass{};
    u32 counts[3], strides[3];
    pass.first = pass.count = 1;
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) {
      const u32 last = box.extents[axis] - 1;
      pass.first *= counts[axis] = (last >> levels[axis]) + 1;
      strides[axis] = sizeof(u32) * box.distance(axis) << levels[axis];
      if (axis == chosen) {
        pass.last_place = (counts[axis] - 1) << 16;
        pass.distance = strides[axis] / 2;
        counts[axis] = (last >> (levels[axis] - 1)) + 1 - counts[axis];
        strides[axis] += 1 << 16;
      }
      pass.count *= counts[axis];
    }
    pass.points = Lattice(counts, strides);
    pass.shift =
        kFractionBits - (how.is_tapered() ? (level_sum - own >= 7) + (level_sum - own >= 10) : 0);
    pass.is_cubic = how.axes() >> chosen & 1;
    passes_[own] = pass;
  }

  // Rebuilds the cells. Every thread of the block calls it, after a barrier, and it ends with one.
  template <class Residual>
  WARPBITS_DEVICE void run(u32* cells, Residual residual) const {
    if (thread_index() == 0) cells[0] = residual(0, cells[0], 0, kFractionBits) << kFractionBits;
    // One warp makes the first few passes alone, which spares the others a barrier for each.
    constexpr u32 kMaxAlone = 2 * kWarpLanes;
    const bool is_first_warp = warp_index() == 0;
#pragma unroll 1
    for (u32 number = 0; number < pass_count_; ++number) {
      const bool is_alone = passes_[number].first <= kMaxAlone;
      if (is_alone && !is_first_warp) continue;
      is_alone ? sync_warp() : sync_block();
      const Pass pass = passes_[number];
      const u32 stride = is_alone ? kWarpLanes : kTileThreads;
      pass.is_cubic ? pass.run<true>(cells, stride, residual)
                    : pass.run<false>(cells, stride, residual);
    }
    sync_block();
  }

 private:
  Pass passes_[15];
  u32 pass_count_;
};

}  // namespace warpbits::library::compact
