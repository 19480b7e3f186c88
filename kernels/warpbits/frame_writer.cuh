// FrameWriter, which writes a stream of frames. A frame is a sequence of whole bytes that one warp
// lays out as it likes. Frames suit formats in which a header or a table comes before the fields
// that it describes.
#pragma once

#include <warpbits/detail/frame_index.cuh>
#include <warpbits/detail/frame_queue.cuh>
#include <warpbits/frame_runs.cuh>
#include <warpbits/thread_writer.cuh>
#include <warpbits/tile.cuh>

namespace warpbits {

// Writes one tile as frames, with one frame for the items of each warp.
//
// Every thread of the block must call `write`, once for each tile. The call starts and ends with a
// barrier, so the storage can serve another purpose before and after it. The output must start on a
// byte boundary. A frame that is longer than `MaxFrameBytes` is a fault.
template <class Order, int Threads, int MaxFrameBytes>
class FrameWriter {
  static_assert(MaxFrameBytes >= 1 && MaxFrameBytes <= 1 << 20,
                "make the largest frame from 1 byte to what a block can have");
  static constexpr int kWarps = Threads / detail::kWarpLanes;
  // Each warp's queue has two spare words, which absorb fields that are put past its end.
  static constexpr int kQueueBytes = (MaxFrameBytes + 8 + 127) / 128 * 128;
  using Queue = detail::FrameQueue<Order, kQueueBytes>;

 public:
  // The writer's working memory. Place it in shared memory, aligned to 16 bytes. It needs no
  // initialising.
  class Storage {
    friend FrameWriter;
    detail::Vector queues[kWarps][kQueueBytes / sizeof(detail::Vector)];
    u32 byte_lens[kWarps];
    u64 tile_start;
  };

  // The frame that a warp is writing, which `write` passes to its callback. It starts as zeros.
  class Frame {
   public:
    // Writes a sequence of fields from each lane, which is the fast way to fill most of a frame.
    // `emit(bits)` writes this lane's fields to a ThreadWriter, one after another from
    // `bit_offset`. The whole warp must make this call, at most once for a frame and before any
    // `put_low`. The lanes' ranges of bits must not overlap.
    template <class Emit>
    WARPBITS_DEVICE void put_run(u32 bit_offset, Emit emit) const {
      detail::Verdict verdict;
      queue_.gather(bit_offset, [&](auto& sink) {
        ThreadWriter<Order, typename Queue::Sink> bits(sink, verdict);
        emit(bits);
      });
      verdict.submit(output_, first_item_);
    }

    // Writes a run of variable-length codes from each lane, after a table of their lengths that
    // starts at `bit_offset`. `runs` must come from `measure_runs` with the same `emit`, and the
    // frame must have room for `runs.bit_len()` bits there. This takes the place of `put_run`, and
    // has the same rules.
    template <class Emit>
    WARPBITS_DEVICE void put_runs(u32 bit_offset, const FrameRuns& runs, Emit emit) const {
      const bool has_room = u64{bit_offset} + runs.bit_len() <= 8 * byte_len_;
      const u32 begin = bit_offset + runs.own_offset();
      detail::Verdict verdict;
      queue_.gather(begin, [&](auto& sink) {
        ThreadWriter<Order, typename Queue::Sink> bits(sink, verdict);
        emit(bits);
        verdict.note_if(!has_room || sink.position() != begin + runs.own_bits(),
                        Fault::kBitCountChanged);
      });
      verdict.submit(output_, first_item_);
      runs.write_table(*this, bit_offset);
    }

    // ORs the low `width` bits of an integer into the frame at `bit_offset`. Any lane can call it
    // on its own. Bits past the frame's end are dropped. The width is clamped to 64 for a 64-bit
    // value, and otherwise to 32.
    template <class T>
    WARPBITS_DEVICE void put_low(u32 bit_offset, T value, u32 width) const {
      static_assert(detail::kIsInteger<T>, "this takes an integer: use to_bits for a float");
      const u32 low_width = detail::smaller(width, 32u);
      if constexpr (sizeof(T) <= 4) {
        queue_.merge(bit_offset, static_cast<u32>(value), low_width);
      } else {
        constexpr bool kLowFirst = detail::Words<Order>::kLowHalfFirst;
        const u32 high_width = detail::smaller(width, 64u) - low_width;
        queue_.merge(bit_offset + (kLowFirst ? 0 : high_width), static_cast<u32>(value), low_width);
        queue_.merge(bit_offset + (kLowFirst ? 32 : 0), static_cast<u32>(value >> 32), high_width);
      }
    }

