// GroupWriter, with which threads scale, round and write a group layout straight from their
// registers.
#pragma once

#include <warpbits/detail/groups/scale_place.cuh>
#include <warpbits/groups.cuh>
#include <warpbits/lanes.cuh>
#include <warpbits/strip_writer.cuh>

namespace warpbits {

// Writes `item_count` values in `Format`, one of the types in `groups.cuh`, in strips of 32 values.
// It gives the library's stream for that layout. The output must start on a multiple of 32 bits,
// and must not have segments or an index.
//
// It uses no shared memory and no barrier. With groups of up to 32 values, any thread can write any
// strip on its own. A longer group is shared by neighbouring lanes. All 32 lanes of a warp must
// then call `write` together, and lane `k` must have strip `32 * n + k`.
//
// As with a StripWriter, each strip must be written exactly once, and strip 0 even with no values.
template <class Order, class Format>
class GroupWriter {
  using Codes = typename Format::Codes;
  static constexpr int kStripLen = Format::kStripLen;
  static constexpr int kPartLen = Format::kPartLen;
  static constexpr int kLanes = Format::kLen / kPartLen;
  static constexpr u32 kInfinity = 0x7f800000;

 public:
  // `tensor_scale` is for Nvfp4 alone, and must be from 2^-120 to 2^115.
  WARPBITS_DEVICE GroupWriter(const Output& output, u64 item_count, float tensor_scale = 1)
      : output_(output),
        scales_(output, item_count),
        codes_(output, item_count, scales_.trailer_bits()),
        tensor_scale_(tensor_scale) {}
  // The writer keeps a reference to the Output, which therefore cannot be a temporary.
  GroupWriter(const Output&&, u64, float = 1) = delete;

  // Writes strip number `index`, which starts with value `32 * index`. T is float, __half or
  // __nv_bfloat16. Values from `item_count` on are ignored.
  template <class T>
  WARPBITS_DEVICE void write(u64 index, const T (&values)[kStripLen]) const {
    static_assert(sizeof(detail::Computed<T>) == 4 && !detail::kIsInteger<T>,
                  "pass float, __half or __nv_bfloat16");
    if (!scales_.starts_on_word()) return detail::report(output_, Fault::kStartInsideWord);
    const int size = codes_.place_.size(index);
    u32 parts[Format::kParts][kPartLen];
#pragma unroll
    for (int part = 0; part < Format::kParts; ++part) {
#pragma unroll
      for (int i = 0; i < kPartLen; ++i)
        parts[part][i] = to_bits(number(values, part * kPartLen + i));
      encode(index, part, size - part * kPartLen, parts[part]);
    }
    codes_.write_codes(index, [&](int i) { return parts[i / kPartLen][i % kPartLen]; });
  }

 private:
  // Taking a 16-bit float from the word that it shares spares the instruction that would extract
  // it.
  template <class T>
  static WARPBITS_DEVICE float number(const T (&values)[kStripLen], int i) {
    if constexpr (detail::kIsHalf<T>) {
      u32 pair;
      memcpy(&pair, values + i / 2 * 2, sizeof(pair));
      return detail::number_in<detail::kHalfMantissaBits<T>>(pair, i % 2);
    } else {
      return values[i];
    }
  }

