// The sizes and fields of a compact tile, which `docs/compact.md` defines. One block encodes or
// decodes a tile. `src/layout/compact/tile.rs` mirrors these definitions.
#pragma once

#include <library/adaptive/steps.cuh>

namespace warpbits::library::compact {

using namespace warpbits::detail;
using adaptive::Codec;
using adaptive::kBitsOf;

constexpr u32 kTileValues = 7680;
// There is a thread for each run, and a warp for each group of runs.
constexpr int kTileThreads = 256;
constexpr u32 kTileWarps = kTileThreads / kWarpLanes;
constexpr u32 kThreadValues = kTileValues / kTileThreads;
// To the headers a tile is this many items for each thread, so that it has one entry of the index.
constexpr int kThreadItems = (1 << kIndexShift) / kTileThreads;

enum BodyKind : u32 { kPlain, kConstant, kCoded };

// A tile's first word.
struct Lead {
  u32 word;

  static WARPBITS_DEVICE Lead of(u32 body_words, BodyKind body, u32 detail) {
    return {body_words | body << 14 | detail << 16};
  }
  WARPBITS_DEVICE u32 body_words() const { return word & 0x3fff; }
  WARPBITS_DEVICE u32 body() const { return word >> 14 & 3; }
  // The scale of a coded body, and otherwise the tile's depth.
  WARPBITS_DEVICE u32 detail() const { return word >> 16; }
};

constexpr u32 kRunLen = 32;
constexpr u32 kMaxSparse = 16;
constexpr u32 kFirstDense = kMaxSparse + 1;
constexpr u32 kMaxClass = kFirstDense + 31;
constexpr u32 kMaxRunUnaryBits = 96;
constexpr u32 kSparsePenalty = 2;
constexpr u32 kSignedOrder = 1;
constexpr u32 kKindOrder = 0;

constexpr u32 kFractionBits = 8;
constexpr i32 kStep = 1 << kFractionBits;
constexpr u32 kMaxCellBits = 30;
constexpr u32 kMaxFills = 6;
// The field that follows the residuals, and says how many bits a kind has.
constexpr u32 kKindWidthBits = 2;

struct Binomials {
  static constexpr u32 kRow = kRunLen + 1;
  u32 table[(kMaxSparse + 1) * kRow];
  u32 rank_bits[kMaxSparse + 1];

  // The number of ways to choose `chosen` of `places` places.
  WARPBITS_HOST_DEVICE constexpr u32 ways(u32 chosen, u32 places) const {
    return table[chosen * kRow + places];
  }
};

WARPBITS_HOST_DEVICE constexpr Binomials make_binomials() {
  Binomials all{};
  for (u32 places = 0; places < Binomials::kRow; ++places) all.table[places] = 1;
  for (u32 chosen = 1; chosen <= kMaxSparse; ++chosen) {
    for (u32 places = 0; places < kRunLen; ++places) {
      all.table[chosen * Binomials::kRow + places + 1] =
          all.ways(chosen, places) + all.ways(chosen - 1, places);
    }
    while (1u << all.rank_bits[chosen] < all.ways(chosen, kRunLen)) ++all.rank_bits[chosen];
  }
  return all;
}

// The table must not be filled by a constructor. CUDA 13.0 compiles that with no warning, and
// leaves it zeros.
WARPBITS_DEVICE const Binomials& binomials() {
  static constexpr Binomials kTable = make_binomials();
  return kTable;
}

// The size of the low part of a run.
WARPBITS_DEVICE u32 low_part_bits(u32 run_class, u32 sparse_order) {
  if (run_class >= kFirstDense) return kRunLen * (run_class - kFirstDense);
  return run_class ? 1 + binomials().rank_bits[run_class] + run_class * sparse_order : 0;
}

// Maps 0, -1, 1, -2 and so on to 0, 1, 2, 3.
template <class Code>
WARPBITS_DEVICE Code fold(Code residual) {
  return residual << 1 ^ (0 - (residual >> (kBitsOf<Code> - 1)));
}
template <class Code>
WARPBITS_DEVICE Code unfold(Code number) {
  return number >> 1 ^ (0 - (number & 1));
}

WARPBITS_DEVICE u32 bit_length(u32 number) { return 32 - leading_zeros(number); }
WARPBITS_DEVICE u32 bit_length(u64 number) {
  return number >> 32 ? 32 + bit_length(static_cast<u32>(number >> 32))
                      : bit_length(static_cast<u32>(number));
}
WARPBITS_DEVICE u32 trailing_zeros(u32 word) { return leading_zeros(reverse_bits(word)); }
WARPBITS_DEVICE u32 lanes_below() { return (1u << lane_index()) - 1; }

// A tile's predictor, in the bits that the stream has.
struct Predictor {
  u32 bits;

  WARPBITS_DEVICE u32 width() const { return is_interpolation() ? 17 : 4; }
  WARPBITS_DEVICE bool is_interpolation() const { return bits & 1; }
  // A bit for each axis, the slowest first: whether it takes differences or, in interpolation, is
  // cubic.
  WARPBITS_DEVICE u32 axes() const { return bits >> 1 & 7; }
  WARPBITS_DEVICE bool is_tapered() const { return bits >> 4 & 1; }
  WARPBITS_DEVICE u32 roughness(int axis) const { return bits >> (5 + 4 * axis) & 15; }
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
