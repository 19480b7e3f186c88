// What a kernel is told about a stream, and what it reports back. The host and the device share
// these definitions, and `src/gpu/abi.rs` mirrors them.
#pragma once

#include <warpbits/fault.cuh>

namespace warpbits::detail {

constexpr u32 kVersion = 1;

// A bit offset that no stream has.
constexpr u64 kNowhere = ~0ull;

// The results of a launch, in device memory. All zeros is a fresh state that starts at bit 0.
struct Status {
  // Where the bits end, or would have ended had there been room.
  u64 end_bit;
  // Zero, or the complement of `fault_key`, so that an atomic maximum keeps the first cause.
  u64 fault;
  // Apart from `end_bit`, since late blocks still read it. kNowhere if an earlier launch failed:
  // then nothing fits, and nothing is written or reported.
  u64 start_bit;
  // When reading what an earlier launch wrote: how far short of `capacity_bits` that ended.
  u64 unwritten_bits;
  // How often the first and the last tile have run. If these differ, a launch had too few blocks.
  u64 first_tile_runs;
  u64 last_tile_runs;
  u64 reserved[10];
};

constexpr int kStatusCells = sizeof(Status) / sizeof(u64);
constexpr u64 kMaxFaultIndex = (1ull << 48) - 1;

WARPBITS_HOST_DEVICE constexpr u64 fault_key(Fault fault, u64 index) {
  const u64 code = static_cast<u64>(fault);
  return code >> 4 << 56 | smaller(index, +kMaxFaultIndex) << 8 | code;
}

// Stored faults are at least this. A smaller number that is not zero stands for kUnfinished.
constexpr u64 kLeastStoredFault = 1ull << 63;

// The stored fault of a launch that has ended.
WARPBITS_HOST_DEVICE u64 settled_fault(const Status& status) {
  if (status.fault >= kLeastStoredFault) return status.fault;
  const bool unfinished = status.first_tile_runs != status.last_tile_runs;
  return unfinished ? ~fault_key(Fault::kUnfinished, 0) : 0;
}

// An author's check cannot outrank the faults of the launch itself, or pass for none.
WARPBITS_HOST_DEVICE constexpr Fault data_fault(Fault fault) {
  return larger(fault, Fault::kValueDoesNotFit);
}

// Scratch starts with a cache line for the ticket counter and the mark of the launch that uses the
// scratch. Then come each tile's cells. A tile with no ticket has one, for its seam. A tile with a
// ticket also has one for its offset, and two spare if there is room: polling is much faster when
// each tile has a 32-byte sector to itself.
constexpr int kTicketCells = 16;
constexpr int kLaunchMarkCell = 8;
constexpr int kFixedTileCells = 1;
constexpr int kDenseTileCells = 2;
constexpr int kRoomyTileCells = 4;

constexpr u32 kIndexShift = 12;
// The index of a variable-length code has the length of each run of items, several to an entry.
constexpr u32 kRunItems = 64;
constexpr u32 kRunsPerEntry = 4;

struct Stream {
  // The version and the status keep their places in every version, so that a mismatch can be
  // reported.
  u32 version = kVersion;
  // Not zero if the host may read only the status's fault, and so not compare its counts of runs.
  u32 host_reads_fault_only = 0;
  Status* status = nullptr;

  u32* words = nullptr;
  u64 capacity_bits = 0;
  u64* scratch = nullptr;
  // The cells after the ticket's.
  u64 tile_cells = 0;

  // Optional: the bit offset of each item whose index is a multiple of `1 << index_shift`, and
  // then the end.
  u64* index = nullptr;
  u64 index_len = 0;
  u32 index_shift = kIndexShift;

  // There are segments if `padding_unit` is not zero: of `segment_len` items or, if that is zero,
  // up to each of `segment_ends`.
  u16 padding_unit = 0;
  u16 padding_ones = 0;
  u64 segment_len = 0;
  const u64* segment_ends = nullptr;
  u64 segment_count = 0;
  u64* segment_offsets = nullptr;
  u64 segment_offsets_len = 0;
};

}  // namespace warpbits::detail
