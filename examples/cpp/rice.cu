// Rice-codes the rows of a float image, each padded to a byte, with plain nvcc and no Rust:
//
//   cmake -S examples/cpp -B build && cmake --build build && build/rice

#include <cmath>
#include <cstdio>
#include <vector>
#include <warpbits/host.cuh>

using warpbits::u32;
using warpbits::u64;
using Tile = warpbits::Tile<256, 8>;

// Rounds a sample to a multiple of 1/64, and maps that signed level to an unsigned one by zigzag.
__host__ __device__ u32 folded_level(float sample) {
  const int level = static_cast<int>(rintf(sample * 64));
  return level < 0 ? -2 * level - 1 : 2 * level;
}

__global__ void rice(const float* samples, u64 count, warpbits::Output output) {
  using Writer = warpbits::SegmentWriter<warpbits::Msb, 256, 4096>;
  __shared__ Writer::Storage storage;
  // A block may loop over tiles, so the grid can have any size.
  while (const Tile tile = warpbits::next_tile<256, 8>(output, count)) {
    float mine[8];
    tile.load(samples, mine);
    Writer(storage, output).write(tile, [&](auto& bits, int i) {
      const u32 code = folded_level(mine[i]);
      bits.put_zeros(code >> 3);
      bits.put(1, 1);
      bits.put_low(code, 3);
    });
  }
}

// Decodes one row on the host, a bit at a time, and returns whether it matches the original.
bool row_matches(const std::vector<unsigned char>& bytes, u64 begin, u64 end, const float* row,
                 u64 len) {
  const auto next_bit = [&] {
    const u64 bit = begin++;
    return bit < end ? bytes[bit / 8] >> (7 - bit % 8) & 1 : 1;
  };
  for (u64 column = 0; column < len; ++column) {
    u32 code = 0;
    while (!next_bit()) ++code;
    for (int bit = 0; bit < 3; ++bit) code = 2 * code + next_bit();
    if (code != folded_level(row[column])) return false;
  }
  return (begin + 7) / 8 * 8 == end;
}

int main() {
  const u64 rows = 1000, columns = 1001, count = rows * columns, word_count = count;
  std::vector<float> image(count);
  for (u64 i = 0; i < count; ++i) image[i] = i % 77777 ? std::sin(i * 0.01f) * 0.2f : 900.0f;

  float* samples = nullptr;
  u32* words = nullptr;
  u64* offsets = nullptr;
  warpbits::Scratch scratch(Tile::count(count));
  if (!scratch || cudaMalloc(&samples, count * 4) || cudaMalloc(&words, word_count * 4) ||
      cudaMalloc(&offsets, (rows + 1) * 8)) {
    return std::fprintf(stderr, "no usable GPU\n"), 1;
  }
  cudaMemcpy(samples, image.data(), count * 4, cudaMemcpyHostToDevice);

  warpbits::Output output = scratch.output(words, word_count);
  output.set_equal_segments(columns, warpbits::Padding::byte());
  output.set_segment_offsets(offsets, rows + 1);
  rice<<<128, 256>>>(samples, count, output);
  const warpbits::Result result = scratch.result();
  if (!result.ok()) return std::fprintf(stderr, "%s\n", result.message().c_str()), 1;

  std::vector<unsigned char> bytes(result.end_bit / 8);
  std::vector<u64> starts(rows + 1);
  cudaMemcpy(bytes.data(), words, bytes.size(), cudaMemcpyDeviceToHost);
  cudaMemcpy(starts.data(), offsets, starts.size() * 8, cudaMemcpyDeviceToHost);
  for (u64 row = 0; row < rows; ++row) {
    if (!row_matches(bytes, starts[row], starts[row + 1], &image[row * columns], columns)) {
      return std::fprintf(stderr, "row %llu is wrong\n", row), 1;
    }
  }
  std::printf("%llu samples in %zu bytes; every row decodes\n", count, bytes.size());
  cudaFree(samples), cudaFree(words), cudaFree(offsets);
}
