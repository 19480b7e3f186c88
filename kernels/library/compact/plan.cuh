// Chooses which of a tile's values get codes, and what those codes stand for.
// `src/layout/compact/plan.rs` makes the same choices, and explains them.
#pragma once

#include <library/compact/workspace.cuh>

namespace warpbits::library::compact {

constexpr i32 kMaxInterpolatedSteps = 1 << 14;

enum Grid : u32 { kKeys, kExact, kCoarse, kFine };

// A whole warp works this out.
template <class Pattern>
class Plan {
 public:
  using Code = Register<Pattern>;
  using Key = SignedRegister<Pattern>;
  using Steps = adaptive::Steps<Code>;
  using Real = typename Steps::Real;

  WARPBITS_DEVICE explicit Plan(const Codec& codec)
      : floats_(codec),
        limit_(bit_cast<Real>(static_cast<Code>(codec.limit))),
        infinity_(static_cast<Key>(sizeof(Pattern) == 8   ? 0x7ffll << 52
                                   : sizeof(Pattern) == 4 ? 0xff << 23
                                   : codec.is_bf16        ? 0x7f80
                                                          : 0x7c00)),
        fill_(codec.has_fill ? key_of(static_cast<Pattern>(codec.fill)) : infinity_) {}

  // A float's key is an integer with the same order.
  static WARPBITS_DEVICE Key key_of(Pattern pattern) {
    constexpr u32 kSpare = kBitsOf<Code> - kBitsOf<Pattern>;
    return flipped(static_cast<Key>(Code{pattern} << kSpare) >> kSpare);
  }
  static WARPBITS_DEVICE Pattern pattern_of(Key key) { return static_cast<Pattern>(flipped(key)); }

  // The keys of the infinities, between which all the ordinary ones lie.
  WARPBITS_DEVICE Extremes<Key> infinities() const { return {~infinity_, infinity_}; }

  WARPBITS_DEVICE bool may_have_specials(Extremes<Key> all) const {
    return all.low <= ~infinity_ || all.high >= infinity_ ||
           (all.low <= fill_ && fill_ <= all.high);
  }

  // Widens `found` to take `key`, at each end where it lies inside `outer`. The declared fill is
  // left out.
  WARPBITS_DEVICE void include(Extremes<Key>& found, Extremes<Key> outer, Key key) const {
    if (key <= ~infinity_ || key >= infinity_ || key == fill_) return;
    if (key > outer.low) found.low = smaller(found.low, key);
    if (key < outer.high) found.high = larger(found.high, key);
  }

  // Returns the keys that get codes, out of the ordinary keys `all`. `inward(outer)` returns the
  // extremes of what `include` takes.
  template <class Inward>
  WARPBITS_DEVICE Extremes<Key> without_outliers(Extremes<Key> all, Inward inward) const {
    Extremes<Key> ranks[4] = {all};
#pragma unroll
    for (int rank = 1; rank < 4; ++rank) {
      const Extremes<Key> next = inward(ranks[rank - 1]);
      ranks[rank] = {smaller(next.low, all.high), larger(next.high, all.low)};
    }
    const auto minus = [&](Key left, Key right) {
      return add(widen(value_of(left)), -widen(value_of(right)));
    };
    const double bulk = multiply(2.0, minus(ranks[3].high, ranks[3].low));
    const double longest_jump = larger(bulk, multiply(32.0, widen(limit_)));
    Extremes<Key> coded = all;
#pragma unroll
    for (int rank = 1; rank < 4; ++rank) {
      if (minus(ranks[rank].low, ranks[rank - 1].low) > longest_jump) coded.low = ranks[rank].low;
      if (minus(ranks[rank - 1].high, ranks[rank].high) > longest_jump)
        coded.high = ranks[rank].high;
    }
    return coded;
  }

  // Chooses the grid for the keys `coded`, of which there may be none. Each lane passes the key of
  // a sample.
  WARPBITS_DEVICE void choose_grid(Extremes<Key> coded, Key sample) {
    coded_ = coded;
    if (coded.low > coded.high || limit_ == 0) return;
    const Real low = value_of(coded.low), high = value_of(coded.high), own = value_of(sample);
    const Real exact = bit_cast<Real>(to_bits(multiply(limit_, Real(2))) >>
                                      Steps::kMantissaBits << Steps::kMantissaBits);
    const Real per_exact = Steps::reciprocal(exact);
    const bool is_sample = !is_special(sample);
    if (count_ones(ballot(is_sample && !is_under(multiply(own, per_exact), floats_.huge()))) >= 8)
      return;

    const Code size = larger(larger(to_bits(low) << 1 >> 1, to_bits(high) << 1 >> 1),
                             larger(to_bits(limit_), to_bits(floats_.least_normal())));
    const Real room = add(limit_, -multiply(bit_cast<Real>(size), floats_.rounding()));
    const u32 scale = Steps::scale_of(to_bits(multiply(room, Real(2 - 1.0 / 128))));
    const Real step = Steps::step_of(scale);
    const auto is_on_grid = [&](Real value) {
      const Code code = nearest_integer(multiply(value, per_exact));
      return code % 2 == 0 && Steps::rebuild(code, exact) == value;
    };
    const bool has_grid =
        !ballot(is_sample && !is_on_grid(own)) && is_on_grid(low) && is_on_grid(high);
    const u32 fine_scale = Steps::scale_of(to_bits(multiply(step, Real(1.0 / kStep))));
    const bool is_narrow =
        is_less(multiply(add(high, -low), Real(1.0 / (kMaxInterpolatedSteps - 2))), step);
    if (room <= 0 || step < multiply(exact, Real(0.875)) || has_grid) {
      grid_ = kExact, scale_ = Steps::scale_of(to_bits(exact));
    } else if (is_narrow && Steps::is_normal(fine_scale)) {
      grid_ = kFine, scale_ = fine_scale;
    } else {
      grid_ = kCoarse, scale_ = scale;
    }
    reciprocal_ = Steps::reciprocal(Steps::step_of(scale_));
  }

