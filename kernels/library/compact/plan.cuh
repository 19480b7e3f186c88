// Decides which of a tile's values get codes, and what those codes stand for. A warp makes each
// choice from a sample, and passes it to the others in shared memory.
#pragma once

#include <library/compact/choice.cuh>
#include <library/compact/grid.cuh>
#include <library/compact/lossless.cuh>

namespace warpbits::library::compact {

template <class Types>
struct Plan {
  using Code = typename Types::Code;
  using Key = typename Types::Key;

  Meaning<Types> meaning;
  // A cell is its code less this.
  Code origin;
  typename Types::Real multiplier;
  CellRange range;
  GridKind grid_kind;
  // Whether every value is known to come back from its code as it should.
  bool cannot_miss;
  bool seems_to_have_few_values;

  WARPBITS_DEVICE Grid<Types> grid() const { return {grid_kind, meaning.factor()}; }

  // A value's code and its raw bits, for multiples.
  WARPBITS_DEVICE Key whole(const Element<Types>& element, Code pattern) const {
    return nearest_integer(multiply(element.number(pattern), multiplier));
  }

  // Completes the plan for values with these `keys`, once it has its map and its grid.
  WARPBITS_DEVICE void complete(const Element<Types>& element, Extremes<Key> keys) {
    Key ends[2] = {keys.low >> meaning.tail_bits, keys.high >> meaning.tail_bits};
    cannot_miss = !meaning.is_multiple();
    if (meaning.is_multiple()) {
      multiplier = meaning.multiplier();
      ends[0] = whole(element, element.pattern(keys.low)),
      ends[1] = whole(element, element.pattern(keys.high));
      if constexpr (!Types::kIsLossless)
        cannot_miss = grid().cannot_miss(element, ends[0], ends[1]);
    }
    if constexpr (Meaning<Types>::kHasRawBits) {
      const bool is_mantissa = meaning.is_exponents() || meaning.has_floor();
      const i32 bits = is_mantissa ? element.float_mantissa_bits() - meaning.tail_bits
                                   : bit_length(static_cast<Code>(ends[1]) - ends[0]);
      const i32 kept = meaning.is_exponents()                       ? 20
                       : is_mantissa                                ? 24
                       : meaning.map == kKeys && element.is_float() ? 25
                                                                    : 30;
      meaning.stated_raw_bits = static_cast<u8>(larger(bits - kept, 0));
      ends[0] >>= meaning.raw_bits(), ends[1] >>= meaning.raw_bits();
    }
    if (meaning.has_floor()) {
      ends[0] = FixedPoint(meaning).code_of(element.pattern(keys.low));
      ends[1] = FixedPoint(meaning).code_of(element.pattern(keys.high));
    }
    // The codes of exponents are not in order, so they are taken to fill a cell.
    if (meaning.is_exponents()) ends[0] = 0, ends[1] = static_cast<Key>(~0u);
    const bool is_fine = !Types::kIsLossless && grid_kind == kFine;
    origin = is_fine ? ends[0] & -Key{kStep} : ends[0];
    range = {is_fine, static_cast<u32>(ends[0] - origin), static_cast<u32>(ends[1] - origin), 0};
    const Key quarter = range.span() / 4;
    range.centre = ends[0] <= -quarter && ends[1] >= quarter ? static_cast<u32>(0 - origin)
                                                             : range.lowest + range.span() / 2;
  }
};

template <class Types>
struct PlanStorage {
  Plan<Types> plan;
  Patterns<typename Types::Code> common;
  bool suspects_outliers;
  // For exponents: the table, its inverse, and the tally from which they are made.
  u64 table;
  u64 ranks;
  u32 tally[Types::kIsLossless ? kRankedExponents + 1 : 1];
};

// Every thread of the block calls its functions, in the order in which they are listed.
template <class Types>
class Planner {
  using Code = typename Types::Code;
  using Key = typename Types::Key;

 public:
  WARPBITS_DEVICE Planner(Block<Types>& block, PlanStorage<Types>& storage,
                          const Element<Types>& element)
      : block_(block),
        storage_(storage),
        element_(element),
        survey_(element),
        count_(block.len()) {}

  // Returns false if all the staged values are the same.
  WARPBITS_DEVICE bool survey() {
    if (block_.warp == kTileWarps - 1) {
      const auto common = common_value(element_, block_.space.staged(sample_place(count_)));
      if (lane_index() == 0) storage_.common = common;
    }
    if (Types::kIsLossless && thread_index() < static_cast<int>(kRankedExponents))
      storage_.tally[thread_index()] = 0;
    survey_.take_all(block_);
    return !survey_.is_constant();
  }

  // Makes the plan, and returns false if no value gets a code.
  WARPBITS_DEVICE bool plan() {
    Extremes<Key> window = survey_.finite_keys();
    bool narrows = survey_.may_have_specials(storage_.common);
#pragma unroll 1
    for (bool is_first = true;; is_first = false) {
      if (narrows) {
        survey_.take_within(block_, storage_.common, window);
        if (is_first && survey_.keys.low >= survey_.keys.high) return false;
        count_ = block_.index_coded(survey_.coded);
      }
      choose(is_first);
      if (likely(!is_first || !storage_.suspects_outliers)) break;
      window = survey_.find_bulk(block_);
      if (window.low > window.high) return false;
      if (window == survey_.keys) break;
      narrows = true;
    }
    if constexpr (!Types::kIsLossless) {
      if (!likely(storage_.plan.grid_kind != kNoGrid && storage_.plan.grid_kind != kExact))
        drop_shared_bits();
    }
    return true;
  }

