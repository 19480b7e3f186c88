// The inner loop of a CodeReader, which decodes a batch of one thread's codes.
#pragma once

#include <warpbits/detail/report.cuh>

namespace warpbits::detail {

struct PairLength {
  // False if the two codes are too long or are invalid, and so must be decoded singly.
  bool is_known;
  // Otherwise, their length modulo 64.
  u32 bit_count;
};

// Whether a callback that decodes one item can also decode two at once, which halves the work of
// the source.
//
// Such a callback has a function `split(word, first, second)`. It decodes the two codes that `word`
// starts with, and returns a PairLength.
template <class Decode, class = void>
constexpr bool kSplitsPairs = false;
template <class Decode>
constexpr bool kSplitsPairs<Decode, typename Decode::SplitsPairs> = true;

// `bits` is the ThreadReader for `source` and `verdict`.
template <class Decode, class Source, class Bits, class T, int Batch>
WARPBITS_DEVICE void decode_batch(Decode& decode, Source& source, Bits& bits, Verdict& verdict,
                                  T (&values)[Batch]) {
  if constexpr (kSplitsPairs<Decode> && Batch % 2 == 0) {
#pragma unroll
    for (int i = 0; i < Batch; i += 2) {
      auto [is_known, length] = decode.split(source.peek(), values[i], values[i + 1]);
      if (!likely(is_known)) {
        length = 0;
#pragma unroll 1
        for (int item = i; item < i + 2; ++item) {
          verdict.begin_item(item);
          values[i] = values[i + 1];
          values[i + 1] = decode(bits);
        }
      }
      source.advance(length);
    }
  } else {
#pragma unroll
    for (int i = 0; i < Batch; ++i) {
      verdict.begin_item(i);
      values[i] = decode(bits);
    }
  }
}

}  // namespace warpbits::detail