  // Replaces the bit patterns of one part's floats by their codes, and stores the group's scale.
  // Only the first `size` of them are values of the array.
  WARPBITS_DEVICE void encode(u64 strip, int part, int size, u32 (&items)[kPartLen]) const {
    Extremes own;
#pragma unroll
    for (int i = 0; i < kPartLen; ++i) own.add(bit_cast<float>(items[i]));
    const bool is_plain = detail::likely(size >= kPartLen && own.is_within_limit());
    // In the rare case, these have a bit for each item that is past the limit, for each NaN, and
    // for each sign. Keeping the items themselves would take too many registers from the usual
    // case.
    u32 specials = 0, nans = 0, signs = 0;
    if (!is_plain) {
      own = {};
      u32 misfit = kPartLen;
#pragma unroll
      for (int i = 0; i < kPartLen; ++i) {
        const float number = bit_cast<float>(items[i]);
        const bool is_special = !is_within_limit(number);
        if (i < size && !is_special) own.add(number);
        detail::lower_if(is_special & !Codes::encode_special(number).fits, misfit, i);
        detail::set_bits_if(is_special, specials, 1u << i);
        detail::set_bits_if(detail::magnitude_bits(number) > kInfinity, nans, 1u << i);
        detail::set_bits_if(items[i] >> 31, signs, 1u << i);
      }
      if (static_cast<int>(misfit) < detail::smaller(size, +kPartLen)) {
        detail::report(output_, Fault::kValueDoesNotFit,
                       strip * kStripLen + part * kPartLen + misfit);
      }
    }

    const auto scaling = own.scaling(tensor_scale_);
    if (strip % kLanes == 0) store(detail::group_of<Format>(strip, part), scaling.stored);
#pragma unroll
    for (int i = 0; i < kPartLen; ++i) {
      float number = bit_cast<float>(items[i]);
      if (Format::kHasMinimum) number = detail::plus(number, Format::negated(scaling.minimum));
      items[i] = Codes::encode(detail::times(number, scaling.factor));
    }
    if (is_plain) return;
#pragma unroll
    for (int i = 0; i < kPartLen; ++i) {
      const u32 special = kInfinity | (nans >> i & 1) | signs >> i << 31;
      if (specials >> i & 1) items[i] = Codes::encode_special(bit_cast<float>(special)).value;
      if (i >= size) items[i] = 0;
    }
  }

  static WARPBITS_DEVICE bool is_within_limit(float number) {
    return detail::magnitude_bits(number) <= to_bits(+Format::kLimit);
  }

  // The lowest and the highest of some floats or, with no minimum, only their largest magnitude.
  //
  // They are found from the extremes of the floats' patterns, as integers, so that no compiler flag
  // can affect them. As unsigned numbers, the negative floats come last, in order of magnitude.
  class Extremes {
   public:
    WARPBITS_DEVICE void add(float number) {
      largest_signed_ = detail::larger(largest_signed_, bit_cast<i32>(number));
      largest_ = detail::larger(largest_, to_bits(number));
      if constexpr (Format::kHasMinimum) least_ = detail::smaller(least_, to_bits(number));
    }

    WARPBITS_DEVICE bool is_within_limit() const {
      return largest_magnitude() <= bit_cast<i32>(+Format::kLimit);
    }

    // Joins the extremes of the group's lanes, and chooses its scale.
    WARPBITS_DEVICE typename Format::Scaling scaling(float tensor_scale) const {
      i32 lowest = 0, highest = largest_magnitude();
      if constexpr (Format::kHasMinimum) {
        const bool is_empty = least_ > largest_;
        lowest = min_of_lanes<kLanes>(is_empty ? 0x7fffffff
                                               : flipped(largest_ >> 31 ? largest_ : least_));
        highest = flipped(largest_signed_ >= 0 ? largest_signed_ : least_);
        if (is_empty) highest = ~0x7fffffff;
      }
      highest = max_of_lanes<kLanes>(highest);
      return Format::choose(bit_cast<float>(flipped(lowest)), bit_cast<float>(flipped(highest)),
                            tensor_scale);
    }

   private:
    WARPBITS_DEVICE i32 largest_magnitude() const {
      return detail::larger<i32>(largest_signed_, largest_ & 0x7fffffff);
    }

    // Flipping a negative float's magnitude gives an integer with the same order, and back.
    static WARPBITS_DEVICE i32 flipped(i32 bits) { return bits ^ (bits >> 31 & 0x7fffffff); }

    i32 largest_signed_ = ~0x7fffffff;
    u32 largest_ = 0;
    u32 least_ = ~0u;
  };

  WARPBITS_DEVICE void store(u64 group, const typename Format::Stored (&stored)[2]) const {
    auto* const entries = scales_.entries(group);
    if (!entries) return;
#pragma unroll
    for (int entry = 0; entry < Format::kEntries; ++entry) entries[entry] = stored[entry];
    if (group + 1 == scales_.group_count()) scales_.pad();
  }

  const detail::Stream& output_;
  detail::ScalePlace<Format> scales_;
  StripWriter<Order, Format::kWidth, kStripLen> codes_;
  float tensor_scale_;
};

}  // namespace warpbits
