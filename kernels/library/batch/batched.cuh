// The main kernel of a batch, which runs any of the library's kernels that pack or unpack on each
// tile of each array.
#pragma once

#include <warpbits/detail/batch/tile_loop.cuh>

#include <library/batch/tile_job.cuh>

namespace warpbits::library::batch {

// `Ticketed` says whether the kernel's tiles look back, and so must start in order.
template <class Kernel, bool Ticketed>
class Batched {
  using SingleJob = typename Kernel::Arguments;
  using AnyStream = decltype(SingleJob::stream);

 public:
  static constexpr int kThreads = Kernel::kThreads;
  static constexpr int kMinBlocks = Kernel::kMinBlocks;

  struct Arguments {
    Batch batch;
    // Only the settings that all the arrays share are filled in.
    SingleJob job;
  };
  struct Storage {
    typename Kernel::Storage kernel;
    LoopStorage loop;
  };

  static WARPBITS_DEVICE void run(const Arguments& arguments, Storage& storage) {
    TileLoop<AnyStream, kThreads, Ticketed>::run(
        arguments.batch, storage.loop, [&](const Assignment& assignment, AnyStream& stream) {
          Kernel::run(TileJob<SingleJob>(arguments.job, arguments.batch, assignment, stream),
                      storage.kernel);
        });
  }
};

}  // namespace warpbits::library::batch
