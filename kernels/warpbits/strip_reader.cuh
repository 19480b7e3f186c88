// StripReader, with which each thread reads fixed-width fields straight from global memory into its
// registers.
#pragma once

#include <warpbits/detail/strip_place.cuh>
#include <warpbits/strip.cuh>

namespace warpbits {

// Views the input, from its start bit, as `field_count` fields of `Width` bits, and divides them
// into strips of `Count` fields. The input must not have segments.
//
// It uses no shared memory, no barrier and no shuffle. So any thread can read any strip on its own,
// in divergent code and in a block of any shape. It is fastest if a strip is a multiple of 32 bits,
// and the stream starts at a multiple of 16 bytes in memory.
template <class Order, int Width, int Count>
class StripReader {
  using Place = detail::StripPlace<Width, Count>;
  using Words = detail::Words<Order>;
  static constexpr int kUnitBytes = detail::larger(detail::unit_bytes(Place::kBits), 4);

 public:
  using Strip = warpbits::Strip<Order, Width, Count>;

  WARPBITS_DEVICE StripReader(const Input& input, u64 field_count)
      : StripReader(input, field_count, 0) {}
  // The reader keeps a reference to the Input, which therefore cannot be a temporary.
  StripReader(const Input&&, u64) = delete;

  // Returns strip number `index`, which starts with field `index * Count`. Fields from
  // `field_count` on read as zeros. If the stream is too short for `field_count` fields, every
  // field reads as zero and the launch fails.
  //
  // Reading the first or the last strip sets the launch's end to that of the last field.
  WARPBITS_DEVICE Strip read(u64 index) const {
    return place_.is_direct(index) ? read_directly(index) : read_carefully(index);
  }

  // Reads strips `first`, `first + stride` and so on, with one check for all of them. All the loads
  // start together, so they wait for memory only once.
  template <int Strips>
  WARPBITS_DEVICE void read(u64 first, u32 stride, Strip (&strips)[Strips]) const {
    const u64 last = first + u64{stride} * (Strips - 1);
    if (place_.is_whole(first) && place_.is_whole(last)) {
#pragma unroll
      for (int i = 0; i < Strips; ++i) strips[i] = read_directly(first + u64{stride} * i);
      if (first == 0 || last == place_.last_strip()) place_.locate(0, Fault::kStreamTooShort);
      return;
    }
    // The rare path has one copy of the careful code, and no run-time index into `strips`.
#pragma unroll 1
    for (int next = 0; next < Strips; ++next) {
#pragma unroll
      for (int i = 1; i < Strips; ++i) strips[i - 1] = strips[i];
      strips[Strips - 1] = read_carefully(detail::saturating_add(first, u64{stride} * next));
    }
  }

 private:
  template <class, class>
  friend class GroupReader;
  WARPBITS_DEVICE StripReader(const Input& input, u64 field_count, u64 trailer_bits)
      : input_(input), place_(input, field_count, kUnitBytes, true, trailer_bits) {}

  WARPBITS_DEVICE Strip read_directly(u64 index) const {
    Strip strip;
    if constexpr (Place::kBits % 32 == 0) {
      using Unit = detail::Unit<kUnitBytes>;
      constexpr int kUnits = Place::kBits / 8 / kUnitBytes;
      const Unit* source = reinterpret_cast<const Unit*>(place_.first_byte()) + index * kUnits;
      Unit units[kUnits];
#pragma unroll
      for (int unit = 0; unit < kUnits; ++unit) units[unit] = source[unit];
      memcpy(strip.words_, units, sizeof(units));
#pragma unroll
      for (u32& word : strip.words_) word = Words::memory(word);
    } else {
      const u32* words = reinterpret_cast<const u32*>(place_.first_byte());
      load(words, index * Place::kBits, Place::kBits, strip.words_);
    }
    return strip;
  }

  WARPBITS_DEVICE Strip read_carefully(u64 index) const {
    Strip strip;
    const u64 start = place_.locate(index, Fault::kStreamTooShort);
    const int bit_count = place_.size(index) * Width;
    if (start == detail::kNowhere || bit_count == 0) return strip;
    load(input_.words, start, bit_count, strip.words_);
#pragma unroll
    for (int word = 0; word < Strip::kWords; ++word) {
      const int kept = detail::smaller(detail::larger(bit_count - 32 * word, 0), 32);
      strip.words_[word] &= Words::from_field(~0u, kept);
    }
    return strip;
  }

  // Loads `bit_count` bits, which must not be zero, from bit `start` of `words`. It reads only the
  // words that hold them.
  static WARPBITS_DEVICE void load(const u32* words, u64 start, u32 bit_count,
                                   u32 (&fields)[Strip::kWords]) {
    words += start / 32;
    const u32 phase = start % 32;
    u32 current = Words::memory(words[0]);
#pragma unroll
    for (u32 word = 1; word <= Strip::kWords; ++word) {
      const u32 next = 32 * word < phase + bit_count ? Words::memory(words[word]) : 0;
      fields[word - 1] = Words::window(current, next, phase);
      current = next;
    }
  }

  const detail::Stream& input_;
  Place place_;
};

}  // namespace warpbits
