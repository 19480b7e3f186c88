// The argument struct and the helpers that the library's own kernels share.
#pragma once

#include <warpbits/warpbits.cuh>

namespace warpbits::library {

// The single argument of a kernel. `src/gpu/abi.rs` mirrors it.
template <class Stream, class Parameters>
struct Job {
  Stream stream;
  u64 item_count;
  void* values;
  // The widths given value by value, or a prefix code's table.
  const void* table;
  // The order of a Golomb code, or the number of entries in a prefix code's table.
  u32 code;
  u32 reserved;
  Parameters parameters;
};

// Whether a field class converts all of a thread's values at once, as `in_place.cuh` describes.
template <class Fields, class = void>
constexpr bool kConvertsInPlace = false;
template <class Fields>
constexpr bool kConvertsInPlace<Fields, typename Fields::ConvertsInPlace> = true;

// Returns Rounds::kOne if the queue holds the largest possible tile. With its padding, an item
// takes at most 32 bits or the size of its element, whichever is more. A tile that starts off a
// padding boundary can take 31 bits more.
template <class Element>
WARPBITS_HOST_DEVICE constexpr Rounds rounds_needed(int tile_items, bool segmented,
                                                    int queue_bytes) {
  const int item_bytes = detail::larger<int>(sizeof(Element), segmented ? 4 : 0);
  return tile_items * item_bytes + 4 * segmented <= queue_bytes ? Rounds::kOne : Rounds::kAny;
}

}  // namespace warpbits::library
