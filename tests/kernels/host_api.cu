// The calls that only C++ hosts make: Scratch, resuming, and the arguments' setters. It needs nvcc
// and a GPU, and `./run cpp` in a bundle runs it.

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdio>
#include <cstdlib>
#include <vector>
#include <warpbits/host_batch.cuh>
#include <warpbits/prefix_code.cuh>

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

// One short group, which is written from CUDA's bf16 and read as its f16.
__global__ void write_group(Output output) {
  const __nv_bfloat16 values[32] = {__float2bfloat16(12), __float2bfloat16(-1),
                                    __float2bfloat16(2.2f)};
  GroupWriter<Lsb, Mxfp4>(output, 3).write(0, values);
}

__global__ void read_group(Input input, float* numbers) {
  __half values[32];
  GroupReader<Lsb, Mxfp4>(input, 3).read(0, values);
  for (int i = 0; i < 4; ++i) numbers[i] = __half2float(values[i]);
}

void a_group_of_16_bit_floats(Scratch& scratch) {
  u32* words = upload<u32>({~0u, ~0u});
  write_group<<<1, 1>>>(scratch.output(words, 2));
  EXPECT(scratch.result().ok() && scratch.result().end_bit == 40 && holds(words, {0x297, 128}));
  float* numbers = upload<float>({9, 9, 9, 9});
  read_group<<<1, 1>>>(scratch.input(words, 40), numbers);
  EXPECT(scratch.result().ok() && holds(numbers, {12, -1, 2, 0}));
}

using Symbols = BatchTiles<64, 64>;

__global__ void write_batch(BatchOutput batch, PrefixTable table) {
  using Writer = BlockWriter<Msb, 64, 1024>;
  __shared__ Symbols::Storage tiles;
  __shared__ Writer::Storage storage;
  Symbols::for_each(batch, tiles, [&](const auto& tile, const Output& output) {
    const u8* mine = tile.template values<u8>() + tile.first();
    Writer(storage, output).write_codes(tile, [&](auto& bits, int i) {
      bits.put_codeword(table.codeword(mine[i]));
    });
  });
}

__global__ void read_batch(BatchInput batch, PrefixTable table) {
  using Reader = CodeReader<Msb, 64, 1024>;
  __shared__ Symbols::Storage tiles;
  __shared__ Reader::Storage storage;
  __shared__ PrefixDecoder<Msb, 64>::Storage codes;
  __shared__ ArrayStorage<u8, 64, 16> array;
  const PrefixDecoder<Msb, 64> decoder(codes, table);
  Symbols::for_each_block_tile(batch, tiles, [&](const auto& tile, const Input& input) {
    Reader(storage, input)
        .read<u8, 16>(
            tile, [&](auto& bits) { return decoder.get(bits); },
            [&](int offset, const u8(&mine)[16]) {
              tile.store(tile.template values<u8>(), offset, mine, array);
            });
  });
}

// Three arrays in a Huffman code: a long one, an empty one, and one with a symbol that it lacks.
void a_batch_in_a_huffman_code() {
  std::vector<u8> symbols(10'002);
  for (u32 item = 0; item < 10'000; ++item) symbols[item] = item % 4 ? 0 : 1 + item / 4 % 2;
  symbols.back() = 3;
  const PrefixTable table(upload(PrefixCode::from_counts({7500, 1250, 1250}, 15).table()));
  const u64 *starts = upload<u64>({0, 10'000, 10'000}), *lens = upload<u64>({10'000, 0, 2});
  const Regions indexes = Regions::within(upload(std::vector<u64>(60)), 480,
                                          upload<u64>({0, 400, 440}), upload<u64>({400, 40, 40}));
  u32* words = upload(std::vector<u32>(400));
  u64* offsets = upload<u64>({9, 9, 9, 9});

  BatchScratch<u8, 64, 64> writing(3, symbols.size()), reading(3, symbols.size());
  const Regions arrays = Regions::within(upload(symbols), symbols.size(), starts, lens);
  const BatchOutput output = writing.output_end_to_end(3, arrays, words, 400, offsets, indexes);
  write_batch<<<writing.block_count(), 64>>>(output, table);
  const std::vector<Result> written = writing.results();
  EXPECT(written[0].ok() && written[0].end_bit == 12'500 && written[1].ok());
  EXPECT(written[2].fault == Fault::kNoCodeword && written[2].fault_index == 1);
  EXPECT(holds(offsets, {0, 1564, 1564}) && holds(writing.byte_lens(), {1563, 0, 0}));

  u8* back = upload(std::vector<u8>(10'000));
  const BatchInput input =
      reading.input(2, Regions::within(words, 1600, offsets, writing.byte_lens()),
                    Regions::within(back, 10'000, starts, lens), indexes);
  read_batch<<<reading.block_count(), 64>>>(input, table);
  EXPECT(reading.results()[0].ok() && reading.results()[1].ok());
  EXPECT(holds(back, {symbols.begin(), symbols.end() - 2}));

  write_batch<<<1, 64>>>(writing.output(4, arrays, arrays), table);
  EXPECT(!writing && writing.results()[3].cuda_error == cudaErrorInvalidValue);
}

int main() {
  a_batch_in_a_huffman_code();
  Scratch scratch(1);
  EXPECT(scratch);
  resuming(scratch);
  launching_twice(scratch);
  strips_in_an_odd_block(scratch);
  a_group_of_16_bit_floats(scratch);
  segments(scratch, Padding::none(), {0b010'001'000}, {0, 6, 6, 9});
  segments(scratch, Padding::byte().with_ones(), {0b11111'010'11'001'000}, {0, 8, 8, 16});
  segments(scratch, Padding::word(), {0b001'000, 0b010}, {0, 32, 32, 64});
  std::puts("the C++ host calls pass");
}
