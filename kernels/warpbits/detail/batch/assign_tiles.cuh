// The first kernel of a batch. It numbers the tiles of all the arrays, writes each tile's
// Assignment, and clears each array's status and scratch. If fixed-width streams are written end to
// end, it also finds their offsets.
//
// Each block takes a range of the arrays. To learn where its numbering starts, it sums the lengths
// of the earlier arrays itself. That repeats a little work, but needs no look-back, and so no
// earlier launch to clear the scratch.
#pragma once

#include <warpbits/detail/batch/batch.cuh>

namespace warpbits::detail::batch {

class AssignTiles {
  // What one array, or a range of arrays, takes up.
  struct Size {
    u64 tiles;
    // This is zero unless the streams are placed here.
    u64 stream_bytes;
  };

 public:
  static constexpr int kThreads = 512;
  static constexpr int kMinBlocks = 1;
  using Arguments = Batch;
  struct Storage {
    BlockScan<kThreads> scan;
    // For each of the arrays that the block is working on, the size of all those before it.
    Size starts[kThreads];
  };

  // Each block reads the lengths of all the arrays, so there are only as many as an H100 runs at
  // once, and none has very few tiles. Even an empty batch has one, for the first stream offset.
  static constexpr u32 kMaxBlocks = 128;
  static constexpr u32 kMinBlockTiles = 128;
  static WARPBITS_HOST_DEVICE u32 block_count_for(const Batch& batch) {
    return larger(
        smaller(smaller(batch.max_tiles / kMinBlockTiles, batch.array_count), +kMaxBlocks), 1u);
  }

  static WARPBITS_DEVICE void run(const Batch& batch, Storage& storage) {
    const u32 block_arrays = (batch.array_count + block_count() - 1) / block_count();
    const u32 begin = block_index() * block_arrays;
    const u32 end = smaller(begin + block_arrays, batch.array_count);
    Size own_earlier{};
    u64 own_tiles = 0;
    for_own_arrays(batch, [&](u32 array, Size size) {
      own_tiles = AddBits()(own_tiles, size.tiles);
      if (array < begin) own_earlier = add(own_earlier, size);
    });
    const u64 tile_count = scan(storage, own_tiles).total;
    const bool fits = tile_count <= batch.max_tiles;
    if (block_index() == 0 && thread_index() == 0) {
      batch.counters[kTicketCell] = 0;
      batch.counters[kTileCountCell] = fits ? tile_count : 0;
      if (batch.stream_offsets) batch.stream_offsets[0] = 0;
    }
    if (!fits) return;
    Size earlier = scan(batch, storage, own_earlier).total;
    for (u32 first = begin; first < end; first += kThreads) {
      earlier = assign_arrays(batch, storage, first, smaller<u32>(end - first, kThreads), earlier);
    }
  }

 private:
  struct Sums {
    Size before;
    Size total;
  };

  static WARPBITS_DEVICE Size add(Size left, Size right) {
    return {AddBits()(left.tiles, right.tiles), AddBits()(left.stream_bytes, right.stream_bytes)};
  }

  // Even an empty array has a tile, which records the end of its stream. So has one whose length
  // cannot be right, so that it fails alone.
  static WARPBITS_DEVICE Size size_of(const Batch& batch, u64 byte_len) {
    if (byte_len == 0 || byte_len > batch.max_value_bytes) return {1, 0};
    if (batch.band_tiles)
      return {larger(batch.compact_tiles(divide(byte_len, batch.item_bytes)), 1ull), 0};
    const u64 tiles = divide(byte_len - 1, batch.tile_bytes) + 1;
    if (!batch.places_streams_early()) return {tiles, 0};
    const u64 count = divide(byte_len, batch.item_bytes);
    const u64 groups = batch.group_bytes ? divide(count + batch.group_len - 1, batch.group_len) : 0;
    return {tiles,
            word_bytes(count * batch.item_bits) + word_bytes(8 * groups * batch.group_bytes)};
  }

  // Shares all the arrays of the batch among the block's threads, and calls `visit(array, size)`.
  template <class Visit>
  static WARPBITS_DEVICE void for_own_arrays(const Batch& batch, Visit visit) {
    const u64* byte_lens = batch.values.byte_lens;
    if (thread_index() == 0)
      prefetch_to_cache(byte_lens, smaller(batch.array_count, 1u << 16) * sizeof(u64));
    constexpr int kLoads = 4;
#pragma unroll 1
    for (u32 first = thread_index(); first < batch.array_count; first += kLoads * kThreads) {
      u64 loaded[kLoads];
#pragma unroll
      for (int i = 0; i < kLoads; ++i)
        loaded[i] = byte_lens[smaller(first + i * kThreads, batch.array_count - 1)];
#pragma unroll
      for (int i = 0; i < kLoads; ++i) {
        if (first + i * kThreads < batch.array_count)
          visit(first + i * kThreads, size_of(batch, loaded[i]));
      }
    }
  }

  // These are exclusive scans over the block. They end with a barrier.
  static WARPBITS_DEVICE Scanned scan(Storage& storage, u64 number) {
    const Scanned scanned = storage.scan(number, AddBits());
    sync_block();
    return scanned;
  }
  static WARPBITS_DEVICE Sums scan(const Batch& batch, Storage& storage, Size size) {
    const Scanned tiles = scan(storage, size.tiles);
    const Scanned bytes =
        batch.places_streams_early() ? scan(storage, size.stream_bytes) : Scanned{};
    return {{tiles.before, bytes.before}, {tiles.total, bytes.total}};
  }

