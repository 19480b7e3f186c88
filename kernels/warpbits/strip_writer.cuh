// StripWriter, with which each thread writes fixed-width items straight from its registers to
// global memory.
#pragma once

#include <warpbits/detail/index.cuh>
#include <warpbits/detail/strip_place.cuh>
#include <warpbits/thread_writer.cuh>

namespace warpbits {

// Writes `item_count` items of `Width` bits each, in strips of `Count` items. It gives the same
// stream as `BlockWriter::write_fixed`. A strip must be a whole number of bytes, the output must
// start on a byte boundary, and it must not have segments.
//
// It uses no shared memory, no barrier and no shuffle. So any thread can write any strip on its
// own, in divergent code and in a block of any shape. It is fastest if a strip is a multiple of 32
// bits, the stream starts at a multiple of 16 bytes in memory, and the output has no index.
//
// Each strip must be written exactly once. With no items, strip 0 must still be written. A launch
// that writes only one of the first and the last strip fails with kUnfinished, but a missing strip
// between them is not detected.
template <class Order, int Width, int Count>
class StripWriter {
  static_assert(Width >= 1 && Width <= 32, "make the width from 1 to 32 bits");
  static_assert(Count >= 1 && Count <= 1024 / Width, "give a strip from 1 field to 1,024 bits");
  static_assert(Width * Count % 8 == 0,
                "make a strip a whole number of bytes, such as a multiple of 8 fields");
  using Place = detail::StripPlace<Width, Count>;
  using Words = detail::Words<Order>;
  static constexpr int kBytes = Place::kBits / 8;
  static constexpr int kWords = (kBytes + 3) / 4;
  static constexpr int kUnitBytes = detail::unit_bytes(Place::kBits);

 public:
  WARPBITS_DEVICE StripWriter(const Output& output, u64 item_count)
      : StripWriter(output, item_count, 0) {}
  // The writer keeps a reference to the Output, which therefore cannot be a temporary.
  StripWriter(const Output&&, u64) = delete;

  // Writes strip number `index`, which starts with item `index * Count`. `emit(bits, i)` runs once
  // for each of the strip's items that is before `item_count`, and must write exactly `Width` bits
  // to `bits`, a ThreadWriter. A strip past the last one is ignored.
  template <class Emit>
  WARPBITS_DEVICE void write(u64 index, Emit emit) const {
    u32 words[kWords] = {};
    if (place_.is_direct(index)) {
      gather(index, Count, emit, words);
      write_directly(index, words);
    } else {
      gather(index, place_.size(index), emit, words);
      write_carefully(index, words);
    }
  }

 private:
  template <class, class>
  friend class GroupWriter;
  WARPBITS_DEVICE StripWriter(const Output& output, u64 item_count, u64 trailer_bits)
      : output_(output), place_(output, item_count, kUnitBytes, !output_.index, trailer_bits) {}

  // Like `write`, for a strip whose item `i` is `code(i)`. A code must have zeros above its width,
  // and be zero if there is no such item. Codes can then be added to their words, with no masks.
  template <class Code>
  WARPBITS_DEVICE void write_codes(u64 index, Code code) const {
    u32 words[kWords] = {};
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      const int word = i * Width / 32, phase = i * Width % 32, excess = phase + Width - 32;
      if (Words::kLowHalfFirst || excess <= 0) {
        const u32 unit = 1u << (Words::kLowHalfFirst ? phase : -excess);
        words[word] = detail::multiply_add(code(i), unit, words[word]);
      } else {
        words[word] |= code(i) >> excess;
      }
      if (excess <= 0) continue;
      words[detail::smaller(word + 1, kWords - 1)] =
          Words::kLowHalfFirst ? code(i) >> (32 - phase) : code(i) << (32 - excess);
    }
#pragma unroll
    for (u32& word : words) word = Words::memory(word);
    place_.is_direct(index) ? write_directly(index, words) : write_carefully(index, words);
  }

  // Collects the strip's first `size` items in `words`, in the byte order of memory.
  template <class Emit>
  WARPBITS_DEVICE void gather(u64 index, int size, Emit& emit, u32 (&words)[kWords]) const {
    detail::Verdict verdict;
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      if (i >= size) continue;
      detail::GroupSink<Order> item;
      ThreadWriter<Order, detail::GroupSink<Order>> bits(item, verdict);
      verdict.begin_item(i);
      emit(bits, i);
      verdict.note_if(item.bit_count != Width, Fault::kBitCountChanged);
      const int word = i * Width / 32, phase = i * Width % 32;
      words[word] |= Words::later(item.word, phase);
      if (phase + Width > 32) {
        words[detail::smaller(word + 1, kWords - 1)] = Words::earlier(item.word, 32 - phase);
      }
    }
    verdict.submit(output_, index * Count);
#pragma unroll
    for (u32& word : words) word = Words::memory(word);
  }

  WARPBITS_DEVICE void write_directly(u64 index, const u32 (&words)[kWords]) const {
    using Unit = detail::Unit<kUnitBytes>;
    Unit units[kBytes / kUnitBytes];
    memcpy(units, words, kBytes);
    Unit* destination = reinterpret_cast<Unit*>(place_.first_byte() + index * kBytes);
#pragma unroll
    for (int unit = 0; unit < kBytes / kUnitBytes; ++unit) destination[unit] = units[unit];
  }

  WARPBITS_DEVICE void write_carefully(u64 index, const u32 (&words)[kWords]) const {
    const u64 start = place_.locate(index, Fault::kOutputTooSmall);
    if (start == detail::kNowhere) return;
    if (start % 8 != 0) return detail::report(output_, Fault::kStartInsideByte);
    const bool is_first = index == 0, is_last = index == place_.last_strip();
    const u64 end = start + place_.size(index) * Width;
    // The stream's last word is completed with zeros.
    const int byte_len = is_last ? (end + 31) / 32 * 4 - start / 8 : kBytes;
    u8* bytes = reinterpret_cast<u8*>(output_.words) + start / 8;
#pragma unroll
    for (int byte = 0; byte < kBytes + 3; ++byte) {
      const u32 word = byte < kBytes ? words[detail::smaller(byte / 4, kWords - 1)] : 0;
      if (byte < byte_len) bytes[byte] = static_cast<u8>(word >> byte % 4 * 8);
    }
    if (output_.index) write_index(index, start, end);
    if (is_first || is_last) detail::count_first_or_last_tile(output_, is_first, is_last);
  }

  // Stores the index entry of an item of this strip, if one has an entry, and that of the end.
  WARPBITS_DEVICE void write_index(u64 index, u64 start, u64 end) const {
    const u64 end_entry = detail::index_entry(output_, place_.field_count());
    if (end_entry >= output_.index_len) {
      return detail::report(output_, Fault::kIndexTooSmall, end_entry + 1);
    }
    const u64 entry = detail::index_entry(output_, index * Count);
    const u64 offset = start + ((entry << detail::index_shift(output_)) - index * Count) * Width;
    if (offset < end) output_.index[entry] = offset;
    if (index == place_.last_strip()) output_.index[end_entry] = end;
  }

  const detail::Stream& output_;
  Place place_;
};

}  // namespace warpbits
