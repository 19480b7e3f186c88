// The kernels that write and read fields in a variable-length code. `Fields` is a class from
// `fields/`, and `Scheme` is one from `golomb.cuh` or `prefix.cuh`.
#pragma once

#include <library/codes/coded.cuh>
#include <library/codes/decoder.cuh>
#include <library/codes/golomb.cuh>
#include <library/codes/pairs.cuh>
#include <library/codes/prefix.cuh>

namespace warpbits::library {

template <class Order, class Fields, Fold How, class Scheme, Segments Segmenting, int Threads,
          int Items, int QueueBytes, int MinBlocks>
struct PackCodes {
  static constexpr int kThreads = Threads;
  static constexpr int kMinBlocks = MinBlocks;
  static constexpr bool kSegmented = Segmenting != Segments::kNone;
  using Element = typename Fields::Element;
  using Writer = WriterFor<Order, Segmenting, Threads, QueueBytes>;
  using Arguments = Job<Output, typename Fields::Parameters>;
  struct Storage {
    union {
      typename Writer::Storage writer;
      ArrayStorage<Element, Threads, Items> array;
    };
    typename Scheme::Storage scheme;
  };

  template <class AnyJob>
  static WARPBITS_DEVICE void run(const AnyJob& job, Storage& storage) {
    const Scheme scheme(job, storage.scheme);
    const auto tile = tile_by_ticket<Threads, Items>(job);
    Element values[Items];
    tile.load(static_cast<const Element*>(job.values), values, storage.array);
    to_numbers<How>(Fields(job, tile), job.stream, tile, values);
    [[maybe_unused]] const bool ordinary = scheme.prepare(job.stream, tile, values);
    const PackedNumbers<Element, Items> held(values);
    detail::finish_copies();

    Writer writer(storage.writer, job.stream);
    [[maybe_unused]] const auto singly = [&](auto& bits, int i) { scheme.put(bits, held[i]); };
    if constexpr (Scheme::kPairs && !kSegmented) {
      const bool quick = ordinary && tile.size() == Items;
      writer.write_codes(
          tile, PairEmitter<Order, Scheme, Element, Items>{scheme, held, tile.size(), quick});
    } else {
      writer.write_codes(tile, singly);
    }
  }
};

template <class Order, class Fields, Fold How, class Scheme, Segments Segmenting, int Threads,
          int Items, int QueueBytes, int MinBlocks>
struct UnpackCodes {
  static constexpr int kThreads = Threads;
  static constexpr int kMinBlocks = MinBlocks;
  static constexpr bool kSegmented = Segmenting != Segments::kNone;
  using Element = typename Fields::Element;
  using Word = detail::Register<Element>;
  // The items that a thread decodes between stores. A larger batch would make longer stores, but
  // each item takes a register.
  static constexpr int kBatch = sizeof(Element) == 8 ? 8 : 16;
  using Reader = CodeReader<Order, Threads, QueueBytes, kSegmented>;
  using Arguments = Job<Input, typename Fields::Parameters>;
  struct Storage {
    typename Reader::Storage reader;
    ArrayStorage<Element, Threads, kBatch> array;
    typename Scheme::Storage scheme;
  };

  // Stands in for a Tile in `to_values`, so that a fault names the right item of a batch.
  struct Batch {
    u64 first_item;
    int item_count;

    WARPBITS_DEVICE u64 first() const { return first_item; }
    WARPBITS_DEVICE int size() const { return item_count; }
  };

  template <class AnyJob>
  static WARPBITS_DEVICE void run(const AnyJob& job, Storage& storage) {
    const Scheme scheme(job, storage.scheme);
    const auto tile = tile_by_index<Threads, Items>(job);
    const Fields fields(job, tile);

    const CodeDecoder<Order, Scheme, Word> decode{scheme};
    const auto consume = [&](int offset, Word(&numbers)[kBatch]) {
      const Batch batch{tile.first() + offset,
                        detail::larger(detail::smaller(tile.size() - offset, +kBatch), 0)};
      for_each<kBatch>([&](int i) { numbers[i] = decode.number(numbers[i]); });
      Element values[kBatch];
      to_values<How>(fields, job.stream, batch, numbers, values);
      tile.store(static_cast<Element*>(job.values), offset, values, storage.array);
    };
    Reader(storage.reader, job.stream).template read<Word, kBatch>(tile, decode, consume);
  }
};

}  // namespace warpbits::library