   private:
    friend FrameWriter;
    WARPBITS_DEVICE Frame(Queue queue, const detail::Stream& output, u64 first_item, u32 byte_len)
        : queue_(queue), output_(output), first_item_(first_item), byte_len_(byte_len) {}

    Queue queue_;
    const detail::Stream& output_;
    u64 first_item_;
    u32 byte_len_;
  };

  WARPBITS_DEVICE FrameWriter(Storage& storage, const Output& output)
      : storage_(storage), output_(output) {}
  // The writer keeps a reference to the Output, which therefore cannot be a temporary.
  FrameWriter(Storage&, const Output&&) = delete;

  // Counts the bits that `emit(bits)` writes to a ThreadWriter in each lane, for `Frame::put_runs`.
  // The whole warp must call it. `emit` runs again when the runs are written, and must write the
  // same fields then.
  template <class Emit>
  static WARPBITS_DEVICE FrameRuns measure_runs(Emit emit) {
    detail::CountingSink sink;
    detail::Verdict unused;
    ThreadWriter<Order, detail::CountingSink> bits(sink, unused);
    emit(bits);
    return FrameRuns::of_lengths(sink.bit_count());
  }

  // Writes one frame for each warp. The frame's length is the `byte_len` that lane 0 passes. If the
  // warp has items and that length is not zero, `emit(frame)` runs once in all its lanes, so it may
  // use shuffles. The tile must come from `next_tile`.
  template <class Tile, class Emit>
  WARPBITS_DEVICE void write(const Tile& tile, u32 byte_len, Emit emit) {
    static_assert(Tile::kThreads == Threads, "give the tile and the writer the same thread count");
    using namespace detail;
    sync_block();
    if (!admit(output_, tile, {kDenseTileCells, /*segments*/ false})) return;
    const int warp = warp_index();
    const int lane = lane_index();
    byte_len = shuffle(tile.size() ? byte_len : 0, 0);
    if (byte_len > MaxFrameBytes) {
      if (lane == 0) report(output_, Fault::kQueueTooSmall, byte_len);
      byte_len = 0;
    }
    if (lane == 0) storage_.byte_lens[warp] = byte_len;
    sync_block();
    const u32 lanes_len = lane < kWarps ? storage_.byte_lens[lane] : 0;
    const u32 before = warp_sum(lane < warp ? lanes_len : 0);
    const Span span{8 * before, 8 * (before + byte_len), 8 * warp_sum(lanes_len)};
    const ChainedScan chain(output_, tile, PlainOffsets(), span.total);

    // Building the frames before the look-back gives earlier tiles time to publish their lengths.
    const Queue queue(storage_.queues[warp]);
    queue.clear(byte_len);
    const Frame frame(queue, output_, tile.first(), byte_len);
    if (byte_len) emit(frame);
    const u64 start = chain.locate(output_, tile, Fault::kOutputTooSmall, storage_.tile_start);
    if (start % 8 == 0) {
      queue.drain(output_.words, start / 8 + before, byte_len);
      if (tile.is_last()) finish_word(start + span.total);
      write_frame_index(output_, tile, start, span);
    } else if (start != kNowhere && thread_index() == 0) {
      report(output_, Fault::kStartInsideByte);
    }
    sync_block();
  }

 private:
  // Zeroes the bytes from the end of the stream to the end of its last word.
  WARPBITS_DEVICE void finish_word(u64 end_bit) const {
    const u64 byte = end_bit / 8 + detail::thread_index();
    if (byte < (end_bit + 31) / 32 * 4) reinterpret_cast<u8*>(output_.words)[byte] = 0;
  }

  Storage& storage_;
  const detail::Stream& output_;
};

}  // namespace warpbits
