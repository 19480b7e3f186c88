// The calls that only C++ hosts make: Scratch, resuming, and the arguments' setters. It needs nvcc
// and a GPU, and `./run cpp` in a bundle runs it.

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdio>
#include <cstdlib>
#include <vector>
#include <warpbits/host.cuh>

using namespace warpbits;

#define EXPECT(holds) \
  if (!(holds)) std::fprintf(stderr, "line %d: %s\n", __LINE__, #holds), std::exit(1)

static_assert(index_len(0) == 1 && index_len(4096) == 2 && index_len(4097) == 3);
static_assert(code_index_len(0) == 1 && code_index_len(256) == 3 && code_index_len(257) == 4);
static_assert(sizeof(Output) == sizeof(detail::Stream) && sizeof(Input) == sizeof(detail::Stream));

// Item i is the number i in 3 bits.
__global__ void write_items(u64 count, Output output) {
  using Writer = SegmentWriter<Lsb, 32, 128>;
  __shared__ Writer::Storage storage;
  const auto tile = next_tile<32, 1>(output, count);
  Writer(storage, output).write(tile, [&](auto& bits, int) { bits.put(u32(tile.first()), 3); });
}

__global__ void read_items(u64 count, Input input, Fault on_mismatch) {
  using Reader = SegmentReader<Lsb, 32, 128>;
  __shared__ Reader::Storage storage;
  const auto tile = next_tile<32, 1>(input, count);
  Reader(storage, input).read_fixed(tile, 3, [&](auto& bits, int) {
    bits.require(bits.get(3) == tile.first(), on_mismatch);
  });
}

template <class T>
T* upload(const std::vector<T>& items) {
  T* device = nullptr;
  EXPECT(!cudaMalloc(&device, items.size() * sizeof(T)));
  EXPECT(!cudaMemcpy(device, items.data(), items.size() * sizeof(T), cudaMemcpyHostToDevice));
  return device;
}

template <class T>
bool holds(const T* device, const std::vector<T>& wanted) {
  std::vector<T> found(wanted.size());
  EXPECT(!cudaMemcpy(found.data(), device, found.size() * sizeof(T), cudaMemcpyDeviceToHost));
  return found == wanted;
}

void resuming(Scratch& scratch) {
  u32* words = upload<u32>({~0u});
  write_items<<<1, 32>>>(3, scratch.output(words, 1, 2));
  write_items<<<1, 32>>>(2, scratch.output(words, 1, kResume));
  EXPECT(scratch.result().ok() && scratch.result().end_bit == 17);
  EXPECT(holds(words, {0b001'000'010'001'000'11}));

  read_items<<<1, 32>>>(3, scratch.input(words, 17, 2), Fault::kInvalidCode);
  read_items<<<1, 32>>>(2, scratch.input(words, 17, kResume), Fault::kInvalidCode);
  EXPECT(scratch.result().ok() && scratch.result().end_bit == 17);

  // A fault stays, and an author's check cannot pass for none.
  read_items<<<1, 32>>>(4, scratch.input(words, 17, 2), Fault::kInvalidCode);
  read_items<<<1, 32>>>(1, scratch.input(words, 17, kResume), Fault::kInvalidCode);
  EXPECT(scratch.result().fault == Fault::kInvalidCode && scratch.result().fault_index == 3);
  EXPECT(scratch.result().message().find("kInvalidCode (item: 3): The bits") == 0);
  read_items<<<1, 32>>>(4, scratch.input(words, 17, 2), Fault::kNone);
  EXPECT(scratch.result().fault == Fault::kValueDoesNotFit);
}

void launching_twice(Scratch& scratch) {
  const Output output = scratch.output(upload<u32>({0}), 1);
  write_items<<<1, 32>>>(3, output);
  EXPECT(scratch.result().ok());
  write_items<<<1, 32>>>(2, output);
  EXPECT(scratch.result().fault == Fault::kStateReused);
}

// Three items, in segments of two, none and one.
void segments(Scratch& scratch, Padding padding, const std::vector<u32>& stream,
              const std::vector<u64>& starts) {
  u32* words = upload<u32>({~0u, ~0u});
  u64 *ends = upload<u64>({2, 2, 3}), *offsets = upload<u64>({9, 9, 9, 9});
  u64* index = upload(std::vector<u64>(index_len(3), 9));
  Output output = scratch.output(words, 2);
  output.set_segment_ends(ends, 3, padding);
  output.set_segment_offsets(offsets, 4);
  output.set_index(index, index_len(3));
  write_items<<<1, 32>>>(3, output);
  EXPECT(scratch.result().ok() && holds(words, stream) && holds(offsets, starts));
  EXPECT(holds(index, {0, starts.back()}));

  Input input = scratch.input(words, starts.back());
  input.set_segment_ends(ends, 3, padding);
  read_items<<<1, 32>>>(3, input, Fault::kInvalidCode);
  EXPECT(scratch.result().ok() && scratch.result().end_bit == starts.back());
}

// Three rounds of a byte for each thread, from a block that has two dimensions and part of a warp.
// The values are CUDA's own 16-bit floats.
__global__ void write_strips(Output output) {
  const StripWriter<Lsb, 4, 2> writer(output, 2 * 3 * blockDim.x * blockDim.y);
  const auto quantizer = FastQuantizer<4>::unsigned_fixed(0.5f, 0);
  for (u32 round = 0; round < 3; ++round) {
    writer.write((round * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x,
                 [&](auto& bits, int i) {
                   i ? quantizer.put(bits, __float2half(0.5f * round))
                     : quantizer.put(bits, __float2bfloat16(0.5f * threadIdx.y));
                 });
  }
}

void strips_in_an_odd_block(Scratch& scratch) {
  u32* words = upload<u32>({~0u, ~0u, ~0u, ~0u, ~0u});
  write_strips<<<1, dim3(3, 2)>>>(scratch.output(words, 5));
  EXPECT(scratch.result().ok() && scratch.result().end_bit == 144);
  EXPECT(holds(words, {0x01000000, 0x10100101, 0x11111110, 0x21202020, 0x00002121}));
}

int main() {
  Scratch scratch(1);
  EXPECT(scratch);
  resuming(scratch);
  launching_twice(scratch);
  strips_in_an_odd_block(scratch);
  segments(scratch, Padding::none(), {0b010'001'000}, {0, 6, 6, 9});
  segments(scratch, Padding::byte().with_ones(), {0b11111'010'11'001'000}, {0, 8, 8, 16});
  segments(scratch, Padding::word(), {0b001'000, 0b010}, {0, 32, 32, 64});
  std::puts("the C++ host calls pass");
}
