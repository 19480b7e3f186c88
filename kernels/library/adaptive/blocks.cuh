// Bit-packs a frame's residuals in blocks of eight. Each block has a class, which gives the width
// and the bias of its fields, and a table of the classes comes before the fields.
#pragma once

#include <library/adaptive/lanes.cuh>

namespace warpbits::library::adaptive {

WARPBITS_DEVICE u32 class_width(u32 block_class) { return block_class - (block_class > 1); }

// The bias of a class, which is added to a residual to make its unsigned field.
template <class Code>
WARPBITS_DEVICE Code class_bias(u32 block_class) {
  return block_class >= 3 ? Code{1} << (block_class - 2) : block_class & 1;
}

// Finds the lowest class that can hold all the residuals passed to `include`.
template <class Code>
class Classifier {
 public:
  WARPBITS_DEVICE void include(Code residual) {
    bits_ |= residual;
    transitions_ |= bit_transitions(residual);
  }

  // Includes `residual(i)` for each value of a block. Only the lowest and the highest matter, and
  // for 32-bit codes it is cheaper to find those first.
  template <class Residual>
  WARPBITS_DEVICE void include_block(Residual residual) {
    if constexpr (sizeof(Code) == 4) {
      i32 lowest = residual(0), highest = lowest;
#pragma unroll
      for (int i = 1; i < kBlockValues; ++i) {
        lowest = smaller<i32>(lowest, residual(i));
        highest = larger<i32>(highest, residual(i));
      }
      include(lowest);
      include(highest);
    } else {
#pragma unroll
      for (int i = 0; i < kBlockValues; ++i) include(residual(i));
    }
  }

  WARPBITS_DEVICE u32 width() const { return bits_ == 1 ? 1 : bit_length(transitions_); }

  WARPBITS_DEVICE u32 block_class() const {
    const u32 length = bit_length(transitions_);
    return length + (length > 1 && bits_ != 1);
  }

 private:
  Code bits_ = 0;
  Code transitions_ = 0;
};

// The classes of one lane's four blocks, and the functions that write and read the table and the
// fields. All 32 lanes call each function.
template <class Code>
class Blocks {
 public:
  Blocks() = default;

  // For encoding: classifies the residuals, and sets the members of `header` that describe the
  // table.
  template <class Residual>
  WARPBITS_DEVICE Blocks(const Group<Residual>& residuals, Header& header) {
    u32 lowest = ~0u, highest = 0;
#pragma unroll
    for (int block = 0; block < kGroupBlocks; ++block) {
      Classifier<Residual> classifier;
      classifier.include_block([&](int i) { return residuals[block * kBlockValues + i]; });
      classes_[block] = classifier.block_class();
      lowest = smaller(lowest, classes_[block]);
      highest = larger(highest, classes_[block]);
    }
    highest_ = warp_max(highest);
    listed_ = ballot(highest != 0);
    header.base_class = warp_min(highest ? lowest : highest_);
    header.class_bits = bit_length(highest_ - header.base_class);
    header.sparse = listed_ != ~0u;
    if (header.sparse && table_bits(header) >= kWarpLanes * kGroupBlocks * bit_length(highest_)) {
      header.sparse = false;
      header.base_class = 0;
      header.class_bits = bit_length(highest_);
      listed_ = ~0u;
    }
  }

  // For decoding: reads the classes from the table at `bit_offset`.
  template <class Frame>
  WARPBITS_DEVICE Blocks(const Frame& frame, u32 bit_offset, const Header& header)
      : listed_(header.sparse ? frame.get(bit_offset, 32) : ~0u) {
    const u32 entries = is_listed() ? frame.get(bit_offset + entry_offset(header), 32) : 0;
    u32 highest = 0;
#pragma unroll
    for (int block = 0; block < kGroupBlocks; ++block) {
      const u32 entry = zero_extend(entries >> block * header.class_bits, header.class_bits);
      classes_[block] = (is_listed() ? header.base_class : 0) + entry;
      highest = larger(highest, classes_[block]);
    }
    highest_ = warp_max(highest);
  }

  WARPBITS_DEVICE bool is_valid() const { return highest_ <= kBitsOf<Code> + 1; }
  WARPBITS_DEVICE bool all_zero() const { return highest_ == 0; }

  // The size in bytes of the table and of all the frame's fields.
  WARPBITS_DEVICE u32 byte_len(const Header& header) const {
    return table_bytes(header) + warp_sum(own_bytes());
  }

  // Writes the table at `bit_offset`, and the fields after it. This uses `put_run`, so it must be
  // the first write to the frame.
  template <class Frame>
  WARPBITS_DEVICE void put(const Frame& frame, u32 bit_offset, const Header& header,
                           const Group<Code>& residuals) const {
    frame.put_run(bit_offset + fields_offset(header), [&](auto& bits) {
      with_fields([&](auto fields) { fields.put(bits, classes_, residuals); });
    });
    if (header.sparse && lane_index() == 0) frame.put_low(bit_offset, listed_, 32);
    u32 entries = 0;
#pragma unroll
    for (int block = kGroupBlocks - 1; block >= 0; --block) {
      entries = (entries << header.class_bits) + classes_[block] - header.base_class;
    }
    if (is_listed()) frame.put_low(bit_offset + entry_offset(header), entries, 32);
  }

