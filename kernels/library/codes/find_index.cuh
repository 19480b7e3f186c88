// Builds an index for a stream of variable-length codes that has none.
#pragma once

#include <warpbits/detail/find_codes.cuh>

#include <library/job.cuh>

namespace warpbits::library {

// The `Finder` of the kernels in `find_index.cuh`. `Scheme` is one from `golomb.cuh` or
// `prefix.cuh`.
template <class Order, class Scheme>
class SchemeFinder {
 public:
  using Parameters = u64;
  using Storage = typename Scheme::Storage;
  // A thread on its own is never the faster way.
  static constexpr u64 kMaxAloneItems = 0;

  WARPBITS_DEVICE SchemeFinder(const Job<Input, Parameters>& job, Storage& storage)
      : scheme_(job, storage) {}

  template <int Threads>
  WARPBITS_DEVICE void find(detail::WalkStorage<Threads>& storage, const detail::Stream& input,
                            u64 item_count, detail::Share share) const {
    const auto decode = [&](auto& bits) { scheme_.get(bits); };
    detail::CodeFinder<Order, decltype(decode)>(input, storage.extent(input), item_count, decode)
        .find(storage, share);
  }

 private:
  Scheme scheme_;
};

}  // namespace warpbits::library
