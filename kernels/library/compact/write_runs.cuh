// Builds a coded body in shared memory, and writes a sequence of numbers to it. A thread writes
// each run, and a warp writes the classes of each group.
#pragma once

#include <library/compact/workspace.cuh>

namespace warpbits::library::compact {

// A coded body, up to its raw bits. It takes the place of the cells.
class BodyWriter {
 public:
  WARPBITS_DEVICE explicit BodyWriter(Workspace& space) : words_(space.cells) {}

  WARPBITS_DEVICE u32 bit_len() const { return bit_len_; }
  WARPBITS_DEVICE u32 word_count() const { return (bit_len_ + 31) / 32; }

  // Appends zeros, and returns false if the body is then too long. Otherwise it ends with a
  // barrier. Every thread of the block calls it.
  WARPBITS_DEVICE bool extend(u32 bit_count) {
    const u32 first = word_count();
    bit_len_ += bit_count;
    if (word_count() >= kTileValues) return false;
#pragma unroll 1
    for (u32 word = first + thread_index(); word < word_count(); word += kTileThreads)
      words_[word] = 0;
    sync_block();
    return true;
  }

  // Sets the ones of `bits`, which must all fall within the body.
  WARPBITS_DEVICE void merge(u32 bit_offset, u32 bits) const {
    atomic_or(words_ + bit_offset / 32, bits << bit_offset % 32);
    atomic_or(words_ + bit_offset / 32 + 1, funnel_left(bits, 0, bit_offset));
  }
  WARPBITS_DEVICE void set(u32 bit_offset) const {
    atomic_or(words_ + bit_offset / 32, 1u << bit_offset % 32);
  }
  WARPBITS_DEVICE void merge(u32 bit_offset, u64 bits) const {
    merge(bit_offset, static_cast<u32>(bits));
    if (bits >> 32) merge(bit_offset + 32, static_cast<u32>(bits >> 32));
  }

 private:
  u32* words_;
  u32 bit_len_ = 0;
};

// How a run is to be written.
struct RunPlan {
  u32 run_class;
  u32 low_bits;
  u32 unary_bits;
  // A bit for each number that is not zero.
  u32 mask;

  // `total(term)` returns the sum of `term(number)` over the run.
  template <class Total>
  static WARPBITS_DEVICE RunPlan of(u32 mask, u64 sum, u32 sparse_order, Total total) {
    if (!mask) return {};
    // The least order with which the mean is at most 1.75 units.
    u32 order = larger(bit_length(sum - 1), 6u) - 6;
    order = smaller(order + ((sum - 1) >> order >= 56), 31u);
    const RunPlan dense{kFirstDense + order, kRunLen * order,
                        kRunLen + total([&](u32 number) { return number >> order; }), mask};
    const u32 count = count_ones(mask);
    if (count > kMaxSparse || sum > 4 * kMaxRunUnaryBits) return dense;
    // Each even number but zero leaves a low bit of one, once it is lessened.
    const u32 odd_count = total([](u32 number) { return number & 1; });
    const u32 excess =
        (static_cast<u32>(sum) - count - sparse_order * (count - odd_count)) >> sparse_order;
    const RunPlan sparse{count, low_part_bits(count, sparse_order), excess ? excess + count : 0,
                         mask};
    const bool is_shorter =
        sparse.low_bits + sparse.unary_bits + kSparsePenalty < dense.low_bits + dense.unary_bits;
    return is_shorter && sparse.unary_bits <= kMaxRunUnaryBits ? sparse : dense;
  }
};

// The classes of a group, as a run with a number in each lane. A whole warp calls its functions.
class ClassWriter {
 public:
  WARPBITS_DEVICE ClassWriter(u32 own_class, bool has_run) {
    const u32 before = shuffle_up(own_class, 1),
              delta = has_run && lane_index() ? fold(own_class - before) : 0;
    const u32 class_sum = warp_sum(own_class), delta_sum = warp_sum(delta),
              first = shuffle(own_class, 0);
    const bool has_deltas = delta_sum + 4 < class_sum;
    number_ = has_deltas ? delta : own_class;
    run_ = RunPlan::of(ballot(number_ != 0), has_deltas ? delta_sum : class_sum, kSignedOrder,
                       [&](auto term) { return warp_sum(term(number_)); });
    head_ = class_sum ? 1 | run_.run_class << 1 | (has_deltas ? 1 << 7 | first << 8 : 0) : 0;
    is_listed_ = ballot(has_run) != 0;
  }

