// Launches the smallest complete kernel from C++, and checks the first field that it writes.
#include <cstdio>
#include <vector>
#include <warpbits/host.cuh>

#include "../nine_bit/kernel.cu"

using warpbits::u32;
using warpbits::u64;

int main() {
  constexpr u64 kCount = 1'000'000, kWordCount = (kCount * 9 + 31) / 32;
  const std::vector<float> threes(kCount, 3.0f);
  float *a, *b;
  u32* words;
  if (cudaMalloc(&a, kCount * sizeof(float)) || cudaMalloc(&b, kCount * sizeof(float)) ||
      cudaMalloc(&words, kWordCount * sizeof(u32))) {
    std::fprintf(stderr, "%s\n", cudaGetErrorString(cudaGetLastError()));
    return 1;
  }
  cudaMemset(a, 0, kCount * sizeof(float));
  cudaMemcpy(b, threes.data(), kCount * sizeof(float), cudaMemcpyHostToDevice);

  const u64 tile_count = warpbits::Tile<256, 16>::count(kCount);
  warpbits::Scratch scratch(tile_count);
  nine_bit<<<tile_count, 256>>>(a, b, kCount, scratch.output(words, kWordCount));
  const warpbits::Result result = scratch.result();  // waits
  if (!result.ok()) {
    std::fprintf(stderr, "%s\n", result.message().c_str());
    return 1;
  }

  u32 first_word = 0;
  cudaMemcpy(&first_word, words, sizeof first_word, cudaMemcpyDeviceToHost);
  std::printf("%llu floats in %llu bits\n", kCount, result.end_bit);
  return first_word % 512 == warpbits::to_bits(3.0f) >> 23 ? 0 : 1;
}
