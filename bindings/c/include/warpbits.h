// The C interface of warpbits. It is C99, and also compiles as C++. docs/c.md is its manual.
//
// These rules hold for every function:
// - Each size is in bytes, unless its name says otherwise.
// - A pointer may be null only where its size is zero, or where its description allows it. Any
//   other pointer must be valid for the size that is given with it.
// - Memory that a call writes must not overlap any other memory of that call.
// - A struct that starts with `struct_size` may gain members in a later release. Fill it with
//   zeros, and then set `struct_size` to its `sizeof`. Zero is the default of every other member.

#ifndef WARPBITS_H
#define WARPBITS_H

// cbindgen writes this file from bindings/c/src. Do not edit it.

#include <stddef.h>
#include <stdint.h>

// A `cudaStream_t` and a `CUstream` are both pointers to this.
struct CUstream_st;

// The result of `warpbits_last_error_index` for a failure that concerns no single item.
#define WARPBITS_NO_INDEX 18446744073709551615ull

// The result of a call. A later release may add codes, and all but `WARPBITS_OK` are failures.
enum warpbits_status
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // The call succeeded.
  WARPBITS_OK = 0,
  // A layout or some other argument is wrong, whatever the data.
  WARPBITS_INVALID_ARGUMENT = 1,
  // The layout cannot be used with this element type.
  WARPBITS_UNSUITABLE_ELEMENT = 2,
  // A value cannot be written in the layout, or a field does not fit the element type.
  WARPBITS_INVALID_VALUE = 3,
  // The output has too little room.
  WARPBITS_OUTPUT_TOO_SMALL = 4,
  // A stream or a file is damaged or cut short, or needs a newer release.
  WARPBITS_INVALID_DATA = 5,
  // Reading or writing a file failed.
  WARPBITS_IO_ERROR = 6,
  // The host or the GPU has too little memory.
  WARPBITS_OUT_OF_MEMORY = 7,
  // There is no usable GPU or compiler, or CUDA has failed.
  WARPBITS_GPU_ERROR = 8,
  // A batch ran, but at least one of its arrays failed. Each array's outcome has been written.
  WARPBITS_ARRAY_FAILED = 9,
  // The library has a bug. Please report it, with the message.
  WARPBITS_INTERNAL_ERROR = 10,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum warpbits_status warpbits_status;
#else
typedef uint32_t warpbits_status;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// The same for batches.
typedef struct warpbits_batch_launcher warpbits_batch_launcher;

// A `.wb` file that is open for reading. Only one thread may use it at a time.
typedef struct warpbits_file warpbits_file;

// The kernels that pack or unpack single arrays in one layout, loaded on one GPU. It never changes,
// so threads and CUDA streams may share one.
typedef struct warpbits_launcher warpbits_launcher;

// A layout, with its options and the element type that it packs. It never changes, so threads may
// share one.
typedef struct warpbits_layout warpbits_layout;

// The type of an array's elements.
typedef uint32_t warpbits_type;

// The order in which a stream's bits fill its bytes.
typedef uint32_t warpbits_order;

// How a float is rounded to a field.
typedef uint32_t warpbits_rounding;

// What becomes of a value that does not fit its field.
typedef uint32_t warpbits_overflow;

// What a layout has besides its text.
typedef struct warpbits_options {
  // `sizeof(warpbits_options)`
  size_t struct_size;
  // The order of the bits.
  warpbits_order order;
  // How floats are rounded.
  warpbits_rounding rounding;
  // What becomes of a value that does not fit.
  warpbits_overflow overflow;
  // Whether `fill` is given. If it is not, `fill` must be zero.
  uint32_t has_fill;
  // The value that marks missing data. It is left out of a fitted range, and an adaptive layout
  // keeps it exactly. So does a field with `+nan`, but only in a `.wb` file.
  double fill;
  // For records whose fields differ in type, the type of each. Their values lie side by side in
  // memory, with no padding.
  const warpbits_type *field_types;
  // The number of `field_types`.
  size_t field_count;
  // For a `/huffman` layout, the length in bits of each symbol's canonical code.
  const uint8_t *code_lengths;
  // The number of `code_lengths`.
  size_t symbol_count;
  // For a `/compact` layout, the length of each axis of the arrays in its bare streams. A file takes
  // the shape of its array instead.
  const uint64_t *shape;
  // The number of axes.
  size_t rank;
} warpbits_options;

