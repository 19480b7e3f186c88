// Packs a matrix with the kernels in `weights.cuh`, unpacks it, multiplies it by a vector, and
// checks the results on the host:
//
//   cmake -S examples/cpp -B build && cmake --build build && build/weights

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <warpbits/host.cuh>

#include "weights.cuh"

void check(bool holds, const char* problem) {
  if (!holds) std::fprintf(stderr, "%s\n", problem), std::exit(1);
}

// Memory that the host and the device can both use.
template <class T>
T* allocate(u64 count) {
  T* memory = nullptr;
  check(cudaMallocManaged(&memory, count * sizeof(T)) == cudaSuccess, "no usable GPU");
  return memory;
}

void wait_for(warpbits::Scratch& scratch) {
  const warpbits::Result result = scratch.result();
  check(result.ok(), result.message().c_str());
}

int main() {
  const u64 rows = 64, count = rows * kColumns, bit_len = count * kWidth;
  bf16 *weights = allocate<bf16>(count), *unpacked = allocate<bf16>(count);
  bf16 *scales = allocate<bf16>(count / kGroup), *x = allocate<bf16>(kColumns);
  u32* words = allocate<u32>(bit_len / 32);
  float* y = allocate<float>(rows);
  std::mt19937 engine;
  std::normal_distribution<float> normal;
  for (u64 i = 0; i < count; ++i) weights[i] = normal(engine) * (i / kGroup % 5);
  for (u64 i = 0; i < kColumns; ++i) x[i] = normal(engine);

  // Strips pass nothing between blocks, so the scratch needs no room for tiles.
  warpbits::Scratch scratch(1);
  const u32 blocks = count / (32 * kThreads);
  pack<<<blocks, kThreads>>>(weights, count, scales, scratch.output(words, bit_len / 32));
  wait_for(scratch);
  unpack<<<blocks, kThreads>>>(scratch.input(words, bit_len), count, scales,
                               reinterpret_cast<uint4*>(unpacked));
  wait_for(scratch);
  multiply<<<rows / kBlockRows, kThreads>>>(scratch.input(words, bit_len), count, scales,
                                            reinterpret_cast<const Columns*>(x), y);
  wait_for(scratch);

  for (u64 row = 0; row < rows; ++row) {
    double product = 0;
    for (u64 column = 0, i = row * kColumns; column < kColumns; ++column, ++i) {
      const float scale = scales[i / kGroup];
      const float level = scale ? std::rint(float(unpacked[i]) / scale) : 0;
      check(std::fabs(level * scale - float(weights[i])) <= 0.5001f * scale, "a weight is wrong");
      product += double{level} * scale * float(x[column]);
    }
    check(std::fabs(product - y[row]) < 0.01, "a product is wrong");
  }
  std::printf("%llu weights in %.3f bits each; every product is right\n", count,
              kWidth + 16.0 / kGroup);
}
