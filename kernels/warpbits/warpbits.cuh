// Includes everything that a kernel needs to write and read bit streams. It compiles as C++17 with
// nvcc and with NVRTC, for sm_75 and later. The folders and namespaces `detail` and `library` are
// private, and may change in any release.
#pragma once

#include <warpbits/batch.cuh>
#include <warpbits/bit_cast.cuh>
#include <warpbits/block_reader.cuh>
#include <warpbits/block_writer.cuh>
#include <warpbits/code_reader.cuh>
#include <warpbits/codeword.cuh>
#include <warpbits/fast_quantizer.cuh>
#include <warpbits/fault_text.cuh>
#include <warpbits/field_array.cuh>
#include <warpbits/frame_reader.cuh>
#include <warpbits/frame_writer.cuh>
#include <warpbits/group_reader.cuh>
#include <warpbits/group_writer.cuh>
#include <warpbits/index_builder.cuh>
#include <warpbits/lanes.cuh>
#include <warpbits/order.cuh>
#include <warpbits/prefix_table.cuh>
#include <warpbits/quantizer.cuh>
#include <warpbits/range_reader.cuh>
#include <warpbits/segment_reader.cuh>
#include <warpbits/segment_writer.cuh>
#include <warpbits/small_float.cuh>
#include <warpbits/stream.cuh>
#include <warpbits/strip_reader.cuh>
#include <warpbits/strip_writer.cuh>
#include <warpbits/tile.cuh>
#include <warpbits/word_tiles.cuh>
