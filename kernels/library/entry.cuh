// Includes all the library's kernels, and defines WARPBITS_ENTRY, which turns one into a
// `__global__` function.
//
// Each kernel is a class with a function `run`, the types `Arguments` and `Storage` (its shared
// memory), and the constants `kThreads` and `kMinBlocks` for its launch bounds.
#pragma once

#include <warpbits/detail/batch/assign_tiles.cuh>
#include <warpbits/detail/batch/write_outcomes.cuh>
#include <warpbits/detail/begin.cuh>

#include <library/adaptive/decode.cuh>
#include <library/adaptive/encode.cuh>
#include <library/adaptive/find_index.cuh>
#include <library/batch/batched.cuh>
#include <library/batch/find_indexes.cuh>
#include <library/codes/bytes.cuh>
#include <library/codes/find_index.cuh>
#include <library/codes/histogram.cuh>
#include <library/codes/kernels.cuh>
#include <library/compact/decode.cuh>
#include <library/compact/encode.cuh>
#include <library/compact/find_index.cuh>
#include <library/fields/integer.cuh>
#include <library/fields/quantized.cuh>
#include <library/fields/small_float.cuh>
#include <library/find_index.cuh>
#include <library/find_range.cuh>
#include <library/fixed/given_widths.cuh>
#include <library/fixed/halves.cuh>
#include <library/fixed/pack.cuh>
#include <library/fixed/quads.cuh>
#include <library/fixed/record_kernels.cuh>
#include <library/fixed/unpack.cuh>
#include <library/groups/kernels.cuh>
#include <library/stuff.cuh>

namespace warpbits::library {

// The number of blocks for each multiprocessor to ask for in `__launch_bounds__`. It is kMinBlocks,
// unless fewer fit because of their threads or shared memory. Asking for more than fit would limit
// the registers for no gain.
template <class Kernel>
constexpr int kResidentBlocks = detail::smaller<int>(
    Kernel::kMinBlocks,
    detail::smaller<int>(detail::kResidentThreads / Kernel::kThreads,
                         detail::kResidentSharedBytes / sizeof(typename Kernel::Storage)));

}  // namespace warpbits::library

// The source that the host generates names the headers' types without their namespaces.
using namespace warpbits;
using namespace warpbits::library;

#define WARPBITS_ENTRY(name, ...)                                              \
  using name##_kernel = __VA_ARGS__;                                           \
  extern "C" __global__ void __launch_bounds__(name##_kernel::kThreads,        \
                                               kResidentBlocks<name##_kernel>) \
      name(const __grid_constant__ name##_kernel::Arguments arguments) {       \
    __shared__ name##_kernel::Storage storage;                                 \
    name##_kernel::run(arguments, storage);                                    \
  }
