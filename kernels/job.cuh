// The one argument of the library's own kernels. `src/gpu/abi.rs` mirrors it.
#pragma once

#include <warpbits/warpbits.cuh>

namespace warpbits::library {

template <class Stream, class Parameters>
struct Job {
  Stream stream;
  u64 item_count;
  void* values;
  const u8* widths;
  Parameters parameters;
};

}  // namespace warpbits::library
