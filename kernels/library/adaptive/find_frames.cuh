// Builds an index for an adaptive stream that has none.
//
// A frame's offset follows only from the length of the frame before it, so walking a stream costs
// one trip to memory for each frame. To overlap those trips, a block cuts the stream into pieces,
// guesses where the first frame of each piece starts, and walks all the pieces at once. One thread
// then joins them up. It accepts a piece only if the true walk arrives at the guessed start, and
// walks anything else itself. So a wrong guess costs time, but never changes the result.
#pragma once

#include <library/adaptive/codes.cuh>

namespace warpbits::library::adaptive {

template <class Pattern>
class FrameFinder {
  // A frame's number, and its byte offset in the stream.
  struct Place {
    u64 frame;
    u64 byte;
  };

  // The frames that a walk found from a guessed start. `start` is kNowhere if there is no guess.
  struct Piece {
    u64 start;
    u64 end;
    u64 frame_count;
    // The number of the frame at `start`, once the piece has been accepted.
    u64 first_frame;
  };

 public:
  static constexpr int kThreads = 256;

  class Storage {
    friend FrameFinder;
    Piece pieces[kThreads];
  };

  WARPBITS_DEVICE FrameFinder(const Stream& input, u64 item_count, const Codec& codec)
      : input_(input), codec_(codec), extent_(input), item_count_(item_count) {}

  // Builds the index with the calling thread alone. A start of kNowhere means that an earlier
  // launch failed, so there is nothing to read.
  WARPBITS_DEVICE void find_alone() const {
    if (extent_.start_bit != kNowhere) finish(walk<true>({0, start()}, kNowhere, frame_count()));
  }

  // Builds the index with the whole block, every thread of which must call it.
  WARPBITS_DEVICE void find_together(Storage& storage) const {
    if (extent_.start_bit == kNowhere) return;
    const u32 count = piece_count();
    const u64 most_bytes = frame_count() * kMaxFrameBytes<Pattern>;
    const u64 piece_bytes = smaller(larger(limit(), start()) - start(), most_bytes) / count + 1;
    for (u32 piece = warp_index(); piece < count; piece += kThreads / kWarpLanes) {
      const u64 from = start() + piece * piece_bytes;
      const u64 guess =
          piece ? guess_start(from, from + smaller<u64>(piece_bytes, kMaxFrameBytes<Pattern>))
                : from;
      if (lane_index() == 0) storage.pieces[piece] = {guess, guess, 0, 0};
    }
    sync_block();

    const u32 thread = thread_index();
    Piece& own = storage.pieces[thread];
    if (thread < count) {
      const u64 next_start = thread + 1 < count ? storage.pieces[thread + 1].start : kNowhere;
      const u64 end_byte =
          next_start != kNowhere ? next_start : start() + (thread + 1) * piece_bytes;
      const Place end = walk<false>({0, own.start}, end_byte, frame_count());
      own.end = end.byte;
      own.frame_count = end.frame;
    }
    sync_block();
    if (thread == 0) finish(join(storage.pieces, count));
    sync_block();
    // Now that the frames have numbers, each accepted piece is walked again to write its entries of
    // the index. Its bytes are still in the cache.
    if (thread < count)
      walk<true>({own.first_frame, own.start}, kNowhere, own.first_frame + own.frame_count);
    sync_block();
  }

 private:
  static constexpr u32 kMaxBodyBytes = kMaxFrameBytes<Pattern> - kLeadBytes;
  static constexpr u32 kFramesPerIndexEntry = (1 << kIndexShift) / kFrameValues;

  WARPBITS_DEVICE u64 start() const { return extent_.start_bit / 8; }
  WARPBITS_DEVICE u64 limit() const { return extent_.bit_limit / 8; }
  WARPBITS_DEVICE u64 frame_count() const {
    return (item_count_ + kFrameValues - 1) / kFrameValues;
  }

  // More pieces make each walk shorter, but each costs a guess, and a warp makes its guesses one
  // after another. The sum is least at about the square root of twice the number of frames.
  WARPBITS_DEVICE u32 piece_count() const {
    constexpr u32 kWarps = kThreads / kWarpLanes;
    if (frame_count() < kWarps) return 1;
    u32 count = kWarps;
    while (count < kThreads && count * (count + kWarps) < 2 * frame_count()) count += kWarps;
    return count;
  }

  // Steps from frame to frame, and returns where it stops: at `end_byte`, at `end_frame`, at the
  // end of the stream or at a length that no frame can have.
  template <bool WritesIndex>
  WARPBITS_DEVICE Place walk(Place place, u64 end_byte, u64 end_frame) const {
    const u8* bytes = reinterpret_cast<const u8*>(input_.words);
    // Stop where a whole lead no longer fits.
    end_byte = smaller(end_byte, larger<u64>(limit(), kLeadBytes - 1) - (kLeadBytes - 1));
#pragma unroll 1
    while (place.frame < end_frame && place.byte < end_byte) {
      const u32 body_bytes =
          (bytes[place.byte] | bytes[place.byte + 1] << 8) & ((1 << kLengthBits) - 1);
      if (body_bytes > kMaxBodyBytes) break;
      if (WritesIndex && place.frame % kFramesPerIndexEntry == 0)
        input_.index[place.frame / kFramesPerIndexEntry] = 8 * place.byte;
      place = {place.frame + 1, place.byte + kLeadBytes + body_bytes};
    }
    return place;
  }

