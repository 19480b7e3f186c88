// Completes the seams, which are the output words that hold bits from two tiles. Exactly one tile
// stores each seam, so the output needs no atomics and no clearing.
//
// Each tile has a scratch cell for the word in which it ends. That tile ORs the start of the word
// into the cell, and the next tile ORs in the rest. Whichever comes second sees both parts and
// stores the word, so neither waits.
//
// The only tile that must wait is one that lies wholly inside a word. It learns the start of that
// word by a look-back over the same cells, adds its own bits, and passes them on in its own cell.
#pragma once

#include <warpbits/detail/drain.cuh>
#include <warpbits/detail/look_back.cuh>

namespace warpbits::detail {

// The two seams of one tile. A whole warp calls `offer`, which exchanges bits with the neighbouring
// tiles, and then `settle`, which stores the words that this tile has completed. Doing other work
// between the two calls hides the latency of the exchange.
template <class Order>
class Seam {
 public:
  // The tile covers the stream's bits from `begin` up to `end`.
  WARPBITS_DEVICE Seam(u32* words, TileCells cells, u32 tile, bool is_last, u64 begin, u64 end)
      : words_(words), cells_(cells), tile_(tile), is_last_(is_last), begin_(begin), end_(end) {}

  WARPBITS_DEVICE void offer(Edges edges) {
    const u32 first_bits = Words<Order>::join(0, edges.head, begin_ % 32);
    const u32 last_bits = Words<Order>::join(edges.tail, 0, end_ % 32);
    const bool inside_one_word = begin_ / 32 == end_ / 32;
    const bool follows_tile = tile_ != 0 && begin_ % 32 != 0;
    const bool forwards_word = inside_one_word && !is_last_;

    // Lane 0 handles the first word and lane 1 the last, so that their atomics overlap in time.
    const bool at_first = lane_index() == 0;
    bits_ = at_first ? first_bits : last_bits;
    if (at_first && tile_ == 0) bits_ |= kept_bits();
    if (forwards_word) {
      const u32 own = shuffle(bits_, 0);
      bits_ = own | (follows_tile ? word_start(own) : 0);
    }
    const bool has_word =
        at_first ? !forwards_word && (begin_ != end_ || begin_ % 32 != 0)
                 : lane_index() == 1 && end_ % 32 != 0 && (forwards_word || !inside_one_word);
    const bool shared = at_first ? follows_tile : !is_last_;
    needed_ = at_first ? u64{LookBack::kComplete} : kRest;
    found_ = has_word ? needed_ : 0;
    if (has_word && shared) {
      found_ = atomic_or(cells_.of(tile_ - at_first),
                         (at_first ? kRest : u64{LookBack::kComplete}) | bits_);
    }
  }

  // Whether this lane's cell already held this tile's side of the word. Only an earlier launch can
  // have left it there.
  WARPBITS_DEVICE bool is_stale() const {
    return found_ & ((kRest | LookBack::kComplete) ^ needed_);
  }

  WARPBITS_DEVICE void settle() const {
    if (!(found_ & needed_)) return;
    const u32 word = bits_ | static_cast<u32>(found_);
    words_[(lane_index() == 0 ? begin_ : end_) / 32] = Words<Order>::memory(word);
  }

 private:
  // The flag that says that a cell holds the rest of its word. LookBack::kComplete says that it
  // holds the start.
  static constexpr u64 kRest = 1ull << 32;

  // Returns the bits of the launch's first word that lie before its start, which must be preserved.
  WARPBITS_DEVICE u32 kept_bits() const {
    if (begin_ % 32 == 0) return 0;
    const u32 word = Words<Order>::memory(words_[begin_ / 32]);
    return word & ~Words<Order>::later(~0u, begin_ % 32);
  }

  // Returns the bits that earlier tiles put in the word in which this tile lies. The look-back adds
  // them up, which is the same as ORing them because they do not overlap.
  WARPBITS_DEVICE u32 word_start(u32 own_bits) const {
    // Lane 1 publishes this because it also completes the cell later, and one thread's atomics on a
    // cell stay in order.
    if (lane_index() == 1) atomic_or(cells_.of(tile_), LookBack::kPartial | own_bits);
    return static_cast<u32>(LookBack(cells_, tile_).prefix<1>(0, AddBits()));
  }

  u32* words_;
  TileCells cells_;
  u32 tile_;
  bool is_last_;
  u64 begin_;
  u64 end_;
  u32 bits_ = 0;
  u64 needed_ = 0;
  u64 found_ = 0;
};

}  // namespace warpbits::detail
