// Tests `.wb` files, in memory and in the current folder.

#include <math.h>

#include "expect.h"

enum { COUNT = 600 };

static double values[COUNT], back[COUNT];
static const uint64_t shape[] = {20, 30};

// Returns the first failure of opening a file and reading all of it into `back`.
static warpbits_status read_whole(const void* bytes, size_t size) {
  warpbits_file* file;
  warpbits_status status = warpbits_file_open_bytes(bytes, size, &file);
  if (status == WARPBITS_OK) status = warpbits_file_read(file, 0, back, sizeof back);
  warpbits_file_free(file);
  return status;
}

static void a_file_keeps_its_shape_layout_and_fill(void) {
  const warpbits_options options = {.struct_size = sizeof options, .has_fill = 1, .fill = -9999};
  warpbits_array array = flat_array(values, sizeof values);
  array.shape = shape, array.rank = 2;
  warpbits_layout* layout;
  EXPECT_OK(warpbits_layout_new("q12+nan", WARPBITS_F64, &options, &layout));
  EXPECT_OK(warpbits_save(layout, &array, "saved.wb"));

  warpbits_file* file;
  warpbits_file_info info = {.struct_size = sizeof info};
  warpbits_options stored = {.struct_size = sizeof stored};
  EXPECT_OK(warpbits_file_open("saved.wb", &file));
  EXPECT_OK(warpbits_file_describe(file, &info));
  EXPECT_OK(warpbits_layout_options(info.layout, &stored));
  EXPECT(info.rank == 2 && info.shape[1] == 30 && info.item_count == COUNT);
  EXPECT(info.value_bytes == sizeof values && stored.field_types[0] == WARPBITS_F64);
  EXPECT(!strcmp(warpbits_layout_text(info.layout), "q12:0..599+nan") && stored.fill == -9999);

  EXPECT_OK(warpbits_file_read(file, 100, back, 2 * sizeof(double)));
  EXPECT(back[0] == -9999 && fabs(back[1] - 101) < 0.1);
  EXPECT_REFUSAL(warpbits_file_read(file, COUNT - 1, back, 2 * sizeof(double)), "600");
  EXPECT_REFUSAL(warpbits_file_read(file, UINT64_MAX, back, 2 * sizeof(double)), "");
  EXPECT_REFUSAL(warpbits_file_read(file, 0, NULL, 8), "`values` is null");
  EXPECT_REFUSAL(warpbits_file_describe(file, NULL), "`info` is null");
  warpbits_file_free(file);
  warpbits_layout_free(layout);
}

static void a_failed_save_leaves_the_old_file(void) {
  warpbits_layout *good = new_layout("lossless", WARPBITS_F64),
                  *bad = new_layout("u4", WARPBITS_F64);
  warpbits_array array = flat_array(values, sizeof values);
  warpbits_file* file;
  EXPECT_OK(warpbits_save(good, &array, "kept.wb"));
  EXPECT(warpbits_save(bad, &array, "kept.wb") == WARPBITS_INVALID_VALUE);
  EXPECT(warpbits_last_error_index() == 16);
  EXPECT_OK(warpbits_file_open("kept.wb", &file));
  EXPECT_OK(warpbits_file_read(file, 0, back, sizeof back));
  EXPECT(!memcmp(back, values, sizeof back));
  warpbits_file_free(file);

  EXPECT_ERROR(warpbits_save(good, &array, "absent/a.wb"), WARPBITS_IO_ERROR, "absent");
  EXPECT_ERROR(warpbits_file_open("absent.wb", &file), WARPBITS_IO_ERROR, "absent.wb");
  EXPECT_REFUSAL(warpbits_save(good, &array, NULL), "`path` is null");
  array.shape = shape, array.rank = 1;
  EXPECT_REFUSAL(warpbits_save(good, &array, "kept.wb"), "shape");
  warpbits_layout_free(good), warpbits_layout_free(bad);
}

static void every_cut_and_every_changed_byte_is_invalid_data(void) {
  warpbits_layout* layout = new_layout("lossless", WARPBITS_F64);
  const warpbits_array array = flat_array(values, sizeof values);
  void* bytes;
  size_t size;
  EXPECT_OK(warpbits_save_bytes(layout, &array, &bytes, &size));
  EXPECT_OK(read_whole(bytes, size));
  EXPECT(!memcmp(back, values, sizeof back));

  for (size_t place = 0; place < size; ++place) {
    EXPECT(read_whole(bytes, place) == WARPBITS_INVALID_DATA);
    ((uint8_t*)bytes)[place] ^= 0x10;
    EXPECT(read_whole(bytes, size) == WARPBITS_INVALID_DATA);
    ((uint8_t*)bytes)[place] ^= 0x10;
  }
  warpbits_bytes_free(bytes, size);
  warpbits_bytes_free(NULL, 0);
  warpbits_layout_free(layout);
}

