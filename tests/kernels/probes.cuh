// Kernels that use the headers as an author would, rightly and wrongly.
// `tests/suite/src/headers/mod.rs` drives them, on a GPU and in the harness.
#pragma once

#include <warpbits/warpbits.cuh>

// Stand-ins for CUDA's 16-bit floats, of which the headers use only the names and the sizes.
struct __half {
  unsigned short pattern;
};
struct __nv_bfloat16 {
  unsigned short pattern;
};
struct __half2 {
  unsigned patterns;
};
struct __nv_bfloat162 {
  unsigned patterns;
};

namespace probes {

using namespace warpbits;

struct Arguments {
  Output first;
  Output second;
  Input input;
  u64 count;
  u64* data;
  u64 option;
};

// What one item writes: `repeats` fields of one kind.
struct Step {
  enum Kind : u16 { kUnsigned, kSigned, kNarrow, kFloat, kDouble, kZeros };
  Kind kind;
  u16 width;
  u32 repeats;
  u64 value;

  WARPBITS_DEVICE u64 bit_count() const { return repeats * (kind == kZeros ? value : width); }
};

template <int Threads, class SharedStorage>
struct Probe {
  static constexpr int kThreads = Threads;
  using Arguments = probes::Arguments;
  using Storage = SharedStorage;
};

template <class First, class Second, class Third>
union Shared {
  First first;
  Second second;
  Third third;
};

// Loops over tiles, and writes each item's fields to one stream and its width to another.
template <class Order, int Threads, int Items, int QueueBytes,
          class Fields = BlockWriter<Order, Threads, QueueBytes>,
          class Widths = BlockWriter<Order, Threads, 128>>
struct Write : Probe<Threads, Shared<typename Fields::Storage, typename Widths::Storage,
                                     ArrayStorage<Step, Threads, Items>>> {
  static WARPBITS_DEVICE void run(const Arguments& arguments, typename Write::Storage& storage) {
    while (const auto tile = next_tile<Threads, Items>(arguments.first, arguments.count)) {
      Step steps[Items];
      tile.load(reinterpret_cast<const Step*>(arguments.data), steps, storage.third);
      Fields(storage.first, arguments.first).write(tile, [&](auto& bits, int i) {
        const Step step = steps[i];
        for (u32 repeat = 0; repeat < step.repeats; ++repeat) {
          if (step.kind == Step::kUnsigned) bits.put(step.value, step.width);
          if (step.kind == Step::kSigned) bits.put_signed(i64(step.value), step.width);
          if (step.kind == Step::kNarrow) bits.put_signed(i32(step.value), step.width);
          if (step.kind == Step::kFloat) bits.put_top(bit_cast<float>(u32(step.value)), step.width);
          if (step.kind == Step::kDouble) bits.put_top(bit_cast<double>(step.value), step.width);
          if (step.kind == Step::kZeros) bits.put_zeros(step.value);
        }
      });
      Widths(storage.second, arguments.second).write_fixed(tile, 9, [&](auto& bits, int i) {
        bits.put_zeros(2);
        bits.put(steps[i].width, 7);
      });
    }
  }
};

// Reads what `Write` wrote, and leaves each item's last field as its value.
template <class Order, int Threads, int Items, int QueueBytes,
          class Reader = BlockReader<Order, Threads, QueueBytes>>
struct Read
    : Probe<Threads, Shared<typename Reader::Storage, u8, ArrayStorage<Step, Threads, Items>>> {
  static WARPBITS_DEVICE void run(const Arguments& arguments, typename Read::Storage& storage) {
    Step* array = reinterpret_cast<Step*>(arguments.data);
    while (const auto tile = next_tile<Threads, Items>(arguments.input, arguments.count)) {
      Step steps[Items];
      tile.load(array, steps);
      const auto length = [&](int i) { return steps[i].bit_count(); };
      const auto consume = [&](auto& bits, int i) {
        Step& step = steps[i];
        // With an option, every item takes more than it declared.
        for (u32 repeat = 0; repeat < step.repeats + arguments.option; ++repeat) {
          float single = 0;
          double wide = 0;
          if (step.kind == Step::kUnsigned) step.value = bits.get(step.width);
          if (step.kind == Step::kSigned || step.kind == Step::kNarrow) {
            step.value = bits.get_signed(step.width);
          }
          if (step.kind == Step::kFloat)
            bits.get_top(single, step.width), step.value = to_bits(single);
          if (step.kind == Step::kDouble)
            bits.get_top(wide, step.width), step.value = to_bits(wide);
          if (step.kind == Step::kZeros) bits.skip(step.value);
        }
      };
      if (Reader(storage.first, arguments.input).read(tile, length, consume)) {
        tile.store(array, steps, storage.third);
      }
    }
  }
};

// Replaces each index in the data with that field, of `option` bits.
template <class Order>
struct Gather : Probe<64, u8> {
  static WARPBITS_DEVICE void run(const Arguments& arguments, u8&) {
    const FieldArray<Order> fields(arguments.input, u32(arguments.option));
    const auto tile = block_tile<64, 1>(arguments.count);
    tile.for_each([&](int) {
      u64& slot = arguments.data[tile.first()];
      slot = tile.first() % 2 ? fields.get_signed(slot) : fields.get(slot);
    });
  }
};

// Writes four items of 8 bits a thread, with the mistake that `option` picks.
struct Misuse : Probe<64, BlockWriter<Lsb, 64, 256>::Storage> {
  enum Mistake { kNone, kGrows, kShrinks, kGrowsInRounds, kWrongFixedWidth, kNoTicket, kUneven };