  // A bit for each value of this thread's run that is not special, and how many the tile has.
  WARPBITS_DEVICE u32 coded() const { return survey_.coded; }
  WARPBITS_DEVICE u32 coded_count() const { return count_; }

 private:
  WARPBITS_DEVICE bool has_holes() const { return count_ < block_.len(); }

  // Three warps work side by side. It ends with a barrier.
  WARPBITS_DEVICE void choose(bool looks_for_outliers) {
    const bool tallies = Types::kIsLossless && element_.is_float();
    if (tallies) tally_exponents();
    if (block_.warp < 2) {
      const u32 place =
          has_holes() ? block_.space.coded.value_after(sample_place(count_)) : sample_place(count_);
      if (block_.warp == 0) {
        choose_map(place);
      } else if (looks_for_outliers) {
        const bool suspects = survey_.suspects_outliers(block_.space.staged(place));
        if (lane_index() == 0) storage_.suspects_outliers = suspects;
      }
    } else if (tallies && block_.warp == 2) {
      u32 count = 0;
      if (lane_index() < static_cast<int>(kRankedExponents))
        count = storage_.tally[lane_index()], storage_.tally[lane_index()] = 0;
      u64 ranks;
      const u64 table = rank_exponents(count, ranks);
      if (lane_index() == 0) storage_.table = table, storage_.ranks = ranks;
    }
    sync_block();
  }

  WARPBITS_DEVICE void tally_exponents() const {
    const u32 ceiling = 1 + larger(element_.exponent(element_.pattern(survey_.keys.low)),
                                   element_.exponent(element_.pattern(survey_.keys.high)));
    const u32 first = thread_index() % 8 * 4, coded = survey_.coded >> first;
    const u32 first_value = coded ? thread_index() * kRunLen + first : 0;
    Code patterns[4];
#pragma unroll
    for (u32 i = 0; i < 4; ++i) patterns[i] = block_.space.staged(first_value + i);
#pragma unroll
    for (u32 i = 0; i < 4; ++i) {
      // The last count takes all that do not belong in the others.
      const u32 own = element_.exponent(patterns[i]),
                distance = own ? smaller(ceiling - own, +kRankedExponents) : 0;
      atomic_add(storage_.tally + (coded >> i & 1 ? distance : +kRankedExponents), 1u);
    }
    sync_block();
  }

  WARPBITS_DEVICE void choose_map(u32 place) const {
    const Workspace<Types>& space = block_.space;
    const Code sample = space.staged(place);
    Plan<Types> plan{};
    if constexpr (Types::kIsLossless) {
      const MapChooser<Types> chooser(element_, survey_, sample);
      plan.meaning = chooser.choose([&](int axis, Code& pattern) {
        const u32 next = place + space.box.distance(axis);
        if (next >= block_.len() || (has_holes() && !space.coded.has(next))) return false;
        return pattern = space.staged(next), true;
      });
      plan.complete(element_, survey_.keys);
      plan.seems_to_have_few_values = chooser.seems_to_have_few_values(count_, plan.range.span());
    } else {
      const Grid<Types> grid = Grid<Types>::choose(element_, survey_.keys, sample);
      plan.grid_kind = grid.kind, plan.meaning.map = kProduct,
      plan.meaning.constant = to_bits(grid.step);
      if (grid.kind != kNoGrid) plan.complete(element_, survey_.keys);
    }
    if (lane_index() == 0) storage_.plan = plan;
  }

  // In a bounded layout, takes off the low bits that all the keys share, or the low zeros of all
  // the multiples of an exact step. It ends with a barrier.
  WARPBITS_DEVICE void drop_shared_bits() const {
    Plan<Types> plan = storage_.plan;
    const Code lowest = element_.pattern(survey_.keys.low);
    Code varying = 0;
    OwnRun(block_).template pass<Access::kPatterns>(
        survey_.coded, [&](Code pattern, bool is_coded) {
          if (is_coded)
            varying |= plan.grid_kind == kExact ? plan.whole(element_, pattern) : pattern ^ lowest;
          return false;
        });
    const u32 zeros = kBitsOf<Code> - block_.largest(kBitsOf<Code> - trailing_zeros(varying));
    if (plan.grid_kind == kExact) {
      Grid<Types> grid = plan.grid();
      grid.widen(zeros % kBitsOf<Code>), plan.meaning.constant = to_bits(grid.step);
    } else {
      const u32 tail_bits = smaller(zeros, element_.mantissa_bits());
      plan.meaning = {low_bits(lowest, tail_bits), kKeys, static_cast<u8>(tail_bits), 0, false, 0};
    }
    plan.meaning.stated_raw_bits = 0;
    plan.complete(element_, survey_.keys);
    if (thread_index() == 0) storage_.plan = plan;
    sync_block();
  }

  Block<Types>& block_;
  PlanStorage<Types>& storage_;
  const Element<Types>& element_;
  Survey<Types> survey_;
  u32 count_;
};

}  // namespace warpbits::library::compact
