// The small kernel that runs before each launch, to set the start bit and clear the scratch. Doing
// this on the device lets one launch follow another without a round trip to the host, and lets a
// CUDA graph be replayed.
#pragma once

#include <warpbits/detail/intrinsics.cuh>
#include <warpbits/stream.cuh>

namespace warpbits::detail {

// The kernel's argument.
struct Beginning {
  Status* status;
  // For a read that takes the stream's length from the launch that wrote it, that launch's status.
  // Otherwise null.
  const Status* writer;
  u64 capacity_bits;
  // kNowhere means to start where the last launch ended, and to keep that launch's fault.
  u64 start_bit;
  u64* scratch;
  u64 tile_cells;
  // Whether to round the start up to a byte boundary.
  u32 to_byte = 0;
  // For a write whose start is rounded up: the stream's bit order and its bytes, so that the
  // skipped bits can be zeroed.
  u32 msb = 0;
  u8* bytes = nullptr;
};

struct Begin {
  static constexpr int kThreads = 256;
  static constexpr int kMinBlocks = 1;
  using Arguments = Beginning;
  struct Storage {};

  static WARPBITS_DEVICE void run(const Beginning& beginning, Storage&) {
    const u64 thread = u64{block_index()} * kThreads + thread_index();
    const u64 cell_count = kTicketCells + beginning.tile_cells;
    for (u64 cell = thread; cell < cell_count; cell += u64{block_count()} * kThreads) {
      beginning.scratch[cell] = 0;
    }
    if (thread == 0) reset_status(beginning);
  }

 private:
  static WARPBITS_DEVICE u64 pad_to_byte(const Beginning& beginning, u64 start_bit) {
    const u32 kept = start_bit % 8;
    if (kept && beginning.bytes && start_bit < beginning.capacity_bits) {
      beginning.bytes[start_bit / 8] &= beginning.msb ? ~(0xff >> kept) : ~(0xff << kept);
    }
    return saturating_add(start_bit, 7) / 8 * 8;
  }

  static WARPBITS_DEVICE void reset_status(const Beginning& beginning) {
    Status& status = *beginning.status;
    const bool resumes = beginning.start_bit == kNowhere;
    const Status* writer = beginning.writer;
    u64 fault = resumes ? final_fault(status) : 0;
    if (!resumes) status.end_bit = beginning.start_bit;
    if (!fault && writer && final_fault(*writer)) {
      fault = final_fault(*writer);
      status.end_bit = writer->end_bit;
    }
    if (!fault && beginning.to_byte) status.end_bit = pad_to_byte(beginning, status.end_bit);
    status.fault = fault;
    status.start_bit = fault ? kNowhere : status.end_bit;
    status.first_tile_runs = 0;
    status.last_tile_runs = 0;
    if (fault) return;
    const u64 written_bits = writer ? writer->end_bit : beginning.capacity_bits;
    status.unwritten_bits =
        beginning.capacity_bits - smaller(written_bits, beginning.capacity_bits);
  }
};

}  // namespace warpbits::detail
