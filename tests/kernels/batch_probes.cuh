// Kernels that write and read batches as an author's would. Their streams are those of the layouts
// `u9` and `u32/rice4`. `tests/suite/src/batches/own_kernels.rs` drives them.

namespace probes {

template <class Batch, int Items, class Coder>
struct BatchProbe {
  static constexpr int kThreads = 64;
  using Arguments = Batch;
  using Tiles = BatchTiles<64, Items>;
  struct Storage {
    typename Tiles::Storage tiles;
    typename Coder::Storage coder;
  };
};

struct WriteFixedBatch : BatchProbe<BatchOutput, 4, BlockWriter<Lsb, 64, 384>> {
  static WARPBITS_DEVICE void run(const BatchOutput& batch, Storage& storage) {
    Tiles::for_each_block_tile(batch, storage.tiles, [&](const auto& tile, const Output& output) {
      u32 mine[4];
      tile.load(tile.template values<u32>(), mine);
      BlockWriter<Lsb, 64, 384>(storage.coder, output).write_fixed(tile, 9, [&](auto& bits, int i) {
        bits.put(mine[i], 9);
      });
    });
  }
};

struct ReadFixedBatch : BatchProbe<BatchInput, 4, BlockReader<Lsb, 64, 384>> {
  static WARPBITS_DEVICE void run(const BatchInput& batch, Storage& storage) {
    Tiles::for_each(batch, storage.tiles, [&](const auto& tile, const Input& input) {
      u32* mine = tile.template values<u32>() + tile.first();
      BlockReader<Lsb, 64, 384>(storage.coder, input)
          .read(tile, [](int) { return 9; }, [&](auto& bits, int i) { mine[i] = bits.get(9); });
    });
  }
};

// `Taken` is how the callback takes its Output, which is a mistake unless it is by reference.
template <class Taken>
struct WriteRiceBatch : BatchProbe<BatchOutput, 4, BlockWriter<Lsb, 64, 384>> {
  static WARPBITS_DEVICE void run(const BatchOutput& batch, Storage& storage) {
    Tiles::for_each(batch, storage.tiles, [&](const auto& tile, Taken output) {
      u32 mine[4];
      tile.load(tile.template values<u32>(), mine);
      BlockWriter<Lsb, 64, 384>(storage.coder, output).write_codes(tile, [&](auto& bits, int i) {
        bits.put_rice(mine[i], 4);
      });
    });
  }
};

struct ReadRiceBatch : BatchProbe<BatchInput, 64, CodeReader<Lsb, 64, 8192>> {
  static WARPBITS_DEVICE void run(const BatchInput& batch, Storage& storage) {
    Tiles::for_each_block_tile(batch, storage.tiles, [&](const auto& tile, const Input& input) {
      u32* mine = tile.template values<u32>() + tile.first();
      CodeReader<Lsb, 64, 8192>(storage.coder, input)
          .read<u32, 1>(
              tile, [](auto& bits) { return bits.get_rice(4); },
              [&](int offset, const u32(&numbers)[1]) {
                if (offset < tile.size()) mine[offset] = numbers[0];
              });
    });
  }
};

}  // namespace probes

#define BATCH_PROBES(X)                                                \
  X(write_fixed_batch, probes::WriteFixedBatch)                        \
  X(read_fixed_batch, probes::ReadFixedBatch)                          \
  X(write_rice_batch, probes::WriteRiceBatch<const warpbits::Output&>) \
  X(write_copied_batch, probes::WriteRiceBatch<warpbits::Output>)      \
  X(read_rice_batch, probes::ReadRiceBatch)
