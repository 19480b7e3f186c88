// Builds an index for an adaptive stream that has none.
#pragma once

#include <library/adaptive/codes.cuh>
#include <library/frame_indexer.cuh>

namespace warpbits::library::adaptive {

// Describes adaptive frames to a FrameFinder. It guesses where they start from their headers, which
// takes far fewer trips to memory than trying their lengths would.
template <class Pattern>
class FrameFormat {
 public:
  using Parameters = Codec;
  static constexpr bool kStartsOnWord = false;
  static constexpr u32 kItems = kFrameValues;
  static constexpr u32 kMaxBytes = kMaxFrameBytes<Pattern>;
  static constexpr u32 kLeadBytes = adaptive::kLeadBytes;

  WARPBITS_DEVICE FrameFormat(const Stream& input, Extent extent, const Codec& codec)
      : words_(input.words), limit_(extent.bit_limit / 8), codec_(codec) {}

  WARPBITS_DEVICE u32 byte_len(u64 byte) const {
    const u8* bytes = reinterpret_cast<const u8*>(words_);
    const u32 body_bytes = (bytes[byte] | bytes[byte + 1] << 8) & ((1 << kLengthBits) - 1);
    return body_bytes <= kMaxBodyBytes ? kLeadBytes + body_bytes : 0;
  }

  WARPBITS_DEVICE u64 first_item(u64 frame) const { return frame * kItems; }

  // Searches from `from` up to `to` for an offset at which three frames in a row seem to start.
  // Returns the offset of the third, or kNowhere. The third is the best guess, because a false
  // frame sometimes ends where a true one starts. A whole warp calls this, and each lane tries 16
  // offsets at a time.
  WARPBITS_DEVICE u64 guess(u64 from, u64 to) const {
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

 private:
  static constexpr u32 kMaxBodyBytes = kMaxBytes - kLeadBytes;

  // Steps over the frame at `byte`. Returns where it ends if another seems to start there, and
  // otherwise kNowhere.
  WARPBITS_DEVICE u64 next_seeming_frame(u64 byte) const {
    const u64 next = frame_end(*this, byte, limit_);
    if (next == kNowhere) return kNowhere;
    u32 words[3];
    load_words(next / 4 * 4, words);
    return seems_like_frame(words, next % 4) ? next : kNowhere;
  }

  // Loads the words from `byte` on, which is a multiple of four. Those past the stream are zero.
  template <int Count>
  WARPBITS_DEVICE void load_words(u64 byte, u32 (&words)[Count]) const {
#pragma unroll
    for (int word = 0; word < Count; ++word) {
      words[word] = byte + 4 * word < limit_ ? words_[byte / 4 + word] : 0;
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
    // The subtraction wraps unless kCoded is the lead's only flag.
    const bool seems_coded =
        (lead - kCoded < kMaxBodyBytes) & header.is_valid(sizeof(Register<Pattern>)) &
        (header.base_class <= kBitsOf<Register<Pattern>> + 1) & meaning.is_valid(codec_);
    return seems_coded | (lead == kFrameValues * sizeof(Pattern));
  }

  const u32* words_;
  u64 limit_;
  const Codec& codec_;
};

template <class Pattern>
using Finder = FrameIndexer<FrameFormat<Pattern>>;

}  // namespace warpbits::library::adaptive
