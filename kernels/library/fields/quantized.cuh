// The field class for `qN`, `fixN`, `ufixN`, `uN` and `iN` fields of float elements.
//
// A larger value never has a smaller code. So the host finds the least and the greatest value whose
// codes need only rounding, and a thread checks its values for overflow by comparing them with
// those two.
//
// Where f64 is slow, f32 elements are rounded by a QuickGrid, and f64 decides only near a tie.
// Where it is fast, it takes fewer instructions than that, and the same time for any values.
#pragma once

#include <library/fields/float_elements.cuh>
#include <library/fields/in_place.cuh>
#include <library/fields/quick_grid.cuh>

namespace warpbits::library {

template <class Float, bool HasQuickGrid = sizeof(typename Float::Pattern) == 4>
class QuantizedField : public InPlaceField<typename Float::Pattern> {
  using Pattern = typename Float::Pattern;
  using Carrier = typename Float::Carrier;
  using Word = detail::Register<Pattern>;

  static constexpr bool kAvoidsF64 = HasQuickGrid && !detail::kHasFastF64;

  struct PlainParameters {
    detail::Grid grid;
    // Those two values. `src/gpu/fields/float_parameters.rs` explains how they are chosen.
    Carrier least;
    Carrier greatest;
  };

  struct F32Parameters {
    detail::Grid grid;
    float least;
    float greatest;
    QuickGrid quick;
  };

 public:
  using Parameters = detail::Conditional<HasQuickGrid, F32Parameters, PlainParameters>;

  template <class Job, class Tile>
  WARPBITS_DEVICE QuantizedField(const Job& job, const Tile&)
      : InPlaceField<Pattern>(job.parameters.grid.width),
        grid_(job.parameters.grid),
        least_(job.parameters.least),
        greatest_(job.parameters.greatest) {
    if constexpr (kAvoidsF64) quick_ = &job.parameters.quick;
  }

  // For f32 elements, all 32 lanes must call it.
  template <class Tile, int Items>
  WARPBITS_DEVICE void encode(const Output& output, const Tile& tile,
                              Pattern (&items)[Items]) const {
    if constexpr (sizeof(Pattern) == 4 && !kAvoidsF64) {
      if (detail::likely(try_encode_usual(items))) return;
    }
    if (!detail::likely(are_plain(items))) {
      return convert_all_rolled(output, tile, items, [&](Pattern item) {
        return grid_.encode<Word>(detail::widen(Float::number(item)));
      });
    }
    if (grid_.overflow == Overflow::kSaturate) {
      encode_plain<true>(items);
    } else {
      encode_plain<false>(items);
    }
  }

  template <class Tile, int Items>
  WARPBITS_DEVICE void decode(const Input& input, const Tile& tile, Pattern (&items)[Items]) const {
    convert_all(input, tile, items, [&](Word code) {
      const Converted<Pattern> number = Float::nearest(grid_.decode(code));
      const bool nan = grid_.is_nan_code(code);
      return Converted<Pattern>{nan ? Pattern{Float::kNan} : number.value, nan || number.fits};
    });
  }

 protected:
  // Rounds each `value(i)` to a whole number of steps, with no check for overflow.
  template <class Value, int Batch>
  WARPBITS_DEVICE void find_codes(Value value, Word (&codes)[Batch]) const {
    double steps[Batch];
    for_each<Batch>([&](int i) { steps[i] = grid_.quotient(detail::widen(value(i))); });
    if (!detail::likely(grid_.rounding == Rounding::kEven)) {
      if (grid_.rounding == Rounding::kTowardZero) {
        for_each<Batch>([&](int i) { steps[i] = detail::round_toward_zero(steps[i]); });
      } else {
        for_each<Batch>([&](int i) { steps[i] = grid_.round(steps[i]); });
      }
    }
    for_each<Batch>([&](int i) { codes[i] = grid_.nearest_code<Word>(steps[i]); });
  }

 private:
  // Encodes f32 items and returns true if they are rounded to even, and none in the warp is NaN or
  // outside the field. This usual case takes half the instructions of the general one.
  template <int Items>
  WARPBITS_DEVICE bool try_encode_usual(Pattern (&items)[Items]) const {
    if (grid_.rounding != Rounding::kEven || !grid_.can_use_reciprocal()) return false;
    if (detail::ballot(!are_inside(items))) return false;
    constexpr int kBatch = Items % 8 == 0 ? 8 : 1;
    for_each<Items / kBatch>([&](int batch) {
      // Without a branch between batches, the compiler starts all the items at once and spills.
      if (batch != 0 && !detail::ballot(true)) return;
      for_each<kBatch>([&](int i) {
        Pattern& item = items[batch * kBatch + i];
        item = grid_.nearest_code<Word>(grid_.quotient(detail::widen(Float::number(item))));
      });
    });
    return true;
  }

