// The host's side of the headers' conversions.

// clang-format off: the stand-in must come before the headers that it serves.
#include "intrinsics.h"
#include "conversions.cuh"
// clang-format on

extern "C" Conversion harness_convert(unsigned layout, unsigned pattern) {
  return convert(layout, pattern);
}
