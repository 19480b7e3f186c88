// The argument struct and the helpers that the library's own kernels share.
#pragma once

#include <warpbits/warpbits.cuh>

namespace warpbits::library {

// The single argument of a kernel. `src/gpu/abi.rs` mirrors it.
template <class Stream, class Parameters>
struct Job {
  Stream stream;
  u64 item_count;
  void* values;
  // The widths given value by value, or a prefix code's table.
  const void* table;
  // The order of a Golomb code, or the number of entries in a prefix code's table.
  u32 code;
  u32 reserved;
  Parameters parameters;
};

// The two ways in which a kernel gets its tile. A kernel's `run` takes any type of job and calls
// one of these. `batch/batched.cuh` overloads them, to run the kernel on a tile of a batch.
template <int Threads, int Items, class AnyJob>
WARPBITS_DEVICE Tile<Threads, Items> tile_by_index(const AnyJob& job) {
  return block_tile<Threads, Items>(job.item_count);
}
template <int Threads, int Items, class AnyJob>
WARPBITS_DEVICE Tile<Threads, Items> tile_by_ticket(const AnyJob& job) {
  return next_tile<Threads, Items>(job.stream, job.item_count);
}

// The size of the array, for a kernel whose items are not its values. A single job has `stated` it.
template <class AnyJob>
WARPBITS_DEVICE u64 value_count(const AnyJob&, u64 stated) {
  return stated;
}

// Whether a field class converts all of a thread's values at once, as `in_place.cuh` describes.
template <class Fields, class = void>
constexpr bool kConvertsInPlace = false;
template <class Fields>
constexpr bool kConvertsInPlace<Fields, typename Fields::ConvertsInPlace> = true;

// Whether a kernel handles segments, and how far it can pad them.
enum class Segments { kNone, kNarrow, kWide };

template <Segments How>
constexpr PaddingUnits kUnitsOf =
    How == Segments::kWide ? PaddingUnits::kAny : PaddingUnits::kUpToWord;

template <class Order, Segments How, int Threads, int QueueBytes, Rounds MaxRounds = Rounds::kAny>
using WriterFor =
    detail::Conditional<How == Segments::kNone, BlockWriter<Order, Threads, QueueBytes, MaxRounds>,
                        SegmentWriter<Order, Threads, QueueBytes, MaxRounds, kUnitsOf<How>>>;

template <class Order, Segments How, int Threads, int QueueBytes, Rounds MaxRounds = Rounds::kAny>
using ReaderFor =
    detail::Conditional<How == Segments::kNone, BlockReader<Order, Threads, QueueBytes, MaxRounds>,
                        SegmentReader<Order, Threads, QueueBytes, MaxRounds, kUnitsOf<How>>>;

// Returns Rounds::kOne if the queue holds the largest possible tile. With narrow padding, an item
// takes at most 32 bits or the size of its element, whichever is more. A tile that starts off a
// padding boundary can take 31 bits more.
template <class Element>
WARPBITS_HOST_DEVICE constexpr Rounds rounds_needed(int tile_items, Segments how, int queue_bytes) {
  if (how == Segments::kWide) return Rounds::kAny;
  const bool segmented = how == Segments::kNarrow;
  const int item_bytes = detail::larger<int>(sizeof(Element), segmented ? 4 : 0);
  return tile_items * item_bytes + 4 * segmented <= queue_bytes ? Rounds::kOne : Rounds::kAny;
}

// The class that takes the place of `Field` when its fields are written as they are, with no code.
template <class Field>
struct InFixedFormat {
  using Type = Field;
};

// The same for a field of a record. Its parameters are a prefix of `Field`'s.
template <class Field>
struct InRecord : InFixedFormat<Field> {};

}  // namespace warpbits::library
