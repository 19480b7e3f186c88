// The baseline: a CUB scan of the widths, a memset, and a global atomicOr for each field.
#include <cub/device/device_scan.cuh>

using u64 = unsigned long long;

// 32-bit offsets are the faster, so they are used where the stream is short enough.
template <class Offset>
__global__ void scatter(const unsigned* values, const Offset* offsets, unsigned* words) {
  const u64 item = u64{blockIdx.x} * blockDim.x + threadIdx.x;
  const Offset offset = offsets[item];
  const u64 shifted = u64{values[item]} << offset % 32;
  if (unsigned(shifted)) atomicOr(words + offset / 32, unsigned(shifted));
  if (shifted >> 32) atomicOr(words + offset / 32 + 1, unsigned(shifted >> 32));
}

template <class Offset>
int pack(cudaStream_t stream, const unsigned* values, const unsigned char* widths, u64 count,
         u64* work, unsigned* words, u64 word_count) {
  Offset* offsets = reinterpret_cast<Offset*>(work);
  size_t temporary_bytes = 8 << 20;
  const cudaError_t error =
      cub::DeviceScan::ExclusiveScan(work + count, temporary_bytes, widths, offsets,
                                     cuda::std::plus<Offset>(), Offset(0), count, stream);
  cudaMemsetAsync(words, 0, word_count * 4, stream);
  scatter<<<count / 256, 256, 0, stream>>>(values, offsets, words);
  return error ? error : cudaGetLastError();
}

// `count` is a multiple of 256, and `work` has 2^20 cells more than that.
extern "C" int usual_way(cudaStream_t stream, const unsigned* values, const unsigned char* widths,
                         u64 count, u64* work, unsigned* words, u64 word_count) {
  return (word_count < 1 << 27 ? pack<unsigned> : pack<u64>)(stream, values, widths, count, work,
                                                             words, word_count);
}
