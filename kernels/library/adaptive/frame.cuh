// The constants and the header of an adaptive frame, which `docs/adaptive.md` defines. One warp
// encodes or decodes a frame, and each lane handles one group of 32 values.
// `src/layout/adaptive/frame.rs` mirrors these definitions.
#pragma once

#include <library/job.cuh>

namespace warpbits::library::adaptive {

using namespace warpbits::detail;

constexpr int kBlockValues = 8;
constexpr int kGroupBlocks = 4;
constexpr int kGroupValues = kGroupBlocks * kBlockValues;
constexpr u32 kFrameValues = kWarpLanes * kGroupValues;

// A frame starts with a two-byte lead, which holds its length and these two flags. In a short frame
// the count of values follows.
constexpr u32 kLengthBits = 14;
constexpr u32 kShort = 1 << 14;
constexpr u32 kCoded = 1 << 15;
constexpr u32 kLeadBytes = 2;
constexpr u32 kCountBytes = 2;

template <class Pattern>
constexpr u32 kMaxFrameBytes = kLeadBytes + kCountBytes + kFrameValues * sizeof(Pattern);

// The parameters of the adaptive kernels. All element types of one size share a kernel, and these
// tell them apart.
struct Codec {
  // The error bound, as the bit pattern of a double for f64 elements, and otherwise of a float. It
  // is zero for lossless coding.
  u64 limit;
  // The bit pattern of the declared fill, if `has_fill` is not zero.
  u64 fill;
  u32 is_float;
  // Whether narrow patterns are sign-extended to make codes. Only unsigned integers are not.
  u32 extends_sign;
  u32 has_fill;
  u32 is_bf16;
};

// One lane's values. Codes are held as unsigned integers, so that their arithmetic wraps.
template <class Code>
using Group = Code[kGroupValues];
template <class Code>
using Signed = SignedRegister<Code>;
template <class T>
constexpr u32 kBitsOf = 8 * sizeof(T);

enum Map : u32 { kPattern, kSignLow, kSteps, kMaps };
// A predictor's number is how many times it takes differences.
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
  // The number of fills after the first.
  u32 more_fills;

  WARPBITS_DEVICE u32 joined() const {
    return map | predictor << 2 | has_fill << 4 | has_literals << 5 | sparse << 6 |
           class_bits << 7 | base_class << 10 | seed_bytes << 17 | more_fills << 21;
  }

  static WARPBITS_DEVICE Header split(u32 bits) {
    return {bits & 3,      bits >> 2 & 3,     (bits & 16) != 0, (bits & 32) != 0, (bits & 64) != 0,
            bits >> 7 & 7, bits >> 10 & 0x7f, bits >> 17 & 15,  bits >> 21};
  }

  // Whether a frame may have this header, if its codes are `code_bytes` long.
  WARPBITS_DEVICE bool is_valid(u32 code_bytes) const {
    return !(more_fills && !has_fill) && predictor < kPredictors && seed_bytes <= code_bytes;
  }

  // The size in bytes of the header, the scale and the seeds, which precede the table of classes.
  WARPBITS_DEVICE u32 byte_len() const {
    return (kBits + kScaleBits) / 8 + (predictor == kSecondDelta ? 2 * seed_bytes : seed_bytes);
  }
};

// The index of the first value of the calling warp's frame.
template <class Tile>
WARPBITS_DEVICE u64 frame_first(const Tile& tile) {
  return tile.tile_first() + warp_index() * kFrameValues;
}

// The number of values in the calling warp's frame. It is less than kFrameValues only at the end of
// the array.
template <class Tile>
WARPBITS_DEVICE u32 frame_count(const Tile& tile) {
  const u32 first = warp_index() * kFrameValues;
  return smaller(larger(tile.tile_size(), first) - first, +kFrameValues);
}

}  // namespace warpbits::library::adaptive
