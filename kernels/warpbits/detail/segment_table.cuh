// The ends of a stream's segments, equal or ragged, and searches among them.
#pragma once

#include <warpbits/detail/report.cuh>
#include <warpbits/detail/warp_scan.cuh>

namespace warpbits::detail {

struct SegmentTable {
  static constexpr u64 kNoSegment = ~0ull;
  static constexpr int kSlackShift = 4;

  const Stream& stream;
  u64 item_count;

  // The item after a segment's last, or kNoSegment.
  WARPBITS_DEVICE u64 end_of(u64 segment) const {
    if (!stream.segment_len) {
      return segment < stream.segment_count ? stream.segment_ends[segment] : kNoSegment;
    }
    const u64 len = smaller(stream.segment_len, item_count);
    const u64 first = segment * len;
    return first < item_count ? smaller(first + len, item_count) : kNoSegment;
  }

  WARPBITS_DEVICE u64 start_of(u64 segment) const { return segment ? end_of(segment - 1) : 0; }

  // A segment fewer than 16 before the first that ends after `item`. A whole warp calls it.
  //
  // Each step is a trip to memory, and tries 32 places. The first looks round where `item` would be
  // if the segments were equal, as widely as random lengths stray, and is usually the only one.
  WARPBITS_DEVICE u64 search_as_warp(u64 item) const {
    if (stream.segment_len) return item / stream.segment_len;
    const u64 count = stream.segment_count;
    const int count_bits =
        count >> 32 ? 64 - leading_zeros(count >> 32) : 32 - leading_zeros(count);
    int shift = larger(count_bits / 2 - 4, +kSlackShift);
    const u64 reach = u64{kWarpLanes / 2} << shift;
    const float share = static_cast<float>(item) / static_cast<float>(item_count);
    u64 low = larger(static_cast<u64>(share * static_cast<float>(count)), reach) - reach;
    const int passed = count_passed(low, shift, item);
    if ((passed == 0 && low != 0) || passed == kWarpLanes) {
      low = 0;
      shift = count_bits;
    } else {
      low += u64(passed) << shift;
    }
    while (shift > kSlackShift) {
      shift = larger(shift - 5, 0);
      low += u64(count_passed(low, shift, item)) << shift;
    }
    return low;
  }

  // The ends may come from another kernel, so the launch's `thread_count` threads share out
  // checking them.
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
  // Of the 32 runs of `1 << shift` segments from `low` on, how many end at or before `item`.
  WARPBITS_DEVICE int count_passed(u64 low, int shift, u64 item) const {
    const u64 last = low + (u64(lane_index() + 1) << shift) - 1;
    return count_ones(ballot(last < stream.segment_count && stream.segment_ends[last] <= item));
  }
};

}  // namespace warpbits::detail
