// Tests batches on the CPU.

#include "expect.h"

enum { COUNT = 4 };

static warpbits_layout* layout;
static warpbits_outcome outcomes[COUNT];
static size_t stream_bytes[COUNT];

static const uint8_t first[] = {1, 2, 3}, too_large[] = {1, 16}, last[] = {4, 5};
static const void* const arrays[COUNT] = {first, NULL, too_large, last};
static const size_t array_bytes[COUNT] = {3, 0, 2, 2};

static warpbits_batch batch_of(const void* const* inputs, const size_t* input_bytes) {
  return (warpbits_batch){.struct_size = sizeof(warpbits_batch),
                          .count = COUNT,
                          .inputs = inputs,
                          .input_bytes = input_bytes,
                          .outcomes = outcomes,
                          .stream_bytes = stream_bytes};
}

static void an_array_fails_alone_in_separate_buffers(void) {
  uint8_t streams[COUNT][2] = {{0}};
  void* outputs[COUNT] = {streams[0], streams[1], streams[2], streams[3]};
  size_t room[COUNT] = {2, 2, 2, 2};
  warpbits_batch batch = batch_of(arrays, array_bytes);
  batch.outputs = outputs, batch.output_bytes = room;
  EXPECT_ERROR(warpbits_pack_batch(layout, &batch), WARPBITS_ARRAY_FAILED, "array 2");
  EXPECT(streams[0][0] == 0x21 && streams[0][1] == 0x03 && streams[3][0] == 0x54);
  EXPECT(outcomes[0].end_bit == 12 && !outcomes[1].fault && outcomes[2].fault);
  EXPECT(stream_bytes[0] == 2 && !stream_bytes[1] && !stream_bytes[2] && stream_bytes[3] == 1);
  EXPECT(warpbits_outcome_status(&outcomes[2]) == WARPBITS_INVALID_VALUE);
  EXPECT(warpbits_last_error_index() == 1);

  room[0] = 1, outputs[1] = NULL;
  EXPECT_ERROR(warpbits_pack_batch(layout, &batch), WARPBITS_ARRAY_FAILED, "array 0");
  EXPECT(warpbits_outcome_status(&outcomes[0]) == WARPBITS_OUTPUT_TOO_SMALL);
  EXPECT_REFUSAL(warpbits_outcome_status(&outcomes[1]), "null");
  EXPECT_OK(warpbits_outcome_status(&outcomes[3]));
}

static void any_subset_of_streams_end_to_end_unpacks(void) {
  uint8_t buffer[16], back[2][3] = {{0}};
  size_t offsets[COUNT + 1];
  warpbits_batch batch = batch_of(arrays, array_bytes);
  batch.stream_offsets = offsets, batch.buffer = buffer, batch.buffer_bytes = sizeof buffer;
  EXPECT(warpbits_pack_batch(layout, &batch) == WARPBITS_ARRAY_FAILED);
  EXPECT(offsets[0] == 0 && offsets[1] == 4 && offsets[COUNT] == offsets[3] + 4);

  size_t wanted_offsets[] = {offsets[3], offsets[0]};
  const size_t wanted_bytes[] = {stream_bytes[3], stream_bytes[0]}, back_bytes[] = {2, 3};
  void* const outputs[] = {back[0], back[1]};
  batch.count = 2, batch.inputs = NULL, batch.stream_bytes = NULL;
  batch.stream_offsets = wanted_offsets, batch.input_bytes = wanted_bytes;
  batch.outputs = outputs, batch.output_bytes = back_bytes;
  EXPECT_OK(warpbits_unpack_batch(layout, &batch));
  EXPECT(!memcmp(back[0], last, 2) && !memcmp(back[1], first, 3));

  wanted_offsets[1] = sizeof buffer - 1;
  EXPECT_ERROR(warpbits_unpack_batch(layout, &batch), WARPBITS_ARRAY_FAILED, "array 1");
  EXPECT_REFUSAL(warpbits_outcome_status(&outcomes[1]), "outside its buffer");
  EXPECT_OK(warpbits_outcome_status(&outcomes[0]));
}

static void a_missing_table_refuses_the_whole_batch(void) {
  warpbits_batch batch = batch_of(arrays, array_bytes);
  EXPECT_REFUSAL(warpbits_pack_batch(layout, NULL), "`batch` is null");
  EXPECT_REFUSAL(warpbits_pack_batch(NULL, &batch), "`layout` is null");
  EXPECT_REFUSAL(warpbits_pack_batch(layout, &batch), "`outputs` is null");
  warpbits_batch vast = batch_of(NULL, array_bytes);
  vast.count = (size_t)1 << 50;
  EXPECT_REFUSAL(warpbits_pack_batch(layout, &vast), "`inputs` is null");
  batch.input_bytes = NULL;
  EXPECT_REFUSAL(warpbits_unpack_batch(layout, &batch), "`input_bytes` is null");
  batch.count = SIZE_MAX;
  EXPECT_REFUSAL(warpbits_pack_batch(layout, &batch), "`outcomes`");
  batch.count = COUNT, batch.outcomes = NULL;
  EXPECT_REFUSAL(warpbits_pack_batch(layout, &batch), "`outcomes` is null");

  const warpbits_batch empty = {.struct_size = sizeof empty};
  EXPECT_OK(warpbits_pack_batch(layout, &empty));
  EXPECT_OK(warpbits_unpack_batch(layout, &empty));
}

int main(void) {
  layout = new_layout("u4", WARPBITS_U8);
  RUN(an_array_fails_alone_in_separate_buffers);
  RUN(any_subset_of_streams_end_to_end_unpacks);
  RUN(a_missing_table_refuses_the_whole_batch);
  warpbits_layout_free(layout);
}
