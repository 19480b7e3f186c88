// What the float conversions share: their options and their result.
#pragma once

#include <warpbits/detail/types.cuh>

namespace warpbits {

// How a value between two codes picks one. `kHalfUp` is `floor(t + 0.5)`.
enum class Rounding : u8 { kEven, kHalfUp, kFloor, kTowardZero };

// What becomes of a value that, once rounded, lies outside its field.
enum class Overflow : u8 { kError, kSaturate, kWrap };

// What the codes with the top exponent mean.
enum class Specials : u32 {
  kIeee,    // An infinity, then NaNs.
  kOneNan,  // Numbers, except that the last is NaN: `e4m3fn`.
  kNone,    // Numbers: `e3m2fn`, `e2m3fn` and `e2m1fn`.
};

// The result of a conversion. If it does not fit, the value means nothing.
template <class T>
struct Converted {
  T value;
  bool fits;
};

}  // namespace warpbits
