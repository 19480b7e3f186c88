// The kernels that `docs/recipes.md` quotes. They work on packed fields in ordinary arrays, with no
// reader or writer.
#include <warpbits/warpbits.cuh>

using warpbits::Overflow;
using warpbits::Quantizer;

// Rotates complex numbers that are held as `fix16:0.0001,fix16:0.0001`, in place.
extern "C" __global__ void rotate(unsigned* words, unsigned count, float cosine, float sine) {
  constexpr auto field = Quantizer::fixed(16, 0.0001).with_overflow(Overflow::kSaturate);
  const unsigned item = blockIdx.x * blockDim.x + threadIdx.x;
  if (item >= count) return;
  const float x = field.decode<float>(words[item]).value;
  const float y = field.decode<float>(words[item] >> 16).value;
  words[item] =
      field.encode(x * cosine - y * sine).value | field.encode(x * sine + y * cosine).value << 16;
}

// Copies the id of each point that lies above `height`, and gives 0 for the others. The points are
// held as `bits32,bits32,bits32,u32`. The id is never treated as a float, which could change it.
extern "C" __global__ void ids_above(const uint4* points, unsigned count, float height,
                                     unsigned* ids) {
  const unsigned item = blockIdx.x * blockDim.x + threadIdx.x;
  if (item >= count) return;
  const uint4 point = points[item];
  ids[item] = warpbits::bit_cast<float>(point.z) > height ? point.w : 0;
}

// Computes two residuals: the difference of two floats, which is rounded, and the difference of
// their bit patterns, which loses nothing.
extern "C" __global__ void residuals(const float* a, const float* b, unsigned count, float* lossy,
                                     unsigned* exact) {
  const unsigned item = blockIdx.x * blockDim.x + threadIdx.x;
  if (item >= count) return;
  lossy[item] = b[item] - a[item];
  exact[item] = warpbits::to_bits(b[item]) - warpbits::to_bits(a[item]);
}
