// The options and the result type of Quantizer and SmallFloat, which convert floats to fields.
#pragma once

#include <warpbits/detail/types.cuh>

namespace warpbits {

// How to round a value that lies between two codes. `kEven` takes the nearest code, with ties to
// even, and `kHalfUp` is `floor(t + 0.5)`.
enum class Rounding : u8 { kEven, kHalfUp, kFloor, kTowardZero };

// What to do with a value that, once rounded, is outside the range of its field.
enum class Overflow : u8 { kError, kSaturate, kWrap };

// The result of a conversion. If `fits` is false, `value` is unspecified.
template <class T>
struct Converted {
  T value;
  bool fits;
};

}  // namespace warpbits
