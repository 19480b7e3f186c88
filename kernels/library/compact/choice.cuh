// Chooses a tile's predictor from a sample of its cells, with a thread for each sample.
// `src/layout/compact/choice.rs` makes the same choice, and explains it.
#pragma once

#include <library/compact/plan.cuh>

namespace warpbits::library::compact {

// Rounds a fine cell to whole steps.
WARPBITS_DEVICE u32 coarsened(u32 cell) {
  return static_cast<i32>(cell + kStep / 2) >> kFractionBits;
}

struct Choice {
  Predictor predictor;
  u32 seed;
};

// The cells of the lowest code, of the highest, and of the code that is nearest to zero.
struct CellRange {
  bool is_fine;
  i32 lowest;
  i32 highest;
  i32 nearest_to_zero;

  WARPBITS_DEVICE bool is_within_step() const { return is_fine && highest - lowest < kStep; }
  WARPBITS_DEVICE u32 coarse(u32 cell) const { return is_fine ? coarsened(cell) : cell; }
};

class Chooser {
 public:
  // Measures the costs. Every thread of the block calls it, and it ends with a barrier.
  WARPBITS_DEVICE void measure(const Workspace& space, CellRange range) {
    if (range.is_within_step()) return;
    constexpr u32 kStretchLen = 8;
    const u32 stretch = thread_index() / kStretchLen, len = space.box.len;
    const u32 shares[3] = {8 * stretch, 157 * stretch + 64, 105 * stretch + 128};
    u32 reaches[3], distances[3], first = 0;
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) {
      reaches[axis] = smaller((space.box.extents[axis] - 1) / 2, 3u),
      distances[axis] = space.box.distance(axis);
      const u32 span = space.box.extents[axis] - 2 * reaches[axis];
      const u32 room = axis == 2 ? larger(span, +kStretchLen) - (kStretchLen - 1) : span;
      first += (reaches[axis] + shares[axis] % 256 * room / 256) * distances[axis];
    }
    const auto at = [&](i32 offset) {
      const u32 value = smaller<u32>(larger(static_cast<i32>(first) + offset, 0), len - 1) +
                        thread_index() % kStretchLen;
      return value < len ? space.cells[value] : 0;
    };
    // Each lane keeps the warp's sum of one cost.
    u32 kept = 0;
    const auto add_cost = [&](int cost, u32 error, float floor) {
      const float size = fused(magnitude(static_cast<float>(static_cast<i32>(error))), 4.0f, floor);
      const u32 sum = warp_sum((to_bits(size) >> 15) - (to_bits(floor) >> 15));
      if (lane_index() == cost) kept = sum;
    };

    u32 corners[8];
#pragma unroll
    for (u32 axes = 0; axes < 8; ++axes) {
      corners[axes] = range.coarse(at(0 - ((axes >> 2) * distances[0] +
                                           (axes >> 1 & 1) * distances[1] + (axes & 1)))) -
                      range.coarse(range.nearest_to_zero);
    }
#pragma unroll
    for (u32 bit = 1; bit < 8; bit *= 2) {
#pragma unroll
      for (u32 axes = 0; axes < 8; ++axes) {
        if (axes & bit) corners[axes] = corners[axes ^ bit] - corners[axes];
      }
    }
#pragma unroll
    for (int axes = 0; axes < 8; ++axes) add_cost(axes, corners[axes], 1);
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) {
      if (!range.is_fine || !reaches[axis]) continue;
      const i32 distance = distances[axis];
      const u32 own = at(0), inner = at(-distance) + at(distance),
                error = own - (static_cast<i32>(inner) >> 1);
      const u32 curve = static_cast<i32>(9 * inner - at(-3 * distance) - at(3 * distance)) >> 4;
      add_cost(kLinear + axis, error, kStep);
      add_cost(kDetailed + axis, error, kStep / 8);
      add_cost(kCubic + axis, reaches[axis] < 3 ? error : own - curve, kStep);
    }
    if (lane_index() < kCosts) costs_[thread_index() / kWarpLanes][lane_index()] = kept;
    sync_block();
  }

  // One whole warp calls it, after `measure`.
  WARPBITS_DEVICE Choice choose(const Workspace& space, CellRange range) const {
    if (range.is_within_step())
      return {{1}, static_cast<u32>(range.lowest + range.highest + 1) / 2};
    i32 own = 0;
#pragma unroll
    for (u32 warp = 0; warp < kTileWarps; ++warp) own += costs_[warp][lane_index() % kCosts];
    const u32(&extents)[3] = space.box.extents;
    const i32 set_count = 1 << ((extents[0] > 1) + (extents[1] > 1) + (extents[2] > 1)),
              lane = lane_index();
    const i32 best =
        warp_min(lane < set_count ? (own + kMinSaving * count_ones(lane)) * 8 + lane : 0x7fffffff);
    const u32 axes = best % 8;
    if (range.is_fine) {
      u32 bits = 1;
      const i32 cost = interpolation_cost(extents, own, bits);
      const bool is_tapered =
          cost < kLowCost && range.highest - range.lowest < kMaxInterpolatedSteps / 4 * kStep;
      if (cost < larger(+kLowCost, best / 8 + kBit / 10))
        return {{bits | is_tapered << 4}, space.cells[0]};
    }
    return {{reverse_bits(axes) >> 28},
            range.coarse(axes ? space.cells[0] : range.nearest_to_zero)};
  }

 private:
  // The first costs are those of differences, for each set of axes, with the last axis in the
  // lowest bit.
  static constexpr int kLinear = 8, kCubic = 11, kDetailed = 14, kCosts = 17;
  static constexpr i32 kBit = 1 << 16, kMinSaving = kBit / 50, kLowCost = kBit * 13 / 10,
                       kUnmeasured = 20 * kBit;

  // Each lane passes one of the costs. It adds the best way to interpolate to the predictor's
  // `bits`.
  static WARPBITS_DEVICE i32 interpolation_cost(const u32 (&extents)[3], i32 own, u32& bits) {
    i32 costs[3], detailed[3];
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) {
      const i32 linear = shuffle(own, kLinear + axis), cubic = shuffle(own, kCubic + axis),
                fine = shuffle(own, kDetailed + axis);
      bits |= (cubic + kMinSaving < linear) << (1 + axis);
      costs[axis] = extents[axis] > 2 ? smaller(linear, cubic) : +kUnmeasured;
      detailed[axis] = extents[axis] > 2 ? fine : +kUnmeasured;
    }
    const i32 least = smaller(detailed[0], smaller(detailed[1], detailed[2]));
    u32 spacings[3] = {1, 1, 1};
#pragma unroll
    for (int axis = 0; axis < 3; ++axis)
      bits |= smaller((detailed[axis] - least + kBit / 4) / (kBit / 2), 15) << (5 + 4 * axis);
    i32 total = 0;
#pragma unroll 1
    for (int pass = 1; pass <= 6; ++pass) {
      const i32 cheapest = smaller(costs[0], smaller(costs[1], costs[2]));
      const int chosen = costs[0] == cheapest ? 0 : costs[1] == cheapest ? 1 : 2;
      total += smaller(cheapest, +kUnmeasured) >> smaller(pass, 5);
#pragma unroll
      for (int axis = 0; axis < 3; ++axis) {
        if (axis == chosen)
          costs[axis] = (spacings[axis] *= 2) < extents[axis] ? cheapest + kBit : +kUnmeasured;
      }
    }
    return total;
  }

  i32 costs_[kTileWarps][kCosts];
};

}  // namespace warpbits::library::compact
