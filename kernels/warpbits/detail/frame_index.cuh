// The index of a stream of frames. Only a frame's start has a place, so entries fall on those.
#pragma once

#include <warpbits/detail/index.cuh>

namespace warpbits::detail {

// All threads call this, with their warp's span.
template <class Tile>
WARPBITS_DEVICE void write_frame_index(const Stream& stream, const Tile& tile, u64 tile_start,
                                       const Span& span) {
  if ((1u << stream.index_shift) % (kWarpLanes * Tile::kThreadItems) == 0) {
    write_index(stream, tile, tile_start, span);
  } else if (stream.index && thread_index() == 0) {
    report(stream, Fault::kIndexUnaligned);
  }
}

}  // namespace warpbits::detail
