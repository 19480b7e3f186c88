// Makes and compares the benchmarks' arrays on the device.
using u64 = unsigned long long;

__device__ u64 scramble(u64 number) {
  number = (number + 1) * 0x9e3779b97f4a7c15;
  number = (number ^ number >> 29) * 0xbf58476d1ce4e5b9;
  return number ^ number >> 32;
}

__device__ u64 thread() { return u64{blockIdx.x} * blockDim.x + threadIdx.x; }

extern "C" __global__ void fields(char* values, unsigned value_bytes, unsigned char* widths,
                                  unsigned narrowest, unsigned widest) {
  const unsigned width = narrowest + unsigned(scramble(~thread() - 1)) % (widest - narrowest + 1);
  const u64 value = scramble(thread()) >> (64 - width);
  widths[thread()] = width;
  for (unsigned byte = 0; byte < value_bytes; ++byte) {
    values[thread() * value_bytes + byte] = value >> 8 * byte;
  }
}

extern "C" __global__ void floats(float* values, unsigned seed, float scale) {
  values[thread()] = (int(scramble(thread() + (u64{seed} << 32))) >> 8) * 0x1p-23f * scale;
}

extern "C" __global__ void compare(const char* left, const char* right, u64 bytes,
                                   unsigned* differs) {
  for (u64 byte = thread(); byte < bytes; byte += gridDim.x * blockDim.x) {
    if (left[byte] != right[byte]) *differs = 1;
  }
}

// The first `period` words are there already.
extern "C" __global__ void repeat(unsigned* words, u64 period) {
  if (thread() >= period) words[thread()] = words[thread() % period];
}

// NaNs and infinities must come back as they were.
template <class Float>
__device__ void compare_floats(const Float* left, const Float* right, double bound,
                               unsigned* misses) {
  const double before = left[thread()], after = right[thread()];
  const bool same = __double_as_longlong(before) == __double_as_longlong(after);
  if (!same && !(fabs(before - after) <= bound)) *misses = 1;
}

extern "C" __global__ void compare_f32(const float* left, const float* right, double bound,
                                       unsigned* misses) {
  compare_floats(left, right, bound, misses);
}

extern "C" __global__ void compare_f64(const double* left, const double* right, double bound,
                                       unsigned* misses) {
  compare_floats(left, right, bound, misses);
}
