// Reads a sequence of numbers from a coded body in global memory. One warp reads the classes, and
// then a thread reads each run.
#pragma once

#include <library/compact/workspace.cuh>

namespace warpbits::library::compact {

// A place in a body. Bits past its end read as zeros, so the caller must check where it stopped.
struct BodyReader {
  const u32* words;
  u32 word_count;
  u32 bit_offset;

  // The 32 bits from `bit` on.
  WARPBITS_DEVICE u32 window(u32 bit) const {
    const auto word = [&](u32 index) { return index < word_count ? words[index] : 0; };
    return funnel_right(word(bit / 32), word(bit / 32 + 1), bit);
  }
  WARPBITS_DEVICE u32 field(u32 bit, u32 width) const { return zero_extend(window(bit), width); }

  template <class T = u32>
  WARPBITS_DEVICE T wide_field(u32 bit, u32 width) const {
    if constexpr (sizeof(T) == 8)
      return u64{field(bit + 32, larger(width, 32u) - 32)} << 32 | field(bit, width);
    else
      return static_cast<T>(field(bit, width));
  }

  template <class T = u32>
  WARPBITS_DEVICE T take(u32 width) {
    bit_offset += width;
    return wide_field<T>(bit_offset - width, width);
  }

  // Reads a unary code, whose end must be known to exist.
  WARPBITS_DEVICE u32 take_unary() {
    const u32 start = bit_offset;
    u32 bits;
    while (!(bits = window(bit_offset))) bit_offset += 32;
    bit_offset += trailing_zeros(bits) + 1;
    return bit_offset - start - 1;
  }
};

// 96 bits of unary codes.
class UnaryWindow {
 public:
  static constexpr u32 kBits = 96;

  WARPBITS_DEVICE UnaryWindow(const BodyReader& body, u32 start)
      : words_{body.window(start), body.window(start + 32), body.window(start + 64)} {}

  WARPBITS_DEVICE u32 code_count() const {
    return count_ones(words_[0]) + count_ones(words_[1]) + count_ones(words_[2]);
  }

  // The bits that the first `count` codes take. There must be that many, and at least one.
  WARPBITS_DEVICE u32 end_of(u32 count) const {
    u32 bits = words_[0], end = 1;
#pragma unroll
    for (u32 word = 1; word < 3; ++word) {
      const u32 passed = count_ones(bits);
      if (passed < count) count -= passed, end += 32, bits = words_[word];
    }
#pragma unroll
    for (u32 width = 16; width; width /= 2) {
      const u32 passed = count_ones(bits & ((1u << width) - 1));
      if (passed < count) count -= passed, end += width, bits >>= width;
    }
    return end;
  }

 private:
  u32 words_[3];
};

// Reads a group's classes, and returns this lane's. It clears `is_sound` if they are damaged. A
// whole warp calls it.
WARPBITS_DEVICE u32 read_classes(BodyReader& body, bool& is_sound) {
  const u32 head = body.window(body.bit_offset), run_class = head >> 1 & 63, lane = lane_index();
  const bool has_deltas = head >> 7 & 1;
  body.bit_offset += head & 1 ? (has_deltas ? 14 : 8) : 1;
  if (!(head & 1)) return 0;
  is_sound &= run_class <= kMaxClass;
  u32 number = 0;
  if (run_class && is_sound) {
    const bool is_dense = run_class >= kFirstDense;
    const u32 order = is_dense ? run_class - kFirstDense : kSignedOrder,
              count = is_dense ? kRunLen : run_class;
    u32 mask = ~0u;
    bool has_unary = true;
    if (!is_dense) {
      u32 rank = body.take(1 + binomials().rank_bits[count]);
      has_unary = rank & 1, rank >>= 1, mask = 0;
      is_sound = rank < binomials().ways(count, kRunLen);
#pragma unroll 4
      for (u32 chosen = count; chosen; --chosen) {
        const u32 ways = binomials().ways(chosen, lane), place = highest_bit(ballot(ways <= rank));
        rank -= shuffle(ways, place), mask |= 1u << place;
      }
    }
    const u32 own = count_ones(mask & lanes_below());
    number = body.field(body.bit_offset + own * order, order);
    body.bit_offset += count * order;
    if (has_unary) {
      const UnaryWindow codes(body, body.bit_offset);
      is_sound &= codes.code_count() >= count;
      const u32 end = codes.end_of(lane + 1), start = shuffle(end, larger(own, 1u) - 1);
      number |= (shuffle(end, own % kWarpLanes) - (own ? start : 0) - 1) << order;
      body.bit_offset += shuffle(end, count - 1);
    }
    number = mask >> lane & 1 ? number + !is_dense : 0;
  }
  return has_deltas ? (head >> 8 & 63) + narrow_scan(unfold(number)) + unfold(number) : number;
}

// Where a sequence's numbers go: unfolded into the cells, or as their low 16 bits into `numbers`.
class Destination {
 public:
  WARPBITS_DEVICE Destination(Workspace& space, bool is_cells)
      : space_(space), is_cells_(is_cells) {}

