// The sizes and fields of a compact tile, which `docs/compact-format.md` defines. One block encodes
// or decodes a tile. `src/layout/compact/tile.rs` mirrors these definitions.
#pragma once

#include <library/adaptive/lanes.cuh>
#include <library/adaptive/steps.cuh>

namespace warpbits::library::compact {

using namespace warpbits::detail;
using adaptive::Codec;
using adaptive::highest_of_lanes;
using adaptive::kBitsOf;
using adaptive::lowest_of_lanes;
using adaptive::union_of_lanes;

constexpr u32 kTileValues = 7680;
// There is a thread for each run, and a warp for each group of runs.
constexpr int kTileThreads = 256;
constexpr u32 kTileWarps = kTileThreads / kWarpLanes;
// To the headers a tile is this many items for each thread, so that it has one entry of the index.
constexpr int kThreadItems = (1 << kIndexShift) / kTileThreads;

// The types that a kernel works in. All element types of one size share a kernel.
template <class ElementBits, bool IsLossless>
struct Types {
  static constexpr bool kIsLossless = IsLossless;
  using Pattern = ElementBits;
  // A pattern, or a code, in a register.
  using Code = Register<Pattern>;
  using Key = SignedRegister<Pattern>;
  using Real = typename adaptive::Steps<Code>::Real;
  using Cell = Conditional<IsLossless && sizeof(Pattern) <= 2, u16, u32>;
  // A number of an interpolated tile.
  using Number = Conditional<sizeof(Pattern) >= (IsLossless ? 4 : 8), u32, u16>;
  static constexpr u32 kCodeBits = 8 * larger(sizeof(Pattern), sizeof(Cell));
};

// Extends the sign of a cell or a number.
template <class T>
WARPBITS_DEVICE i32 as_signed(T value) {
  return sizeof(T) == 2 ? static_cast<short>(value) : static_cast<i32>(value);
}

enum BodyKind : u32 { kPlain, kConstant, kCoded };

// A tile's first word.
struct Lead {
  u32 word;

  static WARPBITS_DEVICE Lead of(u32 body_words, BodyKind body, u32 check) {
    return {body_words | body << 14 | check << 16};
  }
  WARPBITS_DEVICE u32 body_words() const { return word & 0x3fff; }
  WARPBITS_DEVICE u32 body() const { return word >> 14 & 3; }
  WARPBITS_DEVICE u32 check() const { return word >> 16; }
};

constexpr u32 kRunLen = 32;
constexpr u32 kTileRuns = kTileValues / kRunLen;
constexpr u32 kMaxSparse = 16;
constexpr u32 kFirstDense = kMaxSparse + 1;
constexpr u32 kMaxDenseUnaryBits = 96;
constexpr u32 kMaxSparseUnaryBits = 64;
constexpr u32 kMaxSparseNumber = 64;
constexpr u32 kSparsePenalty = 2;

constexpr u32 kFractionBits = 8;
constexpr i32 kStep = 1 << kFractionBits;
constexpr u32 kMaxFills = 16;
constexpr u32 kMaxFillsBesideCells = 6;
constexpr u32 kMaxKindBits = 4;

// A word with a one in the lowest bit of each byte.
constexpr u32 kEachByte = 0x01010101;

// The format's folding is `zigzag`, on the unsigned words in which the kernels keep their numbers.
template <class Code>
WARPBITS_DEVICE Code fold(Code residual) {
  return zigzag(static_cast<SignedRegister<Code>>(residual));
}
template <class Code>
WARPBITS_DEVICE Code unfold(Code number) {
  return unzigzag(number);
}

WARPBITS_DEVICE u32 trailing_zeros(u32 word) { return leading_zeros(reverse_bits(word)); }
WARPBITS_DEVICE u32 trailing_zeros(u64 number) {
  const u32 low = static_cast<u32>(number);
  return low ? trailing_zeros(low) : 32 + trailing_zeros(static_cast<u32>(number >> 32));
}
WARPBITS_DEVICE u32 lanes_below() { return (1u << lane_index()) - 1; }

// The place of the one that has `count` ones under it. There must be such a one.
WARPBITS_DEVICE u32 place_of_one(u32 bits, u32 count) {
  u32 place = 0;
#pragma unroll
  for (u32 width = 16; width; width /= 2) {
    const u32 passed = count_ones(bits & ((1u << width) - 1));
    if (passed <= count) count -= passed, place += width, bits >>= width;
  }
  return place;
}

// A tile's predictor, in the bits that the stream has.
struct Predictor {
  static constexpr u32 kNone = 0, kDifferences = 1, kInterpolation = 2, kFineInterpolation = 3;
  static constexpr u32 kAxesShift = 2, kTapered = 1 << 5, kRoughnessShift = 6;
  u32 bits;

  WARPBITS_DEVICE u32 width() const { return is_interpolation() ? 18 : is_none() ? 2 : 5; }
  WARPBITS_DEVICE bool is_none() const { return bits % 4 == kNone; }
  WARPBITS_DEVICE bool is_interpolation() const { return bits & 2; }
  WARPBITS_DEVICE bool is_fine() const { return bits % 4 == kFineInterpolation; }
  // The axes that take differences or, in interpolation, are cubic. The last is the lowest bit.
  WARPBITS_DEVICE u32 axes() const { return is_none() ? 0 : bits >> kAxesShift & 7; }
  WARPBITS_DEVICE bool is_tapered() const { return bits & kTapered; }
  WARPBITS_DEVICE u32 roughness(int axis) const {
    return bits >> (kRoughnessShift + 4 * axis) & 15;
  }
};

// The whole words that hold `count` elements.
template <class Pattern>
WARPBITS_HOST_DEVICE constexpr u32 element_words(u32 count) {
  return (count * sizeof(Pattern) + 3) / 4;
}

// These two reach an element in an array that is aligned only to a word.
template <class Pattern>
WARPBITS_DEVICE Pattern load_element(const u32* words, u32 index) {
  if constexpr (sizeof(Pattern) == 8)
    return u64{words[2 * index + 1]} << 32 | words[2 * index];
  else
    return reinterpret_cast<const Pattern*>(words)[index];
}
template <class Pattern>
WARPBITS_DEVICE void store_element(u32* words, u32 index, Pattern pattern) {
  if constexpr (sizeof(Pattern) == 8) {
    words[2 * index] = static_cast<u32>(pattern);
    words[2 * index + 1] = static_cast<u32>(pattern >> 32);
  } else {
    reinterpret_cast<Pattern*>(words)[index] = pattern;
  }
}

}  // namespace warpbits::library::compact
