// Host code for programs built with nvcc and the CUDA runtime. It allocates the device memory that
// a launch needs, makes the kernel's Output or Input, and fetches the result.
#pragma once

#include <cuda_runtime.h>

#include <string>
#include <warpbits/detail/begin.cuh>
#include <warpbits/warpbits.cuh>

namespace warpbits {

// Pass this as `start_bit` to start where the last launch with the same Scratch ended. If that
// launch failed, the new one does nothing and the fault is kept.
constexpr u64 kResume = detail::kNowhere;

// The outcome of a launch, from `Scratch::result`.
struct Result {
  // The first error from any CUDA call that the Scratch made, or that it found pending.
  cudaError_t cuda_error = cudaSuccess;
  Fault fault = Fault::kNone;
  // The item or the size that goes with the fault, as `fault.cuh` describes.
  u64 fault_index = 0;
  // The bit offset at which the launch ended. If the output was too small or the input too short,
  // this is where it would have ended.
  u64 end_bit = 0;

  bool ok() const { return cuda_error == cudaSuccess && fault == Fault::kNone; }

  // Says what went wrong and how to mend it, as in
  // "kValueDoesNotFit (item: 7): A value does not fit its field. Widen the field, or saturate."
  std::string message() const {
    if (cuda_error != cudaSuccess) {
      return std::string(cudaGetErrorName(cuda_error)) + ": " + cudaGetErrorString(cuda_error);
    }
    const FaultText text = describe(fault);
    std::string heading = text.name;
    if (text.index_meaning) {
      heading += std::string(" (") + text.index_meaning + ": " + std::to_string(fault_index) + ")";
    }
    return heading + ": " + text.remedy;
  }
};

namespace detail {

template <class Kernel>
__global__ void __launch_bounds__(Kernel::kThreads)
    helper_kernel(typename Kernel::Arguments arguments) {
  __shared__ typename Kernel::Storage storage;
  Kernel::run(arguments, storage);
}

}  // namespace detail

// Owns the device memory that kernels need to write or read one bit stream, in launches of up to
// `max_tiles` tiles. All its work is queued on the CUDA stream given to the constructor, and the
// kernels must be launched on that one too. Only the constructor allocates, and only `result` and
// the destructor synchronise.
//
// It takes any CUDA error that is pending in the thread as its own, and then stays failed. So clear
// an error that you have handled with `cudaGetLastError`.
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

  // False if a CUDA call has failed. Do not launch a kernel with an argument from this Scratch
  // then.
  explicit operator bool() const { return error_ == cudaSuccess; }

  // Queues a small kernel that resets the scratch memory, and returns the argument for one launch
  // that writes to `words`. That launch keeps the bits before `start_bit`. Call this again for each
  // launch. A CUDA graph must capture this call together with the launch.
  Output output(u32* words, u64 word_count, u64 start_bit = 0) {
    return begin(Output(words, word_count, state_, len_), start_bit);
  }

  // The same, for one launch that reads a stream of `bit_len` bits from `start_bit` on.
  Input input(const u32* words, u64 bit_len, u64 start_bit = 0) {
    return begin(Input(words, bit_len, state_, len_), start_bit);
  }

  // Waits for the CUDA stream, and returns the outcome of the last launch. It also takes this
  // thread's last CUDA error, because that is the only sign of a launch that CUDA refused.
  Result result() {
    note(cudaGetLastError());
    detail::Status status{};
    if (*this)
      note(cudaMemcpyAsync(&status, state_, sizeof status, cudaMemcpyDeviceToHost, stream_));
    note(cudaStreamSynchronize(stream_));
    const u64 stored = detail::final_fault(status);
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
    detail::helper_kernel<detail::Begin>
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