// An array to fit a layout to, or to store as a `.wb` file. Its values lie in C order, with no gaps.
typedef struct warpbits_array {
  // `sizeof(warpbits_array)`
  size_t struct_size;
  // The values.
  const void *values;
  // Their size.
  size_t value_bytes;
  // The length of each axis, in host memory, or null for a flat array. The fields of a record are
  // not an axis.
  const uint64_t *shape;
  // The number of axes.
  size_t rank;
  // Whether the values are in a GPU's memory, where the work is then done. Any work that writes
  // them must have finished.
  uint32_t is_on_gpu;
  // That GPU's number, as `cudaGetDevice` gives it.
  int gpu;
} warpbits_array;

// The result of packing or unpacking one array. `warpbits_outcome_status` gives its meaning. A
// kernel of your own may read `end_bit` and `fault`. This struct will never grow.
typedef struct warpbits_outcome {
  // The bit at which the array's stream ended.
  uint64_t end_bit;
  // The details of a failure.
  uint64_t details[2];
  // This is zero unless the array has failed.
  uint64_t fault;
} warpbits_outcome;

// Any number of arrays, each with a stream of its own. To pack, the inputs are the arrays and the
// outputs are their streams. To unpack, it is the other way round.
//
// A table has an entry for each array. For a launch on a GPU every table, and all that the tables
// point to, is in device memory, and streams must be aligned to 4 bytes.
typedef struct warpbits_batch {
  // `sizeof(warpbits_batch)`
  size_t struct_size;
  // The number of arrays.
  size_t count;
  // The table of the inputs' addresses.
  const void *const *inputs;
  // The table of the inputs' sizes.
  const size_t *input_bytes;
  // The table of the outputs' addresses.
  void *const *outputs;
  // The table of the outputs' sizes. For a stream that is its room, and for an array it says how
  // many values to unpack.
  const size_t *output_bytes;
  // The table that receives each array's outcome.
  struct warpbits_outcome *outcomes;
  // A table that receives the size of each stream, or zero for an array that has failed. It may
  // be null.
  size_t *stream_bytes;
  // If this is not null, the streams lie in `buffer`, at these offsets. To pack, it has
  // `count + 1` entries, which receive each offset and then the end: the streams are written end
  // to end, each on a multiple of 4 bytes, and `outputs` and `output_bytes` are not used. To
  // unpack, its first `count` entries are read in place of `inputs`.
  size_t *stream_offsets;
  // The buffer that `stream_offsets` refers to. Unpacking only reads it.
  void *buffer;
  // The size of that buffer.
  size_t buffer_bytes;
  // On a GPU, and for a variable-length code, the table of the addresses of the streams' indexes.
  // They may be null. Packing fills them, and unpacking is faster with them.
  uint64_t *const *indexes;
  // The table of the indexes' sizes.
  const size_t *index_bytes;
  // On a GPU, an upper bound on the sum of the arrays' sizes. It sets the size of the launch, so
  // keep it close.
  size_t max_value_bytes;
  // On a GPU, device memory that no other launch uses at the same time. It must be aligned to 16
  // bytes, and needs no clearing.
  void *scratch;
  // The size of the scratch.
  size_t scratch_bytes;
} warpbits_batch;

// What a file holds. Its pointers are valid for as long as the file is.
typedef struct warpbits_file_info {
  // `sizeof(warpbits_file_info)`
  size_t struct_size;
  // The layout, which has the element types. It belongs to the file, so do not free it.
  const struct warpbits_layout *layout;
  // The length of each axis.
  const uint64_t *shape;
  // The number of axes.
  size_t rank;
  // The number of items.
  uint64_t item_count;
  // The size of all the values once they are unpacked.
  size_t value_bytes;
} warpbits_file_info;

// Whether a launcher packs or unpacks.
typedef uint32_t warpbits_direction;

