// Makes a `__global__` function of one of the library's kernel classes.
#pragma once

#include <warpbits/detail/begin.cuh>

#include "adaptive/decode.cuh"
#include "adaptive/encode.cuh"
#include "adaptive/find_frames.cuh"
#include "codes/bytes.cuh"
#include "codes/histogram.cuh"
#include "codes/kernels.cuh"
#include "fields/given_widths.cuh"
#include "fields/integer.cuh"
#include "fields/quantized.cuh"
#include "fields/small_float.cuh"
#include "find_range.cuh"
#include "pack.cuh"
#include "record_kernels.cuh"
#include "stuff.cuh"
#include "unpack.cuh"

// Generated source names the headers' types without their namespaces.
using namespace warpbits;
using namespace warpbits::library;

#define WARPBITS_ENTRY(name, ...)                                          \
  using name##_kernel = __VA_ARGS__;                                       \
  extern "C" __global__ void __launch_bounds__(                            \
      name##_kernel::kThreads,                                             \
      detail::smaller(name##_kernel::kMinBlocks,                           \
                      detail::kResidentThreads / name##_kernel::kThreads)) \
      name(const __grid_constant__ name##_kernel::Arguments arguments) {   \
    __shared__ name##_kernel::Storage storage;                             \
    name##_kernel::run(arguments, storage);                                \
  }