  // Makes the true walk, and jumps over each piece whose guess proves right. The other pieces are
  // left with no frames.
  WARPBITS_DEVICE Place join(Piece* pieces, u32 count) const {
    Place place{0, start()};
    for (Piece* piece = pieces; piece != pieces + count; ++piece) {
      if (piece->frame_count == 0) continue;
      place = walk<true>(place, piece->start, frame_count());
      if (place.byte == piece->start && place.frame + piece->frame_count <= frame_count()) {
        piece->first_frame = place.frame;
        place = {place.frame + piece->frame_count, piece->end};
      } else {
        piece->frame_count = 0;
      }
    }
    return walk<true>(place, kNowhere, frame_count());
  }

  // Stores the index's last entry if the walk that stopped at `place` found every frame. Otherwise
  // it reports why not.
  WARPBITS_DEVICE void finish(Place place) const {
    const bool found_all = place.frame == frame_count();
    if (found_all && place.byte <= limit()) {
      input_.index[index_entry(input_, item_count_)] = 8 * place.byte;
      return;
    }
    if (!found_all && place.byte + kLeadBytes <= limit()) {
      report(input_, Fault::kDamagedFrame, place.frame * kFrameValues);
    } else {
      // Report how long the stream would have to be. If it ends between frames, or before the
      // first, it needs at least the two bytes that hold the next frame's length.
      const bool lacks_lead = !found_all && (place.byte <= limit() || place.frame == 0);
      input_.status->end_bit = saturating_add(8 * place.byte, lacks_lead ? 8 * kLeadBytes : 0);
      report(input_, Fault::kStreamTooShort);
    }
    // This makes the decoding kernel that follows read nothing, and report no further fault.
    input_.status->start_bit = kNowhere;
  }

  // Searches from `from` up to `to` for an offset at which three frames in a row seem to start.
  // Returns the offset of the third, or kNowhere. The third is the best guess, because a false
  // frame sometimes ends where a true one starts. A whole warp calls this, and each lane tries 16
  // offsets at a time.
  WARPBITS_DEVICE u64 guess_start(u64 from, u64 to) const {
    constexpr int kLaneWords = 4;
#pragma unroll 1
    for (u64 base = from / 4 * 4; base < to; base += 4 * kLaneWords * kWarpLanes) {
      const u64 first = base + 4 * kLaneWords * lane_index();
      u32 words[kLaneWords + 2];
      load_words(first, words);
      // This has a bit for each offset that looks like a frame, with the first offset in bit 31.
      u32 candidates = 0;
#pragma unroll
      for (int byte = 0; byte < 4 * kLaneWords; ++byte) {
        candidates |= u32{seems_like_frame(words + byte / 4, byte % 4)} << (31 - byte);
      }
      u32 found = ~0u;
      for (; candidates && found == ~0u; candidates &= ~(1u << highest_bit(candidates))) {
        const u64 third = next_seeming_frame(next_seeming_frame(first + leading_zeros(candidates)));
        if (third != kNowhere) found = static_cast<u32>(third - base);
      }
      found = warp_min(found);
      if (found != ~0u) return base + found;
    }
    return kNowhere;
  }

  // Steps over the frame at `byte`. Returns where it ends if another seems to start there, and
  // otherwise kNowhere.
  WARPBITS_DEVICE u64 next_seeming_frame(u64 byte) const {
    const u64 next = walk<false>({0, byte}, kNowhere, 1).byte;
    if (next == byte) return kNowhere;
    u32 words[3];
    load_words(next / 4 * 4, words);
    return seems_like_frame(words, next % 4) ? next : kNowhere;
  }

  // Loads the words from `byte` on, which is a multiple of four. Those past the stream are zero.
  template <int Count>
  WARPBITS_DEVICE void load_words(u64 byte, u32 (&words)[Count]) const {
#pragma unroll
    for (int word = 0; word < Count; ++word) {
      words[word] = byte + 4 * word < limit() ? input_.words[byte / 4 + word] : 0;
    }
  }

  // Whether the bytes that start `skip` bytes into `words` look like the start of a plain frame, or
  // of a coded one. Constant frames are not looked for, since any stretch of zeros looks like them.
  WARPBITS_DEVICE bool seems_like_frame(const u32* words, u32 skip) const {
    const u32 low = funnel_right(words[0], words[1], 8 * skip);
    const u32 high = funnel_right(words[1], words[2], 8 * skip);
    const u32 lead = low & 0xffff;
    const Header header = Header::split(funnel_right(low, high, 16) & 0xffffff);
    const Meaning<Pattern> meaning{header.map, high >> 8 & 0xffff};
    // The subtraction wraps unless kCoded is the lead's only flag. A bound of zero allows no steps.
    const bool seems_coded = (lead - kCoded < kMaxBodyBytes) &
                             header.is_valid(sizeof(Register<Pattern>)) &
                             (header.base_class <= kBitsOf<Register<Pattern>> + 1) &
                             meaning.is_valid(codec_) & (header.map != kSteps || codec_.limit != 0);
    return seems_coded | (lead == kFrameValues * sizeof(Pattern));
  }

  const Stream& input_;
  const Codec& codec_;
  Extent extent_;
  u64 item_count_;
};

// The kernel that builds the index of a single stream. It runs as one block.
template <class Pattern>
struct FindFrames {
  static constexpr int kThreads = FrameFinder<Pattern>::kThreads;
  static constexpr int kMinBlocks = 1;
  using Arguments = Job<Input, Codec>;
  using Storage = typename FrameFinder<Pattern>::Storage;

  static WARPBITS_DEVICE void run(const Arguments& job, Storage& storage) {
    FrameFinder<Pattern>(job.stream, job.item_count, job.parameters).find_together(storage);
  }
};

}  // namespace warpbits::library::adaptive
