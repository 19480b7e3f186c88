// The values of a frame that have no code: fills, which repeat, and literals. Codes replace the
// values in an encoder's registers, so these few are read from memory again.
//
// All 32 lanes call these functions. A lane's marks have a bit for each of its 32 values.
#pragma once

#include <library/adaptive/mask.cuh>

namespace warpbits::library::adaptive {

// A frame's values in global memory.
template <class Pattern>
struct SourceFrame {
  using Code = Register<Pattern>;
  const Pattern* values;

  // The first of this lane's values that is marked. There must be one.
  WARPBITS_DEVICE Code own_first(u32 marks) const {
    return values[lane_index() * kGroupValues + lowest_set(marks)];
  }

  // The first of the frame's values that is marked. There must be one.
  WARPBITS_DEVICE Code first_marked(u32 marks) const {
    return shuffle<Code>(marks ? own_first(marks) : 0, lowest_set(ballot(marks)));
  }

  // Those of `marks` whose values are `wanted`.
  WARPBITS_DEVICE u32 equal_to(Code wanted, u32 marks) const {
    u32 equal = 0;
#pragma unroll 1
    for (u32 rest = marks; rest; rest &= rest - 1) {
      if (own_first(rest) == wanted) equal |= rest & -rest;
    }
    return equal;
  }

  // Whether every marked value of the frame is `wanted`.
  WARPBITS_DEVICE bool are_all(Code wanted, u32 marks) const {
    // One value from each lane is nearly always enough to show that they are not.
    if (ballot(marks && own_first(marks) != wanted)) return false;
    return !ballot(equal_to(wanted, marks) != marks);
  }
};

template <class Pattern>
struct ExactValues {
  using Code = Register<Pattern>;
  static constexpr u32 kElementBits = kBitsOf<Pattern>;
  static constexpr int kMaxFills = 8;
  static constexpr u32 kMinFillRepeats = 8;

  // The first fill, and the values that equal it.
  Code fill;
  u32 filled = 0;
  // The values of all further fills.
  u32 more_filled = 0;
  u32 literals = 0;
  // All the masks, with their elements.
  u32 byte_len = 0;

  // Turns literals that repeat into fills, measures the masks, and lists them in the header.
  WARPBITS_DEVICE void sort(SourceFrame<Pattern> source, Header& header) {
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
      frame.put_low(bit_offset, source.own_first(rest), kElementBits);
    }
  }

  // How many of the frame's values are marked.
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

  // Returns the offset after the mask and the element.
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
