// Looks up, searches and validates the ends of a stream's segments. The segments either have equal
// lengths or are listed in an array.
#pragma once

#include <warpbits/detail/report.cuh>
#include <warpbits/detail/warp_scan.cuh>

namespace warpbits::detail {

struct SegmentTable {
  static constexpr u64 kNoSegment = ~0ull;
  static constexpr int kSlackShift = 4;

  const Stream& stream;
  u64 item_count;

  // Returns the item after a segment's last, or kNoSegment if there is no such segment.
  WARPBITS_DEVICE u64 end_of(u64 segment) const {
    if (!stream.segment_len) {
      return segment < stream.segment_count ? stream.segment_ends[segment] : kNoSegment;
    }
    const u64 len = smaller(stream.segment_len, item_count);
    const u64 first = segment * len;
    return first < item_count ? smaller(first + len, item_count) : kNoSegment;
  }

  WARPBITS_DEVICE u64 start_of(u64 segment) const { return segment ? end_of(segment - 1) : 0; }

  // Returns the first segment that ends after `item`, or the number of segments if none does.
  WARPBITS_DEVICE u64 search(u64 item) const {
    if (stream.segment_len) return item / stream.segment_len;
    u64 low = 0, high = stream.segment_count;
#pragma unroll 1
    while (low < high) {
      const u64 middle = low + (high - low) / 2;
      if (stream.segment_ends[middle] <= item) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  // Finds, roughly, the first segment that ends after `item`. The result is that segment or one up
  // to 15 before it. A whole warp calls it.
  //
  // Each step of the search probes 32 places in one round trip to memory. The first step probes
  // around where `item` would be if the segments had equal lengths, over a range as wide as random
  // lengths would stray from there. It is usually the only step.
  WARPBITS_DEVICE u64 search_as_warp(u64 item) const {
    if (stream.segment_len) return item / stream.segment_len;
    const u64 count = stream.segment_count;
    const int count_bits =
        count >> 32 ? 64 - leading_zeros(count >> 32) : 32 - leading_zeros(count);
    int shift = larger(count_bits / 2 - 4, +kSlackShift);
    const u64 reach = u64{kWarpLanes / 2} << shift;
    const float share = static_cast<float>(item) / static_cast<float>(item_count);
    u64 low = larger(static_cast<u64>(share * static_cast<float>(count)), reach) - reach;
    const int passed = count_ranges_before(low, shift, item);
    if ((passed == 0 && low != 0) || passed == kWarpLanes) {
      low = 0;
      shift = count_bits;
    } else {
      low += u64(passed) << shift;
    }
    while (shift > kSlackShift) {
      shift = larger(shift - 5, 0);
      low += u64(count_ranges_before(low, shift, item)) << shift;
    }
    return low;
  }

  // Reports any listed end that is invalid. The host cannot check them, since they may come from
  // another kernel. So `thread_count` threads of the launch share the work, and `thread` numbers
  // them.
  WARPBITS_DEVICE void validate(u64 thread, u64 thread_count) const {
    if (stream.segment_len || !stream.padding_unit) return;
    const u64 count = stream.segment_count;
    if (thread == 0 && count == 0 && item_count != 0) report(stream, Fault::kInvalidSegment);
    for (u64 segment = thread; segment < count; segment += thread_count) {
      const u64 end = end_of(segment);
      const u64 least = larger(start_of(segment), segment + 1 == count ? item_count : 0);
      if (end < least || end > item_count) report(stream, Fault::kInvalidSegment, segment);
    }
  }

 private:
  // Takes 32 ranges of `1 << shift` segments each, from segment `low` on, and counts those that end
  // at or before `item`.
  WARPBITS_DEVICE int count_ranges_before(u64 low, int shift, u64 item) const {
    const u64 last = low + (u64(lane_index() + 1) << shift) - 1;
    return count_ones(ballot(last < stream.segment_count && stream.segment_ends[last] <= item));
  }
};

}  // namespace warpbits::detail
