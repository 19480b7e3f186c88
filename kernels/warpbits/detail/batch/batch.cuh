// Describes a batch: any number of arrays, each of which has a stream of its own.
//
// The arrays' addresses and lengths are in device memory, so a batch takes the same launches
// whatever it holds:
//
// 1. `assign_tiles.cuh` tells each tile its array, and readies each array's status and scratch.
// 2. `library/batch/find_indexes.cuh` makes an index for each stream, if the library is to read
//    streams that need one and have none.
// 3. The main kernel, the library's or an author's, takes each tile through `tile_loop.cuh`.
// 4. `write_outcomes.cuh` gives the caller each array's length and fault.
//
// `src/gpu/abi.rs` mirrors the structs in this file.
#pragma once

#include <warpbits/detail/block_scan.cuh>
#include <warpbits/stream.cuh>

namespace warpbits::detail::batch {

// One piece of memory.
struct Region {
  u64 address;
  u64 byte_len;
};

// A piece of memory for each array. Each must lie within `byte_len` bytes of `base`. If the offsets
// are absolute addresses, `base` is zero and `byte_len` is the largest u64.
struct Regions {
  u64 base;
  u64 byte_len;
  const u64* byte_offsets;
  const u64* byte_lens;

  WARPBITS_DEVICE Region of(u32 array) const {
    return {base + byte_offsets[array], byte_lens[array]};
  }

  // Whether `region` is aligned and lies within the buffer. Nothing is asked of an empty one.
  WARPBITS_DEVICE bool allows(Region region, u32 alignment) const {
    const u64 byte_offset = region.address - base;
    const bool inside = byte_offset <= byte_len && region.byte_len <= byte_len - byte_offset;
    return region.byte_len == 0 ||
           (inside && region.address && (region.address & (alignment - 1)) == 0);
  }
};

// What the caller learns about one array.
struct Outcome {
  // The bit at which its stream ended, or would have ended if there had been room.
  u64 end_bit;
  // The room in its stream when writing, and the stream's length when reading.
  u64 limit_bits;
  // The index that goes with the fault.
  u64 index;
  // A Fault, which is zero if the array is complete.
  u64 fault;
};

// All that a block needs to know about its tile, so that it makes one trip to memory to start.
struct alignas(Vector) Assignment {
  void* values;
  u64 item_count;
  u32* words;
  u64 capacity_bits;
  u64* index;
  // The start of the array's state.
  Status* status;
  // The array's number, and the tile's number within that array.
  u32 array;
  u32 tile;
  u64 index_len;
};

constexpr int kAssignmentCells = sizeof(Assignment) / sizeof(u64);

// The scratch cells of the whole batch. Each counter has a cache line to itself.
constexpr int kTicketCell = 0;
constexpr int kTileCountCell = 16;
constexpr int kCounterCells = 32;

// An array's state is its status, followed by the scratch cells of its tiles. The status also
// serves as the first cells of its stream's scratch. A batch has one ticket counter for all of its
// arrays, so of those cells only the launch mark is used, and that lies in the status's reserve.
constexpr int kStateCells = kStatusCells;
static_assert(kStatusCells == kTicketCells && kLaunchMarkCell >= 6);

// Where the kernel's index comes from.
enum IndexSource : u32 { kNoIndex, kCallersIndex, kOwnIndex };

// `Batch::item_bits` for a layout whose items differ in length.
constexpr u32 kVariableBits = ~0u;

struct Batch {
  Regions values;
  // If the streams are written end to end, only `base` and `byte_len` are used.
  Regions streams;
  Regions indexes;
  // If not null, the streams are written end to end, each starting on a 32-bit word. This receives
  // the byte offset of each, and then the end of the last.
  u64* stream_offsets;
  // If not null, this receives the length of each stream in bytes. It is zero after a fault.
  u64* stream_byte_lens;
  Outcome* outcomes;

  // The parts of the scratch.
  u64* counters;
  // The number of each array's first tile.
  u64* first_tiles;
  // kRoomyTileCells for each array, for the look-back that places streams end to end.
  u64* array_cells;
  Assignment* assignments;
  u64* states;

