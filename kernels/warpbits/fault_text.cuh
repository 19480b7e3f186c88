// The name of each fault, and a sentence that says what to do about it. These functions work on the
// host and the device.
#pragma once

#include <warpbits/fault.cuh>

namespace warpbits {

struct FaultText {
  // The fault's name in the source, such as "kNeedsTicket".
  const char* name;
  // What went wrong, and how to mend it.
  const char* remedy;
  // What the fault's index counts, such as "item", or null if it has no index.
  const char* index_meaning;
};

WARPBITS_HOST_DEVICE constexpr FaultText describe(Fault fault) {
  switch (fault) {
    case Fault::kNone:
      return {"kNone", "The launch succeeded.", nullptr};
    case Fault::kWrongVersion:
      return {"kWrongVersion",
              "The kernel was built with another version of the headers. Rebuild it.", nullptr};
    case Fault::kWrongBlockSize:
      return {"kWrongBlockSize",
              "Launch one-dimensional blocks with as many threads as the tile has.", nullptr};
    case Fault::kNeedsTicket:
      return {"kNeedsTicket", "This call needs a tile from next_tile, and not one from block_tile.",
              nullptr};
    case Fault::kNeedsSegments:
      return {"kNeedsSegments", "The stream has segments. Use a SegmentWriter or a SegmentReader.",
              nullptr};
    case Fault::kScratchTooSmall:
      return {"kScratchTooSmall", "Make the Scratch or the state for more tiles.", "tiles needed"};
    case Fault::kIndexTooSmall:
      return {"kIndexTooSmall", "Give the stream an index of index_len or code_index_len entries.",
              "entries needed"};
    case Fault::kIndexUnaligned:
      return {"kIndexUnaligned",
              "With an index, the items of each thread or frame must divide 4,096.", nullptr};
    case Fault::kOffsetsTooSmall:
      return {"kOffsetsTooSmall",
              "Give the segment offsets an entry for each segment, and one more.", "missing entry"};
    case Fault::kStartInsideByte:
      return {"kStartInsideByte",
              "Frames and written strips are whole bytes. Start on a multiple of 8 bits.", nullptr};
    case Fault::kStateReused:
      return {"kStateReused",
              "An earlier launch has used this Output or Input. Make a new one for each launch.",
              nullptr};
    case Fault::kInvalidRegion:
      return {"kInvalidRegion",
              "An array's memory is misaligned, holds part of an item or lies outside its buffer.",
              "region"};
    case Fault::kBatchTooLarge:
      return {"kBatchTooLarge", "Make the batch's scratch for more bytes of values.", nullptr};
    case Fault::kInvalidPadding:
      return {"kInvalidPadding",
              "Pad to a power of two, up to 2^20 bits. Over 32 bits, give the SegmentWriter or "
              "SegmentReader PaddingUnits::kAny.",
              nullptr};
    case Fault::kOutputCopied:
      return {"kOutputCopied", "Take the Output that BatchTiles gives by reference.", nullptr};
    case Fault::kStartInsideWord:
      return {"kStartInsideWord", "Start groups and word tiles on a multiple of 32 bits.", nullptr};
    case Fault::kInvalidSegment:
      return {"kInvalidSegment",
              "Segment ends must not decrease, and the last must equal the item count.", "segment"};
    case Fault::kInvalidOffset:
      return {"kInvalidOffset", "Pass the segment offsets that the writer stored.", "offset"};
    case Fault::kInputFailed:
      return {"kInputFailed", "The launch that wrote the input failed. Look at its result.",
              nullptr};
    case Fault::kWidthOver8:
      return {"kWidthOver8", "A field of an 8-bit value can have at most 8 bits. Use a wider type.",
              "item"};
    case Fault::kWidthOver16:
      return {"kWidthOver16",
              "A field of a 16-bit value can have at most 16 bits. Use a wider type.", "item"};
    case Fault::kWidthOver32:
      return {"kWidthOver32",
              "The width or the order is too large for a 32-bit value. Use a 64-bit one.", "item"};
    case Fault::kWidthOver64:
      return {"kWidthOver64",
              "The width or the order is too large for a 64-bit value. Split the field.", "item"};
    case Fault::kBitCountChanged:
      return {"kBitCountChanged",
              "A callback handled another number of bits than was counted or declared. It must "
              "handle the same fields each time it runs.",
              "item"};
    case Fault::kIndexMismatch:
      return {"kIndexMismatch",
              "The index does not match the stream. Use the one that was written with it.", "item"};
    case Fault::kUnfinished:
      return {"kUnfinished",
              "The last tile or strip was never processed. Launch more blocks, or loop.", nullptr};
    case Fault::kQueueTooSmall:
      return {"kQueueTooSmall", "Raise MaxFrameBytes or QueueBytes, or allow rounds.",
              "bytes needed"};
    case Fault::kOutputTooSmall:
      return {"kOutputTooSmall", "Enlarge the output. The launch's end bit says how much it needs.",
              nullptr};
    case Fault::kStreamTooShort:
      return {"kStreamTooShort",
              "The stream ends before its items do. Check its length and the item count.", nullptr};
    case Fault::kStreamTooLong:
      return {
          "kStreamTooLong",
          "Groups are read whole. Give the count that was written, and the stream's own length.",
          nullptr};
    case Fault::kValueDoesNotFit:
      return {"kValueDoesNotFit", "A value does not fit its field. Widen the field, or saturate.",
              "item"};
    case Fault::kDamagedFrame:
      return {"kDamagedFrame", "A frame is damaged, or was written in another format.", "item"};
    case Fault::kTooFewValues:
      return {"kTooFewValues",
              "The stream has fewer items than were asked for. Check the item count.", "item"};
    case Fault::kNoCodeword:
      return {"kNoCodeword",
              "A symbol has no codeword. Build the code from counts that include it.", "item"};
    case Fault::kCodeTooLong:
      return {"kCodeTooLong", "A Rice code would be too long. Raise its order.", "item"};
    case Fault::kInvalidCode:
      return {"kInvalidCode",
              "The bits are no valid code. The stream is damaged, or has another code.", "item"};
    case Fault::kEndsInsideCode:
      return {"kEndsInsideCode",
              "The bits end inside a code. Check their length and the item count.", "item"};
  }
  return {"unknown", "The kernel was built with newer headers than the host. Rebuild the host.",
          nullptr};
}

}  // namespace warpbits
