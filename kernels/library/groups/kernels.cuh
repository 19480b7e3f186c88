// The kernels that pack and unpack a group layout. Each thread takes one strip.
#pragma once

#include <library/job.cuh>

namespace warpbits::library {

using detail::Bf16Bits;
using detail::F16Bits;

struct GroupParameters {
  float tensor_scale;
};

template <class Order, class Format, class Element, int Threads, int MinBlocks>
struct PackGroups {
  static constexpr int kThreads = Threads;
  static constexpr int kMinBlocks = MinBlocks;
  static constexpr int kItems = Format::kStripLen;
  using Arguments = Job<Output, GroupParameters>;
  static constexpr bool kStaged = sizeof(Element) * kItems > 64;
  using Storage = detail::Conditional<kStaged, ArrayStorage<Element, Threads, kItems>, u8>;

  template <class AnyJob>
  static WARPBITS_DEVICE void run(const AnyJob& job, [[maybe_unused]] Storage& storage) {
    const auto tile = tile_by_index<Threads, kItems>(job);
    Element values[kItems];
    if constexpr (kStaged) {
      tile.load(static_cast<const Element*>(job.values), values, storage);
    } else {
      tile.load(static_cast<const Element*>(job.values), values);
    }
    GroupWriter<Order, Format>(job.stream, job.item_count, job.parameters.tensor_scale)
        .write(tile.first() / kItems, values);
  }
};

template <class Order, class Format, class Element, int Threads, int MinBlocks>
struct UnpackGroups {
  static constexpr int kThreads = Threads;
  static constexpr int kMinBlocks = MinBlocks;
  static constexpr int kItems = Format::kStripLen;
  using Arguments = Job<Input, GroupParameters>;
  using Storage = ArrayStorage<Element, Threads, kItems>;

  template <class AnyJob>
  static WARPBITS_DEVICE void run(const AnyJob& job, Storage& storage) {
    const auto tile = tile_by_index<Threads, kItems>(job);
    Element values[kItems];
    GroupReader<Order, Format>(job.stream, job.item_count, job.parameters.tensor_scale)
        .read(tile.first() / kItems, values);
    tile.store(static_cast<Element*>(job.values), values, storage);
  }
};

}  // namespace warpbits::library