  // Both count from the start of this thread's run.
  WARPBITS_DEVICE void store(u32 place, u32 number) const {
    if (is_cells_)
      space_.cells[first() + place] = unfold(number);
    else
      space_.numbers[first() + place] = static_cast<u16>(number);
  }
  WARPBITS_DEVICE void store(u32 place, const u32 (&eight)[8]) const {
    if (is_cells_) {
      Vector* const to = reinterpret_cast<Vector*>(space_.cells + first() + place);
      to[0] = {{unfold(eight[0]), unfold(eight[1]), unfold(eight[2]), unfold(eight[3])}};
      to[1] = {{unfold(eight[4]), unfold(eight[5]), unfold(eight[6]), unfold(eight[7])}};
    } else {
      *reinterpret_cast<Vector*>(space_.numbers + first() + place) = {
          {low_halves(eight[0], eight[1]), low_halves(eight[2], eight[3]),
           low_halves(eight[4], eight[5]), low_halves(eight[6], eight[7])}};
    }
  }

 private:
  static WARPBITS_DEVICE u32 first() { return thread_index() * kRunLen; }

  Workspace& space_;
  bool is_cells_;
};

WARPBITS_DEVICE void read_dense(BodyReader unary, u32 low, u32 order, const Destination& to) {
  const u32 unit = 1u << order;
#pragma unroll 1
  for (u32 first = 0; first < kRunLen; first += 8, low += 8 * order) {
    u32 eight[8], codes = reverse_bits(unary.window(unary.bit_offset));
    if (likely(count_ones(codes) >= 8 && order <= 8)) {
#pragma unroll
      for (u32 half = 0; half < 8; half += 4) {
        u32 lows = unary.window(low + half * order);
#pragma unroll
        for (u32 i = half; i < half + 4; ++i, lows >>= order) {
          const u32 quotient = leading_zeros(codes);
          codes = shift_left(codes, quotient + 1), unary.bit_offset += quotient + 1;
          eight[i] = quotient * unit + (lows & (unit - 1));
        }
      }
      to.store(first, eight);
    } else {
#pragma unroll 1
      for (u32 i = 0; i < 8; ++i)
        to.store(first + i, unary.take_unary() * unit + unary.field(low + i * order, order));
    }
  }
}

// Reads a sparse run, or one of zeros. `head` is its flag and its rank. Returns false if that is
// out of range.
WARPBITS_DEVICE bool read_sparse(BodyReader unary, u32 head, u32 lows, u32 count, u32 sparse_order,
                                 const Destination& to) {
#pragma unroll
  for (u32 first = 0; first < kRunLen; first += 8) to.store(first, {0, 0, 0, 0, 0, 0, 0, 0});
  u32 rank = head >> 1, mask = 0, chosen = count;
  if (rank >= binomials().ways(count, kRunLen)) return false;
#pragma unroll 1
  for (u32 place = kRunLen - 1; chosen > 1; --place) {
    const u32 ways = binomials().ways(chosen, place);
    if (ways <= rank) rank -= ways, mask |= 1u << place, --chosen;
  }
#pragma unroll 1
  for (mask |= chosen << rank; mask; mask &= mask - 1, lows >>= 1) {
    const u32 quotient = head & 1 ? unary.take_unary() : 0;
    to.store(trailing_zeros(mask), (quotient << sparse_order | (lows & sparse_order)) + 1);
  }
  return true;
}

// Reads a number for each of the tile's values, and the rest of their last run. It clears
// `is_sound` in some thread if they are damaged. Every thread of the block calls it, and it starts
// and ends with a barrier. `sparse_order` is 0 or 1.
WARPBITS_DEVICE void read_sequence(Workspace& space, BodyReader& body, const Destination& to,
                                   u32 sparse_order, bool& is_sound) {
  // No tile has a run for the last thread, so its word passes on where the classes end.
  constexpr u32 kLastThread = kTileThreads - 1;
  const u32 thread = thread_index(), run_count = (space.box.len + kRunLen - 1) / kRunLen;
  sync_block();
  if (warp_index() == 0) {
    bool are_sound = true;
#pragma unroll 1
    for (u32 first = 0; first < run_count; first += kRunLen)
      space.runs[first + thread] = read_classes(body, are_sound);
    if (thread == kLastThread % kWarpLanes) space.runs[kLastThread] = body.bit_offset;
    is_sound &= are_sound;
  }
  sync_block();
  u32 run_class = thread < run_count ? space.runs[thread] : 0;
  if (run_class > kMaxClass) run_class = 0, is_sound = false;
  const u32 lows_start = space.runs[kLastThread], low_bits = low_part_bits(run_class, sparse_order);
  const Scanned lows = space.scan(low_bits);
  const u32 low = lows_start + static_cast<u32>(lows.before),
            unary = lows_start + static_cast<u32>(lows.total);
  const bool is_dense = run_class >= kFirstDense;
  const u32 head = is_dense ? 0 : body.field(low, low_bits - run_class * sparse_order);

  // A run's unary codes start after as many ones as the runs before it have codes. So each thread
  // counts the ones in a share of the longest unary part that there can be.
  const u32 ones = UnaryWindow(body, unary + thread * UnaryWindow::kBits).code_count();
  const Scanned counts = space.scan(ones << 16 | (is_dense ? kRunLen : head & 1 ? run_class : 0));
  const u32 codes_before = counts.before & 0xffff, code_count = counts.total & 0xffff;
  space.runs[thread] = static_cast<u32>(counts.before >> 16);
  sync_block();
  if (counts.total >> 16 < code_count) {
    // Only the first warp has moved on so far, and all must stay together.
    is_sound = false, body.bit_offset = unary;
    return;
  }
  BodyReader own{body.words, body.word_count, unary};
  if (codes_before) {
    u32 share = 0;
#pragma unroll
    for (u32 step = kTileThreads / 2; step; step /= 2)
      share += space.runs[share + step] < codes_before ? step : 0;
    own.bit_offset += share * UnaryWindow::kBits;
    own.bit_offset += UnaryWindow(body, own.bit_offset).end_of(codes_before - space.runs[share]);
  }
  if (thread == kLastThread) space.of_warps[0][0] = own.bit_offset;
  if (is_dense) {
    read_dense(own, low, run_class - kFirstDense, to);
  } else if (thread < run_count) {
    is_sound &= read_sparse(own, head, body.window(low + low_bits - run_class), run_class,
                            sparse_order, to);
  }
  sync_block();
  body.bit_offset = static_cast<u32>(space.of_warps[0][0]);
}

}  // namespace warpbits::library::compact
