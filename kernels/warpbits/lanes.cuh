// Reductions over groups of neighbouring lanes, for a scale or a code's parameter that several
// threads share.
//
// `Lanes` is a power of two up to 32, and divides each warp into groups of that size. Every lane
// gets the result of its own group. All 32 lanes of the warp must make the call together. T is an
// integer of 32 or 64 bits, a float or a double. It may also be __half or __nv_bfloat16 for the
// largest and the smallest value.
#pragma once

#include <warpbits/detail/half_floats.cuh>
#include <warpbits/detail/intrinsics.cuh>

namespace warpbits {

// Combines the group's values with `combine(left, right)`. The order of its two arguments must not
// matter, or the lanes may get different results.
template <int Lanes, class T, class Combine>
WARPBITS_DEVICE T reduce_lanes(T value, Combine combine) {
  static_assert(Lanes >= 1 && Lanes <= 32 && (Lanes & (Lanes - 1)) == 0,
                "make the number of lanes a power of two, from 1 to 32");
#pragma unroll
  for (int distance = 1; distance < Lanes; distance *= 2) {
    value = combine(value, detail::shuffle_xor(value, distance));
  }
  return value;
}

template <int Lanes, class T>
WARPBITS_DEVICE T sum_of_lanes(T value) {
  return reduce_lanes<Lanes>(value, [](T left, T right) { return left + right; });
}

// The largest and the smallest value. Floats that are NaN are ignored, unless all of them are.
template <int Lanes, class T>
WARPBITS_DEVICE T max_of_lanes(T value) {
  using Number = detail::Computed<T>;
  const auto larger = [](Number left, Number right) -> Number {
    if constexpr (detail::kIsInteger<Number>) {
      return detail::larger(left, right);
    } else {
      return ::fmax(left, right);
    }
  };
  return detail::from_computed<T>(reduce_lanes<Lanes>(detail::to_number(value), larger));
}

template <int Lanes, class T>
WARPBITS_DEVICE T min_of_lanes(T value) {
  using Number = detail::Computed<T>;
  const auto smaller = [](Number left, Number right) -> Number {
    if constexpr (detail::kIsInteger<Number>) {
      return detail::smaller(left, right);
    } else {
      return ::fmin(left, right);
    }
  };
  return detail::from_computed<T>(reduce_lanes<Lanes>(detail::to_number(value), smaller));
}

}  // namespace warpbits