// One array and its stream, for a launch. To pack, the input is the array and the output is its
// stream. To unpack, it is the other way round. Every pointer is to device memory.
//
// The values must be aligned for their type, and the stream to 4 bytes. Packing uses only the whole
// 32-bit words of the output. Unpacking may load all of the word in which the input ends.
typedef struct warpbits_call {
  // `sizeof(warpbits_call)`
  size_t struct_size;
  // The input.
  const void *input;
  // Its size.
  size_t input_bytes;
  // The output.
  void *output;
  // Its size. For a stream that is its room, and for an array it says how many values to unpack.
  size_t output_bytes;
  // This receives the outcome.
  struct warpbits_outcome *outcome;
  // The stream's index, which packing fills and unpacking reads. It may be null, and unpacking
  // then builds any that it needs.
  uint64_t *index;
  // The size of the index.
  size_t index_bytes;
  // Memory that no other launch uses at the same time. It must be aligned to 16 bytes, and needs
  // no clearing.
  void *scratch;
  // The size of the scratch.
  size_t scratch_bytes;
} warpbits_call;

// `uint8_t`
#define WARPBITS_U8 1

// `uint16_t`
#define WARPBITS_U16 2

// `uint32_t`
#define WARPBITS_U32 3

// `uint64_t`
#define WARPBITS_U64 4

// `int8_t`
#define WARPBITS_I8 5

// `int16_t`
#define WARPBITS_I16 6

// `int32_t`
#define WARPBITS_I32 7

// `int64_t`
#define WARPBITS_I64 8

// IEEE half precision, CUDA's `__half`
#define WARPBITS_F16 9

// bfloat16, CUDA's `__nv_bfloat16`
#define WARPBITS_BF16 10

// `float`
#define WARPBITS_F32 11

// `double`
#define WARPBITS_F64 12

// The least significant bit comes first.
#define WARPBITS_ORDER_LSB 0

// The most significant bit comes first.
#define WARPBITS_ORDER_MSB 1

// To the nearest, with ties to even.
#define WARPBITS_ROUNDING_EVEN 0

// To the nearest, with ties upward.
#define WARPBITS_ROUNDING_HALF_UP 1

// Downward.
#define WARPBITS_ROUNDING_FLOOR 2

// Toward zero.
#define WARPBITS_ROUNDING_TOWARD_ZERO 3

// The call fails, and names the value's index.
#define WARPBITS_OVERFLOW_ERROR 0

// The nearest value that fits is written.
#define WARPBITS_OVERFLOW_SATURATE 1

// The low bits are written.
#define WARPBITS_OVERFLOW_WRAP 2

// From values to streams.
#define WARPBITS_PACK 1

// From streams to values.
#define WARPBITS_UNPACK 2

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Returns the library's version, such as "0.1.0".
const char *warpbits_version(void);

// Returns the message of this thread's last failure, or "" if it has had none. The text is UTF-8,
// and is valid until another call fails on this thread.
const char *warpbits_last_error(void);

// Returns the index of the item that caused this thread's last failure, or `WARPBITS_NO_INDEX`.
// For a damaged frame or chunk it is the first item there.
uint64_t warpbits_last_error_index(void);

// Makes a layout from its text, such as "u9", "q12:0..1" or "abs:0.01", for elements of `type`.
// `options` may be null. If it lists `field_types`, `type` is not used.
warpbits_status warpbits_layout_new(const char *text,
                                    warpbits_type type,
                                    const struct warpbits_options *options,
                                    struct warpbits_layout **layout);

// Frees a layout, which may be null. Whatever was made from it stays valid.
void warpbits_layout_free(struct warpbits_layout *layout);

// Returns a layout's text, with any range that was fitted, or null if the layout is null. It is
// valid for as long as the layout is.
const char *warpbits_layout_text(const struct warpbits_layout *layout);

// Fills `options`, whose `struct_size` must be set. They always list the type of each field, and
// their pointers are valid for as long as the layout is. The text and the options are all that
// another process needs to make the same layout.
warpbits_status warpbits_layout_options(const struct warpbits_layout *layout,
                                        struct warpbits_options *options);

// Gives the most bytes that the stream of `value_bytes` of values can take, whatever they are. It
// is a multiple of 4, so a buffer of this size serves a GPU too.
warpbits_status warpbits_max_stream_bytes(const struct warpbits_layout *layout,
                                          size_t value_bytes,
                                          size_t *stream_bytes);

