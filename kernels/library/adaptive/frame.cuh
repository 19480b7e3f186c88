// The parts of an adaptive frame, which `docs/adaptive.md` defines. One warp codes a frame, and
// each lane a group. `src/layout/adaptive/frame.rs` mirrors these.
#pragma once

#include <library/job.cuh>

namespace warpbits::library::adaptive {

using namespace warpbits::detail;

constexpr int kBlockValues = 8;
constexpr int kGroupBlocks = 4;
constexpr int kGroupValues = kGroupBlocks * kBlockValues;
constexpr u32 kFrameValues = kWarpLanes * kGroupValues;

constexpr u32 kLengthBits = 14;
constexpr u32 kShort = 1 << 14;
constexpr u32 kCoded = 1 << 15;
constexpr u32 kLeadBytes = 2;
constexpr u32 kCountBytes = 2;

template <class Pattern>
constexpr u32 kMaxFrameBytes = kLeadBytes + kCountBytes + kFrameValues * sizeof(Pattern);

// A kernel's parameters. Elements of one size share their kernels.
struct Codec {
  // The bit pattern of the bound, as an element. Zero if values are to be kept exactly.
  u64 limit;
  // The bit pattern of the declared fill, if `has_fill` is not zero.
  u64 fill;
  u32 is_float;
  u32 extends_sign;
  u32 has_fill;
};

// Codes are held unsigned, so that their arithmetic wraps.
template <class Code>
using Group = Code[kGroupValues];
template <class Code>
using Signed = SignedRegister<Code>;
template <class T>
constexpr u32 kBitsOf = 8 * sizeof(T);

enum Map : u32 { kPattern, kSignLow, kSteps, kMaps };
// Each is the number of times that differences are taken.
enum Predictor : u32 { kConstant, kDelta, kSecondDelta, kPredictors };

// The first three bytes of a coded body. The scale follows them.
struct Header {
  static constexpr u32 kBits = 24;
  static constexpr u32 kScaleBits = 16;

  u32 map;
  u32 predictor;
  bool has_fill;
  bool has_literals;
  bool sparse;
  u32 class_bits;
  u32 base_class;
  u32 seed_bytes;
  // The fills after the first.
  u32 more_fills;

  WARPBITS_DEVICE u32 joined() const {
    return map | predictor << 2 | has_fill << 4 | has_literals << 5 | sparse << 6 |
           class_bits << 7 | base_class << 10 | seed_bytes << 17 | more_fills << 21;
  }

  static WARPBITS_DEVICE Header split(u32 bits) {
    return {bits & 3,      bits >> 2 & 3,     (bits & 16) != 0, (bits & 32) != 0, (bits & 64) != 0,
            bits >> 7 & 7, bits >> 10 & 0x7f, bits >> 17 & 15,  bits >> 21};
  }

  // The bytes from the header to the table of classes.
  WARPBITS_DEVICE u32 byte_len() const {
    return (kBits + kScaleBits) / 8 + (predictor == kSecondDelta ? 2 * seed_bytes : seed_bytes);
  }
};

// The index of the first value of the calling warp's frame.
template <class Tile>
WARPBITS_DEVICE u64 frame_first(const Tile& tile) {
  return tile.tile_first() + warp_index() * kFrameValues;
}

// The values of the calling warp's frame: fewer than kFrameValues only at the end of the array.
template <class Tile>
WARPBITS_DEVICE u32 frame_count(const Tile& tile) {
  const u32 first = warp_index() * kFrameValues;
  return smaller(larger(tile.tile_size(), first) - first, +kFrameValues);
}

}  // namespace warpbits::library::adaptive
