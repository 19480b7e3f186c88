// What a kernel is told about a stream, and what it reports back. The host and the device share
// these definitions, and `src/gpu/abi.rs` mirrors them.
#pragma once

#include <warpbits/detail/types.cuh>

namespace warpbits {

// Why a launch failed. The upper four bits rank the causes: the lowest rank is reported, and within
// it the lowest index.
enum class Fault : u8 {
  kNone = 0x00,
  // The host's struct is from another version of these headers.
  kWrongVersion = 0x01,
  // The block is not one-dimensional with the collective's thread count.
  kWrongBlockSize = 0x02,
  // Widths vary, but the tile is from `block_tile` and not from `next_tile`.
  kNeedsTicket = 0x03,
  // The stream has segments, but the kernel did not use the call that pads them.
  kNeedsSegments = 0x04,
  // The index is the number of tiles that need scratch.
  kScratchTooSmall = 0x05,
  // The index is the number of entries needed.
  kIndexTooSmall = 0x06,
  // The items of one thread would straddle an index entry.
  kIndexUnaligned = 0x07,
  // The index is the segment whose end has no place in the offsets.
  kOffsetsTooSmall = 0x08,
  // Frames are whole bytes, and the launch does not start on one.
  kStartInsideByte = 0x09,
  kInvalidSegment = 0x10,
  // When stuffing: the index is that of a misplaced segment offset.
  kInvalidOffset = 0x11,
  // When stuffing: the write that made the input had failed.
  kInputFailed = 0x12,
  // A width is over the limit in the name.
  kWidthOver8 = 0x20,
  kWidthOver16 = 0x21,
  kWidthOver32 = 0x22,
  kWidthOver64 = 0x23,
  // A thread wrote or read another number of bits than it had counted. The index is its first item.
  kBitCountChanged = 0x30,
  kIndexMismatch = 0x31,
  // The first tile ran and the last did not.
  kUnfinished = 0x32,
  // A frame outgrew its queue, or a tile did with `Rounds::kOne`. The index is the bytes that one
  // such needed.
  kQueueTooSmall = 0x33,
  kOutputTooSmall = 0x40,
  kStreamTooShort = 0x41,
  kValueDoesNotFit = 0x50,
  // The index is the frame's first item.
  kDamagedFrame = 0x51,
  // A frame has fewer items than were asked for. The index is the first that it lacks.
  kTooFewValues = 0x52,
  // A symbol has no codeword.
  kNoCodeword = 0x53,
  // A Rice code would have more zeros than kMaxRiceRun.
  kCodeTooLong = 0x54,
  // The next bits are no codeword, or more zeros than any code has.
  kInvalidCode = 0x55,
};

// The boundary that each segment is padded to, counted from stream bit 0.
enum class PadTo : u16 { kBit = 1, kByte = 8, kWord = 32 };

namespace detail {

constexpr u32 kVersion = 1;

// A bit offset that no stream has.
constexpr u64 kNowhere = ~0ull;

// The results of a launch, in device memory. All zeros is a fresh state that starts at bit 0.
struct Status {
  // Where the bits end, or would have ended had there been room.
  u64 end_bit;
  // Zero, or the complement of `fault_key`, so that an atomic maximum keeps the first cause.
  u64 fault;
  // Apart from `end_bit`, since late blocks still read it. kNowhere if an earlier launch failed:
  // then nothing fits, and nothing is written or reported.
  u64 start_bit;
  // When reading what an earlier launch wrote: how far short of `capacity_bits` that ended.
  u64 unwritten_bits;
  u64 first_tile_ran;
  u64 last_tile_ran;
  u64 reserved[10];
};

constexpr int kStatusCells = sizeof(Status) / sizeof(u64);
constexpr u64 kMaxFaultIndex = (1ull << 48) - 1;

WARPBITS_HOST_DEVICE constexpr u64 fault_key(Fault fault, u64 index) {
  const u64 code = static_cast<u64>(fault);
  return code >> 4 << 56 | smaller(index, +kMaxFaultIndex) << 8 | code;
}

// Scratch is the ticket counter, alone in its cache line, then each tile's cells. A tile with no
// ticket has one, for its seam. A tile with a ticket also has one for its offset, and two spare if
// there is room: polling is much faster when each tile has a 32-byte sector to itself.
constexpr int kTicketCells = 16;
constexpr int kFixedTileCells = 1;
constexpr int kDenseTileCells = 2;
constexpr int kRoomyTileCells = 4;

constexpr u32 kIndexShift = 12;

// Outside these headers, use only the `set_` functions: the fields may change with the version.
struct Stream {
  // These two fields keep their places in every version, so that a mismatch can be reported.
  u32 version = kVersion;
  u32 reserved = 0;
  Status* status = nullptr;

