// Encodes the scan of a greyscale baseline JPEG, from pixels to Huffman codes. An item is a block
// of 8 by 8 pixels, and the 32 items of a warp make one restart interval, which is one segment.
#include <warpbits/warpbits.cuh>

constexpr int kThreads = 128;

// `tables.rs` mirrors this struct.
struct Tables {
  float basis[8][8];
  warpbits::u8 steps[64];
  warpbits::u8 scan_places[64];
  warpbits::Codeword dc[256];
  warpbits::Codeword ac[256];
};

// Applies the DCT to each row, and transposes the result. To match the CPU, `sum + a * b` must be
// rounded twice. The compiler would fuse the plain expression into one rounding, but it never fuses
// these intrinsics, even under --use_fast_math.
__device__ void transform(const float (&basis)[8][8], const float (&from)[8][8],
                          float (&to)[8][8]) {
#pragma unroll
  for (int row = 0; row < 8; ++row) {
#pragma unroll
    for (int wave = 0; wave < 8; ++wave) {
      float sum = 0;
      for (int i = 0; i < 8; ++i) sum = __fadd_rn(sum, __fmul_rn(basis[wave][i], from[row][i]));
      to[wave][row] = sum;
    }
  }
}

// Writes one coefficient: the codeword for the number of zeros before it and for its size in bits,
// and then the level itself.
template <class Bits>
__device__ void put_level(Bits& bits, const warpbits::Codeword* code, int run, int level) {
  const int size = 32 - __clz(abs(level));
  bits.put_codeword(code[16 * run + size]);
  bits.put_low(level - (level < 0), size);
}

extern "C" __global__ void scan(const warpbits::u8* pixels, int width, int height,
                                const Tables* tables, warpbits::Output output) {
  using Writer = warpbits::SegmentWriter<warpbits::Msb, kThreads, kThreads * 32>;
  __shared__ Writer::Storage storage;
  // Each thread's quantised coefficients, in zigzag order. They are in shared memory because a
  // table gives that order, and registers cannot be indexed at run time.
  __shared__ short levels[64][kThreads];

  const int columns = (width + 7) / 8, rows = (height + 7) / 8;
  const auto tile = warpbits::next_tile<kThreads, 1>(output, columns * rows);
  const int left = tile.first() % columns * 8, top = tile.first() / columns * 8;

  // Past the image's edges, the last pixel repeats.
  float block[8][8], halfway[8][8];
#pragma unroll
  for (int i = 0; i < 64; ++i) {
    const size_t y = min(top + i / 8, height - 1), x = min(left + i % 8, width - 1);
    block[i / 8][i % 8] = pixels[y * width + x] - 128;
  }
  transform(tables->basis, block, halfway);
  transform(tables->basis, halfway, block);
#pragma unroll
  for (int i = 0; i < 64; ++i) {
    const float level = __fdiv_rn(block[i / 8][i % 8], tables->steps[i]);
    levels[tables->scan_places[i]][threadIdx.x] = __float2int_rn(level);
  }
  const int dc = levels[0][threadIdx.x], last_dc = __shfl_up_sync(~0u, dc, 1);

  Writer(storage, output).write(tile, [&](auto& bits, int) {
    put_level(bits, tables->dc, 0, threadIdx.x % 32 ? dc - last_dc : dc);
    int run = 0;
#pragma unroll 1
    for (int place = 1; place < 64; ++place, ++run) {
      const int level = levels[place][threadIdx.x];
      if (level == 0) continue;
      for (; run >= 16; run -= 16) put_level(bits, tables->ac, 15, 0);
      put_level(bits, tables->ac, run, level);
      run = -1;
    }
    if (run) put_level(bits, tables->ac, 0, 0);
  });
}
