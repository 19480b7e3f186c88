// Loads a tile's values, and turns them into cells. Every thread of the block calls these
// functions.
#pragma once

#include <library/compact/plan.cuh>

namespace warpbits::library::compact {

// A tile's values in global memory.
template <class Pattern>
struct Values {
  const Pattern* first;
  Lattice items;

  WARPBITS_DEVICE Pattern operator[](u32 value) const { return first[items[value]]; }
};

template <class Pattern>
class Quantizer {
  using Plan = compact::Plan<Pattern>;
  using Code = typename Plan::Code;
  using Key = typename Plan::Key;
  // Elements that fit wait in the cells for their codes. Wider ones are loaded again, from the
  // cache.
  static constexpr bool kIsStaged = sizeof(Pattern) <= 4;

 public:
  WARPBITS_DEVICE Quantizer(Workspace& space, Values<Pattern> values)
      : space_(space), values_(values), len_(space.box.len) {}

  // Loads the values, and returns the extremes of their keys.
  WARPBITS_DEVICE Extremes<Key> load() const {
    constexpr u32 kBatch = kThreadValues / 2;
    Extremes<Key> own = Extremes<Key>::none();
#pragma unroll 1
    for (u32 first = thread_index(); first < len_; first += kBatch * kTileThreads) {
      Pattern loaded[kBatch];
#pragma unroll
      for (u32 i = 0; i < kBatch; ++i)
        loaded[i] = values_[smaller(first + i * kTileThreads, len_ - 1)];
#pragma unroll
      for (u32 i = 0; i < kBatch; ++i) {
        if constexpr (kIsStaged) space_.cells[first + i * kTileThreads] = loaded[i];
        own.include(Plan::key_of(loaded[i]));
      }
    }
    return space_.extremes(own);
  }

  // Completes the plan, and fills the cells. `all` is what `load` returned. Returns the extremes of
  // the keys of the *holes*, which are the values with no code. If there are any, `runs` has a bit
  // for each value that is not one. It ends with a barrier.
  WARPBITS_DEVICE Extremes<Key> fill_cells(Plan& plan, Extremes<Key> all) const {
    Extremes<Key> holes = Extremes<Key>::none();
    if (likely(plans_simply(plan, all))) {
      for_each_value(len_, [&](u32 value) {
        space_.cells[value] = static_cast<u32>(plan.steps_of(at(value)) - plan.origin);
      });
      sync_block();
      return holes;
    }
    choose_grid(plan, all);
    plan.choose_cells(plan.grid() == kKeys || plan.grid() == kExact ? shared_zero_bits(plan) : 0);
    const bool cannot_miss = plan.cannot_miss();
    sync_block();
    for_each_run(len_, [&](u32 value) {
      const Pattern pattern = value < len_ ? at(value) : 0;
      const Key code = plan.code_of(pattern);
      const bool is_coded = value < len_ && !plan.is_special(Plan::key_of(pattern)) &&
                            (cannot_miss || plan.keeps_promises(pattern, code));
      space_.cells[value] = static_cast<u32>(plan.offset_of(code) >> plan.raw_bits);
      if (value < len_ && !is_coded) holes.include(Plan::key_of(pattern));
      const u32 coded = ballot(is_coded);
      if (lane_index() == 0) space_.runs[value / kRunLen] = coded;
    });
    holes = space_.extremes(holes);
    if (holes.low <= holes.high) bridge_holes();
    return holes;
  }

 private:
  WARPBITS_DEVICE Pattern at(u32 value) const {
    return kIsStaged ? static_cast<Pattern>(space_.cells[value]) : values_[value];
  }

  WARPBITS_DEVICE Key sample() const { return Plan::key_of(at(lane_index() * len_ / kWarpLanes)); }

