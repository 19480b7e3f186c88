// Finds where a strip lies in its stream, for StripReader and StripWriter.
//
// A strip takes the *direct path* if it is neither the first nor the last, the stream starts at an
// aligned address, and the launch has no fault. All of that is folded into one limit, so that a
// strip needs only one comparison. Any other strip takes the *careful path*, which makes each check
// separately and updates the launch's status.
#pragma once

#include <warpbits/detail/placement.cuh>

namespace warpbits::detail {

// `Bytes` bytes that one instruction loads or stores.
template <int Bytes>
using Unit = Conditional<Bytes == 16, Vector, Unsigned<Bytes>>;

// The largest unit, in bytes, that divides a strip of `bits` bits. It is 1 if none does.
WARPBITS_HOST_DEVICE constexpr int unit_bytes(int bits) {
  return larger(smaller(bits & -bits, 128) / 8, 1);
}

template <int Width, int Count>
class StripPlace {
 public:
  static constexpr u32 kBits = Width * Count;

  // The direct path needs the stream to start at a multiple of `alignment` bytes in memory. If
  // `allows_direct` is false, no strip takes it. The launch ends `trailer_bits` after the fields.
  WARPBITS_DEVICE StripPlace(const Stream& stream, u64 field_count, u32 alignment,
                             bool allows_direct, u64 trailer_bits)
      : stream_(stream),
        field_count_(smaller(field_count, +kMaxBits)),
        trailer_bits_(trailer_bits) {
    const Extent extent(stream);
    first_byte_ = reinterpret_cast<u8*>(stream.words) + extent.start_bit / 8;
    const bool is_aligned =
        (extent.start_bit % 8 | reinterpret_cast<u64>(first_byte_) % alignment) == 0;
    const bool is_direct = allows_direct & is_aligned & (stream.version == kVersion) &
                           !stream.padding_unit & (end_bit(extent) <= extent.bit_limit);
    direct_count_ = is_direct ? larger(last_strip(), 1ull) - 1 : 0;
    whole_count_ = is_direct ? field_count_ / Count : 0;
  }

  WARPBITS_DEVICE bool is_direct(u64 strip) const { return likely(strip - 1 < direct_count_); }

  // Like `is_direct`, but also true of the first strip, and of the last if it has all its fields.
  // A reader may load those directly too, if it then calls `locate` to record the launch's end.
  WARPBITS_DEVICE bool is_whole(u64 strip) const { return likely(strip < whole_count_); }

  // The address at which the launch starts, for the direct path.
  WARPBITS_DEVICE u8* first_byte() const { return first_byte_; }

  WARPBITS_DEVICE u64 field_count() const { return field_count_; }

  // With no fields there is still one strip, because some thread must record the stream's end.
  WARPBITS_DEVICE u64 last_strip() const { return (larger(field_count_, 1ull) - 1) / Count; }

  // The number of fields that a strip has.
  WARPBITS_DEVICE int size(u64 strip) const {
    return strip > last_strip() ? 0 : smaller<u64>(field_count_ - strip * Count, Count);
  }

  // The start of the careful path. It returns the strip's first bit, or kNowhere if there is no
  // such strip or the launch has a fault. `if_past_limit` is the fault for a stream that cannot
  // hold all the fields.
  WARPBITS_DEVICE u64 locate(u64 strip, Fault if_past_limit) const {
    if (!is_known_version(stream_)) return refuse(Fault::kWrongVersion);
    if (stream_.padding_unit) return refuse(Fault::kNeedsSegments);
    const Extent extent(stream_);
    if (extent.start_bit == kNowhere || strip > last_strip()) return kNowhere;
    const u64 end = end_bit(extent);
    if (strip == 0 || strip == last_strip() || end > extent.bit_limit) {
      store_relaxed(&stream_.status->end_bit, end);
    }
    return end <= extent.bit_limit ? extent.start_bit + strip * kBits : refuse(if_past_limit);
  }

  WARPBITS_DEVICE u64 refuse(Fault fault, u64 index = 0) const {
    report(stream_, fault, index);
    return kNowhere;
  }

 private:
  WARPBITS_DEVICE u64 end_bit(const Extent& extent) const {
    return saturating_add(extent.start_bit, field_count_ * Width + trailer_bits_);
  }

  const Stream& stream_;
  u64 field_count_;
  u64 trailer_bits_;
  u8* first_byte_;
  // Strips 1 to `direct_count_` take the direct path.
  u64 direct_count_;
  u64 whole_count_;
};

}  // namespace warpbits::detail
