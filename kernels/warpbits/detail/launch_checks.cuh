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

// Shows in `Status::fault`, for hosts that look only there, that just one of the first and the last
// tile has run. Whichever comes first leaves its mark, and the other removes it. Either mark reads
// as kUnfinished. A reported fault is a larger number, which replaces a mark and is never changed
// here.
//
// This has no loop on purpose. With one, the compiler could no longer prove that a warp stays
// converged, and would generate slower code for the whole kernel.
WARPBITS_DEVICE void mark_unfinished(Status& status, bool is_first) {
  constexpr u64 kStoredCode = ~static_cast<u64>(Fault::kUnfinished) & 0xff;
  const u64 own_mark = u64{is_first} << 8 | kStoredCode, other_mark = own_mark ^ 1 << 8;
  if (atomic_replace(&status.fault, 0, own_mark) == other_mark) {
    atomic_replace(&status.fault, other_mark, 0);
  }
}

// Records that the first or the last tile has been processed. One thread of each calls this, and
// they may do so in either order.
WARPBITS_DEVICE void count_first_or_last_tile(const Stream& stream, bool is_first, bool is_last) {
  Status& status = *stream.status;
  if (is_first) atomic_add(&status.first_tile_runs, 1ull);
  if (is_last) atomic_add(&status.last_tile_runs, 1ull);
  if (stream.host_reads_fault_only && is_first != is_last) mark_unfinished(status, is_first);
}

}  // namespace warpbits::detail
