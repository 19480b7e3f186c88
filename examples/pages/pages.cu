// Packs the pages of a cache end to end in one batch, and then unpacks a few of them. Everything is
// enqueued on one CUDA stream beside the program's own kernels. It needs the installed C library:
//
//   cmake -S examples/pages -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
//   build/pages

#include <warpbits.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

constexpr size_t PAGE_COUNT = 1000, PAGE_LEN = 16384, PAGE_BYTES = PAGE_LEN * sizeof(float);
// Every tenth page is read back.
constexpr size_t STRIDE = 10, WANTED_COUNT = PAGE_COUNT / STRIDE;

void fail(const char* message) {
  std::fprintf(stderr, "%s\n", message);
  std::exit(EXIT_FAILURE);
}
void check(warpbits_status status) {
  if (status != WARPBITS_OK) fail(warpbits_last_error());
}
void check(cudaError_t status) {
  if (status != cudaSuccess) fail(cudaGetErrorString(status));
}

// Device memory that lasts until the end of its scope.
template <class T>
struct Buffer {
  T* data;
  size_t len;

  explicit Buffer(size_t len) : len(len) { check(cudaMalloc(&data, len * sizeof(T))); }
  Buffer(const Buffer&) = delete;
  ~Buffer() { cudaFree(data); }

  std::vector<T> to_host() const {
    std::vector<T> copy(len);
    check(cudaMemcpy(copy.data(), data, len * sizeof(T), cudaMemcpyDeviceToHost));
    return copy;
  }
};

// Each block fills one page, and enters it in the tables that describe the batch.
__global__ void fill_pages(float* pages, void** addresses, size_t* sizes) {
  float* page = pages + blockIdx.x * PAGE_LEN;
  for (size_t i = threadIdx.x; i < PAGE_LEN; i += blockDim.x) {
    page[i] = 280 + rintf(1000 * sinf(blockIdx.x + i * 0.001f)) / 64;
  }
  if (threadIdx.x == 0) addresses[blockIdx.x] = page, sizes[blockIdx.x] = PAGE_BYTES;
}

// Picks the wanted pages' streams. Their offsets and sizes never have to visit the host.
__global__ void pick_pages(const size_t* offsets, const size_t* sizes, size_t* wanted_offsets,
                           size_t* wanted_sizes, float* decoded, void** destinations) {
  const size_t wanted = threadIdx.x;
  wanted_offsets[wanted] = offsets[wanted * STRIDE];
  wanted_sizes[wanted] = sizes[wanted * STRIDE];
  destinations[wanted] = decoded + wanted * PAGE_LEN;
}

int main() {
  // Set-up loads the kernels and allocates all the memory.
  warpbits_layout* layout;
  warpbits_batch_launcher *packer, *unpacker;
  check(warpbits_layout_new("lossless", WARPBITS_F32, nullptr, &layout));
  check(warpbits_batch_launcher_new(layout, WARPBITS_PACK, 0, &packer));
  check(warpbits_batch_launcher_new(layout, WARPBITS_UNPACK, 0, &unpacker));

  size_t page_room, pack_scratch_bytes, unpack_scratch_bytes;
  check(warpbits_max_stream_bytes(layout, PAGE_BYTES, &page_room));
  check(warpbits_batch_launcher_scratch_bytes(packer, PAGE_COUNT, PAGE_COUNT * PAGE_BYTES,
                                              &pack_scratch_bytes));
  check(warpbits_batch_launcher_scratch_bytes(unpacker, WANTED_COUNT, WANTED_COUNT * PAGE_BYTES,
                                              &unpack_scratch_bytes));

  Buffer<float> pages(PAGE_COUNT * PAGE_LEN), decoded(WANTED_COUNT * PAGE_LEN);
  Buffer<char> streams(PAGE_COUNT * page_room);
  Buffer<char> scratch(max(pack_scratch_bytes, unpack_scratch_bytes));
  Buffer<void*> page_addresses(PAGE_COUNT), destinations(WANTED_COUNT);
  Buffer<size_t> page_sizes(PAGE_COUNT), stream_sizes(PAGE_COUNT), offsets(PAGE_COUNT + 1);
  Buffer<size_t> wanted_offsets(WANTED_COUNT), wanted_sizes(WANTED_COUNT);
  Buffer<warpbits_outcome> pack_outcomes(PAGE_COUNT), unpack_outcomes(WANTED_COUNT);
  cudaStream_t cuda_stream;
  check(cudaStreamCreate(&cuda_stream));

  // Nothing from here to the synchronisation allocates or waits.
  fill_pages<<<PAGE_COUNT, 256, 0, cuda_stream>>>(pages.data, page_addresses.data, page_sizes.data);

  warpbits_batch pack{};
  pack.struct_size = sizeof pack;
  pack.count = PAGE_COUNT, pack.max_value_bytes = PAGE_COUNT * PAGE_BYTES;
  pack.inputs = page_addresses.data, pack.input_bytes = page_sizes.data;
  pack.buffer = streams.data, pack.buffer_bytes = streams.len;
  pack.stream_offsets = offsets.data, pack.stream_bytes = stream_sizes.data;
  pack.outcomes = pack_outcomes.data;
  pack.scratch = scratch.data, pack.scratch_bytes = scratch.len;
  check(warpbits_launch_batch(packer, &pack, cuda_stream));

  pick_pages<<<1, WANTED_COUNT, 0, cuda_stream>>>(offsets.data, stream_sizes.data,
                                                  wanted_offsets.data, wanted_sizes.data,
                                                  decoded.data, destinations.data);

  warpbits_batch unpack{};
  unpack.struct_size = sizeof unpack;
  unpack.count = WANTED_COUNT, unpack.max_value_bytes = WANTED_COUNT * PAGE_BYTES;
  unpack.buffer = streams.data, unpack.buffer_bytes = streams.len;
  unpack.stream_offsets = wanted_offsets.data, unpack.input_bytes = wanted_sizes.data;
  unpack.outputs = destinations.data, unpack.output_bytes = page_sizes.data;
  unpack.outcomes = unpack_outcomes.data;
  unpack.scratch = scratch.data, unpack.scratch_bytes = scratch.len;
  check(warpbits_launch_batch(unpacker, &unpack, cuda_stream));

  check(cudaStreamSynchronize(cuda_stream));
  for (const auto& outcome : pack_outcomes.to_host()) check(warpbits_outcome_status(&outcome));
  for (const auto& outcome : unpack_outcomes.to_host()) check(warpbits_outcome_status(&outcome));

  const std::vector<float> before = pages.to_host(), after = decoded.to_host();
  for (size_t i = 0; i < after.size(); ++i) {
    if (after[i] != before[i / PAGE_LEN * STRIDE * PAGE_LEN + i % PAGE_LEN]) fail("a wrong value");
  }
  std::printf("%zu pages of %zu bytes took %zu bytes in all; the %zu read back are the same\n",
              PAGE_COUNT, PAGE_BYTES, offsets.to_host().back(), WANTED_COUNT);

  check(cudaStreamDestroy(cuda_stream));
  warpbits_batch_launcher_free(packer);
  warpbits_batch_launcher_free(unpacker);
  warpbits_layout_free(layout);
}