  static WARPBITS_DEVICE void run(const Arguments& arguments, Storage& storage) {
    const u64 mistake = arguments.option;
    const auto tile = mistake == kNoTicket ? block_tile<64, 4>(arguments.count)
                                           : next_tile<64, 4>(arguments.first, arguments.count);
    int runs = 0;
    const auto emit = [&](auto& bits, int i) {
      runs += i == 0;
      const bool changes = tile.first() == 260 && (runs > 1 || mistake == kWrongFixedWidth);
      if (mistake == kGrowsInRounds) bits.put(0ull, 64);
      if (!(changes && mistake == kShrinks)) bits.put(0xa5, 8);
      if (changes && mistake != kNone && mistake != kShrinks) {
        for (int field = 0; field < 500; ++field) bits.put(~0ull, 64);
      }
    };
    BlockWriter<Lsb, 64, 256> writer(storage, arguments.first);
    if (mistake == kUneven) {
      return writer.write_fixed(tile, 16, [](auto& bits, int i) { bits.put(0ull, i ? 0 : 64); });
    }
    mistake == kWrongFixedWidth ? writer.write_fixed(tile, 8, emit) : writer.write(tile, emit);
  }
};

// Writes `option` ones for each item, through a queue that must hold the whole tile.
struct OneRound : Probe<32, BlockWriter<Msb, 32, 128, Rounds::kOne>::Storage> {
  static WARPBITS_DEVICE void run(const Arguments& arguments, Storage& storage) {
    const auto tile = next_tile<32, 1>(arguments.first, arguments.count);
    BlockWriter<Msb, 32, 128, Rounds::kOne>(storage, arguments.first)
        .write(tile, [&](auto& bits, int) { bits.put_low(~0ull, u32(arguments.option)); });
  }
};

// Each item is as many zeros as its data says, in segments of `option` items padded to words.
struct PaddedZeros : Probe<64, SegmentWriter<Lsb, 64, 128>::Storage> {
  static WARPBITS_DEVICE void run(const Arguments& arguments, Storage& storage) {
    Output output = arguments.first;
    output.set_equal_segments(arguments.option, Padding::word());
    while (const auto tile = next_tile<64, 4>(output, arguments.count)) {
      u64 zeros[4];
      tile.load(arguments.data, zeros);
      SegmentWriter<Lsb, 64, 128>(storage, output).write(tile, [&](auto& bits, int i) {
        bits.put_zeros(zeros[i]);
      });
    }
  }
};

// A frame is its length in 16 bits, a constant in 40, each lane's width in 7, and each lane's
// field. The data is a value and a width for each thread, and then `option` entries of index.
template <class Order>
struct Frames {
  static constexpr u32 kWidthsBit = 56;
  static constexpr u32 kFieldsBit = kWidthsBit + 32 * 7;
  static constexpr u64 kConstant = 0xfedcba9876;
  using Writer = FrameWriter<Order, 64, 256>;
  using Reader = FrameReader<Order, 64, 256>;

  template <class Stream>
  static WARPBITS_DEVICE Stream with_index(Stream stream, const Arguments& arguments) {
    if (arguments.option) stream.set_index(arguments.data + arguments.count / 32, arguments.option);
    return stream;
  }

  struct Write : Probe<64, typename Writer::Storage> {
    static WARPBITS_DEVICE void run(const Arguments& arguments, typename Writer::Storage& storage) {
      const Output output = with_index(arguments.first, arguments);
      const auto tile = next_tile<64, 64>(output, arguments.count);
      const u64* own = arguments.data + tile.first() / 32;
      const u32 lane = detail::lane_index(), width = tile.size() ? u32(own[1]) : 0;
      const u32 byte_len = (kFieldsBit + detail::warp_sum(width) + 7) / 8;
      Writer(storage, output).write(tile, byte_len, [&](auto& frame) {
        frame.put_run(kFieldsBit + detail::narrow_scan(width),
                      [&](auto& bits) { bits.put(own[0], width); });
        frame.put_low(kWidthsBit + 7 * lane, width | 0x80, 7);
        if (lane == 5) frame.put_low(0, byte_len, 16);
        if (lane == 9) frame.put_low(16, +kConstant, 40);
        frame.put_low(8 * byte_len + lane * lane * lane * 1000, ~0ull, 64);
      });
    }
  };

