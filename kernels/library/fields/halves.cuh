// The quick conversions between f16 or bf16 elements and their codes. They work on pairs: words
// that hold an element, or its code, in each half.
//
// Each class extends a field class, which converts any value, with `try_encode` and `try_decode`.
// Those convert all of a thread's pairs if all are plain. Otherwise they change nothing, and return
// false. `src/gpu/fields/half_parameters.rs` computes and explains the parameters.
#pragma once

#include <library/fields/quantized.cuh>
#include <library/fields/small_float.cuh>

namespace warpbits::library {

// The two patterns between which the plain values lie.
//
// The sum of two floats has the sign of their exact sum, so the float unit can make the
// comparisons. The unit for comparisons and logic is the busy one in these kernels.
struct Fences {
  u16 falling;
  u16 rising;

  // Whether `falling - x` and `rising + x` are negative for every value `x`. NaN fails.
  template <class Float, int Count>
  WARPBITS_DEVICE bool are_all_negative(const u32 (&pairs)[Count]) const {
    u32 signs = detail::kPairOfSigns;
    visit<Float>(pairs, [&](u32 first, u32 second) { signs &= first & second; });
    return signs == detail::kPairOfSigns;
  }

  // Whether none of them is negative. NaN passes.
  template <class Float, int Count>
  WARPBITS_DEVICE bool is_none_negative(const u32 (&pairs)[Count]) const {
    u32 signs = 0;
    visit<Float>(pairs, [&](u32 first, u32 second) { signs |= first | second; });
    return (signs & detail::kPairOfSigns) == 0;
  }

 private:
  template <class Float, int Count, class Take>
  WARPBITS_DEVICE void visit(const u32 (&pairs)[Count], Take take) const {
    constexpr int kBits = Float::kMantissaBits;
    constexpr u32 kOnes = detail::kPairOfOnes<kBits>;
    for_each<Count>([&](int i) {
      take(detail::fused_pairs<kBits>(pairs[i], kOnes | detail::kPairOfSigns, falling * 0x10001u),
           detail::fused_pairs<kBits>(pairs[i], kOnes, rising * 0x10001u));
    });
  }
};

struct HalfGrid {
  Fences fences;
  float offset;
};

template <class Float>
class QuantizedHalves : public QuantizedField<Float> {
 public:
  struct Parameters {
    detail::Grid grid;
    float least;
    float greatest;
    HalfGrid halves;
  };

  template <class Job, class Tile>
  WARPBITS_DEVICE QuantizedHalves(const Job& job, const Tile& tile)
      : QuantizedField<Float>(job, tile),
        grid_(job.parameters.grid),
        halves_(job.parameters.halves) {}

  template <int Count>
  WARPBITS_DEVICE bool try_encode(u32 (&pairs)[Count]) const {
    const bool are_plain = grid_.has_nan ? halves_.fences.is_none_negative<Float>(pairs)
                                         : halves_.fences.are_all_negative<Float>(pairs);
    if (!(are_plain & grid_.can_use_reciprocal())) return false;

    const auto guarded = [&](float value, u32 code) {
      const i32 clamped =
          detail::smaller<i32>(detail::larger<i32>(code, grid_.lowest_code), grid_.highest_code);
      return value != value ? static_cast<u32>(grid_.nan_code) : static_cast<u32>(clamped);
    };
    const bool needs_guard = grid_.has_nan || grid_.overflow == Overflow::kSaturate;
    if (detail::is_nan(halves_.offset)) {
      if (grid_.rounding == Rounding::kEven && !needs_guard) {
        encode_all(pairs, [&](float value) {
          return grid_.nearest_code<u32>(grid_.quotient(detail::widen(value)));
        });
      } else {
        encode_with_options(pairs, needs_guard, guarded);
      }
      return true;
    }
    // Floats near the pivot are one apart, so adding it rounds to an integer in the low bits.
    constexpr float kPivot = 0x1.8p23f;
    const float slope = detail::narrow(grid_.reciprocal);
    const auto code = [&](float value) {
      return to_bits(detail::add(detail::fused(value, slope, halves_.offset), +kPivot));
    };
    if (needs_guard) {
      encode_all(pairs,
                 [&](float value) { return guarded(value, code(value) - to_bits(+kPivot)); });
    } else {
      encode_all(pairs, code);
    }
    return true;
  }

  template <int Count>
  WARPBITS_DEVICE bool try_decode(u32 (&pairs)[Count]) const {
    if (detail::is_nan(halves_.offset)) return false;
    const auto number = [&](u32 code) -> u32 { return Float::nearest(grid_.decode(code)).value; };
    if (grid_.has_nan) {
      // `zero_extend` stops the compiler from sharing work with the other branch. It would do that
      // work first, and keep the results in registers beside the codes.
      decode_all(pairs, [&](u32 half) {
        const u32 code = detail::zero_extend(half, this->width(0)), pattern = number(code);
        return code == static_cast<u32>(grid_.nan_code) ? u32{Float::kNan} : pattern;
      });
    } else {
      decode_all(pairs, [&](u32 half) { return number(half & 0xffff); });
    }
    return true;
  }

