// The kernels that pack and unpack a float field of f16 or bf16 elements. A register for each
// element would leave room for too few threads. So the two elements in a word stay together as a
// pair, and go to the stream as one joined field. `Fields` is a class in `fields/halves.cuh`.
#pragma once

#include <library/fields/halves.cuh>

namespace warpbits::library {

// A few of a thread's items, with as much of a Tile's interface as a field class uses.
struct Chunk {
  u64 first_item;
  int item_count;

  WARPBITS_DEVICE u64 first() const { return first_item; }
  WARPBITS_DEVICE int size() const { return item_count; }
};

// The path for a thread whose values are not all plain. It calls `convert(chunk, items)` for eight
// items at a time, in a loop that is not unrolled, so that it takes few registers. Registers cannot
// be indexed at run time, so the pairs are rotated.
template <class Tile, int Count, class Convert>
WARPBITS_DEVICE void convert_in_chunks(const Tile& tile, u32 (&pairs)[Count], Convert convert) {
  constexpr int kPairs = detail::smaller(Count, 4), kItems = 2 * kPairs;
  static_assert(Count % kPairs == 0);
#pragma unroll 1
  for (int done = 0; done < 2 * Count; done += kItems) {
    u16 items[kItems];
    memcpy(items, pairs, sizeof(items));
    const int size = detail::smaller(detail::larger(tile.size() - done, 0), +kItems);
    convert(Chunk{tile.first() + done, size}, items);
    for_each<Count - kPairs>([&](int i) { pairs[i] = pairs[i + kPairs]; });
    memcpy(pairs + Count - kPairs, items, sizeof(items));
  }
}

// Joins the two codes of a pair into one field, in the stream's bit order, and splits them again.
// The shifts are written as multiplications, because the GPU's multiplier is otherwise idle.
template <class Order>
class PairJoiner {
 public:
  WARPBITS_DEVICE explicit PairJoiner(u32 width) : width_(width), unit_(1u << width) {}

  // `count` is 1 if only the first code is wanted. The bits above the result are unspecified.
  WARPBITS_DEVICE u32 join(u32 pair, u32 count) const {
    if (kLowFirst) return detail::multiply_add(pair >> 16, unit_ - 0x10000, pair);
    return count == 1 ? pair : detail::multiply_add(pair, unit_, pair >> 16);
  }

  WARPBITS_DEVICE u32 split(u32 joined, u32 count) const {
    if (kLowFirst) return detail::multiply_add(joined >> width_, 0x10000 - unit_, joined);
    return count == 1 ? joined
                      : detail::multiply_add(joined >> width_, 1 - (unit_ << 16), joined << 16);
  }

 private:
  static constexpr bool kLowFirst = detail::Words<Order>::kLowHalfFirst;
  u32 width_;
  u32 unit_;
};

// The number of items in the pair that starts at the thread's item `i`.
template <class Tile>
WARPBITS_DEVICE u32 pair_size(const Tile& tile, int i) {
  return tile.size() == Tile::kThreadItems ? 2 : detail::smaller(tile.size() - i, 2);
}

template <class Order, class Fields, int Threads, int Items, int QueueBytes, int MinBlocks>
struct PackHalves {
  static_assert(Items % 4 == 0);
  static constexpr int kThreads = Threads;
  static constexpr int kMinBlocks = MinBlocks;
  static constexpr Rounds kRounds =
      rounds_needed<u16>(Threads * Items, Segments::kNone, QueueBytes);
  using Writer = BlockWriter<Order, Threads, QueueBytes, kRounds>;
  using Arguments = Job<Output, typename Fields::Parameters>;
  static constexpr bool kStaged = Items > 32;
  union Storage {
    typename Writer::Storage writer;
    detail::Conditional<kStaged, ArrayStorage<u16, Threads, Items>, u8> array;
  };

  template <class AnyJob>
  static WARPBITS_DEVICE void run(const AnyJob& job, Storage& storage) {
    const auto tile = tile_by_index<Threads, Items>(job);
    const Fields fields(job, tile);
    u16 values[Items];
    if constexpr (kStaged) {
      tile.load(static_cast<const u16*>(job.values), values, storage.array);
    } else {
      tile.load(static_cast<const u16*>(job.values), values);
    }
    u32 pairs[Items / 2];
    memcpy(pairs, values, sizeof(pairs));

    const u32 width = fields.width(0);
    if (!detail::likely(fields.try_encode(pairs))) {
      convert_in_chunks(tile, pairs, [&](const Chunk& chunk, auto& items) {
        fields.encode(job.stream, chunk, items);
        for (u16& code : items) code &= (1u << width) - 1;
      });
    }

    const PairJoiner<Order> joiner(width);
    Writer(storage.writer, job.stream).write_fixed(tile, width, [&](auto& bits, int i) {
      if (i % 2) return;
      const u32 count = pair_size(tile, i);
      detail::assume(count * width <= 32);
      bits.put_low(joiner.join(pairs[i / 2], count), count * width);
    });
  }
};

template <class Order, class Fields, int Threads, int Items, int QueueBytes, int MinBlocks>
struct UnpackHalves {
  static_assert(Items % 2 == 0);
  static constexpr int kThreads = Threads;
  static constexpr int kMinBlocks = MinBlocks;
  static constexpr Rounds kRounds =
      rounds_needed<u16>(Threads * Items, Segments::kNone, QueueBytes);
  using Reader = BlockReader<Order, Threads, QueueBytes, kRounds>;
  using Arguments = Job<Input, typename Fields::Parameters>;
  union Storage {
    typename Reader::Storage reader;
    ArrayStorage<u16, Threads, Items> array;
  };

  template <class AnyJob>
  static WARPBITS_DEVICE void run(const AnyJob& job, Storage& storage) {
    const auto tile = tile_by_index<Threads, Items>(job);
    const Fields fields(job, tile);
    const u32 width = fields.width(0);
    const PairJoiner<Order> joiner(width);
    u32 pairs[Items / 2] = {};
    const auto consume = [&](auto& bits, int i) {
      if (i % 2) return;
      const u32 count = pair_size(tile, i);
      detail::assume(count * width <= 32);
      pairs[i / 2] = joiner.split(static_cast<u32>(bits.get(count * width)), count);
    };
    if (!Reader(storage.reader, job.stream).read_fixed(tile, width, consume)) return;

    if (!detail::likely(fields.try_decode(pairs))) {
      convert_in_chunks(tile, pairs, [&](const Chunk& chunk, auto& items) {
        fields.decode(job.stream, chunk, items);
      });
    }
    u16 values[Items];
    memcpy(values, pairs, sizeof(pairs));
    tile.store(static_cast<u16*>(job.values), values, storage.array);
  }
};

}  // namespace warpbits::library