  struct Read : Probe<64, typename Reader::Storage> {
    static WARPBITS_DEVICE void run(const Arguments& arguments, typename Reader::Storage& storage) {
      const Input input = with_index(arguments.input, arguments);
      const auto tile = block_tile<64, 64>(arguments.count);
      u64* own = arguments.data + tile.first() / 32;
      const auto frame_bytes = [](auto& frame) { return frame.get(0, 16); };
      Reader(storage, input).read(tile, frame_bytes, [&](auto& frame) {
        const u32 width = frame.get(kWidthsBit + 7 * detail::lane_index(), 7);
        own[0] = frame.template get<u64>(kFieldsBit + detail::narrow_scan(width), width);
        own[1] = width + frame.get(0x7fffffff, 0);
        frame.require(frame.template get<u64>(16, 40) == kConstant);
      });
    }
  };
};

// Reads Rice codes of order 2, and leaves the running sum of each run of 64 as the data. The data
// has a cell for each item, and then the index.
struct RunningSum : Probe<64, CodeReader<Msb, 64, 16384>::Storage> {
  static WARPBITS_DEVICE void run(const Arguments& arguments, Storage& storage) {
    Input input = arguments.input;
    input.set_index(arguments.data + arguments.count, code_index_len(arguments.count));
    const auto tile = block_tile<64, 64>(arguments.count);
    u64 sum = 0;
    CodeReader<Msb, 64, 16384>(storage, input)
        .read<u64, 8>(
            tile, [&](auto& bits) { return sum += bits.get_rice(2); },
            [&](int offset, const u64(&sums)[8]) {
              for (int i = 0; i < 8 && offset + i < tile.size(); ++i) {
                arguments.data[tile.first() + offset + i] = sums[i];
              }
            });
  }
};

// Writes an item for each thread, in state that the host owns, as from CuPy. The data is the state
// of the stream, that of another, and then the words. An item's value is the launch's
// `count` and its width is the low byte of `option`.
struct OwnState : Probe<32, BlockWriter<Lsb, 32, 128>::Storage> {
  static constexpr u64 kCells = 64;
  enum Kind { kFixed, kTicketed, kLooping, kTicketFromOther };

  static WARPBITS_DEVICE void run(const Arguments& arguments, Storage& storage) {
    u64* data = arguments.data;
    const Output output(reinterpret_cast<u32*>(data + 2 * kCells), 2 * kCells, data, kCells);
    const Output other(nullptr, 0, data + kCells, kCells);
    const u32 kind = u32(arguments.option >> 8), width = arguments.option & 0xff;
    const auto emit = [&](auto& bits, int) { bits.put_low(u32(arguments.count), width); };
    BlockWriter<Lsb, 32, 128> writer(storage, output);
    if (kind == kFixed) return writer.write_fixed(block_tile<32, 1>(arguments.count), width, emit);
    while (const auto tile =
               next_tile<32, 1>(kind == kTicketFromOther ? other : output, arguments.count)) {
      writer.write(tile, emit);
      if (kind != kLooping) return;
    }
  }
};

}  // namespace probes

#define PROBES(X)                                             \
  X(write_32, probes::Write<warpbits::Lsb, 32, 1, 128>)       \
  X(write_96, probes::Write<warpbits::Msb, 96, 3, 1024>)      \
  X(write_1024, probes::Write<warpbits::Lsb, 1024, 2, 32768>) \
  X(read_32, probes::Read<warpbits::Lsb, 32, 1, 128>)         \
  X(read_96, probes::Read<warpbits::Msb, 96, 3, 1024>)        \
  X(read_1024, probes::Read<warpbits::Lsb, 1024, 2, 32768>)   \
  X(gather_lsb, probes::Gather<warpbits::Lsb>)                \
  X(gather_msb, probes::Gather<warpbits::Msb>)                \
  X(write_frames_lsb, probes::Frames<warpbits::Lsb>::Write)   \
  X(write_frames_msb, probes::Frames<warpbits::Msb>::Write)   \
  X(read_frames_lsb, probes::Frames<warpbits::Lsb>::Read)     \
  X(read_frames_msb, probes::Frames<warpbits::Msb>::Read)     \
  X(padded_zeros, probes::PaddedZeros)                        \
  X(running_sum, probes::RunningSum)                          \
  X(own_state, probes::OwnState)                              \
  X(misuse, probes::Misuse)                                   \
  X(one_round, probes::OneRound)
