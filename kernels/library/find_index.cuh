// The kernel that builds the index of a single stream. `Finder` is the class for the stream's
// format, from the `find_index.cuh` in its folder.
#pragma once

#include <warpbits/detail/stream_walk.cuh>

#include <library/job.cuh>

namespace warpbits::library {

template <class Finder, int Threads, int MinBlocks>
struct FindIndex {
  static constexpr int kThreads = Threads;
  static constexpr int kMinBlocks = MinBlocks;
  using Arguments = Job<Input, typename Finder::Parameters>;
  struct Storage {
    typename Finder::Storage finder;
    detail::WalkStorage<Threads> walk;
  };

  static WARPBITS_DEVICE void run(const Arguments& job, Storage& storage) {
    const Finder finder(job, storage.finder);
    detail::Share share;
    if (!detail::take_share<Threads>(job.stream, share)) return;
    finder.find(storage.walk, job.stream, job.item_count, share);
  }
};

}  // namespace warpbits::library
