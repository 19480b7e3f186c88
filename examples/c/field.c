// Packs a field of floats within an error bound on the CPU, first as a bare stream and then as a
// `.wb` file. It needs the installed C library, and no CUDA:
//
//   cmake -S examples/c -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
//   build/field field.wb

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <warpbits.h>

enum { ROWS = 300, COLUMNS = 400, COUNT = ROWS * COLUMNS };

static const double BOUND = 0.01;
static float values[COUNT], decoded[COUNT];

static void check(warpbits_status status) {
  if (status == WARPBITS_OK) return;
  fprintf(stderr, "warpbits: %s\n", warpbits_last_error());
  exit(EXIT_FAILURE);
}

static void check_bound(const float* original, int count) {
  for (int i = 0; i < count; ++i) {
    if (fabs((double)decoded[i] - original[i]) <= BOUND) continue;
    fprintf(stderr, "value %d is outside the bound\n", i);
    exit(EXIT_FAILURE);
  }
}

// A bare stream holds only the values, so its reader must know the layout and their number.
static void use_a_stream(const warpbits_layout* layout) {
  size_t room;
  check(warpbits_max_stream_bytes(layout, sizeof values, &room));
  void* stream = malloc(room);
  uint64_t bit_len;
  check(warpbits_pack(layout, values, sizeof values, stream, room, &bit_len));
  check(warpbits_unpack(layout, stream, (bit_len + 7) / 8, decoded, sizeof decoded, NULL));
  free(stream);
  check_bound(values, COUNT);
  printf("the stream has %.2f bits a value\n", (double)bit_len / COUNT);
}

// A file describes itself, has checksums, and can be read in part.
static void use_a_file(const warpbits_layout* layout, const char* path) {
  const uint64_t shape[] = {ROWS, COLUMNS};
  const warpbits_array array = {.struct_size = sizeof array,
                                .values = values,
                                .value_bytes = sizeof values,
                                .shape = shape,
                                .rank = 2};
  check(warpbits_save(layout, &array, path));

  warpbits_file* file;
  warpbits_file_info info = {.struct_size = sizeof info};
  check(warpbits_file_open(path, &file));
  check(warpbits_file_describe(file, &info));
  printf("%s has %d x %d values as %s\n", path, (int)info.shape[0], (int)info.shape[1],
         warpbits_layout_text(info.layout));

  const int first_item = 200 * COLUMNS;
  check(warpbits_file_read(file, first_item, decoded, COLUMNS * sizeof(float)));
  check_bound(values + first_item, COLUMNS);
  warpbits_file_free(file);
}

int main(int argc, char** argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: field OUTPUT.wb\n");
    return EXIT_FAILURE;
  }
  for (int i = 0; i < COUNT; ++i) {
    values[i] = 280 + 15 * sinf(i / COLUMNS * 0.02f) * cosf(i % COLUMNS * 0.03f);
  }

  warpbits_layout* layout;
  check(warpbits_layout_new("abs:0.01", WARPBITS_F32, NULL, &layout));
  use_a_stream(layout);
  use_a_file(layout, argv[1]);
  warpbits_layout_free(layout);
}
