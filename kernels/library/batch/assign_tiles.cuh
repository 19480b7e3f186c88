// The second kernel of a batch, with one thread for each tile. The thread finds the tile's array,
// checks that array's memory, writes the tile's Assignment and clears its scratch cells. The thread
// of an array's first tile also readies the array's status.
#pragma once

#include <library/batch/batch.cuh>

namespace warpbits::library::batch {

struct AssignTiles {
  static constexpr int kThreads = 128;
  static constexpr int kMinBlocks = 1;
  using Arguments = Batch;
  struct Storage {};

  static WARPBITS_DEVICE void run(const Batch& batch, Storage&) {
    const u64 tile = u64{block_index()} * kThreads + thread_index();
    if (tile >= batch.max_tiles) return;
    if (!batch.fits() || tile >= batch.counters[kTileCountCell]) {
      batch.assignments[tile] = {};
      return;
    }
    const u32 array = array_of(batch, tile);
    const u64 first_tile = batch.first_tiles[array];
    Assignment assignment{};
    assignment.array = array;
    assignment.tile = static_cast<u32>(tile - first_tile);
    assignment.status = batch.status(array, first_tile);
    const u64 fault = describe_array(batch, assignment);
    batch.assignments[tile] = assignment;

    u64* state = reinterpret_cast<u64*>(assignment.status);
    for (u32 cell = 0; cell < batch.tile_cells; ++cell) {
      state[kStateCells + u64{assignment.tile} * batch.tile_cells + cell] = 0;
    }
    if (assignment.tile != 0) return;
    *assignment.status = {0, fault, fault ? kNowhere : 0, 0, 0, 0, {}};
    batch.array_cells[u64{array} * kRoomyTileCells] = 0;
  }

 private:
  // Finds the last array whose first tile is not after `tile`.
  static WARPBITS_DEVICE u32 array_of(const Batch& batch, u64 tile) {
    u32 low = 0, high = batch.array_count;
    while (high - low > 1) {
      const u32 middle = low + (high - low) / 2;
      (batch.first_tiles[middle] <= tile ? low : high) = middle;
    }
    return low;
  }

  // Fills in the array's memory and returns zero. If that memory cannot be used, it returns the
  // fault as a status stores it, and leaves the array with no items and no stream.
  static WARPBITS_DEVICE u64 describe_array(const Batch& batch, Assignment& assignment) {
    const Region values = batch.values.of(assignment.array);
    const Region stream = batch.places_streams_late() ? Region{} : batch.stream(assignment.array);
    const bool has_index = batch.index_source == kCallersIndex;
    const Region index = has_index ? batch.indexes.of(assignment.array) : Region{};
    const u64 item_count = values.byte_len / batch.item_bytes;
    // A read loads the whole of the stream's last word.
    const Region words{stream.address, word_bytes(batch.limit_bits(stream))};

    if (item_count * batch.item_bytes != values.byte_len ||
        !batch.values.allows(values, batch.item_alignment)) {
      return ~fault_key(Fault::kInvalidRegion, 0);
    }
    if (values.byte_len > batch.max_value_bytes) return ~fault_key(Fault::kBatchTooLarge, 0);
    if (!batch.streams.allows(words, sizeof(u32))) return ~fault_key(Fault::kInvalidRegion, 1);
    if (has_index && !batch.indexes.allows(index, sizeof(u64)))
      return ~fault_key(Fault::kInvalidRegion, 2);
    if (has_index && index.byte_len / sizeof(u64) < code_index_len(item_count)) {
      return ~fault_key(Fault::kIndexTooSmall, code_index_len(item_count));
    }

    assignment.values = reinterpret_cast<void*>(values.address);
    assignment.item_count = item_count;
    assignment.words = reinterpret_cast<u32*>(stream.address);
    assignment.capacity_bits = batch.limit_bits(stream);
    if (has_index) {
      assignment.index = reinterpret_cast<u64*>(index.address);
      assignment.index_len = index.byte_len / sizeof(u64);
    } else if (batch.index_source == kOwnIndex) {
      // The index has one more entry than the array has tiles, so it starts in the last reserved
      // cell of the status.
      assignment.index = reinterpret_cast<u64*>(assignment.status) + kStateCells - 1;
      assignment.index_len = index_len(item_count);
    }
    return 0;
  }
};

}  // namespace warpbits::library::batch
