// The types in which the scale of a group is stored.
#pragma once

namespace warpbits {

enum class ScaleType {
  kF32,
  kF16,
  kBf16,
  // `e8m0fnu`, as in the MX formats.
  kPowerOfTwo,
  // `e4m3fn`, under a scale for the whole array, as in `nvfp4`.
  kE4m3,
};

}  // namespace warpbits
