// Defines WARPBITS_ENTRY, which turns one of the library's kernels into a `__global__` function.
//
// Each kernel is a class with a function `run`, the types `Arguments` and `Storage` (its shared
// memory), and the constants `kThreads` and `kMinBlocks` for its launch bounds.
#pragma once

#include <warpbits/detail/intrinsics.cuh>

namespace warpbits::library {

// The number of blocks for each multiprocessor to ask for in `__launch_bounds__`. It is kMinBlocks,
// unless fewer fit because of their threads or shared memory. Asking for more than fit would limit
// the registers for no gain.
template <class Kernel>
constexpr int kResidentBlocks = detail::smaller<int>(
    Kernel::kMinBlocks,
    detail::smaller<int>(detail::kResidentThreads / Kernel::kThreads,
                         detail::kResidentSharedBytes / sizeof(typename Kernel::Storage)));

// The host may start any of these kernels early, so none touches memory before it has waited.
template <class Kernel>
WARPBITS_DEVICE void run_in_turn(const typename Kernel::Arguments& arguments,
                                 typename Kernel::Storage& storage) {
  detail::admit_next_kernel();
  detail::await_earlier_kernel();
  Kernel::run(arguments, storage);
}

}  // namespace warpbits::library

// The source that the host generates names the headers' types without their namespaces.
using namespace warpbits;
using namespace warpbits::library;

#define WARPBITS_SIGNATURE(name)                                               \
  extern "C" __global__ void __launch_bounds__(name##_kernel::kThreads,        \
                                               kResidentBlocks<name##_kernel>) \
      name(const __grid_constant__ name##_kernel::Arguments arguments)

#define WARPBITS_ENTRY(name, ...)                   \
  using name##_kernel = __VA_ARGS__;                \
  WARPBITS_SIGNATURE(name) {                        \
    __shared__ name##_kernel::Storage storage;      \
    run_in_turn<name##_kernel>(arguments, storage); \
  }

// The same for a kernel that needs more than the 48 KiB of shared memory that can be declared. Its
// launch must ask for `bytes`.
#define WARPBITS_LARGE_ENTRY(name, bytes, ...)                                                  \
  using name##_kernel = __VA_ARGS__;                                                            \
  static_assert(sizeof(name##_kernel::Storage) <= bytes);                                       \
  WARPBITS_SIGNATURE(name) {                                                                    \
    extern __shared__ detail::Vector storage[];                                                 \
    run_in_turn<name##_kernel>(arguments, *reinterpret_cast<name##_kernel::Storage*>(storage)); \
  }
