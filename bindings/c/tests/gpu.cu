// Tests the calls that work on a GPU, beside the CUDA runtime. The CPU's bytes are the judge.

#include <cmath>
#include <vector>

#include "expect.h"

#define EXPECT_CUDA(call) EXPECT((call) == cudaSuccess)

using Bytes = std::vector<uint8_t>;

// CTest shows a test that ends with this status as skipped.
constexpr int SKIPPED = 77;

static cudaStream_t cuda_stream;

// Device memory, which lasts until the test program ends.
template <class T = uint8_t>
T* allocate(size_t len) {
  T* memory;
  EXPECT_CUDA(cudaMalloc(&memory, len * sizeof(T)));
  return memory;
}

template <class T>
T* to_device(const std::vector<T>& values) {
  T* memory = allocate<T>(values.size());
  EXPECT_CUDA(cudaMemcpy(memory, values.data(), values.size() * sizeof(T), cudaMemcpyDefault));
  EXPECT_CUDA(cudaDeviceSynchronize());
  return memory;
}

template <class T>
std::vector<T> to_host(const T* memory, size_t len) {
  std::vector<T> values(len);
  EXPECT_CUDA(cudaStreamSynchronize(cuda_stream));
  EXPECT_CUDA(cudaMemcpy(values.data(), memory, len * sizeof(T), cudaMemcpyDefault));
  return values;
}

std::vector<float> whole_numbers(size_t len) {
  std::vector<float> values(len);
  for (size_t i = 0; i < len; ++i) values[i] = std::floor(100 + 100 * std::sin(i * 0.01f));
  return values;
}

Bytes pack_on_cpu(const warpbits_layout* layout, const std::vector<float>& values) {
  Bytes stream(values.size() * 8 + 64);
  uint64_t bit_len;
  EXPECT_OK(warpbits_pack(layout, values.data(), values.size() * 4, stream.data(), stream.size(),
                          &bit_len));
  stream.resize((bit_len + 7) / 8);
  return stream;
}

// A launcher and a call for it that has its scratch and its outcome.
struct Launch {
  warpbits_launcher* launcher;
  warpbits_call call{};

  Launch(const warpbits_layout* layout, warpbits_direction direction, size_t value_bytes) {
    call.struct_size = sizeof call;
    EXPECT_OK(warpbits_launcher_new(layout, direction, 0, &launcher));
    EXPECT_OK(warpbits_launcher_scratch_bytes(launcher, value_bytes, &call.scratch_bytes));
    call.scratch = allocate(call.scratch_bytes);
    call.outcome = allocate<warpbits_outcome>(1);
  }
  ~Launch() { warpbits_launcher_free(launcher); }

  warpbits_status enqueue() { return warpbits_launch(launcher, &call, cuda_stream); }
  warpbits_status outcome() { return warpbits_outcome_status(to_host(call.outcome, 1).data()); }
};

