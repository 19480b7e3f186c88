// The kernel that stuffs a JPEG scan: a zero after each `ff`, and restart markers between segments.
//
// An item is a word of the input. One more, with the last 0 to 31 bits, ends it, so that a marker
// always has a byte's place to come before.
#pragma once

#include <warpbits/detail/begin.cuh>
#include <warpbits/warpbits.cuh>

namespace warpbits::library {

template <int Threads, int Items, int QueueBytes, int MinBlocks>
struct Stuff {
  static_assert(Items <= 32, "a thread keeps one bit for each of its words");
  static constexpr int kThreads = Threads;
  static constexpr int kMinBlocks = MinBlocks;
  using Writer = BlockWriter<Msb, Threads, QueueBytes>;

  // `src/gpu/stuffing.rs` mirrors it.
  struct Arguments {
    Output output;
    const u32* words;
    u64 bit_capacity;
    // The status that the input was written with, which has its length.
    const detail::Status* written;
    const u64* offsets;
    u64 offset_count;
  };
  union Storage {
    typename Writer::Storage writer;
    ArrayStorage<u32, Threads, Items> array;
  };

  static WARPBITS_DEVICE void run(const Arguments& job, Storage& storage) {
    const u64 bit_len = job.written->end_bit;
    if (detail::settled_fault(*job.written) || bit_len > job.bit_capacity) {
      return detail::report(job.output, Fault::kInputFailed);
    }
    check_offsets(job, bit_len);
    while (const auto tile = next_tile<Threads, Items>(job.output, bit_len / 32 + 1)) {
      u32 words[Items];
      if (tile.is_last()) {
        Tile<Threads, Items>((bit_len + 31) / 32, tile.index()).load(job.words, words);
      } else {
        tile.load(job.words, words, storage.array);
      }
      const Marks marks(job, tile.first() * 32, bit_len);
      Writer(storage.writer, job.output).write(tile, [&](auto& bits, int i) {
        const u32 word = detail::swap_bytes(words[i]);
        if (!detail::likely(!marks.in_word(i))) {
          put_with_markers(bits, word, (tile.first() + i) * 32, job, marks);
        } else if (has_ff(word)) {
          put_pair(bits, word >> 16);
          put_pair(bits, word & 0xffff);
        } else {
          bits.put_low(word, 32);
        }
      });
    }
  }

 private:
  // The offsets among one thread's words at which a marker goes: `first` up to `end`. Whatever the
  // offsets hold, these never fall.
  struct Marks {
    u64 first, end;
    // A bit for each word that has one of them, or the input's end.
    u32 words = 0;

    WARPBITS_DEVICE Marks(const Arguments& job, u64 start_bit, u64 bit_len) {
      const auto mark = [&](u64 offset) {
        const u64 word = (offset - start_bit) / 32;
        if (word < Items) words |= 1u << word;
        return word < Items;
      };
      mark(bit_len);
      // The first offset and the last have no marker.
      const u64 last = detail::larger(job.offset_count, 2ull) - 1;
      first = end = first_from(job.offsets, 1, last, start_bit);
      for (u64 least = start_bit; end < last; least = job.offsets[end++]) {
        if (job.offsets[end] < least || !mark(job.offsets[end])) break;
      }
    }

    WARPBITS_DEVICE bool in_word(int i) const { return words >> i & 1; }
  };

  // The first of `offsets[low..high)` that is at least `bit`, or `high`.
  static WARPBITS_DEVICE u64 first_from(const u64* offsets, u64 low, u64 high, u64 bit) {
    while (low < high) {
      const u64 middle = low + (high - low) / 2;
      if (offsets[middle] < bit) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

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

  // Only from seven ones does adding one carry into a byte's top bit.
  static WARPBITS_DEVICE bool has_ff(u32 word) {
    return ((word & 0x7f7f7f7f) + 0x01010101) & word & 0x80808080;
  }

  // Two bytes make one field of at most 32 bits.
  template <class Bits>
  static WARPBITS_DEVICE void put_pair(Bits& bits, u32 pair) {
    const bool first = pair >= 0xff00;
    const u32 after_second = (pair & 0xff) == 0xff ? 8 : 0;
    bits.put_low((first ? pair + 0xfe0100 : pair) << after_second,
                 (first ? 24 : 16) + after_second);
  }

  // This is rare, and there is a copy for each item, so its loops stay rolled.
  template <class Bits>
  static WARPBITS_DEVICE void put_with_markers(Bits& bits, u32 word, u64 start_bit,
                                               const Arguments& job, const Marks& marks) {
    const u32 bit_count =
        static_cast<u32>(detail::smaller(job.written->end_bit - start_bit, 32ull));
    word |= detail::shift_right(~0u, bit_count);
    u64 next = first_from(job.offsets, marks.first, marks.end, start_bit);
#pragma unroll 1
    for (u32 bit = 0; bit < 32;) {
      u32 code = word << bit >> 24, width = 8;
      if (next < marks.end && job.offsets[next] <= start_bit + bit) {
        code = 0xffd0 + (next++ - 1) % 8, width = 16;
      } else {
        if (bit >= bit_count) break;
        if (code == 0xff) code = 0xff00, width = 16;
        bit += 8;
      }
      bits.put_low(code, width);
    }
  }
};

}  // namespace warpbits::library
