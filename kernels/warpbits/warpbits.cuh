// Everything that a kernel needs to write and read bit streams. It compiles as C++17 with nvcc and
// with NVRTC, for sm_75 and later. Names in `warpbits::detail` may change in any release.
#pragma once

#include "bit_cast.cuh"
#include "block_reader.cuh"
#include "block_writer.cuh"
#include "field_array.cuh"
#include "order.cuh"
#include "segment_reader.cuh"
#include "segment_writer.cuh"
#include "stream.cuh"
#include "tile.cuh"
