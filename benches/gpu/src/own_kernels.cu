// Kernels as a codec's author would write them, and the plain ones that they are measured against.
#include <warpbits/warpbits.cuh>

using warpbits::u32;
using warpbits::u64;

extern "C" __global__ void subtract(const float4* a, const float4* b, float4* differences) {
  const u64 at = u64{blockIdx.x} * blockDim.x + threadIdx.x;
  const float4 x = a[at], y = b[at];
  differences[at] = {y.x - x.x, y.y - x.y, y.z - x.z, y.w - x.w};
}

// Rounds each `b - a`, and writes it in as many bits as it needs.
template <int QueueBytes>
__device__ void pack_shortest(const float* a, const float* b, u64 count,
                              const warpbits::Output& output) {
  using Writer = warpbits::BlockWriter<warpbits::Lsb, 256, QueueBytes>;
  __shared__ union {
    warpbits::ArrayStorage<float, 256, 16> arrays;
    typename Writer::Storage writer;
  } storage;

  const auto tile = warpbits::next_tile<256, 16>(output, count);
  float x[16], y[16];
  tile.load(a, x, storage.arrays);
  tile.load(b, y, storage.arrays);
  u32 codes[16];
  for (int i = 0; i < 16; ++i) {
    const int level = __float2int_rn(y[i] - x[i]);
    codes[i] = level << 1 ^ level >> 31;
  }
  Writer(storage.writer, output).write(tile, [&](auto& bits, int i) {
    bits.put(codes[i], 32 - __clz(codes[i]));
  });
}

#define SHORTEST(kibibytes)                                                                      \
  extern "C" __global__ void __launch_bounds__(256, 4)                                           \
      shortest_##kibibytes(const float* a, const float* b, u64 count, warpbits::Output output) { \
    pack_shortest<kibibytes << 10>(a, b, count, output);                                         \
  }
SHORTEST(1)
SHORTEST(2)
SHORTEST(4)
SHORTEST(8)
SHORTEST(16)
SHORTEST(32)

// Each warp leaves its own sum.
__device__ void store_sum(float sum, float* sums) {
  for (int distance = 1; distance < 32; distance *= 2) sum += __shfl_xor_sync(~0u, sum, distance);
  if (threadIdx.x % 32 == 0) sums[blockIdx.x * 8 + threadIdx.x / 32] = sum;
}

extern "C" __global__ void dot_of_float2(const float2* pairs, float* sums) {
  float sum = 0;
#pragma unroll
  for (int row = 0; row < 16; ++row) {
    const float2 pair = pairs[(blockIdx.x * 16ull + row) * 256 + threadIdx.x];
    sum += pair.x * pair.y;
  }
  store_sum(sum, sums);
}

extern "C" __global__ void dot_of_packed(warpbits::Input input, u64 count, float* sums) {
  using Reader = warpbits::BlockReader<warpbits::Lsb, 256, 16384>;
  __shared__ Reader::Storage storage;
  float sum = 0;
  Reader(storage, input).read_fixed(warpbits::block_tile<256, 16>(count), 32, [&](auto& bits, int) {
    float x, y;
    bits.get_top(x, 16);
    bits.get_top(y, 16);
    sum += x * y;
  });
  store_sum(sum, sums);
}

// The blocks of 256 threads to keep on a multiprocessor. That of a T4 holds only four.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ == 750
constexpr int kBatchBlocks = 4;
#else
constexpr int kBatchBlocks = 6;
#endif

// Packs the sign and exponent of each value of each array of a batch.
extern "C" __global__ void __launch_bounds__(256, kBatchBlocks)
    nine_bit_batch(warpbits::BatchOutput batch) {
  using Tiles = warpbits::BatchTiles<256, 16>;
  using Writer = warpbits::BlockWriter<warpbits::Lsb, 256, 4608, warpbits::Rounds::kOne>;
  __shared__ Tiles::Storage tiles;
  __shared__ Writer::Storage storage;
  Tiles::for_each_block_tile(batch, tiles, [&](const auto& tile, const warpbits::Output& output) {
    float mine[16];
    tile.load(tile.template values<float>(), mine);
    Writer(storage, output).write_fixed(tile, 9, [&](auto& bits, int i) {
      bits.put_top(mine[i], 9);
    });
  });
}
