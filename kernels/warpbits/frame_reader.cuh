// Reads a stream of frames that state their own lengths: the mirror of FrameWriter.
#pragma once

#include <warpbits/detail/index.cuh>
#include <warpbits/detail/prefetch.cuh>
#include <warpbits/detail/stage.cuh>
#include <warpbits/tile.cuh>

namespace warpbits {

// The input must have an index, and the tile a multiple of 4,096 items; it needs no ticket. All
// threads of the block make the call. It starts and ends with a barrier.
template <class Order, int Threads, int MaxFrameBytes>
class FrameReader {
  static_assert(MaxFrameBytes >= 1 && MaxFrameBytes <= 1 << 20,
                "make the largest frame from 1 byte to what a block can have");
  static constexpr u32 kMaxTileBytes = Threads / detail::kWarpLanes * MaxFrameBytes;
  static constexpr int kQueueBytes = (kMaxTileBytes + 127) / 128 * 128 + detail::kStagingSlackBytes;
  using Queue = detail::Queue<kQueueBytes, false>;

 public:
  // Place it in shared memory, aligned to 16 bytes. It needs no initialising.
  class Storage {
    friend FrameReader;
    detail::Vector queue[kQueueBytes / sizeof(detail::Vector)];
  };

  // The `frame` that a consumer is given. Any offset is safe to read, but bits past the frame's end
  // mean nothing: check that the last field ends inside it.
  class Frame {
   public:
    // An unsigned field, at any bit of the frame and from any lane. A width counts as at most 64
    // for a 64-bit T, and 32 for any other.
    template <class T = u32>
    WARPBITS_DEVICE T get(u32 bit_offset, u32 width) const {
      static_assert(detail::kIsInteger<T> && !detail::kIsSigned<T>,
                    "this gives an unsigned integer: use bit_cast for a float");
      const u32 low_width = detail::smaller(width, 32u);
      if constexpr (sizeof(T) <= 4) {
        return static_cast<T>(field(bit_offset, low_width));
      } else {
        constexpr bool kLowFirst = detail::Words<Order>::kLowHalfFirst;
        const u32 high_width = detail::smaller(width, 64u) - low_width;
        const u64 high = field(bit_offset + (kLowFirst ? 32 : 0), high_width);
        return high << 32 | field(bit_offset + (kLowFirst ? 0 : high_width), low_width);
      }
    }

    // What `frame_bytes` gave for this frame.
    WARPBITS_DEVICE u32 byte_len() const { return byte_len_; }

    // Fails the launch at the frame's first item, or `item` after it, unless `holds`. The fault is
    // one of the data's.
    WARPBITS_DEVICE void require(bool holds, Fault fault = Fault::kDamagedFrame,
                                 u32 item = 0) const {
      if (!holds) detail::report(input_, detail::data_fault(fault), first_item_ + item);
    }

   private:
    friend FrameReader;
    WARPBITS_DEVICE Frame(Queue queue, const detail::Stream& input, u32 position, u64 first_item)
        : queue_(queue), input_(input), position_(position), first_item_(first_item) {}

    WARPBITS_DEVICE u32 field(u32 bit_offset, u32 width) const {
      using Words = detail::Words<Order>;
      const u32 position = position_ + bit_offset;
      const u32 place = detail::smaller<u32>(position / 8 & ~3u, kQueueBytes - 8);
      const u32 first = Words::memory(queue_.at_place(place));
      const u32 second = Words::memory(queue_.at_place(place + 4));
      return Words::to_field(Words::window(first, second, position), width);
    }

    Queue queue_;
    const detail::Stream& input_;
    u32 position_;
    u64 first_item_;
    u32 byte_len_ = 0;
  };

  WARPBITS_DEVICE FrameReader(Storage& storage, const Input& input)
      : storage_(storage), input_(input) {}
  // It keeps a reference, so the stream cannot be a temporary.
  FrameReader(Storage&, const Input&&) = delete;

  // `frame_bytes(frame)` reads a frame's length from its first fields, alike in all lanes. A
  // warp also calls it for the tile's earlier frames, so it must keep no state. Each warp that has
  // items then runs `consume(frame)` once, in all its lanes, and returns true. If the lengths and
  // the index disagree it does not, and the launch fails.
  template <class Tile, class FrameBytes, class Consume>
  WARPBITS_DEVICE bool read(const Tile& tile, FrameBytes frame_bytes, Consume consume) {
    static_assert(Tile::kThreads == Threads, "give the tile and the reader the same thread count");
    static_assert(Tile::kItems % (1 << detail::kIndexShift) == 0,
                  "give the tile a multiple of 4,096 items, so that the index places it");
    using namespace detail;
    sync_block();
    if (!admit(input_, tile, {0, /*segments*/ false})) return false;
    const auto [start, bit_count] = locate_between_entries(input_, tile, 8 * kMaxTileBytes, 8);
    if (start == kNowhere) return false;
    const u32 byte_len = static_cast<u32>(bit_count) / 8;
    prefetch_by_periods(input_, start / 8, byte_len);
    const Queue queue(storage_.queue);
    const u32 position = stage<Threads>(queue, input_.words, start, 8 * byte_len);
    sync_block();

    constexpr u32 kFrameItems = kWarpLanes * Tile::kThreadItems;
    const u32 first = warp_index() * kFrameItems;
    Frame frame(queue, input_, position, tile.tile_first() + first);
    bool readable = first < tile.tile_size();
    if (readable) {
#pragma unroll 1
      for (u32 item = 0; item <= first; item += kFrameItems) {
        frame.position_ += 8 * frame.byte_len_;
        frame.byte_len_ = static_cast<u32>(smaller<u64>(frame_bytes(frame), kMaxTileBytes + 1));
      }
      const u32 end = (frame.position_ - position) / 8 + frame.byte_len_;
      readable = first + kFrameItems < tile.tile_size() ? end <= byte_len : end == byte_len;
      if (!readable) report(input_, Fault::kIndexMismatch, tile.tile_first());
    }
    if (readable) consume(static_cast<const Frame&>(frame));
    sync_block();
    return readable;
  }

 private:
  Storage& storage_;
  const detail::Stream& input_;
};

}  // namespace warpbits
