// The kernels that turn the status of a stream into an Outcome for the caller.
#pragma once

#include <warpbits/detail/batch/batch.cuh>

namespace warpbits::detail::batch {

WARPBITS_DEVICE Outcome outcome_of(const Status& status, u64 limit_bits) {
  const u64 fault = final_fault(status);
  const u64 key = fault ? ~fault : 0;
  return {status.end_bit, limit_bits, key >> 8 & kMaxFaultIndex, key & 0xff};
}

// The last kernel of a batch, with one thread for each array.
struct WriteOutcomes {
  static constexpr int kThreads = 128;
  static constexpr int kMinBlocks = 1;
  using Arguments = Batch;
  struct Storage {};

  static WARPBITS_DEVICE void run(const Batch& batch, Storage&) {
    const u64 thread = u64{block_index()} * kThreads + thread_index();
    if (thread >= batch.array_count) return;
    const u32 array = static_cast<u32>(thread);
    Outcome outcome{0, 0, 0, static_cast<u64>(Fault::kBatchTooLarge)};
    if (batch.tile_count() != 0) {
      outcome = outcome_of(*batch.status(array, batch.first_tiles[array]),
                           batch.limit_bits(batch.stream(array)));
    } else if (batch.stream_offsets) {
      batch.stream_offsets[array + 1] = 0;
    }
    batch.outcomes[array] = outcome;
    if (batch.stream_byte_lens)
      batch.stream_byte_lens[array] = outcome.fault ? 0 : (outcome.end_bit + 7) / 8;
  }
};

// The same for a call on a single array.
struct WriteOutcome {
  static constexpr int kThreads = 32;
  static constexpr int kMinBlocks = 1;
  struct Arguments {
    const Status* status;
    u64 limit_bits;
    Outcome* outcome;
  };
  struct Storage {};

  static WARPBITS_DEVICE void run(const Arguments& job, Storage&) {
    if (thread_index() == 0) *job.outcome = outcome_of(*job.status, job.limit_bits);
  }
};

}  // namespace warpbits::detail::batch
