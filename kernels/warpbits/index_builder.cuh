// IndexBuilder, which makes the index of a stream that came without one, from the stream alone.
#pragma once

#include <warpbits/detail/find_codes.cuh>
#include <warpbits/detail/find_frames.cuh>
#include <warpbits/frame_runs.cuh>

namespace warpbits {

// Fills the index of an Input, so that a later launch can read the stream with a CodeReader or a
// FrameReader. The launch ends where the items do.
//
// Every thread of every block must make one call, which contains barriers. The grid may have any
// size, and the scratch must serve one tile for each block. A block for every 65,536 codes or every
// 512 frames is about the fastest.
//
// The callbacks run many times, also at places where no item starts, and what they find there is
// discarded. So they must keep no state, have no effects, and contain no barrier or shuffle.
template <class Order, int Threads>
class IndexBuilder {
 public:
  // The builder's working memory. Place it in shared memory, and put a barrier before any other use
  // of that memory. It needs no initialising.
  class Storage {
    friend IndexBuilder;
    detail::WalkStorage<Threads> walk;
  };

  // The bytes at a place where a frame may start, with those calls of a FrameReader's frame that
  // serve to find a length. Here each thread has a frame of its own.
  class Frame {
   public:
    template <class T = u32>
    WARPBITS_DEVICE T get(u32 bit_offset, u32 width) const {
      static_assert(detail::kIsInteger<T> && !detail::kIsSigned<T>,
                    "this gives an unsigned integer: use bit_cast for a float");
      detail::Source<Order, Words> source(words_, position_ + bit_offset);
      detail::Verdict ignored;
      return static_cast<T>(ThreadReader<Order, decltype(source)>(source, ignored)
                                .get(detail::smaller(width, sizeof(T) <= 4 ? 32u : 64u)));
    }

    WARPBITS_DEVICE u32 runs_bit_len(u32 bit_offset) const {
      return FrameRuns::measure_alone(*this, bit_offset);
    }

    // Says that no frame starts here, unless `holds`. Each such check helps the builder to guess.
    WARPBITS_DEVICE void require(bool holds) const { is_valid_ &= holds; }

   private:
    friend IndexBuilder;
    using Words = detail::GlobalWords<Order>;
    WARPBITS_DEVICE Frame(Words words, u64 position) : words_(words), position_(position) {}

    Words words_;
    u64 position_;
    mutable bool is_valid_ = true;
  };

  WARPBITS_DEVICE IndexBuilder(Storage& storage, const Input& input)
      : storage_(storage.walk), input_(input) {}
  // The builder keeps a reference to the Input, which therefore cannot be a temporary.
  IndexBuilder(Storage&, const Input&&) = delete;

  // Builds the index of `item_count` variable-length codes, which needs `code_index_len` entries.
  // `decode(bits)` reads one item from a ThreadReader. Each item must take at least one bit.
  template <class Decode>
  WARPBITS_DEVICE void find_codes(u64 item_count, Decode decode) {
    detail::Share share;
    if (!detail::take_share<Threads>(input_, share)) return;
    const detail::Extent extent = storage_.extent(input_);
    detail::CodeFinder<Order, Decode>(input_, extent, item_count, decode).find(storage_, share);
  }

  // Builds the index of `item_count` items in frames, which needs `index_len` entries. A frame has
  // `FrameItems` items, which is 32 times those of a thread of the writer. `frame_bytes(frame)`
  // returns a frame's length as for a FrameReader. It must be from 1 to `MaxFrameBytes`.
  template <int FrameItems, int MaxFrameBytes, class FrameBytes>
  WARPBITS_DEVICE void find_frames(u64 item_count, FrameBytes frame_bytes) {
    detail::Share share;
    if (!detail::take_share<Threads>(input_, share)) return;
    const detail::Extent extent = storage_.extent(input_);
    const Format<FrameItems, MaxFrameBytes, FrameBytes> format{input_.words, extent.bit_limit / 8,
                                                               frame_bytes};
    detail::FrameFinder(input_, extent, item_count, format).find(storage_, share);
  }

 private:
  // Describes frames to a FrameFinder, knowing only how to find their lengths.
  template <int FrameItems, int MaxFrameBytes, class FrameBytes>
  struct Format {
    static_assert(MaxFrameBytes >= 1 && MaxFrameBytes <= 1 << 20,
                  "make the largest frame from 1 byte to what a block can have");
    static constexpr u32 kItems = FrameItems;
    static constexpr u32 kMaxBytes = MaxFrameBytes;
    static constexpr u32 kLeadBytes = 1;
    // A guess is the end of this many frames in a row. By then a false start has usually met an
    // impossible length, or has fallen into step with the true frames.
    static constexpr int kGuessFrames = 4;

    const u32* words;
    u64 limit;
    FrameBytes& frame_bytes;

    WARPBITS_DEVICE u32 byte_len(u64 byte) const {
      Frame frame({words, (limit + 3) / 4}, 8 * byte);
      const u64 found = frame_bytes(frame);
      return frame.is_valid_ && found <= kMaxBytes ? static_cast<u32>(found) : 0;
    }

    WARPBITS_DEVICE u64 first_item(u64 frame) const { return frame * kItems; }

    WARPBITS_DEVICE u64 guess(u64 from, u64 to) const {
      using namespace detail;
#pragma unroll 1
      for (; from < to; from += kWarpLanes) {
        u64 byte = from + lane_index();
#pragma unroll 1
        for (int frame = 0; frame < kGuessFrames; ++frame) byte = frame_end(*this, byte, limit);
        const u32 found = ballot(byte != kNowhere);
        if (found) return shuffle(byte, highest_bit(found & (0 - found)));
      }
      return kNowhere;
    }
  };

  detail::WalkStorage<Threads>& storage_;
  const detail::Stream& input_;
};

}  // namespace warpbits
