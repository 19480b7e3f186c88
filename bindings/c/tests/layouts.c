// Tests layouts, their options and fitting, and single streams on the CPU.

#include <math.h>
#include <pthread.h>

#include "expect.h"

static void a_stream_has_the_known_bytes_in_either_order(void) {
  const uint16_t values[] = {1, 2, 511};
  const uint8_t wanted[2][4] = {{0x01, 0x04, 0xfc, 0x07}, {0x00, 0x80, 0xbf, 0xe0}};
  for (warpbits_order order = WARPBITS_ORDER_LSB; order <= WARPBITS_ORDER_MSB; ++order) {
    const warpbits_options options = {.struct_size = sizeof options, .order = order};
    warpbits_layout* layout;
    uint8_t stream[4];
    uint16_t back[3];
    uint64_t bit_len, end_bit;
    EXPECT_OK(warpbits_layout_new("u9", WARPBITS_U16, &options, &layout));
    EXPECT_OK(warpbits_pack(layout, values, sizeof values, stream, sizeof stream, &bit_len));
    EXPECT(bit_len == 27 && !memcmp(stream, wanted[order], 4));
    EXPECT_OK(warpbits_unpack(layout, stream, sizeof stream, back, sizeof back, &end_bit));
    EXPECT(end_bit == 27 && !memcmp(back, values, sizeof back));
    warpbits_layout_free(layout);
  }
}

static void every_type_is_kept_losslessly_within_the_stated_size(void) {
  uint64_t values[3000], back[3000], state = 1, bit_len;
  for (int i = 0; i < 3000; ++i) values[i] = state = state * 6364136223846793005u + 1;
  for (warpbits_type type = WARPBITS_U8; type <= WARPBITS_F64; ++type) {
    warpbits_layout* layout = new_layout("lossless", type);
    size_t room;
    EXPECT_OK(warpbits_max_stream_bytes(layout, sizeof values, &room));
    void* stream = malloc(room);
    memset(back, 0, sizeof back);
    EXPECT_OK(warpbits_pack(layout, values, sizeof values, stream, room, &bit_len));
    EXPECT_OK(warpbits_unpack(layout, stream, bit_len / 8, back, sizeof back, NULL));
    EXPECT(!memcmp(back, values, sizeof back));
    free(stream);
    warpbits_layout_free(layout);
  }
}

static void bad_data_has_its_own_status_and_index(void) {
  warpbits_layout* layout = new_layout("u4", WARPBITS_U8);
  uint8_t values[6] = {1, 2, 3, 4, 16, 6};
  // These have exactly the sizes that are given, so AddressSanitizer guards their ends.
  uint8_t *two = calloc(2, 1), *three = calloc(3, 1);
  uint64_t bit_len;
  EXPECT_ERROR(warpbits_pack(layout, values, 6, three, 3, &bit_len), WARPBITS_INVALID_VALUE, "4");
  EXPECT(warpbits_last_error_index() == 4);
  values[4] = 5;
  EXPECT_ERROR(warpbits_pack(layout, values, 6, two, 2, &bit_len), WARPBITS_OUTPUT_TOO_SMALL, "24");
  EXPECT(warpbits_last_error_index() == WARPBITS_NO_INDEX);
  EXPECT_ERROR(warpbits_unpack(layout, two, 2, values, 6, NULL), WARPBITS_INVALID_DATA, "24");

  uint8_t guarded[8];
  memset(guarded, 0xaa, sizeof guarded);
  for (size_t room = 0; room <= 3; ++room) {
    warpbits_pack(layout, values, 6, guarded, room, &bit_len);
    for (size_t i = room; i < sizeof guarded; ++i) EXPECT(guarded[i] == 0xaa);
  }
  free(two), free(three);
  warpbits_layout_free(layout);
}