void each_format_gives_the_bytes_of_the_cpu() {
  const std::vector<float> values = whole_numbers(100'002);
  warpbits_array array = flat_array(to_device(values), values.size() * 4);
  array.is_on_gpu = 1;
  for (const char* text : {"u9", "u8,u9", "lossless", "rel:1e-9", "u8/huffman"}) {
    warpbits_layout *unfitted = new_layout(text, WARPBITS_F32), *layout;
    EXPECT_OK(warpbits_layout_fit(unfitted, &array, &layout));
    const Bytes wanted = pack_on_cpu(layout, values);

    Launch pack(layout, WARPBITS_PACK, array.value_bytes);
    pack.call.input = array.values, pack.call.input_bytes = array.value_bytes;
    EXPECT_OK(warpbits_max_stream_bytes(layout, array.value_bytes, &pack.call.output_bytes));
    EXPECT_OK(warpbits_index_bytes(layout, array.value_bytes, &pack.call.index_bytes));
    uint8_t* stream = allocate(pack.call.output_bytes);
    pack.call.output = stream, pack.call.index = allocate<uint64_t>(pack.call.index_bytes / 8);
    EXPECT_OK(pack.enqueue());
    EXPECT_OK(pack.outcome());
    EXPECT((to_host(pack.call.outcome, 1)[0].end_bit + 7) / 8 == wanted.size());
    EXPECT(to_host(stream, wanted.size()) == wanted);

    Launch unpack(layout, WARPBITS_UNPACK, array.value_bytes);
    float* back = allocate<float>(values.size());
    unpack.call.input = stream, unpack.call.input_bytes = wanted.size();
    unpack.call.output = back, unpack.call.output_bytes = array.value_bytes;
    unpack.call.index = pack.call.index, unpack.call.index_bytes = pack.call.index_bytes;
    EXPECT_OK(unpack.enqueue());
    EXPECT_OK(unpack.outcome());
    EXPECT(to_host(back, values.size()) == values);

    unpack.call.input_bytes /= 2;
    EXPECT_OK(unpack.enqueue());
    EXPECT(unpack.outcome() == WARPBITS_INVALID_DATA);
    warpbits_layout_free(unfitted), warpbits_layout_free(layout);
  }
}

void a_graph_sees_new_values_and_bad_calls_are_refused() {
  warpbits_layout* layout = new_layout("u9", WARPBITS_F32);
  float* values = to_device(whole_numbers(5000));
  Launch pack(layout, WARPBITS_PACK, 20000);
  warpbits_layout_free(layout);
  pack.call.input = values, pack.call.input_bytes = 20000;
  pack.call.output = allocate(5628), pack.call.output_bytes = 5628;

  cudaGraph_t graph;
  cudaGraphExec_t replay;
  EXPECT_CUDA(cudaStreamBeginCapture(cuda_stream, cudaStreamCaptureModeGlobal));
  EXPECT_OK(pack.enqueue());
  EXPECT_CUDA(cudaStreamEndCapture(cuda_stream, &graph));
  EXPECT_CUDA(cudaGraphInstantiate(&replay, graph));
  EXPECT_CUDA(cudaGraphLaunch(replay, cuda_stream));
  EXPECT_OK(pack.outcome());

  pack.call.output_bytes -= 4;
  EXPECT_OK(pack.enqueue());
  EXPECT(pack.outcome() == WARPBITS_OUTPUT_TOO_SMALL);

  const float too_large = 512;
  EXPECT_CUDA(cudaMemcpyAsync(values + 4321, &too_large, 4, cudaMemcpyDefault, cuda_stream));
  EXPECT_CUDA(cudaGraphLaunch(replay, cuda_stream));
  EXPECT(pack.outcome() == WARPBITS_INVALID_VALUE && warpbits_last_error_index() == 4321);

  pack.call.input = nullptr;
  EXPECT_REFUSAL(pack.enqueue(), "values");
  pack.call.scratch_bytes = 8;
  EXPECT_REFUSAL(pack.enqueue(), "scratch");
}

void a_batch_of_codes_has_indexes_and_an_outcome_for_each_array() {
  warpbits_layout* layout = new_layout("u8/rice4", WARPBITS_F32);
  const std::vector<float> good = whole_numbers(9000), bad = {1, 2, -3};
  constexpr size_t COUNT = 4, ROOM = 32768;
  const std::vector<void*> streams = {allocate(ROOM), allocate(ROOM), allocate(ROOM),
                                      allocate(ROOM)};
  uint64_t* indexes = allocate<uint64_t>(COUNT * 100);
  const size_t* value_bytes = to_device<size_t>({36000, 12, 0, 8});

  warpbits_batch_launcher *packer, *unpacker;
  warpbits_batch batch{};
  batch.struct_size = sizeof batch, batch.count = COUNT, batch.max_value_bytes = 36020;
  EXPECT_OK(warpbits_batch_launcher_new(layout, WARPBITS_PACK, 0, &packer));
  EXPECT_OK(warpbits_batch_launcher_new(layout, WARPBITS_UNPACK, 0, &unpacker));
  EXPECT_OK(warpbits_batch_launcher_scratch_bytes(packer, COUNT, 36020, &batch.scratch_bytes));
  batch.scratch = allocate(batch.scratch_bytes);
  batch.inputs = to_device<void*>({to_device(good), to_device(bad), nullptr, nullptr});
  batch.input_bytes = value_bytes;
  batch.outputs = to_device(streams), batch.output_bytes = to_device(std::vector(COUNT, ROOM));
  batch.indexes = to_device<uint64_t*>({indexes, indexes + 100, indexes + 200, indexes + 300});
  batch.index_bytes = to_device(std::vector<size_t>(COUNT, 800));
  batch.outcomes = allocate<warpbits_outcome>(COUNT), batch.stream_bytes = allocate<size_t>(COUNT);
  EXPECT_OK(warpbits_launch_batch(packer, &batch, cuda_stream));

  const auto outcomes = to_host(batch.outcomes, COUNT);
  const Bytes wanted = pack_on_cpu(layout, good);
  EXPECT(to_host(batch.stream_bytes, COUNT) == std::vector<size_t>({wanted.size(), 0, 0, 0}));
  EXPECT(to_host(static_cast<uint8_t*>(streams[0]), wanted.size()) == wanted);
  EXPECT(warpbits_outcome_status(&outcomes[1]) == WARPBITS_INVALID_VALUE);
  EXPECT(warpbits_last_error_index() == 2);
  EXPECT_OK(warpbits_outcome_status(&outcomes[2]));
  EXPECT_REFUSAL(warpbits_outcome_status(&outcomes[3]), "null");

  float* back = allocate<float>(good.size());
  batch.count = 1, batch.inputs = batch.outputs, batch.input_bytes = batch.stream_bytes;
  batch.outputs = to_device<void*>({back}), batch.output_bytes = value_bytes;
  batch.stream_bytes = nullptr;
  EXPECT_OK(warpbits_batch_launcher_scratch_bytes(unpacker, 1, 36020, &batch.scratch_bytes));
  batch.scratch = allocate(batch.scratch_bytes);
  EXPECT_OK(warpbits_launch_batch(unpacker, &batch, cuda_stream));
  EXPECT_OK(warpbits_outcome_status(to_host(batch.outcomes, 1).data()));
  EXPECT(to_host(back, good.size()) == good);

  batch.outputs = nullptr;
  EXPECT_REFUSAL(warpbits_launch_batch(unpacker, &batch, cuda_stream), "");
  warpbits_batch_launcher_free(packer), warpbits_batch_launcher_free(unpacker);
  warpbits_layout_free(layout);
}

void a_file_goes_from_and_to_device_memory() {
  warpbits_layout* layout = new_layout("lossless", WARPBITS_F32);
  const std::vector<float> values = whole_numbers(300'000);
  const warpbits_array on_host = flat_array(values.data(), values.size() * 4);
  warpbits_array on_gpu = flat_array(to_device(values), values.size() * 4);
  on_gpu.is_on_gpu = 1;
  void *wanted, *bytes;
  size_t wanted_size, size;
  EXPECT_OK(warpbits_save_bytes(layout, &on_host, &wanted, &wanted_size));
  EXPECT_OK(warpbits_save_bytes(layout, &on_gpu, &bytes, &size));
  EXPECT(size == wanted_size && !memcmp(bytes, wanted, size));

  warpbits_file* file;
  float* back = allocate<float>(1000);
  EXPECT_OK(warpbits_file_open_bytes(bytes, size, &file));
  EXPECT_OK(warpbits_file_read_to_gpu(file, 299'000, back, 4000, 0));
  EXPECT(to_host(back, 1000) == std::vector(values.end() - 1000, values.end()));
  EXPECT(warpbits_file_read_to_gpu(file, 0, back, 4000, 99) == WARPBITS_GPU_ERROR);
  warpbits_file_free(file);
  warpbits_bytes_free(wanted, wanted_size), warpbits_bytes_free(bytes, size);
  warpbits_layout_free(layout);
}

int main() {
  if (cudaStreamCreateWithFlags(&cuda_stream, cudaStreamNonBlocking) != cudaSuccess) {
    puts("there is no GPU");
    return getenv("WARPBITS_REQUIRE_GPU") ? EXIT_FAILURE : SKIPPED;
  }
  RUN(each_format_gives_the_bytes_of_the_cpu);
  RUN(a_graph_sees_new_values_and_bad_calls_are_refused);
  RUN(a_batch_of_codes_has_indexes_and_an_outcome_for_each_array);
  RUN(a_file_goes_from_and_to_device_memory);
}
