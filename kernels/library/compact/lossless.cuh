// Chooses the map of a tile whose values are kept exactly. A whole warp calls these functions, with
// a sample in each lane. `src/layout/compact/lossless.rs` makes the same choices, and explains
// them.
#pragma once

#include <library/compact/maps.cuh>
#include <library/compact/survey.cuh>

namespace warpbits::library::compact {

// Returns the distances of the exponents, from the most common to the least, or for `ranks` the
// inverse of that list. Lanes 0 to 15 pass how many exponents are at that distance.
WARPBITS_DEVICE u64 rank_exponents(u32 count, u64& ranks) {
  const u32 distance = lane_index() % kRankedExponents, half = lane_index() / kRankedExponents;
  const u32 claim = shuffle(count, distance) * kRankedExponents + (0 - distance) % kRankedExponents;
  u32 rank = 0;
#pragma unroll
  for (u32 other = 0; other < kRankedExponents / 2; ++other)
    rank += shuffle(claim, 2 * other + half) > claim;
  rank += shuffle_xor(rank, kRankedExponents);
  ranks = union_of_lanes(u64{rank} << 4 * distance);
  return union_of_lanes(u64{distance} << 4 * rank);
}

template <class Types>
class MapChooser {
  using Code = typename Types::Code;
  using Key = typename Types::Key;
  using Real = typename Types::Real;
  using Meaning = compact::Meaning<Types>;
  static constexpr u32 kBits = Element<Types>::kBits,
                       kRealMantissaBits = adaptive::Steps<Code>::kMantissaBits;

 public:
  WARPBITS_DEVICE MapChooser(const Element<Types>& element, const Survey<Types>& survey,
                             Code sample)
      : element_(element),
        keys_(survey.keys),
        sample_(sample),
        tail_bits_(smaller(trailing_zeros(survey.varying), element.mantissa_bits())) {}

  // `neighbour(axis, pattern)` gets the next value after this lane's sample along an axis, and
  // returns whether there is one that gets a code.
  template <class Neighbour>
  WARPBITS_DEVICE Meaning choose(Neighbour neighbour) const {
    Meaning meaning{low_bits(sample_, tail_bits_), kKeys, static_cast<u8>(tail_bits_), 0, false, 0};
    if (!element_.is_float()) return meaning;
    const u32 low = element_.exponent(element_.pattern(keys_.low)),
              high = element_.exponent(element_.pattern(keys_.high)), top = larger(low, high);
    if (find_multiples(top, meaning)) return meaning;

    const bool changes_sign = (keys_.low < 0) != (keys_.high < 0);
    const u32 reach = smaller(element_.float_mantissa_bits() - tail_bits_, +kTinyOctaves);
    const bool has_floor =
        kBits >= 32 && top > element_.float_mantissa_bits() &&
        (changes_sign || top - smaller(low, high) >= 2) &&
        count_ones(ballot(element_.exponent(sample_) + reach < top)) < kTooManyTiny;
    if (smoothness(neighbour) <= (changes_sign && !has_floor ? +kRoughAcrossZero : +kRough)) {
      meaning.map = kExponents, meaning.is_signed = keys_.low < 0, meaning.exponent = top + 1;
    } else if (has_floor) {
      meaning.exponent = top - 1;
    }
    return meaning;
  }

  // Whether to try listing every value as a fill. There are `count`, with cells up to `span` apart.
  WARPBITS_DEVICE bool seems_to_have_few_values(u32 count, u32 span) const {
    const u32 distinct = count_ones(ballot(!(lanes_with(sample_) & lanes_below())));
    return 2 * distinct <= smaller<u32>(count, kWarpLanes) &&
           (span <= 1 || span > 4 * distinct + 4);
  }

 private:
  static constexpr u32 kMinDecimalSamples = 28;
  static constexpr u32 kTinyOctaves = 8;
  static constexpr i32 kMaxWholeDigits = 4, kTooManyTiny = 8, kRough = 6, kRoughAcrossZero = 192;

  // The best score of any axis.
  template <class Neighbour>
  WARPBITS_DEVICE i32 smoothness(Neighbour neighbour) const {
    i32 best = -0x7fffffff;
    const Key own = element_.key(sample_);
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) {
      Code pattern = 0;
      const bool exists = neighbour(axis, pattern);
      const Key other = element_.key(pattern);
      const i32 shared = element_.float_mantissa_bits() -
                         bit_length(static_cast<Code>(larger(own, other)) - smaller(own, other));
      best = larger<i32>(best, warp_sum(exists ? 3 * smaller(larger(shared, -1), 4) - 1 : 0));
    }
    return best;
  }