  // Whether the samples show that the ordinary keys `all` have no outliers. A whole warp calls it.
  WARPBITS_DEVICE bool lacks_outliers(const Plan& plan, Extremes<Key> all) const {
    const Extremes<Key> coded =
        plan.without_outliers(all, [&, key = sample()](Extremes<Key> outer) {
          Extremes<Key> own = Extremes<Key>::none();
          plan.include(own, outer, key);
          return own.of_warp();
        });
    return coded.low == all.low && coded.high == all.high;
  }

  // In the usual tile every value gets a fine code with no check. One warp is enough to find that
  // out, and then it passes its plan to the others.
  WARPBITS_DEVICE bool plans_simply(Plan& plan, Extremes<Key> all) const {
    if (sizeof(Pattern) == 2 || plan.may_have_specials(all)) return false;
    Plan& shared = *reinterpret_cast<Plan*>(space_.runs);
    if (warp_index() == 0) {
      Plan own = plan;
      if (lacks_outliers(own, all)) own.choose_grid(all, sample());
      if (own.grid() == kFine) own.choose_cells(0);
      const bool is_simple = own.cannot_miss();
      if (lane_index() == 0) shared = is_simple ? own : plan;
    }
    sync_block();
    plan = shared;
    return plan.grid() == kFine;
  }

  WARPBITS_DEVICE void choose_grid(Plan& plan, Extremes<Key> all) const {
    const auto inward = [&](Extremes<Key> outer) {
      Extremes<Key> own = Extremes<Key>::none();
      for_each_value(len_, [&](u32 value) { plan.include(own, outer, Plan::key_of(at(value))); });
      return space_.extremes(own);
    };
    if (plan.may_have_specials(all)) all = inward(plan.infinities());
    if (all.low >= all.high)
      all = Extremes<Key>::none();
    else if (!lacks_outliers(plan, all))
      all = plan.without_outliers(all, inward);
    plan.choose_grid(all, sample());
  }

  WARPBITS_DEVICE u32 shared_zero_bits(const Plan& plan) const {
    Code sizes = 0;
    for_each_value(len_, [&](u32 value) {
      const Pattern pattern = at(value);
      const Key code = plan.code_of(pattern);
      if (!plan.is_special(Plan::key_of(pattern)))
        sizes |= plan.grid() == kKeys && code < 0 ? ~code : code;
    });
    constexpr i32 kNone = 64;
    const i32 own = sizes ? bit_length(sizes & (0 - sizes)) - 1 : kNone;
    return space_.extremes<i32>({own, 0}).low % kNone;
  }

  // Gives each value with no code the cell of the value before it, or else the first that there is.
  WARPBITS_DEVICE void bridge_holes() const {
    const u32 thread = thread_index(), own = thread * kRunLen < len_ ? space_.runs[thread] : 0;
    const u32 coded_runs = ballot(own != 0);
    const i32 first =
        space_
            .extremes<i32>(
                {static_cast<i32>(own ? thread * kRunLen + trailing_zeros(own) : kTileValues), 0})
            .low;
    sync_block();
    if (lane_index() == 0) space_.of_warps[0][thread / kWarpLanes] = coded_runs;
    sync_block();
    for_each_run(len_, [&](u32 value) {
      u32 run = value / kRunLen, marks = space_.runs[run];
      if (marks >> lane_index() & 1) return;
      marks &= lanes_below();
      if (!marks && static_cast<i32>(value) > first) {
        u32 group = run / kRunLen,
            earlier = space_.of_warps[0][group] & ((1u << run % kRunLen) - 1);
        while (!earlier) earlier = static_cast<u32>(space_.of_warps[0][--group]);
        run = group * kRunLen + highest_bit(earlier), marks = space_.runs[run];
      }
      const u32 source = marks ? run * kRunLen + highest_bit(marks) : first;
      space_.cells[value] = source < kTileValues ? space_.cells[source] : 0;
    });
    sync_block();
  }

  Workspace& space_;
  Values<Pattern> values_;
  u32 len_;
};

}  // namespace warpbits::library::compact
