// BatchScratch, the host code with which a program built with nvcc launches a kernel on a batch.
#pragma once

#include <vector>
#include <warpbits/detail/batch/assign_tiles.cuh>
#include <warpbits/detail/batch/write_outcomes.cuh>
#include <warpbits/host.cuh>

namespace warpbits {

// A piece of device memory for each array of a batch: its items, its stream or its index. The
// tables are in device memory and count bytes. The GPU checks each piece, and a bad one fails only
// its own array.
class Regions {
 public:
  // No memory, for a batch with no indexes.
  Regions() = default;

  // Pieces of one buffer of `byte_len` bytes.
  static Regions within(const void* buffer, u64 byte_len, const u64* byte_offsets,
                        const u64* byte_lens) {
    return Regions({reinterpret_cast<u64>(buffer), byte_len, byte_offsets, byte_lens});
  }

  // Pieces that lie anywhere.
  static Regions at_addresses(const void* const* addresses, const u64* byte_lens) {
    return within(nullptr, ~0ull, reinterpret_cast<const u64*>(addresses), byte_lens);
  }

 private:
  template <class, int, int>
  friend class BatchScratch;
  explicit Regions(detail::batch::Regions regions) : regions_(regions) {}

  detail::batch::Regions regions_{};
};

// Owns the device memory for a kernel that uses BatchTiles<Threads, Items> on arrays of `Item`. All
// its work is queued on the CUDA stream given to the constructor, and the kernel must be launched
// on that one too. Only the constructor allocates, and only `results` and the destructor
// synchronise. Like a Scratch, it takes a pending CUDA error as its own.
//
// For each batch, call `output`, `output_end_to_end` or `input`, launch the kernel with
// `block_count()` blocks, and call `finish`.
template <class Item, int Threads, int Items>
class BatchScratch {
  using Batch = detail::batch::Batch;
  using Outcome = detail::batch::Outcome;
  static constexpr u64 kTileBytes = sizeof(Item) * Threads * Items;
  static_assert(kTileBytes < 1u << 31, "make a tile's items smaller than 2 GiB");

 public:
  // A batch may have up to `max_count` arrays, with up to `max_value_bytes` of items in all.
  BatchScratch(u32 max_count, u64 max_value_bytes, cudaStream_t stream = nullptr)
      : max_count_(max_count), stream_(stream) {
    using namespace detail::batch;
    const u64 tiles = max_value_bytes / kTileBytes + max_count;
    if (tiles >= 1u << 31) note(cudaErrorInvalidValue);
    const u64 count = max_count, roomy = detail::kRoomyTileCells;
    const u64 lens[] = {kCounterCells,
                        tiles * kAssignmentCells,
                        count * roomy,
                        count * kStateCells + tiles * roomy,
                        count,
                        count,
                        count * sizeof(Outcome) / sizeof(u64)};
    u64 len = 0;
    for (const u64 part_len : lens) len += part_len;
    if (*this) note(cudaMalloc(&batch_.counters, len * sizeof(u64)));
    if (!*this) return;
    u64* next = batch_.counters;
    const auto after = [&](int part) { return next += lens[part]; };
    batch_.assignments = reinterpret_cast<Assignment*>(after(0));
    batch_.array_cells = after(1);
    batch_.states = after(2);
    batch_.first_tiles = after(3);
    batch_.stream_byte_lens = after(4);
    batch_.outcomes = reinterpret_cast<Outcome*>(after(5));
    batch_.max_value_bytes = max_value_bytes;
    batch_.item_bytes = sizeof(Item);
    batch_.item_alignment = alignof(Item);
    batch_.item_bits = kVariableBits;
    batch_.tile_bytes = kTileBytes;
    batch_.tile_cells = roomy;
  }

  BatchScratch(const BatchScratch&) = delete;
  BatchScratch& operator=(const BatchScratch&) = delete;
  ~BatchScratch() { cudaFree(batch_.counters); }

  // False if a CUDA call has failed, or a batch has had too many arrays.
  explicit operator bool() const { return error_ == cudaSuccess; }

