// A matrix of bf16 weights in signed 3-bit fields, with a bf16 scale for each group of 128. One
// kernel packs it, one unpacks it, and one multiplies it by a vector without unpacking it.

#include <cuda_bf16.h>

#include <warpbits/warpbits.cuh>

using warpbits::u32;
using warpbits::u64;
using bf16 = __nv_bfloat16;

constexpr int kWidth = 3;
constexpr int kGroup = 128;
constexpr int kThreads = 256;

// Each thread packs 32 weights, so four neighbouring lanes share a group. `count` must be a
// multiple of the group's size.
extern "C" __global__ void __launch_bounds__(kThreads)
    pack(const bf16* weights, u64 count, bf16* scales, warpbits::Output output) {
  const auto tile = warpbits::block_tile<kThreads, 32>(count);
  bf16 mine[32];
  tile.load(weights, mine);

  float largest = 0;
  for (const bf16 weight : mine) largest = fmaxf(largest, fabsf(__bfloat162float(weight)));
  const bf16 scale = __float2bfloat16(warpbits::max_of_lanes<kGroup / 32>(largest) * (1.0f / 3));
  if (tile.size() && tile.first() % kGroup == 0) scales[tile.first() / kGroup] = scale;

  const auto quantizer = warpbits::FastQuantizer<kWidth>::fixed(__bfloat162float(scale));
  const warpbits::StripWriter<warpbits::Lsb, kWidth, 32> writer(output, count);
  writer.write(tile.first() / 32, [&](auto& bits, int i) { quantizer.put(bits, mine[i]); });
}

// Each thread unpacks four strips of eight weights. Eight make one 16-byte store, and the stores
// of neighbouring threads are adjacent.
extern "C" __global__ void __launch_bounds__(kThreads)
    unpack(warpbits::Input input, u64 count, const bf16* scales, uint4* weights) {
  using Reader = warpbits::StripReader<warpbits::Lsb, kWidth, 8>;
  const u64 first = blockIdx.x * 4ull * kThreads + threadIdx.x;
  bf16 own_scales[4] = {};
  for (int round = 0; round < 4; ++round) {
    const u64 item = (first + round * kThreads) * 8;
    if (item < count) own_scales[round] = scales[item / kGroup];
  }
  Reader::Strip strips[4];
  Reader(input, count).read(first, kThreads, strips);

#pragma unroll
  for (int round = 0; round < 4; ++round) {
    const __nv_bfloat162 scale = __bfloat162bfloat162(own_scales[round]);
    __nv_bfloat162 pairs[4];
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      pairs[i] = __hmul2(strips[round].get_signed_pair<__nv_bfloat162>(2 * i), scale);
    }
    const u64 index = first + round * kThreads;
    if (index * 8 < count) __stcs(weights + index, warpbits::bit_cast<uint4>(pairs));
  }
}

constexpr int kColumns = 32 * kThreads;
constexpr int kBlockRows = 8;

// Adds up each of a block's rows, of which every thread has a part.
__device__ void store_totals(const float (&sums)[kBlockRows], float* totals) {
  __shared__ float parts[kBlockRows][kThreads / 32];
  for (int row = 0; row < kBlockRows; ++row) {
    const float part = warpbits::sum_of_lanes<32>(sums[row]);
    if (threadIdx.x % 32 == 0) parts[row][threadIdx.x / 32] = part;
  }
  __syncthreads();
  if (threadIdx.x >= kBlockRows) return;
  float total = 0;
  for (const float part : parts[threadIdx.x]) total += part;
  totals[blockIdx.x * kBlockRows + threadIdx.x] = total;
}

struct alignas(16) Columns {
  bf16 values[32];
};

// `y = W x`, for rows of 8,192 weights. Each block takes eight rows, and each thread 32 columns.
// The number of rows must be a multiple of eight.
extern "C" __global__ void __launch_bounds__(kThreads)
    multiply(warpbits::Input input, u64 count, const bf16* scales, const Columns* x, float* y) {
  using Reader = warpbits::StripReader<warpbits::Lsb, kWidth, 32>;
  const u64 first_strip = u64{blockIdx.x} * kBlockRows * kThreads + threadIdx.x;
  // Every load starts before any is used, so that they all wait for memory together.
  const Columns mine = x[threadIdx.x];
  Reader::Strip strips[kBlockRows];
  Reader(input, count).read(first_strip, kThreads, strips);
  bf16 row_scales[kBlockRows];
  for (int row = 0; row < kBlockRows; ++row) {
    row_scales[row] = scales[first_strip / (kGroup / 32) + row * (kColumns / kGroup)];
  }

  float sums[kBlockRows];
#pragma unroll
  for (int row = 0; row < kBlockRows; ++row) {
    float sum = 0;
#pragma unroll
    for (int i = 0; i < 32; ++i) {
      sum += strips[row].get_signed<float>(i) * __bfloat162float(mine.values[i]);
    }
    sums[row] = sum * __bfloat162float(row_scales[row]);
  }
  store_totals(sums, y);
}
