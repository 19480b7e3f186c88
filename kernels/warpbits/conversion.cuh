// What the float conversions share: their options and their result.
#pragma once

#include <warpbits/detail/types.cuh>

namespace warpbits {

// How a value between two codes picks one. `kHalfUp` is `floor(t + 0.5)`.
enum class Rounding : u8 { kEven, kHalfUp, kFloor, kTowardZero };

// What becomes of a value that, once rounded, lies outside its field.
enum class Overflow : u8 { kError, kSaturate, kWrap };

// The result of a conversion. If it does not fit, the value means nothing.
template <class T>
struct Converted {
  T value;
  bool fits;
};

}  // namespace warpbits
