// The job that a kernel is given when it runs on a batch. It stands in for that of a
// single array, so the kernel works exactly as it does there, and writes the same stream.
#pragma once

#include <warpbits/detail/batch/batch_tile.cuh>

#include <library/fixed/record.cuh>

namespace warpbits::library::batch {

using namespace detail;
using namespace detail::batch;

// The members of a job that do not depend on the array. The large ones are held by reference, so
// that they stay in the constant memory of the launch's argument.
template <class SingleJob>
struct Constants;

template <class AnyStream, class Parameters>
struct Constants<Job<AnyStream, Parameters>> {
  WARPBITS_DEVICE Constants(const Job<AnyStream, Parameters>& job)
      : table(job.table), code(job.code), parameters(job.parameters) {}
  const void* table;
  u32 code;
  const Parameters& parameters;
};

template <class AnyStream, int FieldCount>
struct Constants<RecordJob<AnyStream, FieldCount>> {
  WARPBITS_DEVICE Constants(const RecordJob<AnyStream, FieldCount>& job)
      : item_bits(job.item_bits), slots(job.slots) {}
  u64 item_bits;
  const Slot* slots;
};

// Stands in for a kernel's Job or RecordJob, and describes the array of the block's tile.
template <class SingleJob>
struct TileJob : Constants<SingleJob> {
  // This is Output or Input, either of which holds a Stream and nothing else.
  using AnyStream = decltype(SingleJob::stream);
  static_assert(sizeof(AnyStream) == sizeof(Stream));

  WARPBITS_DEVICE TileJob(const SingleJob& job, const Batch& whole, const Assignment& own,
                          AnyStream& own_stream)
      : Constants<SingleJob>(job),
        stream(own_stream),
        item_count(own.item_count),
        values(in_global_memory(own.values)),
        batch(whole),
        assignment(own) {}

  // In a batch, all the fields of a record lie in one array.
  WARPBITS_DEVICE void* array(int) const { return values; }

  template <int Threads, int Items>
  WARPBITS_DEVICE BatchTile<Threads, Items> tile(bool has_ticket) const {
    return {batch, assignment, reinterpret_cast<Stream&>(stream), has_ticket};
  }

  AnyStream& stream;
  u64 item_count;
  void* values;
  const Batch& batch;
  const Assignment& assignment;
};

// Kernels get their tiles by calling these unqualified, so with a TileJob they reach these
// overloads and not those in `job.cuh`. Any ticket has already been taken, in order to find the
// Assignment.
template <int Threads, int Items, class SingleJob>
WARPBITS_DEVICE BatchTile<Threads, Items> tile_by_index(const TileJob<SingleJob>& job) {
  return job.template tile<Threads, Items>(false);
}
template <int Threads, int Items, class SingleJob>
WARPBITS_DEVICE BatchTile<Threads, Items> tile_by_ticket(const TileJob<SingleJob>& job) {
  return job.template tile<Threads, Items>(true);
}
template <class SingleJob>
WARPBITS_DEVICE u64 value_count(const TileJob<SingleJob>& job, u64) {
  return divide(job.batch.values.byte_lens[job.assignment.array], job.batch.item_bytes);
}

}  // namespace warpbits::library::batch
