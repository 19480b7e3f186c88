// Encodes the values of a frame that are stored exactly and not as codes. A fill is stored once for
// all the values that equal it, and a literal is stored on its own. The encoder has overwritten its
// registers with codes by then, so these few values are read from global memory again.
//
// All 32 lanes call these functions. `marks` is a mask with a bit for each of a lane's 32 values.
#pragma once

#include <library/adaptive/mask.cuh>

namespace warpbits::library::adaptive {

// A frame's values in global memory.
template <class Pattern>
struct SourceFrame {
  using Code = Register<Pattern>;
  const Pattern* values;

  // Returns the first marked value of this lane, which must have one.
  WARPBITS_DEVICE Code first_marked_in_lane(u32 marks) const {
    return values[lane_index() * kGroupValues + lowest_set(marks)];
  }

  // Returns the first marked value of the whole frame, which must have one.
  WARPBITS_DEVICE Code first_marked(u32 marks) const {
    return shuffle<Code>(marks ? first_marked_in_lane(marks) : 0, lowest_set(ballot(marks)));
  }

  // Returns the subset of `marks` whose values equal `wanted`.
  WARPBITS_DEVICE u32 equal_to(Code wanted, u32 marks) const {
    u32 equal = 0;
#pragma unroll 1
    for (u32 rest = marks; rest; rest &= rest - 1) {
      if (first_marked_in_lane(rest) == wanted) equal |= rest & -rest;
    }
    return equal;
  }

  // Whether every marked value of the frame equals `wanted`.
  WARPBITS_DEVICE bool are_all(Code wanted, u32 marks) const {
    // If they differ, testing one value in each lane nearly always shows it.
    if (ballot(marks && first_marked_in_lane(marks) != wanted)) return false;
    return !ballot(equal_to(wanted, marks) != marks);
  }
};

// A frame's fills and literals, with this lane's marks for them.
template <class Pattern>
struct ExactValues {
  using Code = Register<Pattern>;
  static constexpr u32 kElementBits = kBitsOf<Pattern>;
  static constexpr int kMaxFills = 8;
  static constexpr u32 kMinFillRepeats = 8;

  // The first fill, and the marks of the values that equal it.
  Code fill;
  u32 filled = 0;
  // The marks of the values that equal any later fill.
  u32 more_filled = 0;
  u32 literals = 0;
  // The size in bytes of all the masks and their elements.
  u32 byte_len = 0;

  // Turns literals that occur often into fills, computes `byte_len`, and records in the header
  // which masks the frame has.
  WARPBITS_DEVICE void classify(SourceFrame<Pattern> source, Header& header) {
    if (ballot(filled)) add_fill(fill, filled, header);
    u32 untried = literals;
#pragma unroll 1
    for (int tries = 1; tries < kMaxFills && count(untried) >= kMinFillRepeats; ++tries) {
      const Code value = source.first_marked(untried);
      const u32 same = source.equal_to(value, untried);
      untried &= ~same;
      if (count(same) >= kMinFillRepeats) add_fill(value, same, header);
    }
    if (!header.has_fill) {
      const Code value = source.first_marked(literals);
      add_fill(value, source.equal_to(value, literals), header);
    }
    header.has_literals = ballot(literals);
    if (header.has_literals) {
      byte_len += Mask::of(literals).byte_len() + count(literals) * sizeof(Pattern);
    }
  }

  template <class Frame>
  WARPBITS_DEVICE void put(const Frame& frame, u32 bit_offset, SourceFrame<Pattern> source,
                           const Header& header) const {
    bit_offset = put_fill(frame, bit_offset, fill, filled);
    u32 unwritten = more_filled;
#pragma unroll 1
    for (u32 written = 0; written < header.more_fills; ++written) {
      const Code value = source.first_marked(unwritten);
      const u32 same = source.equal_to(value, unwritten);
      bit_offset = put_fill(frame, bit_offset, value, same);
      unwritten &= ~same;
    }
    if (!header.has_literals) return;
    const Mask mask = Mask::of(literals);
    mask.put(frame, bit_offset);
    bit_offset += 8 * mask.byte_len() + narrow_scan(count_ones(literals)) * kElementBits;
    for (u32 rest = literals; rest; rest &= rest - 1, bit_offset += kElementBits) {
      frame.put_low(bit_offset, source.first_marked_in_lane(rest), kElementBits);
    }
  }

  // Counts the marked values of the whole frame.
  static WARPBITS_DEVICE u32 count(u32 marks) { return warp_sum(count_ones(marks)); }

 private:
  WARPBITS_DEVICE void add_fill(Code value, u32 marks, Header& header) {
    if (header.has_fill) {
      more_filled |= marks;
      ++header.more_fills;
    } else {
      fill = value;
      filled = marks;
      header.has_fill = true;
    }
    literals &= ~marks;
    byte_len += Mask::of(marks).byte_len() + sizeof(Pattern);
  }

  // Writes a fill's mask and its element, and returns the offset after them.
  template <class Frame>
  static WARPBITS_DEVICE u32 put_fill(const Frame& frame, u32 bit_offset, Code value, u32 marks) {
    const Mask mask = Mask::of(marks);
    mask.put(frame, bit_offset);
    bit_offset += 8 * mask.byte_len();
    if (lane_index() == 0) frame.put_low(bit_offset, value, kElementBits);
    return bit_offset + kElementBits;
  }
};

}  // namespace warpbits::library::adaptive
