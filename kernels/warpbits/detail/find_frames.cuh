// Builds the index of a stream of frames, by way of `stream_walk.cuh`. Positions count bytes.
//
// A `Format` describes the frames with these members:
//
//   kItems, kMaxBytes    the items of a frame, and the size of the largest
//   kLeadBytes           the fewest bytes that show a frame's length
//   byte_len(byte)       the length of the frame at that offset, or zero if none can start there
//   first_item(frame)    the index of a fault in that frame
//   guess(from, to)      some offset from `from` on at which a frame seems to start, or kNowhere. A
//                        whole warp calls it, and it need not try first frames from `to` on.
#pragma once

#include <warpbits/detail/stream_walk.cuh>

namespace warpbits::detail {

// Returns the end of the frame at `byte`, or kNowhere unless a whole one lies there before `limit`.
template <class Format>
WARPBITS_DEVICE u64 frame_end(const Format& format, u64 byte, u64 limit) {
  if (byte >= limit || limit - byte < Format::kLeadBytes) return kNowhere;
  const u32 byte_len = format.byte_len(byte);
  return byte_len != 0 && byte_len <= limit - byte ? byte + byte_len : kNowhere;
}

template <class Format>
class FrameFinder {
  static_assert((1 << kIndexShift) % Format::kItems == 0, "make a frame's items divide 4,096");

 public:
  WARPBITS_DEVICE FrameFinder(const Stream& input, Extent extent, u64 item_count,
                              const Format& format)
      : input_(input), extent_(extent), item_count_(item_count), format_(format) {}

  // Builds the whole index with the calling thread alone.
  WARPBITS_DEVICE void find_alone() const {
    if (has_frames_to_find(true)) write_entries({start(), 0}, kNowhere);
  }

  // Writes the entries that belong to this block's stretch. Every thread of the block calls it.
  template <int Threads>
  WARPBITS_DEVICE void find(WalkStorage<Threads>& storage, Share share) const {
    if (extent_.start_bit == kNowhere)
      StretchChain::give_up(input_, share.stretch, share.stretch_count);
    if (!has_frames_to_find(share.stretch == 0 && thread_index() == 0)) return;

    const auto walk = [&](u64 byte, u64 end, u64) {
      u64 count = 0;
#pragma unroll 1
      for (; byte < end; ++count) byte = frame_end(format_, byte, limit());
      return Walked{byte, count};
    };
    const u64 most_bytes = smaller(frame_count(), kMaxBits / Format::kMaxBytes) * Format::kMaxBytes;
    const u32 count = piece_count<Threads>(frame_count() / share.stretch_count);
    const StreamWalk pieces(storage, input_, walk, share, start(),
                            smaller(larger(limit(), start()) - start(), most_bytes), count);

    for (u32 piece = warp_index(); piece < count; piece += Threads / kWarpLanes) {
      const u64 from = pieces.edge(piece);
      const u64 to = from + smaller<u64>(pieces.piece_len(), Format::kMaxBytes);
      const u64 guess = from == start() ? from : format_.guess(from, smaller(to, limit()));
      if (lane_index() == 0) storage.crossings[piece].start = guess;
    }
    sync_block();
    const u64 guess = u32(thread_index()) < count ? storage.crossings[thread_index()].start : 0;
    const Walked entry = pieces.enter(guess, frame_count());
    if (entry.position != kNowhere) write_entries(entry, pieces.own_end());
  }

 private:
  static constexpr u32 kFramesPerEntry = (1 << kIndexShift) / Format::kItems;

  WARPBITS_DEVICE u64 start() const { return extent_.start_bit / 8; }
  WARPBITS_DEVICE u64 limit() const { return extent_.bit_limit / 8; }
  WARPBITS_DEVICE u64 frame_count() const {
    return item_count_ ? (item_count_ - 1) / Format::kItems + 1 : 0;
  }

  // Returns false if the launch is faulty or has no items. The thread for which `is_first` is true
  // then completes the launch.
  WARPBITS_DEVICE bool has_frames_to_find(bool is_first) const {
    if (extent_.start_bit == kNowhere) return false;
    const bool is_on_byte = extent_.start_bit % 8 == 0;
    const bool has_room = index_len(item_count_) <= input_.index_len;
    if (is_on_byte && has_room && item_count_ != 0) return true;
    if (!is_first) return false;
    if (!has_room) {
      abandon_walk(input_, Fault::kIndexTooSmall, index_len(item_count_));
    } else if (!is_on_byte) {
      abandon_walk(input_, Fault::kStartInsideByte);
    } else {
      finish(start());
    }
    return false;
  }

  // More pieces make each walk shorter, but each costs a guess, and a warp makes its guesses one
  // after another. The sum is least at about the square root of twice the number of frames.
  template <int Threads>
  static WARPBITS_DEVICE u32 piece_count(u64 frame_count) {
    constexpr u32 kWarps = Threads / kWarpLanes;
    if (frame_count < kWarps) return 1;
    u32 count = kWarps;
    while (count < Threads && count * (count + kWarps) < 2 * frame_count) count += kWarps;
    return count;
  }

  // Walks the frames that start before `end`, now that they have numbers, and writes their entries.
  // Their bytes are still in the cache.
  WARPBITS_DEVICE void write_entries(Walked entry, u64 end) const {
    u64 byte = entry.position;
#pragma unroll 1
    for (u64 frame = entry.count; frame < frame_count() && byte < end; ++frame) {
      if (byte + Format::kLeadBytes > limit()) {
        return abandon_short_walk(input_, saturating_add(8 * byte, 8 * Format::kLeadBytes));
      }
      const u32 byte_len = format_.byte_len(byte);
      if (!byte_len) return abandon_walk(input_, Fault::kDamagedFrame, format_.first_item(frame));
      if (frame % kFramesPerEntry == 0) input_.index[frame / kFramesPerEntry] = 8 * byte;
      byte += byte_len;
      if (frame + 1 == frame_count() || byte > limit()) return finish(byte);
    }
  }

  WARPBITS_DEVICE void finish(u64 end_byte) const {
    if (end_byte > limit()) return abandon_short_walk(input_, 8 * end_byte);
    input_.index[index_len(item_count_) - 1] = 8 * end_byte;
    store_relaxed(&input_.status->end_bit, 8 * end_byte);
  }

  const Stream& input_;
  Extent extent_;
  u64 item_count_;
  const Format& format_;
};

}  // namespace warpbits::detail
