// The optional last template argument of the writers and readers.
#pragma once

namespace warpbits {

// How many queuefuls a tile may be.
enum class Rounds {
  kAny,
  // For a queue that holds the largest tile. It saves registers, and a larger tile is a fault.
  kOne,
};

}  // namespace warpbits
