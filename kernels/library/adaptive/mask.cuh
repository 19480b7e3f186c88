// Masks, which say which of a frame's values are stored as fills or literals. Each lane holds its
// part of a mask in one word, `marks`, with a bit for each of its values. All 32 lanes call these
// functions.
#pragma once

#include <library/adaptive/lanes.cuh>

namespace warpbits::library::adaptive {

template <class Code>
WARPBITS_DEVICE u32 marks_of(const Group<Code>& patterns, Code fill) {
  u32 marks = 0;
#pragma unroll
  for (int i = 0; i < kGroupValues; ++i) set_bits_if(patterns[i] == fill, marks, 1u << i);
  return marks;
}

template <class Code>
WARPBITS_DEVICE void replace_marked(Group<Code>& values, u32 marks, Code replacement) {
#pragma unroll
  for (int i = 0; i < kGroupValues; ++i) values[i] = marks & 1u << i ? replacement : values[i];
}

// Overwrites each hole, which is a value that has no code, with the code before it, so that it adds
// no jump for the predictor to encode. Holes at the start of the frame take the last code of the
// first lane that has any.
template <class Code>
WARPBITS_DEVICE void bridge_holes(Group<Code>& codes, u32 holes) {
  Code last = 0;
#pragma unroll
  for (int i = 0; i < kGroupValues; ++i) codes[i] = last = holes & 1u << i ? last : codes[i];
  const u32 with_codes = ballot(holes != ~0u);
  const u32 earlier = earlier_lanes(with_codes);
  const u32 source = earlier ? bit_length(earlier) - 1 : lowest_set(with_codes | 1u << 31);
  replace_marked(codes, holes & ~(holes + 1), shuffle(last, source));
}

// A mask in the form that the stream stores: which lanes are wholly marked, which are partly
// marked, and the marks of each partly marked lane.
struct Mask {
  u32 marks;
  u32 full_lanes;
  u32 mixed_lanes;

  static WARPBITS_DEVICE Mask of(u32 marks) {
    return {marks, ballot(marks == ~0u), ballot(marks != 0 && marks != ~0u)};
  }

  template <class Frame>
  static WARPBITS_DEVICE Mask get(const Frame& frame, u32 bit_offset) {
    Mask mask{0, frame.get(bit_offset, 32), frame.get(bit_offset + 32, 32)};
    mask.marks = mask.is_mixed() ? frame.get(bit_offset + mask.own_offset(), 32)
                                 : 0 - (mask.full_lanes >> lane_index() & 1);
    return mask;
  }

  template <class Frame>
  WARPBITS_DEVICE void put(const Frame& frame, u32 bit_offset) const {
    const u32 lane = lane_index();
    if (lane < 2) frame.put_low(bit_offset + 32 * lane, lane ? mixed_lanes : full_lanes, 32);
    if (is_mixed()) frame.put_low(bit_offset + own_offset(), marks, 32);
  }

  WARPBITS_DEVICE bool is_valid() const { return (full_lanes & mixed_lanes) == 0; }
  WARPBITS_DEVICE u32 byte_len() const { return 4 * (2 + count_ones(mixed_lanes)); }

 private:
  WARPBITS_DEVICE bool is_mixed() const { return mixed_lanes >> lane_index() & 1; }
  WARPBITS_DEVICE u32 own_offset() const {
    return 32 * (2 + count_ones(earlier_lanes(mixed_lanes)));
  }
};

}  // namespace warpbits::library::adaptive