// Gives the size of the index of a stream that holds `value_bytes` of values. A GPU reads a
// variable-length code or an adaptive stream faster with one.
warpbits_status warpbits_index_bytes(const struct warpbits_layout *layout,
                                     size_t value_bytes,
                                     size_t *index_bytes);

// Packs `values` into `stream` on the CPU, and gives the stream's length in bits. The stream takes
// `(*bit_len + 7) / 8` of the `stream_bytes` that it has room for. The values must be aligned for
// their type.
warpbits_status warpbits_pack(const struct warpbits_layout *layout,
                              const void *values,
                              size_t value_bytes,
                              void *stream,
                              size_t stream_bytes,
                              uint64_t *bit_len);

// Fills `values` from `stream` on the CPU, and gives the bit at which they ended. `end_bit` may be
// null. After a failure the values are unspecified.
warpbits_status warpbits_unpack(const struct warpbits_layout *layout,
                                const void *stream,
                                size_t stream_bytes,
                                void *values,
                                size_t value_bytes,
                                uint64_t *end_bit);

// Builds the index of a stream that holds `value_bytes` of values, so that a GPU can read it. All
// the memory is the host's. `index_bytes` must be at least what `warpbits_index_bytes` gives.
warpbits_status warpbits_build_index(const struct warpbits_layout *layout,
                                     const void *stream,
                                     size_t stream_bytes,
                                     size_t value_bytes,
                                     uint64_t *index,
                                     size_t index_bytes);

// Makes a new layout in which whatever `layout` leaves to the data has been found from `array`: the
// range of a bare `qN` or of `rel:E`, the code of a bare `/huffman`, and the shape for `/compact`. It
// returns when it is done.
warpbits_status warpbits_layout_fit(const struct warpbits_layout *layout,
                                    const struct warpbits_array *array,
                                    struct warpbits_layout **fitted);

// Returns the status that an outcome in host memory stands for. If it is a failure, it becomes this
// thread's last error, with its message and its index.
warpbits_status warpbits_outcome_status(const struct warpbits_outcome *outcome);

// Packs a batch on the CPU, with its arrays shared among the cores. An array that fails does not
// stop the others: the call then returns `WARPBITS_ARRAY_FAILED`, with the message of the first.
warpbits_status warpbits_pack_batch(const struct warpbits_layout *layout,
                                    const struct warpbits_batch *batch);

// Unpacks a batch on the CPU, and reports as `warpbits_pack_batch` does. It needs no indexes.
warpbits_status warpbits_unpack_batch(const struct warpbits_layout *layout,
                                      const struct warpbits_batch *batch);

// Fits `layout` to `array`, and saves it as a `.wb` file. A file that has the name already is
// replaced only once the new one is whole.
warpbits_status warpbits_save(const struct warpbits_layout *layout,
                              const struct warpbits_array *array,
                              const char *path);

// Like `warpbits_save`, but gives the file's bytes in new host memory. Free them with
// `warpbits_bytes_free`.
warpbits_status warpbits_save_bytes(const struct warpbits_layout *layout,
                                    const struct warpbits_array *array,
                                    void **bytes,
                                    size_t *size);

// Frees what `warpbits_save_bytes` gave. `bytes` may be null.
void warpbits_bytes_free(void *bytes, size_t size);

// Opens a `.wb` file. One that is cut short, or too short for the shape that it claims, is refused.
warpbits_status warpbits_file_open(const char *path, struct warpbits_file **file);

// Opens a `.wb` file that is in host memory. The bytes are not copied, so they must stay as they are
// until the file is freed.
warpbits_status warpbits_file_open_bytes(const void *bytes,
                                         size_t size,
                                         struct warpbits_file **file);

// Closes and frees a file, which may be null.
void warpbits_file_free(struct warpbits_file *file);

// Fills `info`, whose `struct_size` must be set.
warpbits_status warpbits_file_describe(const struct warpbits_file *file,
                                       struct warpbits_file_info *info);

