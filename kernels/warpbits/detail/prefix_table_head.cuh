// The layout of a prefix code's table, which the host builds and kernels read.
#pragma once

#include <warpbits/detail/types.cuh>

namespace warpbits::detail {

// The start of a table. A sorted list of `listed_count + 1` ListedCodewords follows it, and then a
// Codeword for each symbol. `src/layout/codes/lookup.rs` explains the quick tables and the list.
//
// The C library also makes tables, for programs that were built with any earlier headers. So a
// release may add to the end of a table, but must keep the rest.
struct PrefixTableHead {
  static constexpr u32 kQuickBits = 11;
  static constexpr u32 kQuickEntries = 1 << kQuickBits;

  u32 symbol_count;
  u32 listed_count;
  u32 reserved[2];
  // The quick table for Lsb, and the one for Msb.
  u32 quick[2][kQuickEntries];
};

struct alignas(8) ListedCodeword {
  u32 at_top;
  u32 entry;
};

}  // namespace warpbits::detail
