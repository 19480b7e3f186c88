// Why a launch failed.
#pragma once

#include <warpbits/detail/types.cuh>

namespace warpbits {

// The upper four bits rank the causes: the lowest rank is reported, and within it the lowest index.
// A release may add names, and change any number but kNone's.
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
  // An earlier launch has used this Output or Input, or left its state in the same memory.
  kStateReused = 0x0a,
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
  // From here on they are faults of the data, which `require` can report.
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

}  // namespace warpbits
