// The product of `examples/cpp/weights.cuh` with no library and no checks, on the same bytes. It
// follows that file, and shares its constants and its final sum.

// The sum of 32 fields, which fill three words, each times its factor.
__device__ __forceinline__ float dot(const u32 (&words)[3], const float (&factors)[32]) {
  float sum = 0;
#pragma unroll
  for (int i = 0; i < 32; ++i) {
    // Seven fields fit in a float's mantissa, so they share one window of the words.
    const int start = i / 7 * 21, shift = i % 7 * 3;
    const u32 window = __funnelshift_r(words[start / 32], words[min(start / 32 + 1, 2)], start);
    const u32 zero = (150 - shift) << 23 | 4 << shift;
    u32 raised;
    asm("lop3.b32 %0, %1, %2, %3, 0x6a;" : "=r"(raised) : "r"(window), "r"(7 << shift), "r"(zero));
    sum += (__uint_as_float(raised) - __uint_as_float(zero)) * factors[i];
  }
  return sum;
}

extern "C" __global__ void __launch_bounds__(kThreads)
    multiply_by_hand(const u32* __restrict__ words, const bf16* __restrict__ scales,
                     const Columns* __restrict__ x, float* y) {
  const u64 first = u64{blockIdx.x} * kBlockRows * kThreads + threadIdx.x;
  u32 own[kBlockRows][3];
  for (int row = 0; row < kBlockRows; ++row) {
    for (int word = 0; word < 3; ++word)
      own[row][word] = words[(first + row * kThreads) * 3 + word];
  }
  const Columns mine = x[threadIdx.x];
  float factors[32], sums[kBlockRows];
  for (int i = 0; i < 32; ++i) factors[i] = __bfloat162float(mine.values[i]);
#pragma unroll
  for (int row = 0; row < kBlockRows; ++row) {
    sums[row] = dot(own[row], factors) * __bfloat162float(scales[first / 4 + row * 64]);
  }
  store_totals(sums, y);
}