  // Looks for a power of ten or of two of which nearly all the samples are multiples.
  WARPBITS_DEVICE bool find_multiples(u32 top, Meaning& meaning) const {
    constexpr u32 kNone = 0x7fffffff,
                  kRealBias = (1 << (kBitsOf<Code> - 2 - kRealMantissaBits)) - 1;
    const u32 mantissa_bits = element_.float_mantissa_bits(),
              own_exponent = larger(element_.exponent(sample_), 1u);
    const bool is_zero = !(sample_ & (element_.kSign - 1));
    const u32 lowest_one =
        is_zero ? kNone : own_exponent + smaller(trailing_zeros(sample_), mantissa_bits);
    u32 place = warp_min(lowest_one);
    while (count_ones(ballot(lowest_one <= place + 3)) < 3)
      place = warp_min(lowest_one > place ? lowest_one : kNone);
    if (place == kNone) return false;

    const u32 own_bias = (1 << (element_.exponent_bits() - 1)) - 1;
    const u32 exponent =
        smaller<u32>(larger<i32>(place + kRealBias - own_bias - mantissa_bits, 0), 2 * kRealBias);
    const Code step = Code{exponent} << kRealMantissaBits;
    if constexpr (kBits >= 32) {
      if (find_decimals(bit_cast<Real>(step), meaning)) return true;
    }
    const bool is_usable = exponent - 1 < 2 * kRealBias - 1 &&
                           top + mantissa_bits < place + (kBits == 64 ? 52 : kBits - 2);
    if (count_ones(ballot(is_zero || place > own_exponent + tail_bits_)) < 8 || !is_usable)
      return false;
    meaning = {step, kProduct, 0, 0, false, 0};
    return true;
  }

  // Each lane works out one power of ten, and then all of them test the same one on their samples.
  WARPBITS_DEVICE bool find_decimals(Real binary_step, Meaning& meaning) const {
    const i32 own_digits = lane_index() - kMaxWholeDigits, zeros = larger(own_digits, -own_digits);
    Real power = 1, square = 10;
#pragma unroll
    for (int bit = 1; bit < 32; bit *= 2, square *= square)
      power = zeros & bit ? multiply(power, square) : power;
    const Real inverse = divide(Real(1), power), own_multiplier = own_digits > 0 ? power : inverse;
    const Real size =
        larger(magnitude(element_.value_of(keys_.low)), magnitude(element_.value_of(keys_.high)));
    const u32 eligible = ballot(own_digits <= (kBits == 64 ? 22 : 10) &&
                                is_less(multiply(size, own_multiplier),
                                        static_cast<Real>(Code{1} << (kRealMantissaBits - 1))) &&
                                is_less(multiply(binary_step, own_multiplier), Real(0.75)));
    if (!eligible) return false;

    const auto map_of = [&](i32 lane, bool takes_inverse) -> Meaning {
      const bool is_fraction = lane > kMaxWholeDigits;
      const Code factor = shuffle(to_bits(is_fraction && takes_inverse ? inverse : power), lane);
      return {factor, static_cast<u8>(is_fraction && !takes_inverse ? kQuotient : kProduct),
              0,      0,
              false,  0};
    };
    const i32 finest = highest_bit(eligible);
    if (count_within(map_of(finest, false), 1) < kMinDecimalSamples) return false;
#pragma unroll 1
    for (i32 lane = 0; lane <= finest; ++lane) {
      const Meaning first = map_of(lane, false), second = map_of(lane, true);
      const u32 first_count = count_within(first, 0), second_count = count_within(second, 0);
      if (larger(first_count, second_count) < kMinDecimalSamples) continue;
      meaning = second_count > first_count ? second : first;
      return true;
    }
    return false;
  }

  // How many samples `meaning` gives back to within `tolerance` in the last place.
  WARPBITS_DEVICE u32 count_within(const Meaning& meaning, Code tolerance) const {
    const Code whole = nearest_integer(multiply(element_.number(sample_), meaning.multiplier()));
    const Code back = meaning.map == kQuotient ? meaning.quotient(element_, whole)
                                               : meaning.product(element_, whole);
    return count_ones(ballot(larger(back, sample_) - smaller(back, sample_) <= tolerance));
  }

  const Element<Types>& element_;
  Extremes<Key> keys_;
  Code sample_;
  u32 tail_bits_;
};

}  // namespace warpbits::library::compact