static void bad_arguments_are_refused_by_name(void) {
  warpbits_layout *layout = new_layout("u9", WARPBITS_U32), *made = layout;
  uint32_t values[2] = {0}, stream[2];
  uint64_t bit_len;
  size_t size;
  EXPECT_REFUSAL(warpbits_layout_new(NULL, WARPBITS_U8, NULL, &made), "`text` is null");
  EXPECT(made == NULL);
  EXPECT_REFUSAL(warpbits_layout_new("u9", WARPBITS_U8, NULL, NULL), "`layout` is null");
  EXPECT_REFUSAL(warpbits_layout_new("nine", WARPBITS_U8, NULL, &made), "nine");
  EXPECT_REFUSAL(warpbits_layout_new("u\xff", WARPBITS_U8, NULL, &made), "number of bits");
  EXPECT_REFUSAL(warpbits_layout_new("u9", 0, NULL, &made), "`type` cannot be 0");
  EXPECT_REFUSAL(warpbits_layout_new("u9", 13, NULL, &made), "`type` cannot be 13");
  EXPECT_ERROR(warpbits_layout_new("abs:1", WARPBITS_U8, NULL, &made), WARPBITS_UNSUITABLE_ELEMENT,
               "u8");

  EXPECT_REFUSAL(warpbits_pack(NULL, values, 8, stream, 8, &bit_len), "`layout` is null");
  EXPECT_REFUSAL(warpbits_pack(layout, NULL, 8, stream, 8, &bit_len), "`values` is null");
  EXPECT_REFUSAL(warpbits_pack(layout, values, 8, NULL, 8, &bit_len), "`stream` is null");
  EXPECT_REFUSAL(warpbits_pack(layout, values, 8, stream, 8, NULL), "`bit_len` is null");
  EXPECT_REFUSAL(warpbits_pack(layout, values, SIZE_MAX, stream, 8, &bit_len), "`values`");
  EXPECT_REFUSAL(warpbits_pack(layout, values, 7, stream, 8, &bit_len), "whole");
  EXPECT_REFUSAL(warpbits_pack(layout, (char*)values + 1, 4, stream, 8, &bit_len), "align");
  EXPECT_REFUSAL(warpbits_unpack(layout, NULL, 8, values, 8, NULL), "`stream` is null");
  EXPECT_REFUSAL(warpbits_unpack(layout, stream, 8, NULL, 8, NULL), "`values` is null");
  EXPECT_REFUSAL(warpbits_max_stream_bytes(layout, 8, NULL), "`stream_bytes` is null");
  EXPECT_REFUSAL(warpbits_max_stream_bytes(layout, SIZE_MAX - 3, &size), "too large");
  EXPECT_REFUSAL(warpbits_index_bytes(NULL, 8, &size), "`layout` is null");
  EXPECT_REFUSAL(warpbits_layout_fit(layout, NULL, &made), "`array` is null");
  EXPECT_REFUSAL(warpbits_layout_options(layout, NULL), "`options` is null");
  EXPECT_REFUSAL(warpbits_outcome_status(NULL), "`outcome` is null");

  // An empty array needs no memory.
  EXPECT_OK(warpbits_pack(layout, NULL, 0, NULL, 0, &bit_len));
  EXPECT(bit_len == 0 && warpbits_layout_text(NULL) == NULL);
  warpbits_layout_free(layout);
  warpbits_layout_free(NULL);
}

static void options_are_checked_and_applied(void) {
  warpbits_layout* layout;
  warpbits_options options = {.struct_size = sizeof options, .order = 2};
  EXPECT_REFUSAL(warpbits_layout_new("u4", WARPBITS_F32, &options, &layout), "`order`");
  options.order = 0, options.rounding = 99;
  EXPECT_REFUSAL(warpbits_layout_new("u4", WARPBITS_F32, &options, &layout), "`rounding`");
  options.rounding = WARPBITS_ROUNDING_FLOOR, options.overflow = 3;
  EXPECT_REFUSAL(warpbits_layout_new("u4", WARPBITS_F32, &options, &layout), "`overflow`");
  options.overflow = WARPBITS_OVERFLOW_SATURATE, options.field_count = 1;
  EXPECT_REFUSAL(warpbits_layout_new("u4", WARPBITS_F32, &options, &layout), "`field_types`");
  options.field_count = 0;

  const float values[] = {1.9f, 99};
  uint8_t stream;
  uint64_t bit_len;
  EXPECT_OK(warpbits_layout_new("u4", WARPBITS_F32, &options, &layout));
  EXPECT_OK(warpbits_pack(layout, values, sizeof values, &stream, 1, &bit_len));
  EXPECT(stream == 0xf1);
  warpbits_layout_free(layout);
}

static void a_struct_may_be_older_or_newer_than_the_library(void) {
  struct older {
    size_t struct_size;
    uint32_t order, rounding;
  }* older = calloc(1, sizeof *older);
  struct {
    warpbits_options known;
    uint64_t added;
  } newer = {{.struct_size = sizeof newer}, 1};
  warpbits_layout* layout;

  EXPECT_REFUSAL(warpbits_layout_new("u4", WARPBITS_U8, (void*)older, &layout), "struct_size");
  EXPECT_REFUSAL(warpbits_layout_new("u4", WARPBITS_U8, &newer.known, &layout), "newer");
  newer.added = 0;
  EXPECT_OK(warpbits_layout_new("u4", WARPBITS_U8, &newer.known, &layout));
  warpbits_layout_free(layout);

  *older = (struct older){sizeof *older, WARPBITS_ORDER_MSB, 0};
  EXPECT_OK(warpbits_layout_new("u4", WARPBITS_U8, (void*)older, &layout));
  older->order = 0;
  EXPECT_OK(warpbits_layout_options(layout, (void*)older));
  EXPECT(older->order == WARPBITS_ORDER_MSB && older->struct_size == sizeof *older);
  warpbits_layout_free(layout);
  free(older);
}

