// A tile of one of a batch's arrays. Tiles that look back see only the tiles of their own array.
#pragma once

#include <warpbits/detail/batch/batch.cuh>
#include <warpbits/detail/placement.cuh>

namespace warpbits::detail::batch {

template <int Threads, int Items>
class BatchTile : public Tile<Threads, Items> {
 public:
  // This makes the look-back in `placement.cuh` call `place_stream`.
  using PlacesStream = void;

  WARPBITS_DEVICE BatchTile(const Batch& batch, const Assignment& assignment, Stream& stream,
                            bool has_ticket)
      : Tile<Threads, Items>(assignment.item_count, assignment.tile),
        batch_(batch),
        assignment_(assignment),
        stream_(stream) {
    if (has_ticket) this->set_ticket(stream);
  }

  // The number of the tile's array within the batch.
  WARPBITS_DEVICE u32 array() const { return assignment_.array; }

  // The first item of the tile's array.
  template <class T>
  WARPBITS_DEVICE T* values() const {
    return static_cast<T*>(in_global_memory(assignment_.values));
  }

  // If streams are written end to end, this finds where the array's stream starts, by a second
  // look-back over the arrays before it. Warp 0 calls it when it knows that the tile ends at bit
  // `tile_end` of that stream. The last tile of each array publishes the array's length. `written`
  // is the stream that the writer was given.
  WARPBITS_DEVICE void place_stream(const Stream& written, Extent& extent, u64 tile_end) const {
    if (!batch_.stream_offsets) return;
    const u64 own_bytes = extent.start_bit == kNowhere ? 0 : word_bytes(tile_end);
    const bool publishes = this->is_last() && lane_index() == 0;
    const LookBack arrays({batch_.array_cells, kRoomyTileCells}, array());
    if (publishes) arrays.publish(LookBack::kPartial, own_bytes);
    const u64 byte_offset = arrays.prefix<kLookBackRows>(0, AddBits());
    if (publishes) {
      arrays.publish(LookBack::kComplete, AddBits()(byte_offset, own_bytes));
      batch_.stream_offsets[array() + 1] = byte_offset + own_bytes;
    }
    // A copy would never learn its address, so it keeps its capacity of zero.
    if (&written != &stream_) return report(written, Fault::kOutputCopied);
    const Region room = batch_.rest_of_buffer(byte_offset);
    extent.bit_limit = batch_.limit_bits(room);
    // The other lanes have read the stream's capacity, and must be done with it.
    sync_warp();
    if (lane_index() != 0) return;
    stream_.words = reinterpret_cast<u32*>(room.address);
    stream_.capacity_bits = extent.bit_limit;
  }

 private:
  const Batch& batch_;
  const Assignment& assignment_;
  Stream& stream_;
};

}  // namespace warpbits::detail::batch
