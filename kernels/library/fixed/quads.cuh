// The kernels that pack and unpack integer fields of 8-bit elements. Handling one element at a time
// would be limited by instruction count. So the four elements in a word are converted together, and
// go to the stream as one joined field, called a quad.
#pragma once

#include <library/fields/in_place.cuh>
#include <library/fields/integer.cuh>
#include <warpbits/detail/float_math.cuh>

namespace warpbits::library {

// Does IntegerField's arithmetic on all four bytes of a word at once. Some shifts are written as
// multiplications, because the GPU's multiplier is otherwise idle.
template <class Order>
class Quads {
 public:
  WARPBITS_DEVICE explicit Quads(const Masks& masks) : masks_(masks) {}

  WARPBITS_DEVICE u32 width() const {
    const u32 width = masks_.width;
    detail::assume(width <= 8);
    return width;
  }

  // Returns a word with some bit set in each byte that does not fit. IntegerField adds a bias to a
  // signed value, but here that would carry into the next byte. Instead, each bit above the field's
  // sign bit is compared with the bit below it.
  WARPBITS_DEVICE u32 misfits(u32 word) const {
    return (word ^ word * (masks_.bias ? 2 : 0)) & in_each_byte(masks_.misfit);
  }

  WARPBITS_DEVICE u32 unrepresentable(u32 word) const {
    return word & in_each_byte(masks_.unrepresentable);
  }

  // Joins the fields of the first `count` bytes into a quad. The bits above it are unspecified.
  WARPBITS_DEVICE u32 squeeze(u32 word, u32 count) const {
    const u32 evens = word >> masks_.shift & in_each_half();
    const u32 odds = word >> (masks_.shift + 8) & in_each_half();
    const u32 pairs = join(evens, odds, width());
    const u32 quad = join(pairs & 0xffff, pairs >> 16, 2 * width());
    return kLowFirst ? quad : quad >> (4 - count) * width();
  }

  // The inverse of `squeeze`. The bytes after the first `count` are zeros.
  WARPBITS_DEVICE u32 spread(u32 quad, u32 count) const {
    if (!kLowFirst) quad <<= (4 - count) * width();
    const u32 pairs = place(detail::zero_extend(quad, 2 * width()), quad >> 2 * width(), 16);
    const u32 fields = place(pairs & in_each_half(), pairs >> width() & in_each_half(), 8);
    // Multiplying a field's sign bit by this sets all the bits above it in its byte.
    const u32 extension = (512 >> width()) - 2;
    return detail::shift_and_add(fields, masks_.shift,
                                 (fields & in_each_byte(masks_.sign)) * extension);
  }

 private:
  static constexpr bool kLowFirst = detail::Words<Order>::kLowHalfFirst;

  static WARPBITS_DEVICE u32 in_each_byte(u64 mask) { return static_cast<u32>(mask) * 0x01010101; }
  WARPBITS_DEVICE u32 in_each_half() const { return ((1u << width()) - 1) * 0x00010001; }

  // Joins two fields of `bits` bits each into one, in the stream's bit order.
  static WARPBITS_DEVICE u32 join(u32 first, u32 second, u32 bits) {
    return detail::shift_and_add(kLowFirst ? second : first, bits, kLowFirst ? first : second);
  }

  // Takes the low and the high part of a joined field, and returns them in the array's order,
  // `distance` bits apart.
  static WARPBITS_DEVICE u32 place(u32 low, u32 high, u32 distance) {
    return kLowFirst ? (high << distance) + low : (low << distance) + high;
  }

  const Masks& masks_;
};

// Reports the first of the thread's bytes in which `bad_bits(word)` has a bit set.
template <class Tile, int Bytes, class BadBits>
WARPBITS_DEVICE void report_bad_byte(const detail::Stream& stream, const Tile& tile,
                                     const detail::Packed<Bytes>& packed, BadBits bad_bits) {
  u32 seen = 0;
  for_each<Bytes / 4>([&](int word) { seen |= bad_bits(packed.words[word]); });
  if (detail::likely(seen == 0)) return;
  u32 first = Bytes;
  for_each<Bytes / 4>([&](int word) {
    const u32 byte = detail::Words<Lsb>::first_zeros(bad_bits(packed.words[word])) / 8;
    detail::lower_if(byte < 4, first, 4 * word + byte);
  });
  report_misfit(stream, tile, first);
}

// The number of items in the quad that starts at the thread's item `i`.
template <class Tile>
WARPBITS_DEVICE u32 quad_size(const Tile& tile, int i) {
  return tile.size() == Tile::kThreadItems ? 4 : detail::smaller(tile.size() - i, 4);
}

template <class Order, int Threads, int Items, int QueueBytes, int MinBlocks>
struct PackQuads {
  static_assert(Items % 4 == 0);
  static constexpr int kThreads = Threads;
  static constexpr int kMinBlocks = MinBlocks;
  static constexpr Rounds kRounds = rounds_needed<u8>(Threads * Items, Segments::kNone, QueueBytes);
  using Writer = BlockWriter<Order, Threads, QueueBytes, kRounds>;
  using Arguments = Job<Output, Masks>;
  using Storage = typename Writer::Storage;

  template <class AnyJob>
  static WARPBITS_DEVICE void run(const AnyJob& job, Storage& storage) {
    const auto tile = tile_by_index<Threads, Items>(job);
    const Quads<Order> quads(job.parameters);
    u8 values[Items];
    tile.load(static_cast<const u8*>(job.values), values);
    const auto packed = bit_cast<detail::Packed<Items>>(values);
    report_bad_byte(job.stream, tile, packed, [&](u32 word) { return quads.misfits(word); });

    Writer(storage, job.stream).write_fixed(tile, quads.width(), [&](auto& bits, int i) {
      if (i % 4) return;
      const u32 count = quad_size(tile, i);
      bits.put_low(quads.squeeze(packed.words[i / 4], count), count * quads.width());
    });
  }
};

template <class Order, int Threads, int Items, int QueueBytes, int MinBlocks>
struct UnpackQuads {
  static_assert(Items % 4 == 0);
  static constexpr int kThreads = Threads;
  static constexpr int kMinBlocks = MinBlocks;
  static constexpr Rounds kRounds = rounds_needed<u8>(Threads * Items, Segments::kNone, QueueBytes);
  using Reader = BlockReader<Order, Threads, QueueBytes, kRounds>;
  using Arguments = Job<Input, Masks>;
  union Storage {
    typename Reader::Storage reader;
    ArrayStorage<u8, Threads, Items> array;
  };

  template <class AnyJob>
  static WARPBITS_DEVICE void run(const AnyJob& job, Storage& storage) {
    const auto tile = tile_by_index<Threads, Items>(job);
    const Quads<Order> quads(job.parameters);
    detail::Packed<Items> packed{};
    const auto consume = [&](auto& bits, int i) {
      if (i % 4) return;
      const u32 count = quad_size(tile, i);
      detail::assume(count * quads.width() <= 32);
      packed.words[i / 4] = quads.spread(static_cast<u32>(bits.get(count * quads.width())), count);
    };
    if (!Reader(storage.reader, job.stream).read_fixed(tile, quads.width(), consume)) return;

    report_bad_byte(job.stream, tile, packed,
                    [&](u32 word) { return quads.unrepresentable(word); });
    u8 values[Items];
    memcpy(values, &packed, Items);
    tile.store(static_cast<u8*>(job.values), values, storage.array);
  }
};

}  // namespace warpbits::library