static void fitting_finds_the_range_without_the_fill(void) {
  const float values[] = {10, -9999, 50, 30.3f};
  const warpbits_options options = {.struct_size = sizeof options, .has_fill = 1, .fill = -9999};
  const warpbits_array array = flat_array(values, sizeof values);
  warpbits_layout *layout, *fitted;
  uint8_t stream[256];
  float back[4];
  uint64_t bit_len;
  const warpbits_options no_flag = {.struct_size = sizeof no_flag, .fill = -9999};
  EXPECT_REFUSAL(warpbits_layout_new("rel:0.25", WARPBITS_F32, &no_flag, &layout), "has_fill");
  EXPECT_OK(warpbits_layout_new("rel:0.25", WARPBITS_F32, &options, &layout));
  EXPECT_REFUSAL(warpbits_pack(layout, values, sizeof values, stream, 256, &bit_len), "range");
  EXPECT_OK(warpbits_layout_fit(layout, &array, &fitted));
  warpbits_layout_free(layout);

  EXPECT(!strcmp(warpbits_layout_text(fitted), "abs:10"));
  EXPECT_OK(warpbits_pack(fitted, values, sizeof values, stream, 256, &bit_len));
  EXPECT_OK(warpbits_unpack(fitted, stream, bit_len / 8, back, sizeof back, NULL));
  EXPECT(back[1] == -9999 && fabsf(back[3] - values[3]) <= 10);
  warpbits_layout_free(fitted);

  // A bare stream could not say that its NaN stands for the fill.
  EXPECT_OK(warpbits_layout_new("q8:0..99+nan", WARPBITS_F32, &options, &layout));
  EXPECT_REFUSAL(warpbits_pack(layout, values, sizeof values, stream, 256, &bit_len), ".wb");
  warpbits_layout_free(layout);
}

static void the_text_and_options_remake_a_fitted_huffman_code(void) {
  uint8_t values[5000], back[5000], stream[5000];
  for (int i = 0; i < 5000; ++i) values[i] = i % 10 ? 7 : i % 200;
  const warpbits_array array = flat_array(values, sizeof values);
  warpbits_layout *layout = new_layout("u8/huffman", WARPBITS_U8), *fitted, *remade;
  warpbits_options options = {.struct_size = sizeof options};
  uint64_t bit_len, index[64];
  size_t index_bytes;
  EXPECT_OK(warpbits_layout_fit(layout, &array, &fitted));
  EXPECT_OK(warpbits_pack(fitted, values, sizeof values, stream, sizeof stream, &bit_len));
  EXPECT_OK(warpbits_layout_options(fitted, &options));
  EXPECT(bit_len < 2 * 5000 && options.code_lengths[7] == 1);
  EXPECT_OK(warpbits_layout_new(warpbits_layout_text(fitted), 0, &options, &remade));
  EXPECT_OK(warpbits_unpack(remade, stream, sizeof stream, back, sizeof back, NULL));
  EXPECT(!memcmp(back, values, sizeof back));

  EXPECT_OK(warpbits_index_bytes(remade, sizeof values, &index_bytes));
  EXPECT(index_bytes <= sizeof index);
  EXPECT_ERROR(warpbits_build_index(remade, stream, 5000, 5000, index, index_bytes - 8),
               WARPBITS_OUTPUT_TOO_SMALL, "index");
  EXPECT_OK(warpbits_build_index(remade, stream, 5000, 5000, index, index_bytes));
  EXPECT(index[0] == 0 && index[2] == bit_len);
  warpbits_layout_free(layout), warpbits_layout_free(fitted), warpbits_layout_free(remade);
}

static void a_record_may_have_a_type_for_each_field(void) {
  const struct {
    uint32_t id;
    float weight;
  } values[] = {{3, 1}, {5, 0}};
  const warpbits_type types[] = {WARPBITS_U32, WARPBITS_F32};
  const warpbits_options options = {
      .struct_size = sizeof options, .field_types = types, .field_count = 2};
  warpbits_layout* layout;
  uint8_t stream[2];
  uint32_t back[4];
  uint64_t bit_len;
  EXPECT_OK(warpbits_layout_new("u4,q4:0..1", 0, &options, &layout));
  EXPECT_OK(warpbits_pack(layout, values, sizeof values, stream, 2, &bit_len));
  EXPECT(bit_len == 16 && stream[0] == 0xf3 && stream[1] == 0x05);
  EXPECT_OK(warpbits_unpack(layout, stream, 2, back, sizeof back, NULL));
  EXPECT(!memcmp(back, values, sizeof back));
  warpbits_layout_free(layout);
}

