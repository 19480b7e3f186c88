// Builds the index of a stream of variable-length codes, by way of `stream_walk.cuh`. Positions
// count bits. `decode(bits)` reads one code from a ThreadReader.
#pragma once

#include <warpbits/detail/code_index.cuh>
#include <warpbits/detail/stream_walk.cuh>
#include <warpbits/detail/thread_source.cuh>
#include <warpbits/thread_reader.cuh>

namespace warpbits::detail {

template <class Order, class Decode>
class CodeFinder {
 public:
  WARPBITS_DEVICE CodeFinder(const Stream& input, Extent extent, u64 item_count, Decode& decode)
      : input_(input), extent_(extent), item_count_(item_count), decode_(decode) {}

  // Writes the entries that belong to this block's stretch. Every thread of the block calls it.
  template <int Threads>
  WARPBITS_DEVICE void find(WalkStorage<Threads>& storage, Share share) const {
    const u64 start = extent_.start_bit;
    const bool is_first = share.stretch == 0 && thread_index() == 0;
    if (start == kNowhere) return StretchChain::give_up(input_, share.stretch, share.stretch_count);
    if (code_index_len(item_count_) > input_.index_len) {
      if (is_first) abandon_walk(input_, Fault::kIndexTooSmall, code_index_len(item_count_));
      return;
    }
    // Every code takes at least one bit.
    const u64 least_end = saturating_add(start, item_count_);
    if (least_end > extent_.bit_limit) {
      if (is_first) abandon_short_walk(input_, least_end);
      return;
    }
    if (item_count_ == 0) {
      if (is_first) finish(start);
      return;
    }

    const auto walk = [&](u64 from, u64 end, u64 horizon) { return pass(from, end, horizon); };
    const u64 len = smaller(extent_.bit_limit - start, item_count_ * kMaxMeanCodeBits);
    const StreamWalk pieces(storage, input_, walk, share, start, len, Threads);
    // A walk from a wrong place has the first quarter of its piece to fall into step.
    const u64 edge = pieces.edge(thread_index());
    const u64 guess = pass(edge, edge + pieces.piece_len() / 4, edge + pieces.piece_len()).position;
    const Walked entry = pieces.enter(guess, item_count_);
    if (entry.position != kNowhere) write_entries(entry, pieces.own_end());
  }

 private:
  // The stream may go on long after the items that are asked for, so the blocks share out only this
  // many bits for each item. One thread walks whatever lies beyond.
  static constexpr u64 kMaxMeanCodeBits = 128;

  using Source = detail::Source<Order, GlobalWords<Order>>;

  WARPBITS_DEVICE Source source_at(u64 position, u64 limit) const {
    return Source({input_.words, (limit + 31) / 32}, position);
  }

  // Reads the code at `position`, moves that past it, and returns whether the code is valid.
  WARPBITS_DEVICE bool step(Source& source, Verdict& verdict, u64& position) const {
    ThreadReader<Order, Source> bits(source, verdict);
    decode_(bits);
    const u64 before = position;
    position = source.position();
    return verdict.is_clean() && position != before;
  }

  WARPBITS_DEVICE Walked pass(u64 position, u64 end, u64 horizon) const {
    const u64 limit = smaller(horizon, extent_.bit_limit);
    const u64 stop = smaller(end, limit);
    Source source = source_at(position, limit);
    Verdict verdict;
    u64 count = 0;
    bool is_valid = true;
#pragma unroll 1
    for (; is_valid && position < stop; ++count) is_valid = step(source, verdict, position);
    return {is_valid && position >= end && position <= limit ? position : kNowhere, count};
  }

  // Walks this thread's piece again, now that its items have numbers. The thread writes the entries
  // of each run that starts in its piece, so it goes on to the end of the last of them.
  WARPBITS_DEVICE void write_entries(Walked entry, u64 end) const {
    u64 position = entry.position, item = entry.count, run_start = kNowhere;
    Source source = source_at(position, extent_.bit_limit);
    Verdict verdict;
#pragma unroll 1
    while (item < item_count_ && position < end) {
      if (item % kRunItems == 0) run_start = position;
      if (item % (1 << kIndexShift) == 0) input_.index[item >> kIndexShift] = position;
      const u64 run = item / kRunItems;
      const u32 left = static_cast<u32>(smaller((run + 1) * kRunItems, item_count_) - item);
      // An earlier piece has the run that is under way at the entry, and reports its faults.
      const bool is_own = run_start != kNowhere;
#pragma unroll 1
      for (u32 done = 0; done < left; ++done) {
        if (likely(step(source, verdict, position) && position <= extent_.bit_limit)) continue;
        if (is_own) abandon_walk(input_, fault_of(verdict, position), item + done);
        return;
      }
      item += left;
      if (!is_own) continue;
      lengths()[run] = static_cast<u16>(smaller<u64>(position - run_start, kRunEscape));
      if (item == item_count_) finish(position);
    }
  }

  WARPBITS_DEVICE Fault fault_of(const Verdict& verdict, u64 position) const {
    if (position > extent_.bit_limit) return Fault::kEndsInsideCode;
    return verdict.is_clean() ? Fault::kInvalidCode : verdict.fault();
  }

  WARPBITS_DEVICE u16* lengths() const {
    return reinterpret_cast<u16*>(input_.index + index_len(item_count_));
  }

  // Stores the end, and the zeros after the last run's length.
  WARPBITS_DEVICE void finish(u64 end_bit) const {
    input_.index[index_len(item_count_) - 1] = end_bit;
    for (u64 run = (item_count_ + kRunItems - 1) / kRunItems; run % kRunsPerEntry; ++run) {
      lengths()[run] = 0;
    }
    store_relaxed(&input_.status->end_bit, end_bit);
  }

  const Stream& input_;
  Extent extent_;
  u64 item_count_;
  Decode& decode_;
};

}  // namespace warpbits::detail
