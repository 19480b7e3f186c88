// Converts a frame's codes to residuals by subtracting a prediction, and back, in place. All 32
// lanes call these functions.
#pragma once

#include <library/adaptive/blocks.cuh>

namespace warpbits::library::adaptive {

template <class Code>
struct Prediction {
  u32 predictor;
  // The predictor's state before the first value: the previous code, and the previous difference.
  Code seed;
  Code slope;

  // Returns the predictor that gives the second block of each lane the fewest bits. The second
  // block is the sample because the codes before it are in the lane's own registers.
  static WARPBITS_DEVICE Prediction choose(const Group<Code>& codes) {
    using Offset = Signed<Code>;
    const Code first = shuffle(codes[0], 0);
    Classifier<Code> deltas, seconds, offsets;
    const auto delta = [&](int i) { return codes[kBlockValues + i] - codes[kBlockValues + i - 1]; };
    deltas.include_block(delta);
    seconds.include_block([&](int i) { return delta(i) - delta(i - 1); });
    Offset lowest = codes[kBlockValues] - first, highest = lowest;
#pragma unroll
    for (int i = kBlockValues; i < 2 * kBlockValues; ++i) {
      lowest = smaller<Offset>(lowest, codes[i] - first);
      highest = larger<Offset>(highest, codes[i] - first);
    }
    const Offset midpoint = (lowest >> 1) + (highest >> 1) + ((lowest | highest) & 1);
    const Code centre = mean_of_lanes(midpoint);
    offsets.include(lowest - centre);
    offsets.include(highest - centre);

    const u32 delta_cost = warp_sum(deltas.width());
    const u32 constant_cost = warp_sum(offsets.width());
    const Code slope = shuffle(codes[1] - codes[0], 0);
    if (warp_sum(seconds.width()) < smaller(delta_cost, constant_cost)) {
      return {kSecondDelta, first - slope, slope};
    }
    return constant_cost < delta_cost ? Prediction{kConstant, first + centre, 0}
                                      : Prediction{kDelta, first, 0};
  }

  // The fewest bytes that can hold either of the seed and the slope, in two's complement.
  WARPBITS_DEVICE u32 seed_bytes() const {
    return (bit_length(bit_transitions(seed) | bit_transitions(slope)) + 7) / 8;
  }

  WARPBITS_DEVICE void subtract(Group<Code>& codes) const {
    if (predictor == kConstant) return add_to_all(codes, 0 - seed);
    take_differences(codes, seed);
    if (predictor == kSecondDelta) take_differences(codes, slope);
  }

  WARPBITS_DEVICE void add(Group<Code>& residuals) const {
    if (predictor == kConstant) return add_to_all(residuals, seed);
    if (predictor == kSecondDelta) take_sums(residuals, slope);
    take_sums(residuals, seed);
  }

 private:
  static WARPBITS_DEVICE void add_to_all(Group<Code>& codes, Code addend) {
#pragma unroll
    for (Code& code : codes) code += addend;
  }

  static WARPBITS_DEVICE void take_differences(Group<Code>& codes, Code before_frame) {
    const Code before_lane = shuffle_up(codes[kGroupValues - 1], 1);
#pragma unroll
    for (int i = kGroupValues - 1; i > 0; --i) codes[i] -= codes[i - 1];
    codes[0] -= lane_index() ? before_lane : before_frame;
  }

  static WARPBITS_DEVICE void take_sums(Group<Code>& codes, Code before_frame) {
#pragma unroll
    for (int i = 1; i < kGroupValues; ++i) codes[i] += codes[i - 1];
    add_to_all(codes, before_frame + sum_of_earlier(codes[kGroupValues - 1]));
  }
};

}  // namespace warpbits::library::adaptive
