// FrameReader, which reads a stream of frames that each state their own length. It reads what a
// FrameWriter writes.
#pragma once

#include <warpbits/detail/index.cuh>
#include <warpbits/detail/prefetch.cuh>
#include <warpbits/detail/stage.cuh>
#include <warpbits/detail/thread_source.cuh>
#include <warpbits/frame_runs.cuh>
#include <warpbits/thread_reader.cuh>
#include <warpbits/tile.cuh>

namespace warpbits {

// Reads one tile of frames. Each warp gets the frame that holds its items, and can read any bit of
// it.
//
// Every thread of the block must call `read`, which starts and ends with a barrier. The input must
// have an index, and the tile size must be a multiple of 4,096 items. The tile needs no ticket.
// `MaxFrameBytes` is the size of the largest frame, which sets the size of the storage.
template <class Order, int Threads, int MaxFrameBytes>
class FrameReader {
  static_assert(MaxFrameBytes >= 1 && MaxFrameBytes <= 1 << 20,
                "make the largest frame from 1 byte to what a block can have");
  static constexpr u32 kMaxTileBytes = Threads / detail::kWarpLanes * MaxFrameBytes;
  static constexpr int kQueueBytes = (kMaxTileBytes + 127) / 128 * 128 + detail::kStagingSlackBytes;
  using Queue = detail::Queue<kQueueBytes, false>;

 public:
  // The reader's working memory. Place it in shared memory, aligned to 16 bytes. It needs no
  // initialising.
  class Storage {
    friend FrameReader;
    detail::Vector queue[kQueueBytes / sizeof(detail::Vector)];
  };

  // A view of one frame, which `read` passes to its callbacks. Any lane can call its functions on
  // its own, except for the two that concern runs. Every offset is safe to read, but bits past the
  // frame's end are unspecified, so check that the last field ends inside the frame.
  class Frame {
   public:
    // Returns the unsigned field of `width` bits at `bit_offset` in the frame. The width is clamped
    // to 64 if T has 64 bits, and otherwise to 32.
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

    // Reads the runs that `put_runs` wrote at `bit_offset`. The whole warp must call it.
    //
    // `consume(bits)` runs once in every lane, so it may keep state and use shuffles. It must read
    // exactly the lane's run from `bits`, a ThreadReader, or the launch fails with kDamagedFrame.
    // If the runs do not lie within the frame, the launch fails likewise, `consume` does not run,
    // and this returns false.
    template <class Consume>
    WARPBITS_DEVICE bool get_runs(u32 bit_offset, Consume consume) const {
      const FrameRuns runs = FrameRuns::read_table(*this, bit_offset);
      const bool is_inside = u64{bit_offset} + runs.bit_len() <= 8 * byte_len_;
      require(is_inside);
      if (!is_inside) return false;
      const u32 begin = position_ + bit_offset + runs.own_offset();
      using Source = detail::Source<Order, detail::QueueWords<Order, Queue>>;
      Source source({queue_}, begin);
      detail::Verdict verdict;
      ThreadReader<Order, Source> bits(source, verdict);
      consume(bits);
      verdict.note_if(source.position() != begin + runs.own_bits(), Fault::kDamagedFrame);
      verdict.submit(input_, first_item_);
      return true;
    }

    // The length of the runs at `bit_offset`, with their table. With it, `frame_bytes` can measure
    // a frame that does not store its own length. The whole warp must call it.
    WARPBITS_DEVICE u32 runs_bit_len(u32 bit_offset) const {
      return FrameRuns::read_table(*this, bit_offset).bit_len();
    }

    // The length of the frame, as `frame_bytes` returned it.
    WARPBITS_DEVICE u32 byte_len() const { return byte_len_; }

    // Fails the launch if `holds` is false. The fault's index is the frame's first item plus
    // `item`. `fault` must be a fault of the data; any other is reported as kValueDoesNotFit.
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
  // The reader keeps a reference to the Input, which therefore cannot be a temporary.
  FrameReader(Storage&, const Input&&) = delete;

  // Finds each warp's frame and passes it to `consume`.
  //
  // `frame_bytes(frame)` returns a frame's length, which it reads from the frame's first fields. It
  // must return the same length in every lane. A warp finds its frame by stepping over the tile's
  // earlier frames, so `frame_bytes` may be called several times for one frame and must keep no
  // state.
  //
  // A warp that has items then calls `consume(frame)` once, in all its lanes, and returns true. A
  // warp with no items returns false. If the lengths disagree with the index, the launch fails, and
  // a warp that finds this returns false without calling `consume`.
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