// Fills `values` with the file's items from `first_item` on, counted in C order. Only the chunks
// that hold them are read. After a failure the values are unspecified.
warpbits_status warpbits_file_read(struct warpbits_file *file,
                                   uint64_t first_item,
                                   void *values,
                                   size_t value_bytes);

// Fills `values` with a box of the file's array, in C order. Along each of the first `rank` axes it reaches
// from `starts` up to but not including `ends`, and any other axes are taken whole. Only the chunks that
// hold it are read and, in a compact layout, only the tiles that hold it are unpacked.
warpbits_status warpbits_file_read_region(struct warpbits_file *file,
                                          const uint64_t *starts,
                                          const uint64_t *ends,
                                          size_t rank,
                                          void *values,
                                          size_t value_bytes);

// Like `warpbits_file_read`, but unpacks on GPU number `gpu`, into its memory. Any work that uses
// that memory must have finished, and the call returns when its own work has.
warpbits_status warpbits_file_read_to_gpu(struct warpbits_file *file,
                                          uint64_t first_item,
                                          void *values,
                                          size_t value_bytes,
                                          int gpu);

// Loads the kernels for `layout` in the primary context of GPU number `gpu`, which is the context
// of the CUDA runtime. This may compile them, and must not be done while a graph is being captured.
warpbits_status warpbits_launcher_new(const struct warpbits_layout *layout,
                                      warpbits_direction direction,
                                      int gpu,
                                      struct warpbits_launcher **launcher);

// Frees a launcher, which may be null. Its launches must have finished, and no graph that holds one
// may run again.
void warpbits_launcher_free(struct warpbits_launcher *launcher);

// Gives the size of the scratch for a launch on up to `value_bytes` of values.
warpbits_status warpbits_launcher_scratch_bytes(const struct warpbits_launcher *launcher,
                                                size_t value_bytes,
                                                size_t *scratch_bytes);

// Enqueues one call on `cuda_stream`. It neither allocates device memory nor synchronises, and can
// be captured in a graph. The status covers only the arguments: the outcome says how the work went.
warpbits_status warpbits_launch(const struct warpbits_launcher *launcher,
                                const struct warpbits_call *call,
                                struct CUstream_st *cuda_stream);

// Like `warpbits_launcher_new`, but for batches.
warpbits_status warpbits_batch_launcher_new(const struct warpbits_layout *layout,
                                            warpbits_direction direction,
                                            int gpu,
                                            struct warpbits_batch_launcher **launcher);

// Like `warpbits_launcher_free`, but for batches.
void warpbits_batch_launcher_free(struct warpbits_batch_launcher *launcher);

// Gives the size of the scratch for a batch of up to `count` arrays, with up to `max_value_bytes`
// of values in all.
warpbits_status warpbits_batch_launcher_scratch_bytes(const struct warpbits_batch_launcher *launcher,
                                                      size_t count,
                                                      size_t max_value_bytes,
                                                      size_t *scratch_bytes);

// Enqueues a batch on `cuda_stream`, as `warpbits_launch` does one array. The number of kernels
// that it launches does not depend on the batch.
warpbits_status warpbits_launch_batch(const struct warpbits_batch_launcher *launcher,
                                      const struct warpbits_batch *batch,
                                      struct CUstream_st *cuda_stream);

// Finds the Huffman code that writes symbols with these counts in the fewest bits, with no codeword
// longer than `max_length`, which is at most 32. There may be up to 65,536 symbols. `code_lengths`
// receives the length of each symbol's codeword, which is zero where its count is. The lengths
// define a canonical code, as in DEFLATE.
warpbits_status warpbits_code_lengths(const uint64_t *counts,
                                      size_t symbol_count,
                                      uint32_t max_length,
                                      uint8_t *code_lengths);

// Makes the table of the canonical code with these lengths, and gives its size in `used_bytes`. Copy
// it to a GPU, where a kernel of your own takes its address as a `warpbits::PrefixTable`. To learn
// only the size, pass a null `table` and zero for `table_bytes`.
warpbits_status warpbits_prefix_table(const uint8_t *code_lengths,
                                      size_t symbol_count,
                                      void *table,
                                      size_t table_bytes,
                                      size_t *used_bytes);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* WARPBITS_H */
