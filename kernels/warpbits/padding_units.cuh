// PaddingUnits, the optional last template argument of SegmentWriter and SegmentReader.
#pragma once

namespace warpbits {

// Says how far a kernel can pad its segments.
enum class PaddingUnits {
  // To a multiple of up to 32 bits. A wider unit is a fault.
  kUpToWord,
  // To a multiple of any power of two up to 2^20 bits, such as the stride of an image. This is
  // slower, above all for fixed widths.
  kAny,
};

}  // namespace warpbits
