// The kernel that writes 8-bit elements in a prefix code whose codewords have up to 16 bits.
//
// It is limited by instruction count, not by memory. So the host builds a table that goes straight
// from an element to its codeword, and the kernel writes two codewords as one field.
#pragma once

#include <library/codes/coded.cuh>
#include <library/codes/prefix.cuh>

namespace warpbits::library {

template <class Order, int Threads, int Items, int QueueBytes, int MinBlocks>
struct PackBytes {
  static constexpr int kThreads = Threads;
  static constexpr int kMinBlocks = MinBlocks;
  using Writer = BlockWriter<Order, Threads, QueueBytes>;
  using Arguments = Job<Output, u8>;

  // The top half of a table entry is the codeword, as a field in the stream's bit order, and the
  // low byte is its length. If an element cannot be written, the byte between them holds the Fault.
  static constexpr u32 kFaultBits = 0xff00;
  struct Storage {
    typename Writer::Storage writer;
    alignas(detail::Vector) u32 entries[256];
  };

  template <class AnyJob>
  static WARPBITS_DEVICE void run(const AnyJob& job, Storage& storage) {
    copy_table<Threads>(storage.entries, job.table, 256);
    const auto tile = tile_by_ticket<Threads, Items>(job);
    u8 values[Items];
    tile.load(static_cast<const u8*>(job.values), values);
    const PackedNumbers<u8, Items> held(values);
    detail::finish_copies();

    // Each even item also writes the odd item after it.
    const int size = tile.size();
    u32 seen = 0;
    Writer(storage.writer, job.stream).write_codes(tile, [&](auto& bits, int i) {
      if (i % 2) return;
      const u32 first = storage.entries[held[i]];
      const u32 second = storage.entries[held[i + 1]] & (i + 1 < size ? ~0u : 0);
      seen |= first | second;
      put_pair(bits, first, second);
    });
    if (!detail::likely((seen & kFaultBits) == 0)) report_faults(job, tile, storage);
  }

 private:
  template <class Bits>
  static WARPBITS_DEVICE void put_pair(Bits& bits, u32 first, u32 second) {
    const u32 low = detail::Words<Order>::kLowHalfFirst ? first : second;
    const u32 high = detail::Words<Order>::kLowHalfFirst ? second : first;
    const detail::WordWidth length{(first + second) & 0xff};
    bits.put_low(low >> 16 | detail::funnel_left(0, high >> 16, low), length);
  }

  template <class AnyJob>
  static WARPBITS_DEVICE void report_faults(const AnyJob& job, const Tile<Threads, Items>& tile,
                                            const Storage& storage) {
#pragma unroll 1
    for (u64 item = tile.first(); item < tile.first() + tile.size(); ++item) {
      const u32 fault = storage.entries[static_cast<const u8*>(job.values)[item]] & kFaultBits;
      if (fault) return detail::report(job.stream, static_cast<Fault>(fault >> 8), item);
    }
  }
};

}  // namespace warpbits::library
