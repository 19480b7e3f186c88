// Output and Input, the kernel arguments that describe a stream to write or to read. Everything
// here works on the host and the device.
#pragma once

#include <warpbits/detail/launch.cuh>

namespace warpbits {

namespace detail {
class Argument;
}

// How the stream is padded after each segment. Boundaries are counted from bit 0 of the stream.
class Padding {
 public:
  // No padding. The segments then serve only to report their offsets.
  static WARPBITS_HOST_DEVICE constexpr Padding none() { return {0, false}; }
  // Pads with zeros up to the next multiple of 8 bits (`byte`) or of 32 bits (`word`).
  static WARPBITS_HOST_DEVICE constexpr Padding byte() { return {3, false}; }
  static WARPBITS_HOST_DEVICE constexpr Padding word() { return {5, false}; }

  // Pads with zeros up to the next multiple of `unit_bits`, which must be a power of two up to
  // 2^20. Any other number fails the launch. Over 32, the kernel needs `PaddingUnits::kAny`.
  static WARPBITS_HOST_DEVICE constexpr Padding to_multiple_of(u64 unit_bits) {
    u16 shift = 0;
    while (shift <= detail::kMaxPaddingShift && 1ull << shift != unit_bits) ++shift;
    return {shift, false};
  }

  // Returns a copy that pads with ones.
  WARPBITS_HOST_DEVICE constexpr Padding with_ones() const { return {unit_shift_, true}; }

 private:
  friend detail::Argument;
  WARPBITS_HOST_DEVICE constexpr Padding(u16 unit_shift, bool ones)
      : unit_shift_(unit_shift), ones_(ones) {}

  u16 unit_shift_;
  bool ones_;
};

// The number of 64-bit cells of state that a launch of `tile_count` tiles needs.
WARPBITS_HOST_DEVICE constexpr u64 state_len(u64 tile_count) {
  return detail::kStatusCells + detail::kTicketCells +
         detail::kRoomyTileCells * detail::larger(tile_count, 1ull);
}

// The number of 64-bit entries in the index of `item_count` items.
WARPBITS_HOST_DEVICE constexpr u64 index_len(u64 item_count) {
  return (item_count ? ((item_count - 1) >> detail::kIndexShift) + 1 : 0) + 1;
}

// The same for items in a variable-length code, whose index also holds the length of each run.
WARPBITS_HOST_DEVICE constexpr u64 code_index_len(u64 item_count) {
  constexpr u64 kEntryItems = detail::kRunItems * detail::kRunsPerEntry;
  return index_len(item_count) + (item_count ? (item_count - 1) / kEntryItems + 1 : 0);
}

namespace detail {

// The base of Output and Input. Its `set_` functions are public in both.
class Argument {
 public:
  // Gives the stream an index, which a writer fills and a reader uses. It has `len` 64-bit entries
  // in device memory. `len` must be at least `index_len`, or `code_index_len` for variable-length
  // codes. The entries need not be cleared before a write.
  WARPBITS_HOST_DEVICE void set_index(void* entries, u64 len) {
    stream_.index = static_cast<u64*>(entries);
    stream_.index_len = len;
  }

  // Divides the items into segments of `len` items each. The last may be shorter.
  WARPBITS_HOST_DEVICE void set_equal_segments(u64 len, Padding padding) {
    set_segment_ends(nullptr, 0, padding);
    stream_.segment_len = len;
  }

  // Divides the items into `count` segments of any lengths. `ends` points to a 64-bit number for
  // each segment, in device memory: the index of the item after its last. The ends must not
  // decrease, and the last must equal the item count.
  WARPBITS_HOST_DEVICE void set_segment_ends(const void* ends, u64 count, Padding padding) {
    const bool is_wide = padding.unit_shift_ > 5;
    if (is_known_version(stream_)) stream_.version = is_wide ? kWidePaddingVersion : kVersion;
    stream_.padding_unit = is_wide ? padding.unit_shift_ : 1 << padding.unit_shift_;
    stream_.padding_ones = padding.ones_;
    stream_.segment_len = 0;
    stream_.segment_ends = static_cast<const u64*>(ends);
    stream_.segment_count = count;
  }

  // This conversion is for use inside the headers.
  WARPBITS_HOST_DEVICE operator const Stream&() const { return stream_; }

 protected:
  Argument() = default;

  // `state` holds the launch's Status, followed by its scratch.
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

// The kernel argument for a stream to write. Get one from a `Scratch`, in the Rust crate or in
// `host.cuh`. It serves one launch.
struct Output final : detail::Argument {
  Output() = default;

  // Makes an Output inside a kernel, for hosts such as CuPy that can pass only pointers and
  // numbers. `state` points to `state_len` 64-bit cells, which must be zeroed before each launch.
  // The function `state_len` says how many a launch needs, and there must never be fewer than
  // `state_len(0)`. After the launch, cell 0 is the stream's length in bits, and cell 1 is zero
  // unless there was a fault.
  WARPBITS_HOST_DEVICE Output(u32* words, u64 word_count, void* state, u64 state_len)
      : Argument(words, word_count * 32, state, state_len) {}

  // Asks a SegmentWriter to store the bit offset of each segment's start, and then that of the end.
  // `offsets` points to `len` 64-bit cells in device memory.
  WARPBITS_HOST_DEVICE void set_segment_offsets(void* offsets, u64 len) {
    stream_.segment_offsets = static_cast<u64*>(offsets);
    stream_.segment_offsets_len = len;
  }
};

// The kernel argument for a stream to read. Like an Output, it comes from a `Scratch` and serves
// one launch. The stream is read in whole 32-bit words, so its memory must reach to the end of the
// word that holds its last bit.
struct Input final : detail::Argument {
  Input() = default;

  // Makes an Input inside a kernel. `state` and `state_len` are as for an Output.
  WARPBITS_HOST_DEVICE Input(const u32* words, u64 bit_len, void* state, u64 state_len)
      : Argument(const_cast<u32*>(words), bit_len, state, state_len) {}
};

}  // namespace warpbits
