// The kernel that does JPEG's byte stuffing. It copies a scan, and inserts a zero byte after each
// `ff` and a restart marker between segments.
//
// An item is `Words` consecutive words of the input. The last item is shorter, or empty, so that
// even a marker at the very end of the scan falls inside some item. The items are held in shared
// memory, where a loop that is not unrolled can index them. If they were in registers, each word
// would need its own copy of the code for markers.
#pragma once

#include <warpbits/detail/begin.cuh>
#include <warpbits/warpbits.cuh>

namespace warpbits::library {

template <int Threads, int Words, int QueueBytes, int MinBlocks>
struct Stuff {
  static_assert(Words % 2 == 1, "only an odd stride puts a warp's words in different banks");
  static constexpr int kThreads = Threads;
  static constexpr int kMinBlocks = MinBlocks;
  using Writer = BlockWriter<Msb, Threads, QueueBytes>;

  // `src/gpu/stuffing.rs` mirrors it.
  struct Arguments {
    Output output;
    const u32* words;
    u64 capacity_bits;
    // The status of the launch that wrote the input, which gives the input's length.
    const detail::Status* written;
    const u64* offsets;
    u64 offset_count;
  };
  struct Storage {
    typename Writer::Storage writer;
    u32 words[Threads * Words];
  };

  static WARPBITS_DEVICE void run(const Arguments& job, Storage& storage) {
    const u64 bit_len = job.written->end_bit;
    if (detail::final_fault(*job.written) || bit_len > job.capacity_bits) {
      return detail::report(job.output, Fault::kInputFailed);
    }
    check_offsets(job, bit_len);
    while (const auto tile = next_tile<Threads, 1>(job.output, bit_len / kItemBits + 1)) {
      start_load(job.words, (bit_len + 31) / 32, tile.tile_first() * Words, storage);
      const u64 start_bit = tile.first() * kItemBits;
      const Markers markers(job, start_bit);
      // The writer's first barrier makes the words that each thread copied visible to the others.
      detail::finish_copies();
      Writer(storage.writer, job.output).write(tile, [&](auto& bits, int) {
        const u32 bit_count =
            static_cast<u32>(detail::smaller<u64>(bit_len - start_bit, kItemBits));
        put_run(bits, storage.words + detail::thread_index() * Words, bit_count, markers);
      });
    }
  }

 private:
  static constexpr u32 kItemBits = 32 * Words;

  // Steps through the restart markers from the start of one thread's item on. There is a marker at
  // every segment offset except the first and the last. Invalid offsets give wrong bytes, but
  // cannot make the kernel hang.
  class Markers {
   public:
    WARPBITS_DEVICE Markers(const Arguments& job, u64 start_bit)
        : job_(job), start_bit_(start_bit) {
      for (u64 high = detail::larger(job.offset_count, 1ull) - 1; index_ < high;) {
        const u64 middle = index_ + (high - index_) / 2;
        if (job.offsets[middle] < start_bit) {
          index_ = middle + 1;
        } else {
          high = middle;
        }
      }
      locate();
    }

    // The bit offset of the next marker within the item, or kItemBits if the item has no more.
    WARPBITS_DEVICE u32 bit() const { return bit_; }

    WARPBITS_DEVICE u32 take() {
      const u32 marker = 0xffd0 + (index_++ - 1) % 8;
      locate();
      return marker;
    }

   private:
    WARPBITS_DEVICE void locate() {
      const u64 bit =
          index_ + 1 < job_.offset_count ? job_.offsets[index_] - start_bit_ : kItemBits;
      bit_ = static_cast<u32>(detail::smaller<u64>(bit, kItemBits));
    }

    const Arguments& job_;
    u64 start_bit_;
    u64 index_ = 1;
    u32 bit_;
  };

  static WARPBITS_DEVICE void check_offsets(const Arguments& job, u64 bit_len) {
    const u64 step = u64{detail::block_count()} * Threads;
    const u64 thread = u64{detail::block_index()} * Threads + detail::thread_index();
    for (u64 index = thread; index < job.offset_count; index += step) {
      const u64 offset = job.offsets[index];
      const bool follows = index ? offset >= job.offsets[index - 1] : offset == 0;
      const bool inside = index + 1 < job.offset_count ? offset <= bit_len : offset == bit_len;
      if (offset % 8 || !follows || !inside) {
        detail::report(job.output, Fault::kInvalidOffset, index);
      }
    }
  }

  static WARPBITS_DEVICE void start_load(const u32* words, u64 word_count, u64 first,
                                         Storage& storage) {
    constexpr u32 kTileWords = Threads * Words;
    const u64 ahead = first + detail::kArrayPrefetchBytes / 4;
    if (detail::thread_index() == 0 && ahead + kTileWords <= word_count) {
      detail::prefetch_to_cache(words + ahead, 4 * kTileWords);
    }
    const u32 count = static_cast<u32>(detail::smaller<u64>(word_count - first, kTileWords));
#pragma unroll
    for (u32 row = 0; row < Words; ++row) {
      const u32 word = row * Threads + detail::thread_index();
      if (word < count) detail::start_copy(storage.words[word], words + first + word);
    }
  }

  template <class Bits>
  static WARPBITS_DEVICE void put_run(Bits& bits, const u32* words, u32 bit_count,
                                      Markers markers) {
#pragma unroll 1
    for (u32 index = 0; index < Words; ++index) {
      const u32 word = detail::swap_bytes(words[index]);
      if (!detail::likely(index < detail::smaller(markers.bit(), bit_count) / 32)) {
        // This word contains a marker's position or the end of the scan, so go byte by byte. A
        // partial last byte is filled with ones.
        const u32 filled = word | detail::shift_right(~0u, bit_count - 32 * index);
#pragma unroll 1
        for (u32 bit = 32 * index; bit < 32 * (index + 1); bit += 8) {
          while (markers.bit() == bit) bits.put_low(markers.take(), 16);
          if (bit >= bit_count) return;
          const u32 byte = filled << bit % 32 >> 24;
          bits.put_low(byte == 0xff ? 0xff00 : byte, byte == 0xff ? 16 : 8);
        }
      } else if (has_ff(word)) {
        put_pair(bits, word >> 16);
        put_pair(bits, word & 0xffff);
      } else {
        bits.put_low(word, 32);
      }
    }
  }

  // Whether any byte is `ff`. Adding one to a byte's low seven bits carries into its top bit only
  // if they are all ones.
  static WARPBITS_DEVICE bool has_ff(u32 word) {
    return ((word & 0x7f7f7f7f) + 0x01010101) & word & 0x80808080;
  }

  // Writes two bytes with their stuffing, as one field of at most 32 bits.
  template <class Bits>
  static WARPBITS_DEVICE void put_pair(Bits& bits, u32 pair) {
    const bool first = pair >= 0xff00;
    const u32 code = first ? 0xff0000 | (pair & 0xff) : pair;
    const u32 after_second = (pair & 0xff) == 0xff ? 8 : 0;
    bits.put_low(code << after_second, (first ? 24 : 16) + after_second);
  }
};

}  // namespace warpbits::library