  // The most bytes of values that the arrays have in all.
  u64 max_value_bytes;
  u32 array_count;
  // The number of tiles that the scratch has room for. No batch within `max_value_bytes` has more.
  u32 max_tiles;
  u32 item_bytes;
  u32 item_alignment;
  u32 item_bits;
  u32 tile_bytes;
  // The scratch cells of each tile.
  u32 tile_cells;
  u32 is_read;
  IndexSource index_source;
  // Whether the indexes are those of a variable-length code.
  u32 indexes_codes;
  // In a group layout, the values of each group and the bytes of its scale. Otherwise `group_bytes`
  // is zero.
  u32 group_len;
  u32 group_bytes;
  // In a compact layout, the values of a plane and of a band, and the tiles of a band. Otherwise
  // `band_tiles` is zero. An Assignment then counts 4,096 items for each tile, whatever its values.
  u32 plane_len;
  u32 band_len;
  u64 band_tiles;

  WARPBITS_DEVICE u64 compact_tiles(u64 value_count) const {
    return (value_count + band_len - 1) / band_len * band_tiles;
  }

  WARPBITS_DEVICE u64 needed_index_len(u64 item_count) const {
    return indexes_codes ? code_index_len(item_count) : index_len(item_count);
  }

  // Returns the number of tiles, once they have been assigned. It is zero if the arrays need more
  // than `max_tiles`, and then none is processed.
  WARPBITS_DEVICE u32 tile_count() const { return static_cast<u32>(counters[kTileCountCell]); }

  WARPBITS_DEVICE Status* status(u32 array, u64 first_tile) const {
    return reinterpret_cast<Status*>(states + u64{kStateCells} * array + tile_cells * first_tile);
  }

  // The scratch cells of a tile.
  WARPBITS_DEVICE u64* cells_of(const Assignment& assignment) const {
    return reinterpret_cast<u64*>(assignment.status) + kStateCells +
           u64{assignment.tile} * tile_cells;
  }

  // Whether the streams' places follow from the arrays' lengths, and are found before they are
  // written.
  WARPBITS_DEVICE bool places_streams_early() const {
    return stream_offsets && item_bits != kVariableBits;
  }

  // Whether the streams' places depend on their contents, so that the main kernel must find them.
  WARPBITS_DEVICE bool places_streams_late() const {
    return stream_offsets && item_bits == kVariableBits;
  }

  // The room for a stream that is written `byte_offset` bytes into the buffer of all of them.
  WARPBITS_DEVICE Region rest_of_buffer(u64 byte_offset) const {
    byte_offset = smaller(byte_offset, streams.byte_len);
    return {streams.base + byte_offset, streams.byte_len - byte_offset};
  }

  // The same for a stream whose length was worked out first, and which must not run into the next.
  WARPBITS_DEVICE Region part_of_buffer(u64 byte_offset, u64 byte_len) const {
    const Region rest = rest_of_buffer(byte_offset);
    return {rest.address, smaller(rest.byte_len, byte_len)};
  }

  // The memory of an array's stream, once its place is known.
  WARPBITS_DEVICE Region stream(u32 array) const {
    if (!stream_offsets) return streams.of(array);
    const u64 offset = stream_offsets[array];
    return places_streams_early() ? part_of_buffer(offset, stream_offsets[array + 1] - offset)
                                  : rest_of_buffer(offset);
  }

  // The bits that a stream may use. A write stores whole 32-bit words.
  WARPBITS_DEVICE u64 limit_bits(Region stream) const {
    const u64 byte_len = smaller(stream.byte_len, kMaxBits / 8);
    return 8 * (is_read ? byte_len : byte_len / 4 * 4);
  }
};

// The bytes of the whole 32-bit words that hold `bit_count` bits.
WARPBITS_DEVICE u64 word_bytes(u64 bit_count) { return (bit_count + 31) / 32 * 4; }

// Divides quickly if the divisor is a power of two, as it is for all layouts except records.
WARPBITS_DEVICE u64 divide(u64 dividend, u32 divisor) {
  return likely((divisor & (divisor - 1)) == 0) ? dividend >> highest_bit(divisor)
                                                : dividend / divisor;
}

// Describes the stream of a tile's array. The members that
// are left at their defaults are constants, so the kernel's checks of them compile to nothing.
WARPBITS_DEVICE Stream stream_of(const Batch& batch, const Assignment& assignment) {
  Stream stream;
  stream.status = in_global_memory(assignment.status);
  stream.scratch = reinterpret_cast<u64*>(stream.status);
  stream.tile_cells = u64{batch.tile_cells} * batch.max_tiles;
  stream.words = in_global_memory(assignment.words);
  stream.capacity_bits = assignment.capacity_bits;
  stream.index = in_global_memory(assignment.index);
  stream.index_len = assignment.index_len;
  return stream;
}

}  // namespace warpbits::detail::batch
