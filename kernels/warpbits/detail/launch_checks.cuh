// Detects two mistakes that would otherwise look like a successful launch: a grid with too few
// blocks, and scratch that an earlier launch has used.
#pragma once

#include <warpbits/detail/report.cuh>

namespace warpbits::detail {

// Marks the scratch as belonging to this launch and returns true, unless it has the mark of another
// launch. In that case it reports kStateReused and returns false. Every thread of a launch gets the
// same answer, because a launch stores only its own mark, and never over another's.
WARPBITS_DEVICE bool claim_scratch(const Stream& stream) {
  u64* cell = stream.scratch + kLaunchMarkCell;
  const u64 own_mark = launch_id() + 1, mark = load_relaxed(cell);
  if (mark == 0) store_relaxed(cell, own_mark);
  if (likely(mark == 0 || mark == own_mark)) return true;
  report(stream, Fault::kStateReused);
  return false;
}

// Adds `change` to a counter that is kept in `Status::fault`, for hosts that look only there. The
// first tile adds one and the last subtracts one. While the counter is not zero, the cell reads as
// kUnfinished. Any reported fault is a larger number, and replaces the counter permanently.
WARPBITS_DEVICE void change_unfinished_count(Status& status, i32 change) {
  constexpr u64 kStoredCode = ~static_cast<u64>(Fault::kUnfinished) & 0xff;
  for (u64 seen = 0; seen < kLeastStoredFault;) {
    const u32 count = static_cast<u32>(seen >> 8) + change;
    const u64 found =
        atomic_replace(&status.fault, seen, count ? u64{count} << 8 | kStoredCode : 0);
    if (found == seen) return;
    seen = found;
  }
}

// Records that the first or the last tile has been processed. One thread of each calls this, and
// they may do so in either order.
WARPBITS_DEVICE void count_first_or_last_tile(const Stream& stream, bool is_first, bool is_last) {
  Status& status = *stream.status;
  if (is_first) atomic_add(&status.first_tile_runs, 1ull);
  if (is_last) atomic_add(&status.last_tile_runs, 1ull);
  if (stream.host_reads_fault_only && is_first != is_last) {
    change_unfinished_count(status, is_first ? 1 : -1);
  }
}

}  // namespace warpbits::detail
