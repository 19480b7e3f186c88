// Writes the index of a stream of frames. An item inside a frame has no offset of its own, so every
// index entry must fall at the start of a frame.
#pragma once

#include <warpbits/detail/index.cuh>

namespace warpbits::detail {

// Every thread of the block calls this, with the span of its warp's frame.
template <class Tile>
WARPBITS_DEVICE void write_frame_index(const Stream& stream, const Tile& tile, u64 tile_start,
                                       const Span& span) {
  if ((1u << index_shift(stream)) % (kWarpLanes * Tile::kThreadItems) == 0) {
    write_index(stream, tile, tile_start, span);
  } else if (stream.index && thread_index() == 0) {
    report(stream, Fault::kIndexUnaligned);
  }
}

}  // namespace warpbits::detail
