// Builds an index for a compact stream that has none.
#pragma once

#include <warpbits/detail/find_frames.cuh>

#include <library/compact/tiling.cuh>

namespace warpbits::library::compact {

// Describes compact tiles to a FrameFinder.
template <class Pattern>
class TileFormat {
 public:
  static constexpr u32 kItems = 1 << kIndexShift;
  static constexpr u32 kLeadBytes = 4;
  static constexpr u32 kMaxBytes = kLeadBytes + kTileValues * sizeof(Pattern);

  WARPBITS_DEVICE TileFormat(const Stream& input, Extent extent, const Parameters& parameters)
      : words_(input.words), limit_(extent.bit_limit / 8), parameters_(parameters) {}

  WARPBITS_DEVICE u32 byte_len(u64 byte) const {
    const u32 len = kLeadBytes + 4 * Lead{words_[byte / 4]}.body_words();
    return byte % 4 == 0 && len <= kMaxBytes ? len : 0;
  }

  WARPBITS_DEVICE u64 first_item(u64 tile) const {
    return parameters_.tiling.first_item(static_cast<u32>(tile));
  }

  // Returns the end of the first two tiles in a row that seem to start between `from` and `to`.
  WARPBITS_DEVICE u64 guess(u64 from, u64 to) const {
    constexpr u32 kLaneWords = 4;
#pragma unroll 1
    for (u64 base = from / 4 * 4; base < to; base += 4 * kLaneWords * kWarpLanes) {
      u32 found = ~0u, seeming = 0;
      const u64 first = base + 4 * kLaneWords * lane_index();
#pragma unroll
      for (u32 word = 0; word < kLaneWords; ++word)
        seeming |= seems_like_tile(first + 4 * word) << word;
      for (; seeming && found == ~0u; seeming &= seeming - 1) {
        const u64 second = frame_end(*this, first + 4 * trailing_zeros(seeming), limit_);
        const u64 third = second != kNowhere && seems_like_tile(second)
                              ? frame_end(*this, second, limit_)
                              : kNowhere;
        if (third != kNowhere) found = static_cast<u32>(third - base);
      }
      found = warp_min(found);
      if (found != ~0u) return base + found;
    }
    return kNowhere;
  }

 private:
  // A tile with a short band or a far coarser step than the bound's is missed, which only costs
  // time.
  WARPBITS_DEVICE bool seems_like_tile(u64 byte) const {
    using Steps = adaptive::Steps<Register<Pattern>>;
    if (byte + 8 > limit_) return false;
    const Lead lead{words_[byte / 4]};
    const u32 header = words_[byte / 4 + 1], scale = lead.detail();
    const u32 lowest_scale =
        Steps::scale_of(static_cast<Register<Pattern>>(parameters_.codec.limit)) -
        8 * Steps::kOctave;
    const bool has_scale =
        header & 2 ? scale < kBitsOf<Pattern> : scale - lowest_scale < 12 * Steps::kOctave;
    const bool seems_coded =
        has_scale & !(header & 1) & ((header >> 2 & 127) <= kBitsOf<Register<Pattern>>);
    return lead.body() == kCoded ? seems_coded
                                 : (lead.body() < kCoded) & (scale == parameters_.tiling.tile[0]);
  }

  const u32* words_;
  u64 limit_;
  const Parameters& parameters_;
};

// The `Finder` of the kernels in `find_index.cuh`.
template <class Pattern>
class Finder {
 public:
  using Parameters = compact::Parameters;
  struct Storage {};
  // In a batch, one thread takes a stream of up to 32 tiles alone.
  static constexpr u64 kMaxAloneItems = 32 * TileFormat<Pattern>::kItems;

  WARPBITS_DEVICE Finder(const Job<Input, Parameters>& job, Storage&)
      : parameters_(job.parameters) {}

  WARPBITS_DEVICE void find_alone(const Stream& input, u64 item_count) const {
    const Extent extent(input);
    const TileFormat<Pattern> format(input, extent, parameters_);
    FrameFinder(input, extent, item_count, format).find_alone();
  }

  template <int Threads>
  WARPBITS_DEVICE void find(WalkStorage<Threads>& storage, const Stream& input, u64 item_count,
                            Share share) const {
    Extent extent = storage.extent(input);
    if (extent.start_bit != kNowhere && extent.phase() != 0) {
      if (thread_index() == 0) abandon_walk(input, Fault::kStartInsideWord);
      extent.start_bit = kNowhere;
    }
    const TileFormat<Pattern> format(input, extent, parameters_);
    FrameFinder(input, extent, item_count, format).find(storage, share);
  }

 private:
  const Parameters& parameters_;
};

}  // namespace warpbits::library::compact
