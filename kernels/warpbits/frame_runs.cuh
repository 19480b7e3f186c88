// FrameRuns, which lets each lane of a warp write and read its own run of variable-length codes
// inside a frame.
//
// The length of a code is known only once it has been decoded, so the runs are preceded by a table
// of their lengths. From it each lane finds where its own run starts. The table is:
//
//   24 bits       the length of the shortest run, in bits
//   8 bits        W, from 0 to 24
//   32 x W bits   for each lane, how many bits longer than the shortest its run is
//
// The runs follow in the order of the lanes, with no gaps.
#pragma once

#include <warpbits/detail/bits.cuh>
#include <warpbits/detail/warp_scan.cuh>

namespace warpbits {

template <class Order, int Threads, int MaxFrameBytes>
class FrameWriter;
template <class Order, int Threads, int MaxFrameBytes>
class FrameReader;
template <class Order, int Threads>
class IndexBuilder;

// The lengths of a frame's 32 runs, as one lane knows them. `FrameWriter::measure_runs` makes one.
class FrameRuns {
 public:
  // The length of the table and all the runs. It is the same in every lane.
  WARPBITS_DEVICE u32 bit_len() const { return table_bits() + total_; }

 private:
  template <class, int, int>
  friend class FrameWriter;
  template <class, int, int>
  friend class FrameReader;
  template <class, int>
  friend class IndexBuilder;

  static constexpr u32 kShortestBits = 24;
  static constexpr u32 kWidthBits = 8;
  static constexpr u32 kLeadBits = kShortestBits + kWidthBits;

  // All 32 lanes call this and the next two functions.
  WARPBITS_DEVICE FrameRuns(u32 shortest, u32 width, u32 excess)
      : shortest_(shortest),
        width_(width),
        excess_(excess),
        total_(detail::warp_sum(shortest + excess)) {}

  // The runs for which this lane has `bit_count` bits. A run that the table cannot describe is
  // longer than any frame, and is shortened to a length of which that is still true.
  static WARPBITS_DEVICE FrameRuns of_lengths(u64 bit_count) {
    const u32 length = static_cast<u32>(detail::smaller<u64>(bit_count, (1 << kShortestBits) - 1));
    const u32 shortest = detail::warp_min(length), excess = length - shortest;
    return {shortest, detail::bit_length(detail::warp_or(excess)), excess};
  }

  // Where this lane's run starts, counted from the start of the table.
  WARPBITS_DEVICE u32 own_offset() const { return table_bits() + detail::narrow_scan(own_bits()); }

  WARPBITS_DEVICE u32 own_bits() const { return shortest_ + excess_; }
  WARPBITS_DEVICE u32 table_bits() const { return kLeadBits + detail::kWarpLanes * width_; }

  // Writes the table to a frame, or reads it. A W that is too large gives runs that are longer than
  // any frame.
  template <class Frame>
  WARPBITS_DEVICE void write_table(const Frame& frame, u32 bit_offset) const {
    const u32 lane = detail::lane_index();
    frame.put_low(bit_offset + kLeadBits + lane * width_, excess_, width_);
    if (lane < 2) {
      frame.put_low(bit_offset + lane * kShortestBits, lane ? width_ : shortest_,
                    lane ? +kWidthBits : +kShortestBits);
    }
  }

  template <class Frame>
  static WARPBITS_DEVICE FrameRuns read_table(const Frame& frame, u32 bit_offset) {
    const u32 width = frame.get(bit_offset + kShortestBits, kWidthBits);
    const u32 excess = frame.get(bit_offset + kLeadBits + detail::lane_index() * width, width);
    return {frame.get(bit_offset, kShortestBits), width,
            width <= kShortestBits ? excess : 1 << kShortestBits};
  }

  // What `read_table(...).bit_len()` gives, but for a thread on its own.
  template <class Frame>
  static WARPBITS_DEVICE u32 measure_alone(const Frame& frame, u32 bit_offset) {
    const u32 width = frame.get(bit_offset + kShortestBits, kWidthBits);
    if (width > kShortestBits) return detail::kWarpLanes << kShortestBits;
    u32 bit_len = kLeadBits + detail::kWarpLanes * (width + frame.get(bit_offset, kShortestBits));
#pragma unroll 1
    for (u32 lane = 0; lane < detail::kWarpLanes; ++lane) {
      bit_len += frame.get(bit_offset + kLeadBits + lane * width, width);
    }
    return bit_len;
  }

  u32 shortest_;
  u32 width_;
  u32 excess_;
  u32 total_;
};

}  // namespace warpbits