static void a_compact_layout_takes_a_shape_and_gives_a_region(void) {
  warpbits_layout *layout = new_layout("abs:0.01/compact", WARPBITS_F64), *shaped;
  warpbits_array array = flat_array(values, sizeof values);
  array.shape = shape, array.rank = 2;
  size_t size;
  EXPECT_REFUSAL(warpbits_max_stream_bytes(layout, sizeof values, &size), "needs a shape");
  EXPECT_REFUSAL(warpbits_index_bytes(layout, sizeof values, &size), "needs a shape");
  EXPECT_OK(warpbits_save(layout, &array, "compact.wb"));

  warpbits_file* file;
  warpbits_file_info info = {.struct_size = sizeof info};
  warpbits_options options = {.struct_size = sizeof options};
  EXPECT_OK(warpbits_file_open("compact.wb", &file));
  EXPECT_OK(warpbits_file_describe(file, &info));
  EXPECT_OK(warpbits_layout_options(info.layout, &options));
  EXPECT(options.rank == 2 && options.shape[1] == 30);
  EXPECT_OK(warpbits_layout_new("abs:0.01/compact", WARPBITS_F64, &options, &shaped));
  EXPECT_OK(warpbits_max_stream_bytes(shaped, sizeof values, &size));
  EXPECT(size == sizeof values + 4);
  const warpbits_array flat = flat_array(values, sizeof values);
  warpbits_layout* fitted;
  EXPECT_OK(warpbits_layout_fit(shaped, &flat, &fitted));
  EXPECT_OK(warpbits_layout_options(fitted, &options));
  EXPECT(options.rank == 2);
  warpbits_layout_free(fitted);

  const uint64_t starts[] = {3, 10}, ends[] = {5, 12};
  EXPECT_OK(warpbits_file_read_region(file, starts, ends, 2, back, 4 * sizeof(double)));
  EXPECT(back[0] == -9999 && fabs(back[1] - 101) <= 0.01 && fabs(back[3] - 131) <= 0.01);
  EXPECT_REFUSAL(warpbits_file_read_region(file, ends, starts, 2, back, 0), "not a region");
  warpbits_file_free(file);
  warpbits_layout_free(layout), warpbits_layout_free(shaped);
}

static void lossless_compact_keeps_integers_and_checks_their_shape(void) {
  enum { ROWS = 40, COLUMNS = 50 };
  static int16_t image[ROWS * COLUMNS], same[ROWS * COLUMNS];
  for (int i = 0; i < ROWS * COLUMNS; ++i) image[i] = (int16_t)(i / COLUMNS * (i % COLUMNS) - 900);
  const uint64_t own[] = {ROWS, COLUMNS}, other[] = {COLUMNS, ROWS};
  warpbits_options options = {.struct_size = sizeof options, .shape = own, .rank = 2};
  warpbits_layout *layout, *transposed;
  EXPECT_OK(warpbits_layout_new("lossless/compact", WARPBITS_I16, &options, &layout));
  options.shape = other;
  EXPECT_OK(warpbits_layout_new("lossless/compact", WARPBITS_I16, &options, &transposed));
  static uint32_t stream[ROWS * COLUMNS];
  uint64_t bit_len;
  EXPECT_OK(warpbits_pack(layout, image, sizeof image, stream, sizeof stream, &bit_len));
  EXPECT(bit_len < 2 * ROWS * COLUMNS);
  EXPECT_OK(warpbits_unpack(layout, stream, bit_len / 8, same, sizeof same, NULL));
  EXPECT(memcmp(same, image, sizeof image) == 0);
  EXPECT_ERROR(warpbits_unpack(transposed, stream, bit_len / 8, same, sizeof same, NULL),
               WARPBITS_INVALID_DATA, "damaged");

  warpbits_array array = flat_array(image, sizeof image);
  array.shape = own, array.rank = 2;
  EXPECT_OK(warpbits_save(layout, &array, "image.wb"));
  warpbits_file* file;
  EXPECT_OK(warpbits_file_open("image.wb", &file));
  const uint64_t starts[] = {39, 0};
  EXPECT_OK(warpbits_file_read_region(file, starts, own, 2, same, COLUMNS * sizeof *same));
  EXPECT(memcmp(same, image + 39 * COLUMNS, COLUMNS * sizeof *same) == 0);
  warpbits_file_free(file);
  warpbits_layout_free(layout), warpbits_layout_free(transposed);
}

int main(void) {
  for (int i = 0; i < COUNT; ++i) values[i] = i == 100 ? -9999 : i;
  RUN(a_file_keeps_its_shape_layout_and_fill);
  RUN(a_compact_layout_takes_a_shape_and_gives_a_region);
  RUN(lossless_compact_keeps_integers_and_checks_their_shape);
  RUN(a_failed_save_leaves_the_old_file);
  RUN(every_cut_and_every_changed_byte_is_invalid_data);
}
