// The host's side, for programs built with nvcc and the CUDA runtime: scratch, and results.
#pragma once

#include <cuda_runtime.h>

#include <warpbits/detail/begin.cuh>
#include <warpbits/warpbits.cuh>

namespace warpbits {

// A start that means "where the last launch with this Scratch ended". After a fault such a launch
// does nothing, and the fault stays.
constexpr u64 kResume = detail::kNowhere;

struct Result {
  // The first error of a CUDA call that the Scratch made.
  cudaError_t cuda_error = cudaSuccess;
  Fault fault = Fault::kNone;
  // The item or the size that the fault names.
  u64 fault_index = 0;
  // Where the bits end. With too small an output or too short a stream, where they would have.
  u64 end_bit = 0;

  bool ok() const { return cuda_error == cudaSuccess && fault == Fault::kNone; }
};

namespace detail {

template <class Kernel>
__global__ void begin_kernel(Beginning beginning) {
  typename Kernel::Storage storage;
  Kernel::run(beginning, storage);
}

}  // namespace detail

// The device memory for writing or reading one stream with up to `max_tiles` tiles a launch.
// Only the constructor allocates, and only `result` synchronises.
class Scratch {
 public:
  explicit Scratch(u64 max_tiles, cudaStream_t stream = nullptr)
      : len_(state_len(detail::smaller(max_tiles, 1ull << 31))), stream_(stream) {
    note(cudaMalloc(&state_, len_ * sizeof(u64)));
    if (state_) note(cudaMemsetAsync(state_, 0, sizeof(detail::Status), stream_));
  }

  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { cudaFree(state_); }

  // False if CUDA has failed. Do not launch with its arguments then.
  explicit operator bool() const { return error_ == cudaSuccess; }

  // The argument for the next launch on the stream, which keeps the bits before `start_bit`.
  Output output(u32* words, u64 word_count, u64 start_bit = 0) {
    return begin(Output(words, word_count, state_, len_), start_bit);
  }

  Input input(const u32* words, u64 bit_len, u64 start_bit = 0) {
    return begin(Input(words, bit_len, state_, len_), start_bit);
  }

  // Waits for the stream. It also takes this thread's last CUDA error, since a launch that was
  // refused shows nowhere else.
  Result result() {
    note(cudaGetLastError());
    detail::Status status{};
    if (*this)
      note(cudaMemcpyAsync(&status, state_, sizeof status, cudaMemcpyDeviceToHost, stream_));
    note(cudaStreamSynchronize(stream_));
    const u64 stored = detail::settled_fault(status);
    const u64 key = stored ? ~stored : 0;
    return {error_, static_cast<Fault>(key & 0xff), key >> 8 & detail::kMaxFaultIndex,
            status.end_bit};
  }

 private:
  template <class Argument>
  Argument begin(Argument argument, u64 start_bit) {
    if (!*this) return argument;
    const detail::Stream& stream = argument;
    constexpr int kThreads = detail::Begin::kThreads;
    const u32 blocks = static_cast<u32>(detail::smaller(len_ / (4 * kThreads) + 1, 1024ull));
    detail::begin_kernel<detail::Begin>
        <<<blocks, kThreads, 0, stream_>>>({stream.status, nullptr, stream.capacity_bits, start_bit,
                                            stream.scratch, stream.tile_cells});
    note(cudaGetLastError());
    return argument;
  }

  void note(cudaError_t error) {
    if (*this) error_ = error;
  }

  void* state_ = nullptr;
  u64 len_;
  cudaStream_t stream_;
  cudaError_t error_ = cudaSuccess;
};

}  // namespace warpbits