  // Relates codes to cells, once it is known how many low zero bits they all share.
  WARPBITS_DEVICE void choose_cells(u32 zero_bits) {
    if (coded_.low > coded_.high) return;
    shift = zero_bits;
    const Key low = code_of(pattern_of(coded_.low)) >> shift,
              high = code_of(pattern_of(coded_.high)) >> shift;
    origin = grid_ == kFine ? low & -Key{kStep} : low;
    if constexpr (sizeof(Code) == 8)
      raw_bits = larger(bit_length(high - origin), +kMaxCellBits) - kMaxCellBits;
    const auto cell = [&](Key code) { return static_cast<i32>((code - origin) >> raw_bits); };
    lowest = cell(low), highest = cell(high),
    nearest_to_zero = cell(smaller(larger(Key{0}, low), high));
  }

  WARPBITS_DEVICE Grid grid() const { return grid_; }

  // The scale of the codes once `dropped` more low bits are dropped from them.
  WARPBITS_DEVICE u32 scale(u32 dropped) const {
    return grid_ == kKeys ? shift : scale_ + (shift + dropped) * Steps::kOctave;
  }

  WARPBITS_DEVICE bool is_special(Key key) const {
    return key < coded_.low || key > coded_.high || key == fill_;
  }

  WARPBITS_DEVICE Key steps_of(Pattern pattern) const {
    return nearest_integer(multiply(floats_.number(pattern), reciprocal_));
  }
  WARPBITS_DEVICE Key code_of(Pattern pattern) const {
    return grid_ == kKeys ? key_of(pattern) : steps_of(pattern);
  }

  // The distance of a code from the origin, which is its cell and then its raw bits.
  WARPBITS_DEVICE Code offset_of(Key code) const { return (code >> shift) - origin; }

  // Whether every value that `code` may come back as is within the bound, and is not the declared
  // fill.
  WARPBITS_DEVICE bool keeps_promises(Pattern pattern, Key code) const {
    if (grid_ == kKeys) return true;
    const Real value = floats_.number(pattern), low = least_value(code),
               high = greatest_value(code);
    const Real ceiling = bit_cast<Real>(to_bits(limit_) + (grid_ != kFine));
    return is_less(add(high, -value), ceiling) & is_less(add(value, -low), ceiling) &
           !holds_fill(low, high);
  }

  // Whether `keeps_promises` is known to hold for every value that is not special.
  //
  // With a fine grid, quantising moves a value by at most 0.50196 of a step, which is 0.99999 of
  // the room that `choose_grid` leaves. The four roundings of the arithmetic move it by the margin
  // at most, and a little more that the rest of the room covers. That leaves an overflow, which
  // would show at an end, and the fill.
  WARPBITS_DEVICE bool cannot_miss() const {
    if (sizeof(Pattern) == 2 || grid_ != kFine) return false;
    const Real low = least_value(steps_of(pattern_of(coded_.low))),
               high = greatest_value(steps_of(pattern_of(coded_.high)));
    return is_finite(low) && is_finite(high) && !holds_fill(low, high);
  }

  // A code is `(origin + (cell << raw_bits) + raw) << shift`.
  u32 shift = 0;
  Code origin = 0;
  u32 raw_bits = 0;
  // The cells of the lowest code, of the highest, and of the code between them that is nearest to
  // zero.
  i32 lowest = 0;
  i32 highest = 0;
  i32 nearest_to_zero = 0;

 private:
  static WARPBITS_DEVICE Key flipped(Key key) {
    return key ^
           (key >> (kBitsOf<Code> - 1) & static_cast<Key>((Code{1} << (kBitsOf<Pattern> - 1)) - 1));
  }

  WARPBITS_DEVICE Real value_of(Key key) const { return floats_.number(pattern_of(key)); }
  WARPBITS_DEVICE Real decoded(Code code) const {
    return floats_.number(floats_.decode(code, Steps::step_of(scale_)));
  }
  WARPBITS_DEVICE Real least_value(Code code) const {
    return decoded(code - (grid_ == kFine ? kStep / 2 - 1 : 0));
  }
  WARPBITS_DEVICE Real greatest_value(Code code) const {
    return decoded(code + (grid_ == kFine ? kStep / 2 : 0));
  }

  WARPBITS_DEVICE bool holds_fill(Real low, Real high) const {
    return (fill_ != infinity_) & is_at_most(low, value_of(fill_)) &
           is_at_most(value_of(fill_), high);
  }

  adaptive::Floats<Pattern> floats_;
  Real limit_;
  Key infinity_;
  Key fill_;
  Extremes<Key> coded_{};
  Grid grid_ = kKeys;
  u32 scale_ = 0;
  Real reciprocal_ = 0;
};

}  // namespace warpbits::library::compact
