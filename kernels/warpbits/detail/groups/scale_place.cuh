// Finds the scales in a stream of groups. They follow all the codes, from the next 32-bit word on.
#pragma once

#include <warpbits/detail/placement.cuh>

namespace warpbits::detail {

template <class Format>
class ScalePlace {
 public:
  using Stored = typename Format::Stored;

  WARPBITS_DEVICE ScalePlace(const Stream& stream, u64 item_count) {
    const Extent extent(stream);
    const u64 count = smaller(item_count, +kMaxBits), code_bits = count * Format::kWidth;
    const u64 code_words = (code_bits + 31) / 32;
    group_count_ = (count + Format::kLen - 1) / Format::kLen;
    trailer_bits_ = 32 * code_words - code_bits + 8 * byte_len();
    const u64 end_bit = saturating_add(extent.start_bit, code_bits + trailer_bits_);
    starts_on_word_ = extent.start_bit % 32 == 0;
    const bool fits = starts_on_word_ & (stream.version == kVersion) & !stream.padding_unit &
                      (end_bit <= extent.bit_limit);
    is_followed_ = fits & (extent.bit_limit - end_bit >= 32);
    scales_ = fits ? reinterpret_cast<Stored*>(stream.words + extent.start_bit / 32 + code_words)
                   : nullptr;
  }

  // The bits from the end of the codes to the end of the scales.
  WARPBITS_DEVICE u64 trailer_bits() const { return trailer_bits_; }
  WARPBITS_DEVICE u64 group_count() const { return group_count_; }
  WARPBITS_DEVICE bool starts_on_word() const { return starts_on_word_; }
  // Whether the stream goes on for a word or more after the scales.
  WARPBITS_DEVICE bool is_followed() const { return is_followed_; }

  // The entries of a group. It is null if there is no such group, or if the stream cannot be used.
  WARPBITS_DEVICE Stored* entries(u64 group) const {
    return scales_ && group < group_count_ ? scales_ + group * Format::kEntries : nullptr;
  }

  // Completes the last word with zeros.
  WARPBITS_DEVICE void pad() const {
    u8* const bytes = reinterpret_cast<u8*>(scales_);
#pragma unroll
    for (int extra = 0; extra < 3; ++extra) {
      if (extra < static_cast<int>((0 - byte_len()) % 4)) bytes[byte_len() + extra] = 0;
    }
  }

 private:
  WARPBITS_DEVICE u64 byte_len() const { return group_count_ * Format::kEntries * sizeof(Stored); }

  Stored* scales_;
  u64 group_count_;
  u64 trailer_bits_;
  bool starts_on_word_;
  bool is_followed_;
};

// The group that holds a part of a strip.
template <class Format>
WARPBITS_DEVICE u64 group_of(u64 strip, int part) {
  return Format::kParts > 1 ? smaller(strip, +kMaxBits) * Format::kParts + part
                            : strip / (Format::kLen / Format::kPartLen);
}

}  // namespace warpbits::detail
