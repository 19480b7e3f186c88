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

struct FrameRun {
  // kNowhere if it cannot be read.
  u64 start;
  u32 byte_len;
};

// Where the index puts a tile's frames. All threads call it, and get the same answer.
//
// The index is not trusted. The first tile must start at the launch's start, and the caller checks
// that each one's frames end where the next starts.
template <class Tile>
WARPBITS_DEVICE FrameRun locate_frames(const Stream& stream, const Tile& tile, u32 max_bytes) {
  if (!index_is_long_enough(stream, tile)) return {kNowhere, 0};
  const Extent extent(stream);
  const u64 begin = stream.index[index_entry(stream, tile.tile_first())];
  const u64 end = stream.index[index_entry(stream, tile.tile_first() + tile.tile_size())];
  const bool starts_right = tile.index() ? begin >= extent.start_bit : begin == extent.start_bit;
  if (!starts_right || (begin | end) % 8 != 0 || end < begin || end - begin > 8 * max_bytes) {
    const Fault fault = extent.phase() % 8 ? Fault::kStartInsideByte : Fault::kIndexMismatch;
    if (thread_index() == 0) report(stream, fault, tile.tile_first());
    return {kNowhere, 0};
  }
  if (thread_index() == 0) {
    extent.record(stream, tile, end - extent.absolute(0), Fault::kStreamTooShort);
  }
  return {end <= extent.bit_limit ? begin : kNowhere, static_cast<u32>(end - begin) / 8};
}

}  // namespace warpbits::detail
