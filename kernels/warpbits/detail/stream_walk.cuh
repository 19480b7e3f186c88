// Finds, in parallel, where the items of a stream start, when each item's length shows only once it
// is read. The items are variable-length codes or frames.
//
// The stream is cut into a stretch for each block, and each stretch into a piece for each thread.
// An item belongs to the piece in which it starts.
//
// 1. Each thread guesses where some item of its piece starts, and walks from there to the piece's
//    end. A walk from a wrong place usually falls into step with the true one before long.
// 2. Each thread enters its piece where the walk of the piece before left off.
// 3. One warp crosses the whole stretch. It jumps over each piece that it enters where that piece's
//    thread did, and walks any other itself. Its lanes try all the first 31 entries at once, which
//    also serves a stream whose walks never fall into step.
// 4. The blocks agree on their true entries through `stretch_chain.cuh`.
//
// So a wrong guess costs time, but never changes the result.
#pragma once

#include <warpbits/detail/placement.cuh>
#include <warpbits/detail/stretch_chain.cuh>

namespace warpbits::detail {

// Which of the stream's stretches a block has.
struct Share {
  u32 stretch;
  u32 stretch_count;
};

// Gives this block a stretch, of one for each block of the grid. Returns false if the launch is
// faulty. Every thread of the block calls it.
template <int Threads>
WARPBITS_DEVICE bool take_share(const Stream& stream, Share& share) {
  const auto tile = next_tile<Threads, 1>(stream, u64{block_count()} * Threads);
  share = {tile.index(), block_count()};
  return admit(stream, tile, {StretchChain::kCells, /*segments*/ false});
}

// Reports the fault that ends a walk. A kernel that then reads with the same status does nothing,
// and reports no further fault.
WARPBITS_DEVICE void abandon_walk(const Stream& stream, Fault fault, u64 index = 0) {
  report(stream, fault, index);
  store_relaxed(&stream.status->start_bit, kNowhere);
}

// The same for a stream that is shorter than `needed_bits`.
WARPBITS_DEVICE void abandon_short_walk(const Stream& stream, u64 needed_bits) {
  store_relaxed(&stream.status->end_bit, needed_bits);
  abandon_walk(stream, Fault::kStreamTooShort);
}

// A walk through one piece, from `start` to the first item past the piece.
struct Crossing {
  u64 start;
  Walked walked;
};

template <int Threads>
struct WalkStorage {
  Crossing crossings[Threads];
  u64 start_bit;

  // Returns the launch's extent. One thread reads it for all, since `abandon_walk` in another block
  // may change it at any time. Contains two barriers.
  WARPBITS_DEVICE Extent extent(const Stream& stream) {
    sync_block();
    if (thread_index() == 0) start_bit = load_relaxed(&stream.status->start_bit);
    sync_block();
    Extent extent(stream);
    extent.start_bit = start_bit;
    return extent;
  }
};

// `walk(from, end, horizon)` steps from item to item until it reaches or passes `end`, and returns
// a Walked. It may give up on an item that reaches past `horizon`. Positions are in any unit.
template <int Threads, class Walk>
class StreamWalk {
 public:
  // The stretches divide the `len` positions from `start` on, and each has `piece_count` pieces.
  WARPBITS_DEVICE StreamWalk(WalkStorage<Threads>& storage, const Stream& stream, Walk& walk,
                             Share share, u64 start, u64 len, u32 piece_count)
      : crossings_(storage.crossings),
        walk_(walk),
        share_(share),
        piece_count_(piece_count),
        piece_len_((len / (kPieceUnit * share.stretch_count * piece_count) + 1) * kPieceUnit),
        begin_(start + piece_len_ * piece_count * share.stretch),
        chain_(stream, share.stretch, begin_, piece_len_ * piece_count) {}

  WARPBITS_DEVICE u64 piece_len() const { return piece_len_; }
  WARPBITS_DEVICE u64 edge(u32 piece) const { return begin_ + piece * piece_len_; }

  // The end of this thread's piece. The stream's last piece has all the items that are left.
  WARPBITS_DEVICE u64 own_end() const {
    const u32 next = thread_index() + 1;
    return next == piece_count_ && is_last() ? kNowhere : edge(next);
  }

  // Returns where the first item at or after the start of this thread's piece lies, and how many
  // come before it. The position is kNowhere if the thread has no piece, or if the walk ends
  // earlier, at a fault or after `item_count` items.
  //
  // `guess` is a position in the piece at which an item may start, or kNowhere. Every thread of the
  // block calls this.
  WARPBITS_DEVICE Walked enter(u64 guess, u64 item_count) const {
    survey(guess);
    if (warp_index() == 0) {
      bool is_confirmed = false;
      const Walked entry = share_.stretch ? agree(item_count, is_confirmed) : Walked{begin_, 0};
      sync_warp();
      if (lane_index() == 0) {
        const Walked through = record_entries(entry, item_count);
        if (!is_confirmed && !is_last()) chain_.confirm(through);
      }
    }
    sync_block();
    const u32 piece = thread_index();
    return piece < piece_count_ ? crossings_[piece].walked : Walked{kNowhere, 0};
  }

