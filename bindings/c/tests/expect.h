// The assertions of the C and CUDA tests. The first that fails ends the program.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <warpbits.h>

#define EXPECT(condition)                                                                    \
  do {                                                                                       \
    if (!(condition)) {                                                                      \
      fprintf(stderr, "%s:%d: failed: %s\nlast error: %s\n", __FILE__, __LINE__, #condition, \
              warpbits_last_error());                                                        \
      exit(EXIT_FAILURE);                                                                    \
    }                                                                                        \
  } while (0)

#define EXPECT_OK(call) EXPECT((call) == WARPBITS_OK)

// Expects a failure with this status, whose message contains `words`.
#define EXPECT_ERROR(call, status, words) \
  EXPECT((call) == (status) && strstr(warpbits_last_error(), words))

#define EXPECT_REFUSAL(call, words) EXPECT_ERROR(call, WARPBITS_INVALID_ARGUMENT, words)

#define RUN(test) (test(), printf("ok %s\n", #test))

static inline warpbits_layout* new_layout(const char* text, warpbits_type type) {
  warpbits_layout* layout;
  EXPECT_OK(warpbits_layout_new(text, type, NULL, &layout));
  return layout;
}

static inline warpbits_array flat_array(const void* values, size_t value_bytes) {
  warpbits_array array;
  memset(&array, 0, sizeof array);
  array.struct_size = sizeof array;
  array.values = values;
  array.value_bytes = value_bytes;
  return array;
}
