// Loads one thread's consecutive items from an array, with the widest accesses that their address
// allows.
#pragma once

#include <warpbits/bit_cast.cuh>
#include <warpbits/detail/intrinsics.cuh>

namespace warpbits::detail {

// The bytes of a thread's items, held in 32-bit registers. Every load in this file fills one of
// these, so that narrow items share registers until they are used.
template <int Bytes>
struct Packed {
  static constexpr int kWords = (Bytes + 3) / 4;
  u32 words[kWords];
};

template <int WordCount>
struct alignas(4 * WordCount) AlignedWords {
  u32 words[WordCount];
};

template <int WordsPerLoad, int Bytes>
WARPBITS_DEVICE void load_aligned(const void* first, Packed<Bytes>& packed) {
#pragma unroll
  for (int load = 0; load < Bytes / 4 / WordsPerLoad; ++load) {
    const auto loaded = static_cast<const AlignedWords<WordsPerLoad>*>(first)[load];
#pragma unroll
    for (int word = 0; word < WordsPerLoad; ++word) {
      packed.words[load * WordsPerLoad + word] = loaded.words[word];
    }
  }
}

// If `drop` is set, shifts the words down by `Count` places. Registers cannot be indexed at run
// time, so a variable shift is built from these steps of constant size.
template <int Count, int Bytes>
WARPBITS_DEVICE void drop_words_if(bool drop, Packed<Bytes>& packed) {
#pragma unroll
  for (int word = 0; word + Count < packed.kWords; ++word) {
    const u32 kept = packed.words[word];
    const u32 moved = packed.words[word + Count];
    packed.words[word] = drop ? moved : kept;
  }
}

// Loads unaligned items with aligned vector loads: it loads one vector more than the items fill,
// and shifts them into place. It reads up to 15 bytes on either side of the items.
template <class T, int Bytes>
WARPBITS_DEVICE void load_shifted(const T* first, Packed<Bytes>& packed) {
  const u32 skew = reinterpret_cast<u64>(first) % sizeof(Vector);
  Packed<Bytes + sizeof(Vector)> wide;
  load_aligned<4>(reinterpret_cast<const u8*>(first) - skew, wide);
  if constexpr (alignof(T) < 16) drop_words_if<2>(skew & 8, wide);
  if constexpr (alignof(T) < 8) drop_words_if<1>(skew & 4, wide);
#pragma unroll
  for (int word = 0; word < packed.kWords; ++word) {
    packed.words[word] = alignof(T) < 4
                             ? funnel_right(wide.words[word], wide.words[word + 1], skew * 8)
                             : wide.words[word];
  }
}

// The widest integer, up to 32 bits, to which every array of T is aligned.
template <class T>
using AccessUnit = Unsigned<smaller<int>(alignof(T), 4)>;

// Loads the first `byte_len` bytes and zeroes the rest.
template <class T, int Bytes>
WARPBITS_DEVICE void load_some(const T* first, u32 byte_len, Packed<Bytes>& packed) {
  using Unit = AccessUnit<T>;
  packed = {};
#pragma unroll
  for (u32 byte = 0; byte < Bytes; byte += sizeof(Unit)) {
    if (byte < byte_len) {
      const u32 unit = reinterpret_cast<const Unit*>(first)[byte / sizeof(Unit)];
      packed.words[byte / 4] |= unit << byte % 4 * 8;
    }
  }
}

// Loads `size` items starting at `array[first]`, and zeroes the rest of `packed`.
template <int Items, class T>
WARPBITS_DEVICE void load_items(const T* array, u64 array_len, u64 first, int size,
                                Packed<sizeof(T) * Items>& packed) {
  constexpr int kBytes = sizeof(T) * Items;
  constexpr int kWordsPerLoad = kBytes % 16 == 0 ? 4 : kBytes % 8 == 0 ? 2 : 1;
  constexpr u64 kMargin = (sizeof(Vector) + sizeof(T) - 1) / sizeof(T);
  const bool aligned = reinterpret_cast<u64>(array) % (4 * kWordsPerLoad) == 0;
  if (kBytes % 4 == 0 && size == Items && aligned) {
    load_aligned<kWordsPerLoad>(array + first, packed);
  } else if (kWordsPerLoad == 4 && size == Items && first >= kMargin &&
             first + Items + kMargin <= array_len) {
    load_shifted(array + first, packed);
  } else {
    load_some(size ? array + first : array, size * sizeof(T), packed);
  }
}

}  // namespace warpbits::detail