static void the_scales_of_groups_follow_their_codes(void) {
  // With a largest magnitude of 12, the scale is 2, and the codes are those of 6, -0.5 and 1.
  const float values[] = {12, -1, 2.2f};
  const uint8_t wanted[] = {0x97, 0x02, 0, 0, 128};
  warpbits_layout* layout = new_layout("mxfp4", WARPBITS_F32);
  uint8_t stream[8];
  float back[3];
  uint64_t bit_len;
  EXPECT_OK(warpbits_pack(layout, values, sizeof values, stream, sizeof stream, &bit_len));
  EXPECT(bit_len == 40 && !memcmp(stream, wanted, sizeof wanted));
  EXPECT_OK(warpbits_unpack(layout, stream, sizeof wanted, back, sizeof back, NULL));
  EXPECT(back[0] == 12 && back[1] == -1 && back[2] == 2);
  warpbits_layout_free(layout);
}

static warpbits_layout* shared_layout;

static void* fail_at_own_index(void* index) {
  EXPECT(!strcmp(warpbits_last_error(), ""));
  uint8_t values[8] = {0}, stream[4];
  uint64_t bit_len;
  values[(size_t)index] = 16;
  for (int round = 0; round < 200; ++round) {
    EXPECT(warpbits_pack(shared_layout, values, 8, stream, 4, &bit_len) == WARPBITS_INVALID_VALUE);
    EXPECT(warpbits_last_error_index() == (size_t)index);
  }
  return NULL;
}

static void threads_share_a_layout_and_keep_their_own_errors(void) {
  pthread_t threads[8];
  shared_layout = new_layout("u4", WARPBITS_U8);
  for (size_t i = 0; i < 8; ++i) {
    EXPECT(!pthread_create(&threads[i], NULL, fail_at_own_index, (void*)i));
  }
  for (size_t i = 0; i < 8; ++i) pthread_join(threads[i], NULL);
  warpbits_layout_free(shared_layout);
}

// The test runs with CUDA_VISIBLE_DEVICES empty, so there is no GPU even on a machine that has one.
static void without_a_gpu_a_launcher_is_an_error(void) {
  warpbits_layout* layout = new_layout("u9", WARPBITS_U32);
  warpbits_launcher* launcher;
  warpbits_batch_launcher* batch_launcher;
  size_t size;
  EXPECT_ERROR(warpbits_launcher_new(layout, WARPBITS_PACK, 0, &launcher), WARPBITS_GPU_ERROR,
               "GPU");
  EXPECT_ERROR(warpbits_batch_launcher_new(layout, WARPBITS_UNPACK, 0, &batch_launcher),
               WARPBITS_GPU_ERROR, "GPU");
  EXPECT_REFUSAL(warpbits_launcher_new(layout, 0, 0, &launcher), "`direction`");
  EXPECT_REFUSAL(warpbits_launcher_new(layout, WARPBITS_PACK, -1, &launcher), "`gpu`");
  EXPECT_REFUSAL(warpbits_launch(launcher, NULL, NULL), "`launcher` is null");
  EXPECT_REFUSAL(warpbits_launch_batch(batch_launcher, NULL, NULL), "`launcher` is null");
  EXPECT_REFUSAL(warpbits_launcher_scratch_bytes(launcher, 4, &size), "`launcher` is null");
  warpbits_launcher_free(launcher), warpbits_batch_launcher_free(batch_launcher);
  warpbits_layout_free(layout);
}

int main(void) {
  EXPECT(!strcmp(warpbits_version(), PACKAGE_VERSION));
  RUN(a_stream_has_the_known_bytes_in_either_order);
  RUN(every_type_is_kept_losslessly_within_the_stated_size);
  RUN(bad_data_has_its_own_status_and_index);
  RUN(bad_arguments_are_refused_by_name);
  RUN(options_are_checked_and_applied);
  RUN(a_struct_may_be_older_or_newer_than_the_library);
  RUN(fitting_finds_the_range_without_the_fill);
  RUN(the_text_and_options_remake_a_fitted_huffman_code);
  RUN(a_record_may_have_a_type_for_each_field);
  RUN(the_scales_of_groups_follow_their_codes);
  RUN(threads_share_a_layout_and_keep_their_own_errors);
  RUN(without_a_gpu_a_launcher_is_an_error);
}
