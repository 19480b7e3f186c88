// The layout of a prefix code's table, which the host builds and kernels read.
#pragma once

#include <warpbits/detail/types.cuh>

namespace warpbits::detail {

// The start of a table. A sorted list of `listed_count + 1` ListedCodewords follows it, and then a
// Codeword for each symbol. `src/layout/codes/device_table.rs` explains the entries.
//
// The C library also makes tables, for programs that were built with any earlier headers. So a
// release may add to the end of a table, but must keep the rest.
struct PrefixTableHead {
  static constexpr u32 kQuickBits = 11;
  static constexpr u32 kQuickEntries = 1 << kQuickBits;
  static constexpr u32 kNestedBits = 5;
  static constexpr u32 kNestedTables = 24;
  static constexpr u32 kEntries = kQuickEntries + (kNestedTables << kNestedBits);
  // The low byte of an entry that names a nested table, and of one that calls for a search.
  static constexpr u32 kNested = 0x80;
  static constexpr u32 kSearch = 0x40;

  u32 symbol_count;
  u32 listed_count;
  u32 max_length;
  u32 reserved;
  // The quick table and the nested tables, for Lsb and for Msb.
  u32 entries[2][kEntries];
};

struct alignas(8) ListedCodeword {
  u32 at_top;
  u32 entry;
};

}  // namespace warpbits::detail
