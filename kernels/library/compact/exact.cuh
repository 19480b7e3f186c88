// Writes the fills and the kinds, which say where a tile keeps values exactly. A value's kind is
// kept in the high byte of its entry in the workspace's `numbers`, and the kind's difference in the
// low byte.
#pragma once

#include <library/compact/quantize.cuh>
#include <library/compact/write_runs.cuh>

namespace warpbits::library::compact {

// The kind of a literal, until the number of fills is known.
constexpr u32 kLiteral = kMaxFills + 1;

WARPBITS_DEVICE u8& kind_of(Workspace& space, u32 value) {
  return reinterpret_cast<u8*>(space.numbers)[2 * value + 1];
}

// Every thread of the block calls its functions.
template <class Pattern>
class KindWriter {
 public:
  // The workspace's `runs` must have a bit for each value that has a code. `fills` is shared
  // memory.
  WARPBITS_DEVICE KindWriter(Workspace& space, Pattern (&fills)[kMaxFills])
      : space_(space), fills_(fills) {}

  // Finds the kinds and their differences.
  WARPBITS_DEVICE void find(Values<Pattern> values, const Plan<Pattern>& plan) {
    constexpr i32 kNone = kTileValues;
    sync_block();
    for_each_value(space_.box.len, [&](u32 value) {
      kind_of(space_, value) = space_.runs[value / kRunLen] >> value % kRunLen & 1 ? 0 : kLiteral;
    });
    // Each round marks the newest fill, and finds the first special value that is left.
    for (Pattern newest = 0;; ++fill_count_) {
      Extremes<i32> left{kNone, 0};
      for_each_value(space_.box.len, [&](u32 value) {
        if (kind_of(space_, value) != kLiteral || (!fill_count_ && left.low != kNone)) return;
        const Pattern pattern = values[value];
        if (fill_count_ && pattern == newest) {
          kind_of(space_, value) = static_cast<u8>(fill_count_);
        } else {
          left = {plan.is_special(plan.key_of(pattern)) ? smaller<i32>(left.low, value) : left.low,
                  1};
        }
      });
      left = space_.extremes(left);
      has_literals_ = left.high;
      if (left.low == kNone || fill_count_ == kMaxFills) break;
      newest = values[left.low];
      if (thread_index() == 0) fills_[fill_count_] = newest;
    }
    find_differences();
  }

  // The same, if all the values with no code are the first of `fills`. A kind is then one bit, so a
  // thread takes a whole run.
  WARPBITS_DEVICE void find_for_one_fill() {
    fill_count_ = 1;
    const i32 len = space_.box.len, first = thread_index() * kRunLen;
    // The kinds of the 32 values from `value` on, which are zero before the tile and unspecified
    // after it.
    const auto kinds = [&](i32 value) {
      const auto of_run = [&](i32 run) {
        return run >= 0 && run * i32{kRunLen} < len ? ~space_.runs[run] : 0;
      };
      return funnel_right(of_run(value >> 5), of_run((value >> 5) + 1), value);
    };
    const i32 earlier = first - space_.box.distance(slowest());
    const u32 own = kinds(first), inside = zero_extend(~0u, larger(len - first, 0));
    const u32 along = (own ^ kinds(first - 1)) & inside,
              across = (along ^ kinds(earlier) ^ kinds(earlier - 1)) & inside;
    const u32 changes = choose_axes(count_ones(along) | count_ones(across) << 16) ? across : along;
    if (first >= len) return;
#pragma unroll
    for (u32 i = 0; i < kRunLen; i += 8) {
      Vector eight;
#pragma unroll
      for (u32 pair = 0; pair < 4; ++pair) {
        const auto spread = [&](u32 bits) {
          return (bits >> (i + 2 * pair) & 3) * 0x8001 & 0x10001;
        };
        eight.words[pair] = spread(changes) | spread(own) << 8;
      }
      *reinterpret_cast<Vector*>(space_.numbers + first + i) = eight;
    }
  }

  WARPBITS_DEVICE bool has_literals() const { return has_literals_; }

  // Returns false if the body is then too long.
  WARPBITS_DEVICE bool write(BodyWriter& body) const {
    sync_block();
    const u32 start = body.bit_len() - kKindWidthBits;
    if (!write_sequence(space_, body, 6 + fill_count_ * kBitsOf<Pattern>, 0, Source::kLowBytes,
                        kKindOrder))
      return false;
    const u32 thread = thread_index();
    if (thread == 0)
      body.merge(start, kind_bits() | (4 | takes_slowest_ << slowest()) << 2 | fill_count_ << 5);
    if (thread < fill_count_)
      body.merge(start + 8 + thread * kBitsOf<Pattern>, Register<Pattern>{fills_[thread]});
    return true;
  }

 private:
  WARPBITS_DEVICE u32 kind_bits() const { return bit_length(fill_count_ + has_literals_); }
  WARPBITS_DEVICE int slowest() const { return space_.box.extents[0] > 1 ? 0 : 1; }

  // Decides whether differences are also taken along the slowest axis. Each thread passes how many
  // of its differences are not zero: without that axis in the low half, and with it in the high
  // half.
  WARPBITS_DEVICE bool choose_axes(u32 counts) {
    const u64 totals = space_.scan(counts).total;
    return takes_slowest_ = totals >> 16 < (totals & 0xffff);
  }

  WARPBITS_DEVICE void find_differences() {
    const u32 highest = fill_count_ + has_literals_, kind_bits = this->kind_bits(),
              len = space_.box.len;
    const auto kind = [&](i32 value) {
      return value < 0 ? 0 : smaller<u32>(kind_of(space_, value), highest);
    };
    const auto change = [&](u32 value, u32 distance) {
      return zero_extend(
          kind(value) - kind(value - 1) - kind(value - distance) + kind(value - distance - 1),
          kind_bits);
    };
    // A distance of the whole tile takes no second difference.
    u32 distance = space_.box.distance(slowest()), counts = 0;
    for_each_value(len, [&](u32 value) {
      counts += (change(value, len) != 0) + ((change(value, distance) != 0) << 16);
    });
    distance = choose_axes(counts) ? distance : len;
    for_each_run(len, [&](u32 value) {
      reinterpret_cast<u8*>(space_.numbers)[2 * value] =
          static_cast<u8>(value < len ? change(value, distance) : 0);
    });
  }

  Workspace& space_;
  Pattern* fills_;
  u32 fill_count_ = 0;
  bool has_literals_ = false;
  bool takes_slowest_ = false;
};

}  // namespace warpbits::library::compact
