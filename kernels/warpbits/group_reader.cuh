// GroupReader, with which each thread reads and scales values of a group layout straight into its
// registers.
#pragma once

#include <warpbits/detail/groups/scale_place.cuh>
#include <warpbits/groups.cuh>
#include <warpbits/strip_reader.cuh>

namespace warpbits {

// Views the input as `item_count` values in `Format`, one of the types in `groups.cuh`, and divides
// them into strips of 32. The count must be the one that was written, and the input must end with
// the groups, because the scales follow all the codes.
//
// Like a StripReader, it lets any thread read any strip on its own.
template <class Order, class Format>
class GroupReader {
  using Codes = typename Format::Codes;
  static constexpr int kStripLen = Format::kStripLen;
  static constexpr int kPartLen = Format::kPartLen;

 public:
  // `tensor_scale` is for Nvfp4 alone.
  WARPBITS_DEVICE GroupReader(const Input& input, u64 item_count, float tensor_scale = 1)
      : input_(input),
        scales_(input, item_count),
        codes_(input, item_count, scales_.trailer_bits()),
        tensor_scale_(tensor_scale) {}
  // The reader keeps a reference to the Input, which therefore cannot be a temporary.
  GroupReader(const Input&&, u64, float = 1) = delete;

  // Reads strip number `index`, which starts with value `32 * index`. T is float, __half or
  // __nv_bfloat16. Values from `item_count` on are zeros. If T cannot hold a value, the launch
  // fails.
  template <class T>
  WARPBITS_DEVICE void read(u64 index, T (&values)[kStripLen]) const {
    static_assert(sizeof(detail::Computed<T>) == 4 && !detail::kIsInteger<T>,
                  "pass float, __half or __nv_bfloat16");
    constexpr float kLargest = detail::kHalfMantissaBits<T> == 10  ? 65504
                               : detail::kHalfMantissaBits<T> == 7 ? 0x1.fep127f
                                                                   : 0x1.fffffep127f;
    // The scales are loaded first, so that both loads wait for memory together.
    typename Format::Stored stored[Format::kParts][2] = {};
#pragma unroll
    for (int part = 0; part < Format::kParts; ++part) {
      const auto* const entries = scales_.entries(detail::group_of<Format>(index, part));
#pragma unroll
      for (int entry = 0; entry < Format::kEntries; ++entry) {
        if (entries) stored[part][entry] = entries[entry];
      }
    }
    const auto strip = codes_.read(index);
    if (!scales_.starts_on_word()) detail::report(input_, Fault::kStartInsideWord);
    if (scales_.is_followed()) detail::report(input_, Fault::kStreamTooLong);
    const int size = codes_.place_.size(index);

#pragma unroll
    for (int part = 0; part < Format::kParts; ++part) {
      const float scale = Format::scale(stored[part][0], tensor_scale_);
      const float minimum = Format::kHasMinimum ? Format::value(stored[part][1]) : 0;
      const auto scaled = [&](float number) {
        const float product = detail::times(number, scale);
        return Format::kHasMinimum ? detail::plus(product, minimum) : product;
      };
      // No finite code can decode to more than this.
      const float reach = detail::plus(detail::times(detail::magnitude(scale), +Codes::kReach),
                                       detail::magnitude(minimum));
      bool needs_care = size < kStripLen || detail::exceeds(reach, +kLargest);
#pragma unroll
      for (int i = part * kPartLen; i < (part + 1) * kPartLen; ++i) {
        values[i] = detail::to_nearest<T>(scaled(Codes::quick_number(strip, i, needs_care))).value;
      }
      if (detail::likely(!needs_care)) continue;

      int misfit = kStripLen;
#pragma unroll
      for (int i = (part + 1) * kPartLen - 1; i >= part * kPartLen; --i) {
        const float number = Codes::number(strip, i);
        // An infinity among zeros has a scale of zero, and must not be multiplied by it.
        const bool is_kept = !detail::is_finite(number) && detail::magnitude_bits(scale) == 0;
        const float product = is_kept ? number : scaled(number);
        const Converted<float> value = settle(number, i < size ? product : 0, kLargest);
        values[i] = detail::to_nearest<T>(value.value).value;
        // A conversion may give any NaN.
        if (detail::is_nan(value.value)) values[i] = detail::from_computed<T>(value.value);
        if (!value.fits) misfit = i;
      }
      if (misfit < size)
        detail::report(input_, Fault::kValueDoesNotFit, index * kStripLen + misfit);
    }
  }

 private:
  // Deals with a value that may be NaN, or above the `largest` of its type. `number` is its code's.
  static WARPBITS_DEVICE Converted<float> settle(float number, float value, float largest) {
    if (detail::is_nan(value)) return {detail::quiet_nan<float>(), true};
    if (!detail::exceeds(value, largest) || !detail::is_finite(number)) return {value, true};
    const bool is_close =
        detail::is_finite(value) && !detail::exceeds(value, detail::times(largest, 1.125f));
    return {detail::limit_magnitude(value, largest), is_close};
  }

  const detail::Stream& input_;
  detail::ScalePlace<Format> scales_;
  StripReader<Order, Format::kWidth, kStripLen> codes_;
  float tensor_scale_;
};

}  // namespace warpbits
