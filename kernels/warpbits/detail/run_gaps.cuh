// Skips the padding among the 64 items that one thread of a CodeReader decodes.
#pragma once

#include <warpbits/detail/padded_offsets.cuh>
#include <warpbits/detail/segment_table.cuh>

namespace warpbits::detail {

// For a stream with no segments.
struct NoRunGaps {
  template <class Source>
  WARPBITS_DEVICE NoRunGaps(const Stream&, u64, u64, Source&, u64) {}

  // Passes over the next `count` items and returns true, unless padding follows one of them.
  WARPBITS_DEVICE bool pass_unpadded(u32) { return true; }

  // Passes over the item that has just been read, and skips any padding after it.
  template <class Source>
  WARPBITS_DEVICE void pass(Source&) {}
};

// For a stream that may have segments. NoRunGaps describes its functions.
class RunGaps {
 public:
  // The run starts with item `first`, at which `source` stands. That is bit `start` of the stream.
  template <class Source>
  WARPBITS_DEVICE RunGaps(const Stream& stream, u64 item_count, u64 first, Source& source,
                          u64 start)
      : table_{stream, item_count},
        phase_(static_cast<u32>(start - source.position())),
        item_(first) {
    segment_ = table_.search(first);
    end_ = table_.end_of(segment_);
    // The launch may start with empty segments.
    if (first == 0 && segment_ != 0) skip_padding(source);
  }

  WARPBITS_DEVICE bool pass_unpadded(u32 count) {
    if (end_ - item_ <= count) return false;
    item_ += count;
    return true;
  }

  template <class Source>
  WARPBITS_DEVICE void pass(Source& source) {
    if (++item_ != end_) return;
    skip_padding(source);
    end_ = table_.end_of(++segment_);
    if (end_ <= item_) end_ = table_.end_of(segment_ = table_.search(item_));
  }

 private:
  template <class Source>
  WARPBITS_DEVICE void skip_padding(Source& source) const {
    const PaddedOffsets<true> offsets{padding_mask<true>(table_.stream)};
    source.skip(offsets.padding_bits(phase_ + source.position()));
  }

  SegmentTable table_;
  // Added to the source's position, this gives the position in the stream modulo the padding unit.
  u32 phase_;
  u64 item_;
  u64 segment_;
  u64 end_;
};

}  // namespace warpbits::detail
