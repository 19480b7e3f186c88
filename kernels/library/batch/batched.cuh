// Runs any of the library's kernels that pack or unpack on a batch, with one block for each tile of
// each array.
//
// The block looks up its Assignment, and describes its array's stream in shared memory. The kernel
// then works exactly as it does on a single array, so the streams are the same. Tiles that look
// back see only the tiles of their own array.
#pragma once

#include <library/batch/batch.cuh>
#include <library/fixed/record.cuh>

namespace warpbits::library::batch {

// What thread 0 finds out for its block. The stream lies here and not in registers, because most of
// it is used only at the end of the kernel, and registers are scarce until then.
struct SharedTile {
  alignas(Vector) u8 stream_bytes[sizeof(Stream)];
  void* values;
  u64 item_count;
  u32 array;
  u32 tile;

  // `As` is Stream, Output or Input.
  template <class As>
  WARPBITS_DEVICE As& stream() {
    return *reinterpret_cast<As*>(stream_bytes);
  }
};

// A tile of one of a batch's arrays.
template <int Threads, int Items>
class BatchTile : public Tile<Threads, Items> {
 public:
  using PlacesStream = void;

  WARPBITS_DEVICE BatchTile(const Batch& batch, SharedTile& shared, bool has_ticket)
      : Tile<Threads, Items>(shared.item_count, shared.tile), batch_(batch), shared_(shared) {
    if (has_ticket) this->set_ticket(shared.stream<Stream>());
  }

  // If streams are written end to end, this finds where the array's stream starts, by a second
  // look-back over the arrays before it. Warp 0 calls it when it knows that the tile ends at bit
  // `tile_end` of that stream. The last tile of each array publishes the array's length.
  WARPBITS_DEVICE void place_stream(Extent& extent, u64 tile_end) const {
    if (!batch_.stream_offsets) return;
    const u64 own_bytes = extent.start_bit == kNowhere ? 0 : word_bytes(tile_end);
    const bool publishes = this->is_last() && lane_index() == 0;
    const LookBack arrays({batch_.array_cells, kRoomyTileCells}, shared_.array);
    if (publishes) arrays.publish(LookBack::kPartial, own_bytes);
    const u64 byte_offset = arrays.prefix<kLookBackRows>(0, AddBits());
    if (publishes) {
      arrays.publish(LookBack::kComplete, AddBits()(byte_offset, own_bytes));
      batch_.stream_offsets[shared_.array + 1] = byte_offset + own_bytes;
    }
    const Region room = batch_.rest_of_buffer(byte_offset);
    extent.bit_limit = batch_.limit_bits(room);
    if (lane_index() != 0) return;
    shared_.stream<Stream>().words = reinterpret_cast<u32*>(room.address);
    shared_.stream<Stream>().capacity_bits = extent.bit_limit;
  }

 private:
  const Batch& batch_;
  SharedTile& shared_;
};

// The members of a job that do not depend on the array, by reference, so that they stay in the
// constant memory of the launch's argument.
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
  using AnyStream = decltype(SingleJob::stream);

  WARPBITS_DEVICE TileJob(const SingleJob& job, const Batch& whole, SharedTile& own)
      : Constants<SingleJob>(job),
        stream(own.stream<AnyStream>()),
        item_count(own.item_count),
        values(own.values),
        batch(whole),
        shared(own) {}

  // In a batch, all the fields of a record lie in one array.
  WARPBITS_DEVICE void* array(int) const { return values; }

  const AnyStream& stream;
  u64 item_count;
  void* values;
  const Batch& batch;
  SharedTile& shared;
};

template <int Threads, int Items, class SingleJob>
WARPBITS_DEVICE BatchTile<Threads, Items> tile_by_index(const TileJob<SingleJob>& job) {
  return {job.batch, job.shared, false};
}
template <int Threads, int Items, class SingleJob>
WARPBITS_DEVICE BatchTile<Threads, Items> tile_by_ticket(const TileJob<SingleJob>& job) {
  return {job.batch, job.shared, true};
}

// `Ticketed` says whether the kernel's tiles look back, and so must start in order.
template <class Kernel, bool Ticketed>
struct Batched {
  static constexpr int kThreads = Kernel::kThreads;
  static constexpr int kMinBlocks = Kernel::kMinBlocks;
  // How many tiles ahead a block prefetches an Assignment. This is more than can run at once.
  static constexpr u32 kPrefetchTiles = 2048;

  struct Arguments {
    Batch batch;
    // Its stream has the members that all the arrays share. It has no values.
    typename Kernel::Arguments job;
  };
  struct Storage {
    typename Kernel::Storage kernel;
    SharedTile tile;
  };

  static WARPBITS_DEVICE void run(const Arguments& arguments, Storage& storage) {
    if (thread_index() == 0) look_up_tile(arguments, storage.tile);
    sync_block();
    if (!storage.tile.template stream<Stream>().status) return;
    Kernel::run(TileJob<typename Kernel::Arguments>(arguments.job, arguments.batch, storage.tile),
                storage.kernel);
  }

 private:
  static WARPBITS_DEVICE void look_up_tile(const Arguments& arguments, SharedTile& shared) {
    const Batch& batch = arguments.batch;
    const u64 number = Ticketed ? atomic_add(batch.counters + kTicketCell, 1ull) : block_index();
    const Assignment assignment = batch.assignments[number];
    // By the time that a late tile starts, the arrays have pushed its Assignment out of the cache.
    constexpr u32 kGroup = 16;
    if (number % kGroup == 0 && number + kPrefetchTiles + kGroup <= batch.max_tiles) {
      prefetch_to_cache(batch.assignments + number + kPrefetchTiles, kGroup * sizeof(Assignment));
    }
    shared.stream<Stream>() = stream_of(assignment, arguments.job.stream);
    shared.values = assignment.values;
    shared.item_count = assignment.item_count;
    shared.array = assignment.array;
    shared.tile = assignment.tile;
  }
};

}  // namespace warpbits::library::batch