  WARPBITS_DEVICE u32 bit_len() const {
    return (is_listed_ ? head_bits() : 0) + run_.low_bits + run_.unary_bits;
  }

  WARPBITS_DEVICE void write(const BodyWriter& body, u32 start) const {
    if (lane_index() == 0 && head_) body.merge(start, head_);
    if (!run_.run_class) return;
    const u32 low = start + head_bits(), unary = low + run_.low_bits;
    u32 code_bits = 0;
    if (run_.run_class >= kFirstDense) {
      const u32 order = run_.run_class - kFirstDense;
      body.merge(low + lane_index() * order, number_ & ((1u << order) - 1));
      code_bits = (number_ >> order) + 1;
    } else {
      const u32 chosen = count_ones(ballot(number_ != 0) & lanes_below());
      const u32 rank = warp_sum(number_ ? binomials().ways(chosen + 1, lane_index()) : 0);
      if (lane_index() == 0) body.merge(low, rank << 1 | (run_.unary_bits != 0));
      if (number_) body.merge(unary - run_.run_class + chosen, ~number_ & 1);
      if (number_ && run_.unary_bits) code_bits = (number_ + 1) / 2;
    }
    const u32 before = narrow_scan(code_bits);
    if (code_bits) body.set(unary + before + code_bits - 1);
  }

 private:
  WARPBITS_DEVICE u32 head_bits() const { return head_ >> 7 & 1 ? 14 : head_ ? 8 : 1; }

