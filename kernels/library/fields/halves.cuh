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

// The plain values lie strictly between two fences.
struct Fences {
  u32 below;
  u32 negated_above;

  // The sum of two floats has the sign of their exact sum, so the float unit can compare them. The
  // unit for comparisons and logic is the busy one in these kernels.
  template <class Float, int Count>
  WARPBITS_DEVICE bool enclose(const u32 (&pairs)[Count]) const {
    constexpr int kMantissaBits = Float::kMantissaBits;
    constexpr u32 kOnes = detail::kPairOfOnes<kMantissaBits>;
    u32 signs = detail::kPairOfSigns;
    for_each<Count>([&](int i) {
      signs &= detail::fused_pairs<kMantissaBits>(pairs[i], kOnes | detail::kPairOfSigns, below) &
               detail::fused_pairs<kMantissaBits>(pairs[i], kOnes, negated_above);
    });
    return signs == detail::kPairOfSigns;
  }
};

template <class Float>
class QuantizedHalves : public QuantizedField<Float> {
 public:
  struct Parameters {
    detail::Grid grid;
    float least;
    float greatest;
    Fences fences;
  };

  template <class Job, class Tile>
  WARPBITS_DEVICE QuantizedHalves(const Job& job, const Tile& tile)
      : QuantizedField<Float>(job, tile),
        grid_(job.parameters.grid),
        fences_(job.parameters.fences) {}

  template <int Count>
  WARPBITS_DEVICE bool try_encode(u32 (&pairs)[Count]) const {
    if (!(fences_.enclose<Float>(pairs) & grid_.can_use_reciprocal())) return false;
    if (grid_.overflow == Overflow::kSaturate) {
      const i32 lowest = i32(grid_.lowest_code), highest = i32(grid_.highest_code);
      encode_all(pairs,
                 [&](i32 code) { return detail::smaller(detail::larger(code, lowest), highest); });
    } else {
      encode_all(pairs, [](i32 code) { return code; });
    }
    return true;
  }

  template <int Count>
  WARPBITS_DEVICE bool try_decode(u32 (&pairs)[Count]) const {
    // For decoding, the fences only say whether the element type holds the value of every code.
    if (fences_.below == 0) return false;
    const auto number = [&](u32 code) -> u32 { return Float::nearest(grid_.decode(code)).value; };
    if (grid_.has_nan) {
      convert_halves(pairs, [&](u32 code) {
        const u32 pattern = number(code);
        return code == u32(grid_.nan_code) ? u32{Float::kNan} : pattern;
      });
    } else {
      convert_halves(pairs, number);
    }
    return true;
  }

 private:
  template <int Count, class Convert>
  static WARPBITS_DEVICE void convert_halves(u32 (&pairs)[Count], Convert convert) {
    for_each<Count>([&](int i) {
      pairs[i] = detail::low_halves(convert(pairs[i] & 0xffff), convert(pairs[i] >> 16));
    });
  }

  template <int Count, class Limit>
  WARPBITS_DEVICE void encode_all(u32 (&pairs)[Count], Limit limit) const {
    const auto code = [&](u32 pair, int half) {
      const double steps =
          grid_.quotient(detail::widen(detail::number_in<Float::kMantissaBits>(pair, half)));
      return limit(static_cast<i32>(grid_.nearest_code<u32>(steps)));
    };
    const u32 mask = static_cast<u32>(grid_.mask()) * 0x10001;
    for_each<Count>(
        [&](int i) { pairs[i] = detail::low_halves(code(pairs[i], 0), code(pairs[i], 1)) & mask; });
  }

  const detail::Grid& grid_;
  const Fences& fences_;
};

// The constants of SmallFloatHalves. All but the last have the same number in both halves.
struct HalfNarrowing {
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
    Fences fences;
    HalfNarrowing format;
  };

  template <class Job, class Tile>
  WARPBITS_DEVICE SmallFloatHalves(const Job& job, const Tile&)
      : SmallFloatField<Float>(job.parameters.general),
        fences_(job.parameters.fences),
        format_(job.parameters.format) {}

  // A magnitude is split at the threshold, below which the field's values are evenly spaced. The
  // lower part is rounded by adding the anchor, whose last place is that spacing. The rest is
  // rounded as an integer, and the two codes are added.
  template <int Count>
  WARPBITS_DEVICE bool try_encode(u32 (&pairs)[Count]) const {
    if (!fences_.enclose<Float>(pairs)) return false;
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
  const Fences& fences_;
  const HalfNarrowing& format_;
};

}  // namespace warpbits::library
