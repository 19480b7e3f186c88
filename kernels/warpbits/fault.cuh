// The reasons for which a launch can fail. `fault_text.cuh` gives each a name and a remedy as text.
#pragma once

#include <warpbits/detail/types.cuh>

namespace warpbits {

// A launch reports only one fault, together with an index. Unless a comment below says otherwise,
// the index is the item at which the fault was found, or zero if it concerns no item.
//
// The upper four bits of each number are its rank. If there are several faults, the one with the
// lowest rank is reported, and within that rank the one with the lowest index. A release may add
// names, and may change any number except that of kNone.
enum class Fault : u8 {
  kNone = 0x00,
  // The Output or Input was made for another version of these headers.
  kWrongVersion = 0x01,
  // The block is not one-dimensional, or its size is not the reader's or writer's `Threads`. In a
  // batch, the kernel's tiles may also differ from those that its scratch was made for.
  kWrongBlockSize = 0x02,
  // The call needs a tile from `next_tile`, and was given one with no ticket.
  kNeedsTicket = 0x03,
  // The stream has segments, but the kernel did not use a SegmentWriter or a SegmentReader.
  kNeedsSegments = 0x04,
  // The scratch memory is too small. The index is the number of tiles that it must serve.
  kScratchTooSmall = 0x05,
  // The stream's index is too short. The fault's index is the number of entries needed.
  kIndexTooSmall = 0x06,
  // The stream's index cannot be written, because an entry would fall among the items of one
  // thread, or inside a frame.
  kIndexUnaligned = 0x07,
  // The array of segment offsets is too short. The index is the first entry that did not fit.
  kOffsetsTooSmall = 0x08,
  // Frames and written strips are whole bytes, but the launch does not start on a byte boundary.
  kStartInsideByte = 0x09,
  // An earlier launch has used this Output or Input, or has left its state in the same memory.
  kStateReused = 0x0a,
  // Memory that was given for one array of a batch is misaligned, has a part of an item or lies
  // outside its buffer. The index is 0 for the values, 1 for the stream and 2 for the index.
  kInvalidRegion = 0x0b,
  // A batch has more bytes of values than its caller allowed for.
  kBatchTooLarge = 0x0c,
  // The padding's unit is not a power of two up to 2^20 bits, or it is over 32 bits and the kernel
  // was not built with `PaddingUnits::kAny`.
  kInvalidPadding = 0x0d,
  // A launch that writes or reads groups or word tiles does not start on a multiple of 32 bits.
  kStartInsideWord = 0x0e,
  // A batch is written end to end, and the writer was given a copy of the array's Output.
  kOutputCopied = 0x0f,
  // The segment ends decrease, or do not finish at the item count. The index is the segment.
  kInvalidSegment = 0x10,
  // A segment offset, given for JPEG byte stuffing or to a RangeReader, is invalid. The index says
  // which.
  kInvalidOffset = 0x11,
  // The input of JPEG byte stuffing comes from a write that failed.
  kInputFailed = 0x12,
  // A width is larger than the limit in the fault's name.
  kWidthOver8 = 0x20,
  kWidthOver16 = 0x21,
  kWidthOver32 = 0x22,
  kWidthOver64 = 0x23,
  // A thread wrote or read a different number of bits than it had counted or declared. The index is
  // the thread's first item.
  kBitCountChanged = 0x30,
  // The stream's index does not agree with the lengths of the items.
  kIndexMismatch = 0x31,
  // The first tile was processed but the last was not, as when the grid has too few blocks.
  kUnfinished = 0x32,
  // A frame is larger than `MaxFrameBytes`, or with `Rounds::kOne` a tile is larger than the queue.
  // The index is the size in bytes of one such frame or tile.
  kQueueTooSmall = 0x33,
  kOutputTooSmall = 0x40,
  kStreamTooShort = 0x41,
  // A word or more follows the groups that are read, so their scales may not be where the count
  // puts them.
  kStreamTooLong = 0x42,
  // The faults from here on are faults of the data. Only these can be passed to `require`.
  kValueDoesNotFit = 0x50,
  // A frame is not valid. The index is the frame's first item.
  kDamagedFrame = 0x51,
  // A frame has fewer items than were asked for. The index is the first missing item.
  kTooFewValues = 0x52,
  // A symbol has no codeword.
  kNoCodeword = 0x53,
  // A Rice code would start with more than kMaxRiceRun zeros.
  kCodeTooLong = 0x54,
  // The next bits match no codeword, or start with more zeros than any code has.
  kInvalidCode = 0x55,
  // The stream, or the range that is being read, ends inside a code.
  kEndsInsideCode = 0x56,
};

}  // namespace warpbits