  u32 number_;
  RunPlan run_;
  u32 head_;
  bool is_listed_;
};

// Writes the low `width` bits of each number, `Joined` of them at a time.
template <u32 Joined>
WARPBITS_DEVICE void write_fields(const BodyWriter& body, u32 start, const u32 (&numbers)[kRunLen],
                                  u32 width) {
#pragma unroll
  for (u32 first = 0; first < kRunLen; first += Joined) {
    u32 bits = 0;
#pragma unroll
    for (u32 i = first; i < first + Joined; ++i) bits = funnel_right(bits, numbers[i], width);
    body.merge(start + first * width, shift_right(bits, 32 - Joined * width));
  }
}

WARPBITS_DEVICE void write_dense(const BodyWriter& body, u32 low, u32 unary,
                                 const u32 (&numbers)[kRunLen], u32 order, u32 warps_order) {
  if (warps_order > 8) {
    write_fields<1>(body, low, numbers, order);
  } else if (warps_order > 4) {
    write_fields<4>(body, low, numbers, order);
  } else if (warps_order > 0) {
    write_fields<8>(body, low, numbers, order);
  }
  // A dense run's quotients add up to at most 56, so eight codes fit in 64 bits.
#pragma unroll
  for (int first = 0; first < static_cast<int>(kRunLen); first += 8) {
    u64 bits = 0;
#pragma unroll
    for (int i = first + 7; i >= first; --i) bits = (2 * bits + 1) << (numbers[i] >> order);
    body.merge(unary, bits);
    unary += bit_length(bits);
  }
}

// A sparse run's numbers are under 256, so only the low byte of each is read.
WARPBITS_DEVICE void write_sparse(const BodyWriter& body, u32 low, u32 unary, const u16* numbers,
                                  RunPlan run, u32 sparse_order) {
  u32 rank = 0, lows = 0;
#pragma unroll 1
  for (u32 chosen = 0, mask = run.mask; mask; ++chosen, mask &= mask - 1) {
    const u32 place = trailing_zeros(mask), lessened = (numbers[place] & 0xff) - 1;
    rank += binomials().ways(chosen + 1, place);
    lows |= (lessened & sparse_order) << chosen;
    unary += lessened >> sparse_order;
    if (run.unary_bits) body.set(unary++);
  }
  body.merge(low, rank << 1 | (run.unary_bits != 0));
  body.merge(low + run.low_bits - run.run_class, lows);
}

// Where the numbers of a sequence are. The rest of their last run must be zeros, and their low
// bytes must in any case be those of the workspace's `numbers`.
enum class Source { kCells, kNumbers, kLowBytes };

WARPBITS_DEVICE void load_run(const Workspace& space, Source source, u32 (&numbers)[kRunLen]) {
  const u32 first = thread_index() * kRunLen;
  if (source == Source::kCells) {
#pragma unroll
    for (u32 i = 0; i < kRunLen; i += 4) {
      const Vector four = *reinterpret_cast<const Vector*>(space.cells + first + i);
#pragma unroll
      for (u32 word = 0; word < 4; ++word) numbers[i + word] = four.words[word];
    }
  } else {
    const u32 kept = source == Source::kNumbers ? 0xffff : 0xff;
#pragma unroll
    for (u32 i = 0; i < kRunLen; i += 8) {
      const Vector eight = *reinterpret_cast<const Vector*>(space.numbers + first + i);
#pragma unroll
      for (u32 half = 0; half < 8; ++half)
        numbers[i + half] = eight.words[half / 2] >> half % 2 * 16 & kept;
    }
  }
}

// Appends `gap` bits of zeros, a sequence with a number for each of the tile's values, and
// `trailer` more zeros. Returns false if the body is then too long. Every thread of the block calls
// it, after a barrier. `sparse_order` is 0 or 1.
WARPBITS_DEVICE bool write_sequence(Workspace& space, BodyWriter& body, u32 gap, u32 trailer,
                                    Source source, u32 sparse_order) {
  const u32 first = thread_index() * kRunLen;
  const bool has_run = first < space.box.len;
  u32 numbers[kRunLen] = {};
  if (has_run) load_run(space, source, numbers);
  u32 mask = 0;
  u64 sum = 0;
#pragma unroll
  for (u32 i = 0; i < kRunLen; ++i) set_bits_if(numbers[i] != 0, mask, 1u << i), sum += numbers[i];
  const RunPlan run = RunPlan::of(mask, sum, sparse_order, [&](auto term) {
    u32 total = 0;
#pragma unroll
    for (const u32 number : numbers) total += term(number);
    return total;
  });
  const ClassWriter classes(run.run_class, has_run);

  // One scan places the low parts, the unary parts and the classes, each in a field of its own.
  const Scanned scanned = space.scan(run.low_bits | u64{run.unary_bits} << 20 |
                                     u64{lane_index() ? 0 : classes.bit_len()} << 36);
  const auto lows = [](u64 sums) { return static_cast<u32>(sums) & 0xfffff; };
  const auto unaries = [](u64 sums) { return static_cast<u32>(sums >> 20) & 0xffff; };
  const u32 start = body.bit_len() + gap, low = start + static_cast<u32>(scanned.total >> 36),
            unary = low + lows(scanned.total);
  if (!body.extend(unary + unaries(scanned.total) + trailer - body.bit_len())) return false;

  const u32 order = larger(run.run_class, +kFirstDense) - kFirstDense,
            warps_order = warp_max(order);
  const u32 own_low = low + lows(scanned.before), own_unary = unary + unaries(scanned.before);
  if (run.run_class >= kFirstDense) {
    // Loading these again frees their registers until now. The cells have been overwritten.
    if (source == Source::kLowBytes) load_run(space, source, numbers);
    write_dense(body, own_low, own_unary, numbers, order, warps_order);
  } else if (run.run_class) {
    write_sparse(body, own_low, own_unary, space.numbers + first, run, sparse_order);
  }
  classes.write(body, start + shuffle(static_cast<u32>(scanned.before >> 36), 0));
  return true;
}

}  // namespace warpbits::library::compact
