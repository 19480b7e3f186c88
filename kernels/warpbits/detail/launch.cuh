// The structs through which the host describes a stream to a kernel, and the kernel reports its
// result. The host and the device share these definitions, and `src/gpu/abi.rs` mirrors them.
#pragma once

#include <warpbits/fault.cuh>

namespace warpbits::detail {

constexpr u32 kVersion = 1;
// The version of a stream whose padding unit is over 32 bits. Kernels that cannot pad so far, those
// built with the first release's headers among them, refuse it.
constexpr u32 kWidePaddingVersion = 2;
constexpr u32 kMaxPaddingShift = 20;

// An invalid bit offset, which stands for "no position".
constexpr u64 kNowhere = ~0ull;

// The result of a launch, in device memory. All zeros is a fresh status that starts at bit 0.
struct Status {
  // The bit at which the launch ended, or would have ended if there had been room.
  u64 end_bit;
  // Zero, or the complement of a `fault_key`. An atomic maximum then keeps the fault with the
  // lowest rank and index.
  u64 fault;
  // The bit at which the launch starts. It is separate from `end_bit` because blocks may still read
  // it after the last tile has stored the end. It is kNowhere if this launch continues one that
  // failed: then no tile fits, and nothing is written or reported.
  u64 start_bit;
  // When reading what an earlier launch wrote: the bits of `capacity_bits` that it did not fill.
  u64 unwritten_bits;
  // How many times the first tile and the last tile have been processed. If these differ, a launch
  // had too few blocks.
  u64 first_tile_runs;
  u64 last_tile_runs;
  u64 reserved[10];
};

constexpr int kStatusCells = sizeof(Status) / sizeof(u64);
constexpr u64 kMaxFaultIndex = (1ull << 48) - 1;

// Packs a fault's rank, index and code into one number. The lowest key is the one to report.
WARPBITS_HOST_DEVICE constexpr u64 fault_key(Fault fault, u64 index) {
  const u64 code = static_cast<u64>(fault);
  return code >> 4 << 56 | smaller(index, +kMaxFaultIndex) << 8 | code;
}

// Every complemented key is at least this. A smaller number in `Status::fault`, unless it is zero,
// stands for kUnfinished: see `mark_unfinished`.
constexpr u64 kLeastStoredFault = 1ull << 63;

// Returns the fault of a launch that has ended, as a complemented key, or zero if there is none.
// This includes kUnfinished, which no thread can report.
WARPBITS_HOST_DEVICE u64 final_fault(const Status& status) {
  if (status.fault >= kLeastStoredFault) return status.fault;
  const bool unfinished = status.first_tile_runs != status.last_tile_runs;
  return unfinished ? ~fault_key(Fault::kUnfinished, 0) : 0;
}

// Limits a fault that is passed to `require` to the faults of the data. A kernel's own check can
// then neither hide a fault of the launch nor report kNone.
WARPBITS_HOST_DEVICE constexpr Fault data_fault(Fault fault) {
  return larger(fault, Fault::kValueDoesNotFit);
}

// The layout of the scratch, in 64-bit cells. The first cache line holds the ticket counter, and
// the mark of the launch that is using the scratch. The cells of the tiles follow.
//
// A tile with no ticket has one cell, for its seam. A tile with a ticket has a second, for the
// look-back. If there is room it also gets two unused cells, because polling is much faster when
// each tile has a 32-byte sector to itself.
constexpr int kTicketCells = 16;
constexpr int kLaunchMarkCell = 8;
constexpr int kFixedTileCells = 1;
constexpr int kDenseTileCells = 2;
constexpr int kRoomyTileCells = 4;

constexpr u32 kIndexShift = 12;
// The index of a variable-length code holds the length of each run, with four lengths in an entry.
constexpr u32 kRunItems = 64;
constexpr u32 kRunsPerEntry = 4;

// The contents of an Output or an Input.
struct Stream {
  // `version` and `status` keep their offsets in every version, so that a kernel can report a
  // mismatch.
  u32 version = kVersion;
  // Not zero if the host may look only at `Status::fault`, and not compare `first_tile_runs` with
  // `last_tile_runs`. An unfinished launch must then show in the fault itself.
  u32 host_reads_fault_only = 0;
  Status* status = nullptr;

  u32* words = nullptr;
  u64 capacity_bits = 0;
  u64* scratch = nullptr;
  // The number of scratch cells after the first kTicketCells.
  u64 tile_cells = 0;

  // The optional index: the bit offset of each item whose number is a multiple of
  // `1 << index_shift`, and then that of the end.
  u64* index = nullptr;
  u64 index_len = 0;
  u32 index_shift = kIndexShift;

  // The stream has segments if `padding_unit` is not zero. Each has `segment_len` items or, if that
  // is zero, ends where `segment_ends` says. The unit is a number of bits or, in a stream of
  // kWidePaddingVersion, the logarithm of that.
  u16 padding_unit = 0;
  u16 padding_ones = 0;
  u64 segment_len = 0;
  const u64* segment_ends = nullptr;
  u64 segment_count = 0;
  u64* segment_offsets = nullptr;
  u64 segment_offsets_len = 0;
};

WARPBITS_HOST_DEVICE constexpr bool is_known_version(const Stream& stream) {
  return stream.version == kVersion || stream.version == kWidePaddingVersion;
}

}  // namespace warpbits::detail
