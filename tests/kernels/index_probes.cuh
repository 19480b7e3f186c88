// Probes for IndexBuilder, prefix tables and RangeReader, which
// `tests/suite/src/headers/indexes.rs` and `prefix.rs` drive. This file follows the other probes.

namespace probes {

// In these three the data is the index, of `option >> 8` entries, and `count` is the items.
WARPBITS_DEVICE Input with_data_as_index(const Arguments& arguments) {
  Input input = arguments.input;
  input.set_index(arguments.data, arguments.option >> 8);
  return input;
}

// The low byte of `option` is the order of a Rice code.
template <class Order, int Threads>
struct IndexRice : Probe<Threads, typename IndexBuilder<Order, Threads>::Storage> {
  using Builder = IndexBuilder<Order, Threads>;

  static WARPBITS_DEVICE void run(const Arguments& arguments, typename Builder::Storage& storage) {
    const Input input = with_data_as_index(arguments);
    Builder(storage, input).find_codes(arguments.count, [&](auto& bits) {
      bits.get_rice(arguments.option & 0xff);
    });
  }
};

// A frame has 1,024 items, and starts with its length in as many bits as the low byte of `option`
// says. Its length must not be 77.
struct IndexFrames : Probe<64, IndexBuilder<Msb, 64>::Storage> {
  static WARPBITS_DEVICE void run(const Arguments& arguments, Storage& storage) {
    const Input input = with_data_as_index(arguments);
    IndexBuilder<Msb, 64>(storage, input).find_frames<1024, 600>(arguments.count, [&](auto& frame) {
      const u64 byte_len = frame.template get<u64>(0, arguments.option & 0xff);
      frame.require(byte_len != 77);
      return byte_len;
    });
  }
};

// The frames are those of `Runs`.
struct IndexRuns : Probe<32, IndexBuilder<Lsb, 32>::Storage> {
  static WARPBITS_DEVICE void run(const Arguments& arguments, Storage& storage) {
    const Input input = with_data_as_index(arguments);
    IndexBuilder<Lsb, 32>(storage, input).find_frames<2048, 4096>(arguments.count, [](auto& frame) {
      constexpr u32 kRunsBit = Runs<Lsb>::kRunsBit;
      return (kRunsBit + frame.runs_bit_len(kRunsBit) + 7) / 8;
    });
  }
};

// The data is a table, and from cell `option` on the symbols
// and then the offsets of their segments. Segments have 10 symbols, and are padded to 64 bits.
template <class Order>
struct Prefix {
  static constexpr u64 kSegmentItems = 10;
  using Writer = SegmentWriter<Order, 32, 128, Rounds::kAny, PaddingUnits::kAny>;
  using Decoder = PrefixDecoder<Order, 32>;

  static WARPBITS_DEVICE PrefixTable table_of(const Arguments& arguments) {
    return PrefixTable(arguments.data);
  }

  struct Write : Probe<32, typename Writer::Storage> {
    static WARPBITS_DEVICE void run(const Arguments& arguments, typename Writer::Storage& storage) {
      u64* symbols = arguments.data + arguments.option;
      Output output = arguments.first;
      output.set_equal_segments(kSegmentItems, Padding::to_multiple_of(64).with_ones());
      output.set_segment_offsets(symbols + arguments.count, ~0ull);
      while (const auto tile = next_tile<32, 2>(output, arguments.count)) {
        Writer(storage, output).write(tile, [&](auto& bits, int i) {
          bits.put_codeword(table_of(arguments).codeword(u32(symbols[tile.first() + i])));
        });
      }
    }
  };

  // Each thread reads a segment.
  struct Read : Probe<32, typename Decoder::Storage> {
    static WARPBITS_DEVICE void run(const Arguments& arguments,
                                    typename Decoder::Storage& storage) {
      const Decoder decoder(storage, table_of(arguments));
      detail::sync_block();
      u64* symbols = arguments.data + arguments.option;
      const u64 segment = own_number(), first = segment * kSegmentItems;
      if (first >= arguments.count) return;
      const u64* offsets = symbols + arguments.count + segment;
      RangeReader<Order>(arguments.input).read(offsets[0], offsets[1], segment, [&](auto& bits) {
        const u64 end = detail::smaller(first + kSegmentItems, arguments.count);
        for (u64 item = first; item < end; ++item) symbols[item] = decoder.get(bits);
      });
    }
  };
};

// Each item is as many zeros as the data says, in a segment that is padded to `option` bits.
template <PaddingUnits Units>
struct PadTo : Probe<32, typename SegmentWriter<Lsb, 32, 128, Rounds::kAny, Units>::Storage> {
  using Writer = SegmentWriter<Lsb, 32, 128, Rounds::kAny, Units>;

  static WARPBITS_DEVICE void run(const Arguments& arguments, typename Writer::Storage& storage) {
    Output output = arguments.first;
    output.set_equal_segments(1, Padding::to_multiple_of(arguments.option));
    Writer(storage, output).write(next_tile<32, 1>(output, arguments.count), [&](auto& bits, int) {
      bits.put_zeros(arguments.data[0]);
    });
  }
};

}  // namespace probes

#define INDEX_PROBES(X)                                           \
  X(index_rice_lsb, probes::IndexRice<warpbits::Lsb, 32>)         \
  X(index_rice_msb, probes::IndexRice<warpbits::Msb, 96>)         \
  X(index_frames, probes::IndexFrames)                            \
  X(index_runs, probes::IndexRuns)                                \
  X(write_prefix_lsb, probes::Prefix<warpbits::Lsb>::Write)       \
  X(write_prefix_msb, probes::Prefix<warpbits::Msb>::Write)       \
  X(read_prefix_lsb, probes::Prefix<warpbits::Lsb>::Read)         \
  X(read_prefix_msb, probes::Prefix<warpbits::Msb>::Read)         \
  X(pad_narrow, probes::PadTo<warpbits::PaddingUnits::kUpToWord>) \
  X(pad_wide, probes::PadTo<warpbits::PaddingUnits::kAny>)
