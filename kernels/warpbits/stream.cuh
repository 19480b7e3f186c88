// A kernel's argument for each stream that it writes or reads, on the host and the device.
#pragma once

#include <warpbits/detail/launch.cuh>

namespace warpbits {

namespace detail {
class Argument;
}

// The fill after each segment, up to a boundary counted from stream bit 0.
class Padding {
 public:
  // No padding: segments only report their offsets.
  static WARPBITS_HOST_DEVICE constexpr Padding none() { return {1, false}; }
  // Zeros up to the next multiple of 8 bits, and of 32.
  static WARPBITS_HOST_DEVICE constexpr Padding byte() { return {8, false}; }
  static WARPBITS_HOST_DEVICE constexpr Padding word() { return {32, false}; }

  // The same boundary, reached with ones.
  WARPBITS_HOST_DEVICE constexpr Padding with_ones() const { return {unit_bits_, true}; }

 private:
  friend detail::Argument;
  WARPBITS_HOST_DEVICE constexpr Padding(u16 unit_bits, bool ones)
      : unit_bits_(unit_bits), ones_(ones) {}

  u16 unit_bits_;
  bool ones_;
};

// How many 64-bit cells of state a launch of `tile_count` tiles needs.
WARPBITS_HOST_DEVICE constexpr u64 state_len(u64 tile_count) {
  return detail::kStatusCells + detail::kTicketCells +
         detail::kRoomyTileCells * detail::larger(tile_count, 1ull);
}

// How many 64-bit entries the index of `item_count` items has, and that of as many codes.
WARPBITS_HOST_DEVICE constexpr u64 index_len(u64 item_count) {
  return (item_count ? ((item_count - 1) >> detail::kIndexShift) + 1 : 0) + 1;
}

WARPBITS_HOST_DEVICE constexpr u64 code_index_len(u64 item_count) {
  constexpr u64 kEntryItems = detail::kRunItems * detail::kRunsPerEntry;
  return index_len(item_count) + (item_count ? (item_count - 1) / kEntryItems + 1 : 0);
}

namespace detail {

// The calls that Output and Input share.
class Argument {
 public:
  // `len` 64-bit entries: at least `index_len`, or `code_index_len` for variable-length codes. A
  // write needs no clearing of them.
  WARPBITS_HOST_DEVICE void set_index(void* entries, u64 len) {
    stream_.index = static_cast<u64*>(entries);
    stream_.index_len = len;
  }

  // Segments of `len` items each; the last may be shorter.
  WARPBITS_HOST_DEVICE void set_equal_segments(u64 len, Padding padding) {
    set_segment_ends(nullptr, 0, padding);
    stream_.segment_len = len;
  }

  // `count` 64-bit numbers: the item after the last of each segment.
  WARPBITS_HOST_DEVICE void set_segment_ends(const void* ends, u64 count, Padding padding) {
    stream_.padding_unit = padding.unit_bits_;
    stream_.padding_ones = padding.ones_;
    stream_.segment_len = 0;
    stream_.segment_ends = static_cast<const u64*>(ends);
    stream_.segment_count = count;
  }

  // For the headers themselves.
  WARPBITS_HOST_DEVICE operator const Stream&() const { return stream_; }

 protected:
  Argument() = default;

  // Takes the status and the scratch from one array.
  WARPBITS_HOST_DEVICE Argument(u32* words, u64 capacity_bits, void* state, u64 state_len) {
    constexpr u64 kFixedCells = kStatusCells + kTicketCells;
    stream_.host_reads_fault_only = 1;
    stream_.words = words;
    stream_.capacity_bits = capacity_bits;
    stream_.status = static_cast<Status*>(state);
    stream_.scratch = static_cast<u64*>(state) + kStatusCells;
    stream_.tile_cells = larger(state_len, kFixedCells) - kFixedCells;
  }

  Stream stream_;
};

}  // namespace detail

// A stream to write. The Rust crate and `host.cuh` make one to pass as a kernel argument.
struct Output final : detail::Argument {
  Output() = default;

  // For hosts that can pass only pointers and numbers. `state` is `state_len` 64-bit cells, at
  // least `state_len(0)`, zeroed before each launch. Afterwards cell 0 is the length in bits, and
  // cell 1 is zero unless there was a fault.
  WARPBITS_HOST_DEVICE Output(u32* words, u64 word_count, void* state, u64 state_len)
      : Argument(words, word_count * 32, state, state_len) {}

  // `len` 64-bit cells for a write to fill: one for each segment's start, and one for the end.
  WARPBITS_HOST_DEVICE void set_segment_offsets(void* offsets, u64 len) {
    stream_.segment_offsets = static_cast<u64*>(offsets);
    stream_.segment_offsets_len = len;
  }
};

// A stream to read. Its words reach at least to the end of the word that holds its last bit.
struct Input final : detail::Argument {
  Input() = default;

  // See `Output`.
  WARPBITS_HOST_DEVICE Input(const u32* words, u64 bit_len, void* state, u64 state_len)
      : Argument(const_cast<u32*>(words), bit_len, state, state_len) {}
};

}  // namespace warpbits