  u32* words = nullptr;
  u64 capacity_bits = 0;
  u64* scratch = nullptr;
  // The cells after the ticket's.
  u64 tile_cells = 0;

  // Optional: the bit offset of each item whose index is a multiple of `1 << index_shift`, and
  // then the end.
  u64* index = nullptr;
  u64 index_len = 0;
  u32 index_shift = kIndexShift;

  // There are segments if `padding_unit` is not zero: of `segment_len` items or, if that is zero,
  // up to each of `segment_ends`.
  u16 padding_unit = 0;
  u16 padding_ones = 0;
  u64 segment_len = 0;
  const u64* segment_ends = nullptr;
  u64 segment_count = 0;
  u64* segment_offsets = nullptr;
  u64 segment_offsets_len = 0;

  // `len` 64-bit entries: one for every 4,096 items or part of them, and one more.
  WARPBITS_HOST_DEVICE void set_index(void* entries, u64 len) {
    index = static_cast<u64*>(entries);
    index_len = len;
  }

  // Segments of `len` items each; the last may be shorter.
  WARPBITS_HOST_DEVICE void set_equal_segments(u64 len, PadTo unit, bool ones = false) {
    set_ragged_segments(nullptr, 0, unit, ones);
    segment_len = len;
  }

  // `count` 64-bit numbers: the item after the last of each segment.
  WARPBITS_HOST_DEVICE void set_ragged_segments(const void* ends, u64 count, PadTo unit,
                                                bool ones = false) {
    padding_unit = static_cast<u16>(unit);
    padding_ones = ones;
    segment_len = 0;
    segment_ends = static_cast<const u64*>(ends);
    segment_count = count;
  }

  // `len` 64-bit cells for a write to fill: one for each segment's start, and one for the end.
  WARPBITS_HOST_DEVICE void set_segment_offsets(void* offsets, u64 len) {
    segment_offsets = static_cast<u64*>(offsets);
    segment_offsets_len = len;
  }

  // Takes the status and the scratch from one array.
  WARPBITS_HOST_DEVICE void use_state(void* state, u64 state_len) {
    constexpr u64 kFixedCells = kStatusCells + kTicketCells;
    status = static_cast<Status*>(state);
    scratch = static_cast<u64*>(state) + kStatusCells;
    tile_cells = larger(state_len, kFixedCells) - kFixedCells;
  }
};

}  // namespace detail

// How many 64-bit cells of state a launch of `tile_count` tiles needs.
WARPBITS_HOST_DEVICE constexpr u64 state_len(u64 tile_count) {
  return detail::kStatusCells + detail::kTicketCells +
         detail::kRoomyTileCells * detail::larger(tile_count, 1ull);
}

// A stream to write. The Rust crate and `host.cuh` make one to pass as a kernel argument.
struct Output : detail::Stream {
  Output() = default;

  // For hosts that can pass only pointers and numbers. `state` is `state_len` 64-bit cells, at
  // least `state_len(0)`, zeroed before each launch. Afterwards cell 0 is the length in bits, and
  // cell 1 is zero unless there was a fault.
  WARPBITS_HOST_DEVICE Output(u32* stream_words, u64 word_count, void* state, u64 state_len) {
    words = stream_words;
    capacity_bits = word_count * 32;
    use_state(state, state_len);
  }
};

// A stream to read. Its words reach at least to the end of the word that holds its last bit.
struct Input : detail::Stream {
  Input() = default;

  // See `Output`.
  WARPBITS_HOST_DEVICE Input(const u32* stream_words, u64 bit_len, void* state, u64 state_len) {
    words = const_cast<u32*>(stream_words);
    capacity_bits = bit_len;
    use_state(state, state_len);
  }
};

}  // namespace warpbits