  // Reads this lane's residuals. `bit_offset` is that of the table, and `is_valid` must be true.
  template <class Frame>
  WARPBITS_DEVICE void get(const Frame& frame, u32 bit_offset, const Header& header,
                           Group<Code>& residuals) const {
    bit_offset += fields_offset(header);
    with_fields([&](auto fields) { fields.get(frame, bit_offset, classes_, residuals); });
  }

 private:
  // Writes and reads one lane's fields, `Joined` at a time in one Word.
  template <class Word, int Joined>
  struct Fields {
    template <class Bits>
    static WARPBITS_DEVICE void put(Bits& bits, const u32* classes, const Code* residuals) {
#pragma unroll
      for (int block = 0; block < kGroupBlocks; ++block) {
        const u32 width = width_of(classes[block]);
        // Fields are joined with multiply-adds, which leave the busy unit for shifts and logic
        // free. A negative residual borrows from the field above it, and adding all the biases at
        // the end repays that.
        const Word radix = Joined > 1 ? Word{1} << width : 0;
        Word biases = 0;
#pragma unroll
        for (int i = 0; i < Joined; ++i) biases = biases * radix + class_bias<Word>(classes[block]);
#pragma unroll
        for (int first = 0; first < kBlockValues; first += Joined, residuals += Joined) {
          Word word = 0;
#pragma unroll
          for (int i = Joined - 1; i >= 0; --i)
            word = word * radix + static_cast<Word>(residuals[i]);
          if constexpr (sizeof(Word) == 4) {
            bits.put_low(word + biases, WordWidth{Joined * width});
          } else {
            bits.put_low(word + biases, width);
          }
        }
      }
    }

    template <class Frame>
    static WARPBITS_DEVICE void get(const Frame& frame, u32 bit_offset, const u32* classes,
                                    Code* residuals) {
#pragma unroll
      for (int block = 0; block < kGroupBlocks; ++block) {
        const u32 width = width_of(classes[block]);
        const Word bias = class_bias<Word>(classes[block]);
        const Word mask = width ? ~Word{0} >> (kBitsOf<Word> - width) : 0;
#pragma unroll
        for (int first = 0; first < kBlockValues; first += Joined, residuals += Joined) {
          const Word word = frame.template get<Word>(bit_offset, kBitsOf<Word>);
#pragma unroll
          for (int i = 0; i < Joined; ++i) {
            residuals[i] = static_cast<Signed<Word>>((word >> i * width & mask) - bias);
          }
          bit_offset += Joined * width;
        }
      }
    }

    static WARPBITS_DEVICE u32 width_of(u32 block_class) {
      const u32 width = class_width(block_class);
      assume(width <= kBitsOf<Word> / Joined);
      return width;
    }
  };

  // Calls `use` with the Fields type that joins the most fields in a word. The frame's widest block
  // decides, so that the whole warp takes the same branch.
  template <class Use>
  WARPBITS_DEVICE void with_fields(Use use) const {
    const u32 widest = class_width(highest_);
    if (widest <= 8) {
      use(Fields<u32, 4>());
    } else if (widest <= 16) {
      use(Fields<u32, 2>());
    } else if (sizeof(Code) == 4 || widest <= 32) {
      use(Fields<u32, 1>());
    } else if constexpr (sizeof(Code) == 8) {
      use(Fields<u64, 1>());
    }
  }

  WARPBITS_DEVICE u32 fields_offset(const Header& header) const {
    return 8 * (table_bytes(header) + narrow_scan(own_bytes()));
  }

  WARPBITS_DEVICE u32 own_bytes() const {
    u32 byte_len = 0;
#pragma unroll
    for (const u32 block_class : classes_) byte_len += class_width(block_class);
    return byte_len;
  }

  WARPBITS_DEVICE bool is_listed() const { return listed_ >> lane_index() & 1; }

  // The number of bits in the table up to the end of the entries of the lanes in the mask `lanes`.
  static WARPBITS_DEVICE u32 bits_through(u32 lanes, const Header& header) {
    return (header.sparse ? 32 : 0) + count_ones(lanes) * kGroupBlocks * header.class_bits;
  }

  WARPBITS_DEVICE u32 entry_offset(const Header& header) const {
    return bits_through(earlier_lanes(listed_), header);
  }
  WARPBITS_DEVICE u32 table_bits(const Header& header) const {
    return bits_through(listed_, header);
  }
  WARPBITS_DEVICE u32 table_bytes(const Header& header) const {
    return (table_bits(header) + 7) / 8;
  }

  // A mask of the lanes that have entries in the table.
  u32 listed_;
  u32 classes_[kGroupBlocks];
  // The highest class in the frame.
  u32 highest_;
};

}  // namespace warpbits::library::adaptive