 private:
  // If the lengths of all the items share a factor, a walk falls into step only if it starts at a
  // multiple of that factor. Every Exp-Golomb code of odd order has an even length, for example.
  static constexpr u64 kPieceUnit = 24;
  // Each round of step 2 mends one more of a series of wrong guesses.
  static constexpr int kRepairRounds = 2;
  static constexpr int kLastLane = kWarpLanes - 1;

  WARPBITS_DEVICE bool is_last() const { return share_.stretch + 1 == share_.stretch_count; }

  // Walks from `entry` to the end of a piece, and takes `known` as a short cut if it meets it.
  WARPBITS_DEVICE Walked cross(u32 piece, u64 entry, Crossing known, u64 horizon) const {
    Walked walked{entry, 0};
    const u64 end = edge(piece + 1);
#pragma unroll 1
    while (walked.position < end) {
      const u64 stop = walked.position < known.start ? smaller(known.start, end) : end;
      const Walked more =
          walked.position == known.start ? known.walked : walk_(walked.position, stop, horizon);
      walked = {more.position, walked.count + more.count};
    }
    return walked;
  }

  // Steps 1 and 2. The near horizon keeps the work linear where the stream is all zeros.
  WARPBITS_DEVICE void survey(u64 guess) const {
    const u32 piece = thread_index();
    const bool has_piece = piece < piece_count_;
    Crossing guessed{kNowhere, {kNowhere, 0}}, best = guessed;
    u64 entry = has_piece && guess < edge(piece + 1) ? guess : kNowhere;
#pragma unroll 1
    for (int round = 0; round <= kRepairRounds; ++round) {
      if (entry != best.start) {
        const Walked walked = cross(piece, entry, guessed, edge(piece + 2));
        if (walked.position != kNowhere) best = {entry, walked};
      }
      if (round == 0) guessed = best;
      sync_block();
      crossings_[piece] = best;
      sync_block();
      if (has_piece && piece) entry = crossings_[piece - 1].walked.position;
    }
  }

  // Step 3, for one entry.
  WARPBITS_DEVICE Walked cross_stretch(u64 entry) const {
    const u64 horizon = edge(piece_count_) + StretchChain::kMaxOffset;
    Walked through{entry, 0};
#pragma unroll 1
    for (u32 piece = 0; piece < piece_count_ && through.position != kNowhere; ++piece) {
      const Walked more = cross(piece, through.position, crossings_[piece], horizon);
      through = {more.position, through.count + more.count};
    }
    return through;
  }

  // Steps 3 and 4. Returns the stretch's true entry. A whole warp calls it.
  WARPBITS_DEVICE Walked agree(u64 item_count, bool& is_confirmed) const {
    const int lane = lane_index();
    // Each lane holds the result for one entry. The last lane's entry changes as it is needed.
    u64 tried = lane == kLastLane ? crossings_[0].start : begin_ + lane;
    Walked own{kNowhere, 0}, entry{shuffle(tried, kLastLane), 0};
    bool is_stale = true, is_settled = false;
    while (true) {
      // The last stretch has nobody to tell.
      if (is_stale && !is_last()) own = cross_stretch(tried);
      const int holder = highest_bit(ballot(tried == entry.position)) % kWarpLanes;
      const Walked result{shuffle(own.position, holder), shuffle(own.count, holder)};
      if (is_settled) {
        const u64 count = entry.count + result.count;
        is_confirmed = result.position != kNowhere && count < item_count;
        if (is_confirmed && lane == 0) chain_.confirm({result.position, count});
        return entry;
      }
      if (lane == 0) chain_.propose(entry.position, result);
      const u64 proposed = entry.position;
      while (!(is_settled = chain_.look_back(entry)) &&
             (entry.position == proposed || entry.position == kNowhere)) {
        pause(kPollPauseNanoseconds);
      }
      if (entry.position == kNowhere) return entry;
      is_stale = !ballot(tried == entry.position) && lane == kLastLane;
      if (is_stale) tried = entry.position;
    }
  }

  // Makes the true walk, and replaces each piece's crossing by its entry.
  WARPBITS_DEVICE Walked record_entries(Walked through, u64 item_count) const {
#pragma unroll 1
    for (u32 piece = 0; piece < piece_count_; ++piece) {
      if (through.count >= item_count) through.position = kNowhere;
      const Crossing known = crossings_[piece];
      crossings_[piece].walked = through;
      if (piece + 1 == piece_count_ && is_last()) break;
      const Walked more = cross(piece, through.position, known, kNowhere);
      through = {more.position, through.count + more.count};
    }
    return through.count < item_count ? through : Walked{kNowhere, 0};
  }

  Crossing* crossings_;
  Walk& walk_;
  Share share_;
  u32 piece_count_;
  u64 piece_len_;
  u64 begin_;
  StretchChain chain_;
};

}  // namespace warpbits::detail
