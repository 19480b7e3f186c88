// What the library's own kernels share.
#pragma once

#include <warpbits/warpbits.cuh>

namespace warpbits::library {

// A kernel's one argument. `src/gpu/abi.rs` mirrors it.
template <class Stream, class Parameters>
struct Job {
  Stream stream;
  u64 item_count;
  void* values;
  // The widths given value by value, or a prefix code's table.
  const void* table;
  // The order of a Golomb code, or the entries of a prefix code's table.
  u32 code;
  u32 reserved;
  Parameters parameters;
};

// Whether a class of fields turns all of a thread's values into codes at once: see `in_place.cuh`.
template <class Fields, class = void>
constexpr bool kConvertsInPlace = false;
template <class Fields>
constexpr bool kConvertsInPlace<Fields, typename Fields::ConvertsInPlace> = true;

// Padding takes an item to at most 32 bits or its element's size, and a tile 31 bits further.
template <class Element>
WARPBITS_HOST_DEVICE constexpr Rounds rounds_needed(int tile_items, bool segmented,
                                                    int queue_bytes) {
  const int item_bytes = detail::larger<int>(sizeof(Element), segmented ? 4 : 0);
  return tile_items * item_bytes + 4 * segmented <= queue_bytes ? Rounds::kOne : Rounds::kAny;
}

}  // namespace warpbits::library