  // Says that every item takes `item_bits`. A kernel that writes fixed widths end to end needs
  // this, and a stream that would be longer fails with kOutputTooSmall.
  void set_item_bits(u32 item_bits) { batch_.item_bits = item_bits; }

  // Returns the argument for a launch that writes `count` arrays, each to its own stream.
  BatchOutput output(u32 count, Regions arrays, Regions streams, Regions indexes = {}) {
    return BatchOutput{begin(count, arrays, streams, indexes, nullptr, false)};
  }

  // The same, with the streams one after another in `words`, each starting on a word. The `count +
  // 1` entries of `byte_offsets` receive the offset of each, and then the end of the last.
  BatchOutput output_end_to_end(u32 count, Regions arrays, u32* words, u64 word_count,
                                u64* byte_offsets, Regions indexes = {}) {
    const Regions buffer = Regions::within(words, word_count * sizeof(u32), nullptr, nullptr);
    return BatchOutput{begin(count, arrays, buffer, indexes, byte_offsets, false)};
  }

  // Returns the argument for a launch that fills `count` arrays, each from its own stream.
  BatchInput input(u32 count, Regions streams, Regions arrays, Regions indexes = {}) {
    return BatchInput{begin(count, arrays, streams, indexes, nullptr, true)};
  }

  // A good size for the grid of that launch.
  u32 block_count() const {
    return detail::larger(detail::larger(batch_.array_count, batch_.max_tiles - batch_.array_count),
                          1u);
  }

  // Queues the small kernel that works out each array's result.
  void finish() {
    using detail::batch::WriteOutcomes;
    note(cudaGetLastError());
    launch<WriteOutcomes>(batch_.array_count / WriteOutcomes::kThreads + 1);
    is_finished_ = true;
  }

  // The length of each stream of the last finished batch, in device memory. It is zero for an array
  // that failed.
  const u64* byte_lens() const { return batch_.stream_byte_lens; }

  // Finishes the last batch if need be, waits for it, and returns the result of each array.
  std::vector<Result> results() {
    if (!is_finished_) finish();
    std::vector<Outcome> outcomes(count_);
    if (*this) {
      note(cudaMemcpyAsync(outcomes.data(), batch_.outcomes, count_ * sizeof(Outcome),
                           cudaMemcpyDeviceToHost, stream_));
    }
    note(cudaStreamSynchronize(stream_));
    std::vector<Result> results;
    for (const Outcome& own : outcomes) {
      results.push_back({error_, static_cast<Fault>(own.fault), own.index, own.end_bit});
    }
    return results;
  }

 private:
  // After an error, the batch has no arrays, so that a kernel which is launched with it does
  // nothing.
  Batch begin(u32 count, Regions arrays, Regions streams, Regions indexes, u64* stream_offsets,
              bool is_read) {
    using namespace detail::batch;
    if (count > max_count_) note(cudaErrorInvalidValue);
    count_ = count;
    is_finished_ = false;
    batch_.values = arrays.regions_;
    batch_.streams = streams.regions_;
    batch_.indexes = indexes.regions_;
    batch_.index_source = indexes.regions_.byte_lens ? kCallersIndex : kNoIndex;
    batch_.stream_offsets = stream_offsets;
    batch_.is_read = is_read;
    batch_.array_count = *this ? count : 0;
    batch_.max_tiles = batch_.array_count ? u32(batch_.max_value_bytes / kTileBytes) + count : 0;
    launch<AssignTiles>(AssignTiles::block_count_for(batch_));
    return batch_;
  }

  template <class Kernel>
  void launch(u32 blocks) {
    if (!*this) return;
    detail::helper_kernel<Kernel><<<blocks, Kernel::kThreads, 0, stream_>>>(batch_);
    note(cudaGetLastError());
  }

  void note(cudaError_t error) {
    if (*this) error_ = error;
  }

  Batch batch_{};
  u32 max_count_;
  u32 count_ = 0;
  bool is_finished_ = true;
  cudaStream_t stream_;
  cudaError_t error_ = cudaSuccess;
};

}  // namespace warpbits
