// The job and the tile that a kernel is given when it runs on a batch. They stand in for those of a
// single array, so the kernel works exactly as it does there, and writes the same stream. Tiles
// that look back see only the tiles of their own array.
#pragma once

#include <library/batch/batch.cuh>
#include <library/fixed/record.cuh>

namespace warpbits::library::batch {

// A tile of one of a batch's arrays.
template <int Threads, int Items>
class BatchTile : public Tile<Threads, Items> {
 public:
  // This makes the look-back in `placement.cuh` call `place_stream`.
  using PlacesStream = void;

  WARPBITS_DEVICE BatchTile(const Batch& batch, const Assignment& assignment, Stream& stream,
                            bool has_ticket)
      : Tile<Threads, Items>(assignment.item_count, assignment.tile),
        batch_(batch),
        array_(assignment.array),
        stream_(stream) {
    if (has_ticket) this->set_ticket(stream);
  }

  // If streams are written end to end, this finds where the array's stream starts, by a second
  // look-back over the arrays before it. Warp 0 calls it when it knows that the tile ends at bit
  // `tile_end` of that stream. The last tile of each array publishes the array's length.
  WARPBITS_DEVICE void place_stream(Extent& extent, u64 tile_end) const {
    if (!batch_.stream_offsets) return;
    const u64 own_bytes = extent.start_bit == kNowhere ? 0 : word_bytes(tile_end);
    const bool publishes = this->is_last() && lane_index() == 0;
    const LookBack arrays({batch_.array_cells, kRoomyTileCells}, array_);
    if (publishes) arrays.publish(LookBack::kPartial, own_bytes);
    const u64 byte_offset = arrays.prefix<kLookBackRows>(0, AddBits());
    if (publishes) {
      arrays.publish(LookBack::kComplete, AddBits()(byte_offset, own_bytes));
      batch_.stream_offsets[array_ + 1] = byte_offset + own_bytes;
    }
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
  const u32& array_;
  Stream& stream_;
};

// The members of a job that do not depend on the array. The large ones are held by reference, so
// that they stay in the constant memory of the launch's argument.
template <class SingleJob>
struct Constants;

template <class AnyStream, class Parameters>
struct Constants<Job<AnyStream, Parameters>> {
  WARPBITS_DEVICE Constants(const Job<AnyStream, Parameters>& job)
      : table(job.table), code(job.code), parameters(job.parameters) {}
  const void* table;
  u32 code;
  const Parameters& parameters;
};

template <class AnyStream, int FieldCount>
struct Constants<RecordJob<AnyStream, FieldCount>> {
  WARPBITS_DEVICE Constants(const RecordJob<AnyStream, FieldCount>& job)
      : item_bits(job.item_bits), slots(job.slots) {}
  u64 item_bits;
  const Slot* slots;
};

// Stands in for a kernel's Job or RecordJob, and describes the array of the block's tile.
template <class SingleJob>
struct TileJob : Constants<SingleJob> {
  // This is Output or Input, either of which holds a Stream and nothing else.
  using AnyStream = decltype(SingleJob::stream);
  static_assert(sizeof(AnyStream) == sizeof(Stream));

  WARPBITS_DEVICE TileJob(const SingleJob& job, const Batch& whole, const Assignment& own,
                          AnyStream& own_stream)
      : Constants<SingleJob>(job),
        stream(own_stream),
        item_count(own.item_count),
        values(in_global_memory(own.values)),
        batch(whole),
        assignment(own) {}

  // In a batch, all the fields of a record lie in one array.
  WARPBITS_DEVICE void* array(int) const { return values; }

  template <int Threads, int Items>
  WARPBITS_DEVICE BatchTile<Threads, Items> tile(bool has_ticket) const {
    return {batch, assignment, reinterpret_cast<Stream&>(stream), has_ticket};
  }

  AnyStream& stream;
  u64 item_count;
  void* values;
  const Batch& batch;
  const Assignment& assignment;
};

// Kernels get their tiles by calling these unqualified, so with a TileJob they reach these
// overloads and not those in `job.cuh`. Any ticket has already been taken, in order to find the
// Assignment.
template <int Threads, int Items, class SingleJob>
WARPBITS_DEVICE BatchTile<Threads, Items> tile_by_index(const TileJob<SingleJob>& job) {
  return job.template tile<Threads, Items>(false);
}
template <int Threads, int Items, class SingleJob>
WARPBITS_DEVICE BatchTile<Threads, Items> tile_by_ticket(const TileJob<SingleJob>& job) {
  return job.template tile<Threads, Items>(true);
}

}  // namespace warpbits::library::batch