 private:
  static WARPBITS_DEVICE float number_in(u32 pair, int half) {
    return detail::number_in<Float::kMantissaBits>(pair, half);
  }

  WARPBITS_DEVICE u32 join(u32 first_code, u32 second_code) const {
    return detail::low_halves(first_code, second_code) & static_cast<u32>(grid_.mask()) * 0x10001;
  }

  template <int Count, class Code>
  WARPBITS_DEVICE void encode_all(u32 (&pairs)[Count], Code code) const {
    for_each<Count>([&](int i) {
      pairs[i] = join(code(number_in(pairs[i], 0)), code(number_in(pairs[i], 1)));
    });
  }

  // Each option is tested once for four values.
  template <int Count, class Guarded>
  WARPBITS_DEVICE void encode_with_options(u32 (&pairs)[Count], bool needs_guard,
                                           Guarded guarded) const {
    static_assert(Count % 2 == 0);
    for_each<Count / 2>([&](int batch) {
      const auto value = [&](int i) { return number_in(pairs[2 * batch + i / 2], i % 2); };
      u32 codes[4];
      this->find_codes(value, codes);
      if (needs_guard) for_each<4>([&](int i) { codes[i] = guarded(value(i), codes[i]); });
      for_each<2>([&](int i) { pairs[2 * batch + i] = join(codes[2 * i], codes[2 * i + 1]); });
    });
  }

  // The low half of the argument of `number` is a code.
  template <int Count, class Number>
  static WARPBITS_DEVICE void decode_all(u32 (&pairs)[Count], Number number) {
    for_each<Count>(
        [&](int i) { pairs[i] = detail::low_halves(number(pairs[i]), number(pairs[i] >> 16)); });
  }

  const detail::Grid& grid_;
  const HalfGrid& halves_;
};

struct HalfNarrowing {
  Fences fences;
  u32 largest;
  u32 threshold;
  u32 anchor_or_factor;
  u32 under_half;
  u32 parity;
  u32 sign;
  u32 sign_carry;
  u32 dropped_bits;
};

template <class Float>
class SmallFloatHalves : public SmallFloatField<Float> {
  static constexpr int kMantissaBits = Float::kMantissaBits;

 public:
  struct Parameters {
    typename SmallFloatField<Float>::Parameters general;
    HalfNarrowing format;
  };

  template <class Job, class Tile>
  WARPBITS_DEVICE SmallFloatHalves(const Job& job, const Tile&)
      : SmallFloatField<Float>(job.parameters.general), format_(job.parameters.format) {}

  // A magnitude is split at the threshold, below which the field's values are evenly spaced. The
  // lower part is rounded by adding the anchor, whose last place is that spacing. The rest is
  // rounded as an integer, and the two codes are added.
  template <int Count>
  WARPBITS_DEVICE bool try_encode(u32 (&pairs)[Count]) const {
    if (!format_.fences.are_all_negative<Float>(pairs)) return false;
    const u32 dropped_bits = format_.dropped_bits % 16, spare_bits = 16 - this->width(0);
    const u32 kept = (0xffffu >> dropped_bits) * 0x10001, anchor = format_.anchor_or_factor;
    for_each<Count>([&](int i) {
      const u32 magnitude =
          detail::smaller_halves(pairs[i] & ~detail::kPairOfSigns, format_.largest);
      const u32 lower = detail::smaller_halves(magnitude, format_.threshold);
      const u32 sum =
          detail::fused_pairs<kMantissaBits>(lower, detail::kPairOfOnes<kMantissaBits>, anchor);
      const u32 upper =
          magnitude - lower + format_.under_half + (magnitude >> dropped_bits & format_.parity);
      const u32 code = (upper >> dropped_bits & kept) + sum - anchor;
      pairs[i] = code | (pairs[i] >> spare_bits & format_.sign & (code + format_.sign_carry));
    });
    return true;
  }

  // In an element's place, a code's bits make a number that is too small by the difference of the
  // biases. That is true of subnormals too.
  template <int Count>
  WARPBITS_DEVICE bool try_decode(u32 (&pairs)[Count]) const {
    u32 too_large = 0, minus_zeros = 0;
    for_each<Count>([&](int i) {
      const u32 magnitude = detail::mask_and_flip(pairs[i], ~format_.sign, 0);
      too_large |= magnitude + (~detail::kPairOfSigns - format_.largest);
      minus_zeros |= pairs[i] & ~(magnitude + format_.sign_carry);
    });
    const bool has_special = (too_large & detail::kPairOfSigns) | (minus_zeros & format_.sign);
    if (has_special | (format_.anchor_or_factor == 0)) return false;
    const u32 lift = 1u << (16 - this->width(0)), raise = 1u << format_.dropped_bits % 16;
    for_each<Count>([&](int i) {
      const u32 placed =
          detail::multiply_add(pairs[i] & format_.sign, lift - raise, pairs[i] * raise);
      pairs[i] = detail::fused_pairs<kMantissaBits>(placed, format_.anchor_or_factor,
                                                    detail::kPairOfSigns);
    });
    return true;
  }

 private:
  const HalfNarrowing& format_;
};

}  // namespace warpbits::library
