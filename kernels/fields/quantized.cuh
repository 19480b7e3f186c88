// `qN`, `fixN`, `ufixN`, `uN` and `iN` fields for float elements.
#pragma once

#include "fields/float_elements.cuh"
#include "fields/in_place.cuh"

namespace warpbits::library {

template <class Float>
class QuantizedField : public InPlaceField<typename Float::Pattern> {
  using Pattern = typename Float::Pattern;
  using Word = detail::Register<Pattern>;

 public:
  using Parameters = detail::Grid;

  template <class Job, class Tile>
  WARPBITS_DEVICE QuantizedField(const Job& job, const Tile&)
      : InPlaceField<Pattern>(job.parameters.width), grid_(job.parameters) {}

  template <class Tile, int Items>
  WARPBITS_DEVICE void encode(const Output& output, const Tile& tile,
                              Pattern (&items)[Items]) const {
    if (!grid_.is_quick() || grid_.overflow == Overflow::kWrap) {
      return this->convert_in_turn(
          output, tile, items, [&](Pattern item) { return grid_.encode<Word>(value_of(item)); });
    }
    // A few at a time, since each holds several registers until it is known to be inside.
    constexpr int kBatch = Items % 4 == 0 ? 4 : 1;
    u32 misfit = Items;
#pragma unroll
    for (int first = 0; first < Items; first += kBatch) encode_batch<kBatch>(items, first, misfit);
    this->report_misfit(output, tile, misfit);
  }

  template <class Tile, int Items>
  WARPBITS_DEVICE void decode(const Input& input, const Tile& tile, Pattern (&items)[Items]) const {
    this->convert_all(input, tile, items, [&](Word code) {
      const Converted<Pattern> number = Float::nearest(grid_.decode(code));
      const bool nan = grid_.is_nan_code(code);
      return Converted<Pattern>{nan ? Pattern{Float::kNan} : number.value, nan || number.fits};
    });
  }

 private:
  static WARPBITS_DEVICE double value_of(Pattern item) { return detail::widen(Float::carry(item)); }

  template <int Batch>
  WARPBITS_DEVICE void encode_batch(Pattern* items, int first, u32& misfit) const {
    Converted<Word> codes[Batch];
    const auto encode_inside = [&](Rounding mode) {
#pragma unroll
      for (int i = 0; i < Batch; ++i) {
        codes[i] = grid_.encode_inside<Word>(value_of(items[first + i]), mode);
      }
    };
    if (detail::likely(grid_.rounding == Rounding::kEven)) {
      encode_inside(Rounding::kEven);
    } else if (grid_.rounding == Rounding::kHalfUp) {
      encode_inside(Rounding::kHalfUp);
    } else if (grid_.rounding == Rounding::kFloor) {
      encode_inside(Rounding::kFloor);
    } else {
      encode_inside(Rounding::kTowardZero);
    }
    bool all_inside = true;
#pragma unroll
    for (const Converted<Word>& code : codes) all_inside &= code.fits;
    if (!detail::likely(all_inside)) {
#pragma unroll
      for (int i = 0; i < Batch; ++i) {
        const Converted<Word> other = grid_.encode_outside<Word>(value_of(items[first + i]));
        codes[i].value = codes[i].fits ? codes[i].value : other.value;
        detail::lower_if(!(codes[i].fits | other.fits), misfit, first + i);
      }
    }
#pragma unroll
    for (int i = 0; i < Batch; ++i) items[first + i] = static_cast<Pattern>(codes[i].value);
  }

  const detail::Grid& grid_;
};

}  // namespace warpbits::library
