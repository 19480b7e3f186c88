// Exports the headers' conversions, compiled as host code, for `tests/kernels/floats.rs` to check.

// clang-format off: the stand-in must come before the headers that it serves.
#include "intrinsics.h"
#include "conversions.cuh"
// clang-format on

extern "C" Conversion harness_convert(unsigned layout, unsigned pattern) {
  return convert(layout, pattern);
}