  // Returns true only if all the f32 items lie from `least_` to `greatest_`. It compares patterns,
  // because one instruction can take the larger of three integers.
  //
  // As signed integers, the patterns of positive floats are in order, with NaN last. As unsigned
  // ones, those of negative floats follow them in order of magnitude, again with NaN last.
  template <int Items>
  WARPBITS_DEVICE bool are_inside(const Pattern (&items)[Items]) const {
    const i32 least = to_bits(least_), greatest = to_bits(greatest_);
    i32 highest = items[0], lowest = items[0];
    u32 most_negative = items[0];
    for_each<Items>([&](int i) { highest = detail::larger<i32>(highest, items[i]); });
    if (least < 0) {
      for_each<Items>([&](int i) { most_negative = detail::larger(most_negative, items[i]); });
    } else {
      for_each<Items>([&](int i) { lowest = detail::smaller<i32>(lowest, items[i]); });
    }
    return greatest >= 0 && highest <= greatest &&
           (least < 0 ? most_negative <= static_cast<u32>(least) : lowest >= least);
  }

  // Whether all the items can take the fast path: they are sure to fit, and none needs a real
  // division.
  template <int Items>
  WARPBITS_DEVICE bool are_plain(const Pattern (&items)[Items]) const {
    const auto any = [&](auto holds) {
      bool found = false;
      for_each<Items>([&](int i) { found |= holds(Float::number(items[i])); });
      return found;
    };
    // A usable QuickGrid implies `can_use_reciprocal`, which would take f64 to test.
    bool odd = kAvoidsF64 ? !quick_->is_usable() : !grid_.can_use_reciprocal();
    if (grid_.overflow == Overflow::kSaturate) {
      if (!grid_.has_nan) odd |= any([](Carrier value) { return value != value; });
    } else if (grid_.has_nan) {
      odd |= any([&](Carrier value) { return (value < least_) | (value > greatest_); });
    } else {
      odd |= any([&](Carrier value) { return !(value >= least_) | !(value <= greatest_); });
    }
    if (!kAvoidsF64 && grid_.underflow_matters()) {
      odd |= any([&](Carrier value) { return grid_.may_underflow(value); });
    }
    return !odd;
  }

  // The fast path. It converts a few items at a time, because each occupies three registers until
  // it is done.
  template <bool Saturates, int Items>
  WARPBITS_DEVICE void encode_plain(Pattern (&items)[Items]) const {
    constexpr int kBatch = Items % 4 == 0 ? 4 : 1;
    for_each<Items / kBatch>([&](int i) { encode_batch<Saturates, kBatch>(items + i * kBatch); });
  }

  // Each option is tested once for the whole batch.
  template <bool Saturates, int Batch>
  WARPBITS_DEVICE void encode_batch(Pattern* items) const {
    Carrier values[Batch];
    Word codes[Batch];
    for_each<Batch>([&](int i) { values[i] = Float::number(items[i]); });
    if (!detail::likely(try_quick_codes<Saturates>(values, codes))) {
      find_codes([&](int i) { return values[i]; }, codes);
    }
    if constexpr (Saturates) {
      for_each<Batch>([&](int i) {
        codes[i] = values[i] < least_ ? Word(grid_.lowest_code) : codes[i];
        codes[i] = values[i] > greatest_ ? Word(grid_.highest_code) : codes[i];
      });
    }
    if (Saturates || grid_.has_nan) {
      const Word nan_code = Word(grid_.nan_code);
      for_each<Batch>([&](int i) { codes[i] = values[i] != values[i] ? nan_code : codes[i]; });
    }
    for_each<Batch>([&](int i) { items[i] = static_cast<Pattern>(codes[i]); });
  }

  // Does what `find_codes` does without f64, and returns whether the codes are sure. Those of NaN
  // and of values that saturate do not count, since the caller replaces them.
  template <bool Saturates, int Batch>
  WARPBITS_DEVICE bool try_quick_codes([[maybe_unused]] const Carrier (&values)[Batch],
                                       [[maybe_unused]] Word (&codes)[Batch]) const {
    bool is_unsure = !kAvoidsF64;
    if constexpr (kAvoidsF64) {
      for_each<Batch>([&](int i) {
        const QuickGrid::Estimate estimate = quick_->estimate(values[i]);
        const bool counts = !Saturates || !((values[i] < least_) | (values[i] > greatest_));
        codes[i] = estimate.code;
        is_unsure |= estimate.is_unsure & counts;
      });
    }
    return !is_unsure;
  }

  const detail::Grid& grid_;
  const Carrier& least_;
  const Carrier& greatest_;
  const QuickGrid* quick_ = nullptr;
};

// A record's slot has no room for a QuickGrid.
template <>
struct InRecord<QuantizedField<Float32>> {
  using Type = QuantizedField<Float32, false>;
};

}  // namespace warpbits::library