  // Handles `count` arrays from array `first` on: first with a thread for each array, and then with
  // one for each tile. `earlier` is the size of all the arrays before them. Returns that size with
  // these arrays added.
  static WARPBITS_DEVICE Size assign_arrays(const Batch& batch, Storage& storage, u32 first,
                                            u32 count, Size earlier) {
    const u32 thread = thread_index();
    const Size own =
        thread < count ? size_of(batch, batch.values.byte_lens[first + thread]) : Size{};
    const Sums sums = scan(batch, storage, own);
    const Size start = add(earlier, sums.before), through = add(earlier, sums.total);
    if (thread < count) {
      storage.starts[thread] = start;
      batch.first_tiles[first + thread] = start.tiles;
      batch.array_cells[u64{first + thread} * kRoomyTileCells] = 0;
      if (batch.places_streams_early())
        batch.stream_offsets[first + thread + 1] = add(start, own).stream_bytes;
    }
    u64* const states = reinterpret_cast<u64*>(batch.status(first, earlier.tiles));
    u64* const states_end = reinterpret_cast<u64*>(batch.status(first + count, through.tiles));
    for (u64* cell = states + thread; cell < states_end; cell += kThreads) *cell = 0;
    sync_block();
#pragma unroll 1
    for (u64 tile = earlier.tiles + thread; tile < through.tiles; tile += kThreads) {
      const u32 place = place_of(storage.starts, count, tile);
      assign_tile(batch, tile, first + place, storage.starts[place]);
    }
    sync_block();
    return through;
  }

  // Finds the last of `count` arrays whose first tile is not after `tile`.
  static WARPBITS_DEVICE u32 place_of(const Size* starts, u32 count, u64 tile) {
    u32 low = 0, high = count;
    while (high - low > 1) {
      const u32 middle = low + (high - low) / 2;
      (starts[middle].tiles <= tile ? low : high) = middle;
    }
    return low;
  }

  static WARPBITS_DEVICE void assign_tile(const Batch& batch, u64 tile, u32 array, Size start) {
    Assignment assignment{};
    assignment.array = array;
    assignment.tile = static_cast<u32>(tile - start.tiles);
    assignment.status = batch.status(array, start.tiles);
    const u64 fault = describe_array(batch, start.stream_bytes, assignment);
    batch.assignments[tile] = assignment;
    if (fault && assignment.tile == 0) {
      assignment.status->fault = fault;
      assignment.status->start_bit = kNowhere;
    }
  }

  // Fills in the array's memory and returns zero. If that memory cannot be used, it returns the
  // fault as a status stores it, and leaves the array with no items and no stream.
  static WARPBITS_DEVICE u64 describe_array(const Batch& batch, u64 stream_offset,
                                            Assignment& assignment) {
    const Region values = batch.values.of(assignment.array);
    const Region stream =
        batch.places_streams_late() ? Region{}
        : batch.places_streams_early()
            ? batch.part_of_buffer(stream_offset, size_of(batch, values.byte_len).stream_bytes)
            : batch.streams.of(assignment.array);
    const bool has_index = batch.index_source == kCallersIndex;
    const Region index = has_index ? batch.indexes.of(assignment.array) : Region{};
    u64 item_count = divide(values.byte_len, batch.item_bytes);
    // A read loads the whole of the stream's last word.
    const Region words{stream.address, word_bytes(batch.limit_bits(stream))};

    if (item_count * batch.item_bytes != values.byte_len ||
        (batch.band_tiles && item_count % batch.plane_len) ||
        !batch.values.allows(values, batch.item_alignment)) {
      return ~fault_key(Fault::kInvalidRegion, 0);
    }
    if (values.byte_len > batch.max_value_bytes) return ~fault_key(Fault::kBatchTooLarge, 0);
    if (batch.band_tiles) item_count = batch.compact_tiles(item_count) << kIndexShift;
    if (!batch.streams.allows(words, sizeof(u32))) return ~fault_key(Fault::kInvalidRegion, 1);
    if (has_index && !batch.indexes.allows(index, sizeof(u64)))
      return ~fault_key(Fault::kInvalidRegion, 2);
    if (has_index && index.byte_len / sizeof(u64) < batch.needed_index_len(item_count)) {
      return ~fault_key(Fault::kIndexTooSmall, batch.needed_index_len(item_count));
    }

    assignment.values = reinterpret_cast<void*>(values.address);
    assignment.item_count = item_count;
    assignment.words = reinterpret_cast<u32*>(stream.address);
    assignment.capacity_bits = batch.limit_bits(stream);
    if (has_index) {
      assignment.index = reinterpret_cast<u64*>(index.address);
      assignment.index_len = index.byte_len / sizeof(u64);
    } else if (batch.index_source == kOwnIndex) {
      // The index has one more entry than the array's tiles have cells, so it starts in the last
      // reserved cell of the status.
      assignment.index = reinterpret_cast<u64*>(assignment.status) + kStateCells - 1;
      assignment.index_len = batch.needed_index_len(item_count);
    }
    return 0;
  }
};

}  // namespace warpbits::detail::batch
