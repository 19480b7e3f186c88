// Rounds, an optional template argument of the block and segment writers and readers.
#pragma once

namespace warpbits {

// Says whether a tile may be larger than the queue, which is the buffer in shared memory.
enum class Rounds {
  // It may. A writer then takes several rounds over it, and a reader reads it from global memory.
  kAny,
  // It may not, and a larger tile is a fault. This saves registers, so choose it if the queue holds
  // the largest possible tile.
  kOne,
};

}  // namespace warpbits
