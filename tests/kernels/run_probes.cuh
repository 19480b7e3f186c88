// Probes for frames that hold runs of codes, which `tests/suite/src/headers/runs.rs` drives. This
// file follows probes.cuh.

namespace probes {

// A frame is a Rice order in 5 bits for each lane, and then the runs. It does not store its length.
// A lane stands for 64 items, and its run is eight numbers as an array and then one alone.
//
// The data is an order and nine numbers for each lane, and then the index. `option` picks a
// mistake.
template <class Order>
struct Runs {
  enum Mistake { kNone, kGrows, kFrameTooShort };
  static constexpr u32 kRunsBit = 5 * 32;
  using Writer = FrameWriter<Order, 64, 4096>;
  using Reader = FrameReader<Order, 64, 4096>;

  template <class Stream>
  static WARPBITS_DEVICE Stream with_index(Stream stream, const Arguments& arguments) {
    stream.set_index(arguments.data + arguments.count / 64 * 10, index_len(arguments.count));
    return stream;
  }

  struct Write : Probe<64, typename Writer::Storage> {
    static WARPBITS_DEVICE void run(const Arguments& arguments, typename Writer::Storage& storage) {
      const Output output = with_index(arguments.first, arguments);
      const auto tile = next_tile<64, 64>(output, arguments.count);
      const u64* own = arguments.data + tile.first() / 64 * 10;
      int passes = 0;
      const auto emit = [&](auto& bits) {
        if (!tile.size()) return;
        u32 numbers[8];
        for (int i = 0; i < 8; ++i) numbers[i] = u32(own[1 + i]);
        bits.put_rice_array(numbers, u32(own[0]));
        bits.put_rice(u32(own[9]), u32(own[0]));
        if (arguments.option == kGrows && tile.first() == 128) bits.put_zeros(passes++);
      };
      const FrameRuns runs = Writer::measure_runs(emit);
      const u32 byte_len = (kRunsBit + runs.bit_len() + 7) / 8;
      Writer(storage, output)
          .write(tile, byte_len - (arguments.option == kFrameTooShort), [&](auto& frame) {
            frame.put_runs(kRunsBit, runs, emit);
            if (tile.size()) frame.put_low(5 * detail::lane_index(), own[0], 5);
          });
    }
  };

  struct Read : Probe<64, typename Reader::Storage> {
    static WARPBITS_DEVICE void run(const Arguments& arguments, typename Reader::Storage& storage) {
      const Input input = with_index(arguments.input, arguments);
      const auto tile = block_tile<64, 64>(arguments.count);
      u64* own = arguments.data + tile.first() / 64 * 10;
      const auto frame_bytes = [&](auto& frame) {
        return (kRunsBit + frame.runs_bit_len(kRunsBit) + 7) / 8;
      };
      Reader(storage, input).read(tile, frame_bytes, [&](auto& frame) {
        const u32 order = frame.get(5 * detail::lane_index(), 5);
        // With the mistake, the runs are sought where they cannot fit.
        const u32 runs_bit = arguments.option == kFrameTooShort ? 8 * frame.byte_len() : kRunsBit;
        frame.get_runs(runs_bit, [&](auto& bits) {
          if (!tile.size()) return;
          u32 numbers[8];
          bits.get_rice_array(numbers, order);
          own[0] = order;
          for (int i = 0; i < 8; ++i) own[1 + i] = numbers[i];
          own[9] = bits.get_rice(order);
          if (arguments.option == kGrows && tile.first() >= 2048) bits.skip(1);
        });
      });
    }
  };
};

}  // namespace probes

#define RUN_PROBES(X)                                   \
  X(write_runs_lsb, probes::Runs<warpbits::Lsb>::Write) \
  X(write_runs_msb, probes::Runs<warpbits::Msb>::Write) \
  X(read_runs_lsb, probes::Runs<warpbits::Lsb>::Read)   \
  X(read_runs_msb, probes::Runs<warpbits::Msb>::Read)
