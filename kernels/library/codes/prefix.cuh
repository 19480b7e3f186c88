// The prefix-code schemes for the kernels in `kernels.cuh`. `src/gpu/codes/table.rs` builds their
// tables.
#pragma once

#include <library/job.cuh>

namespace warpbits::library {

// Starts copying a table to shared memory. `finish_copies` and a barrier must follow.
template <int Threads, int Words>
WARPBITS_DEVICE void copy_table(u32 (&shared)[Words], const void* table, u32 word_count) {
  using detail::Vector;
  for (u32 vector = detail::thread_index(); 4 * vector < word_count; vector += Threads) {
    detail::start_copy(reinterpret_cast<Vector*>(shared)[vector],
                       static_cast<const Vector*>(table) + vector);
  }
}

// The base of the schemes that have no fast path for pairs, and so need no preparation.
struct UnpairedScheme {
  static constexpr bool kPairs = false;

  template <class Tile, class Numbers>
  WARPBITS_DEVICE bool prepare(const Output&, const Tile&, const Numbers&) const {
    return true;
  }
};

// Writes a code with up to 1,024 symbols and codewords of up to 26 bits, from a table in shared
// memory. An entry has the length in its low 6 bits, and above them the codeword as a field in the
// stream's bit order.
template <int Threads>
class ShortCodewords : public UnpairedScheme {
 public:
  struct Storage {
    alignas(detail::Vector) u32 entries[1024];
  };

  template <class Job>
  WARPBITS_DEVICE ShortCodewords(const Job& job, Storage& storage) : storage_(storage) {
    copy_table<Threads>(storage.entries, job.table, job.code);
  }

  template <class Bits>
  WARPBITS_DEVICE void put(Bits& bits, u32 symbol) const {
    const u32 entry = storage_.entries[symbol];
    bits.require(entry != 0, Fault::kNoCodeword);
    bits.put_low(entry >> 6, entry & 31);
  }

 private:
  const Storage& storage_;
};

// Writes any prefix code, from a PrefixTable in global memory.
class Codewords : public UnpairedScheme {
 public:
  struct Storage {};

  template <class Job>
  WARPBITS_DEVICE Codewords(const Job& job, Storage&) : table_(job.table) {}

  template <class Bits>
  WARPBITS_DEVICE void put(Bits& bits, u32 symbol) const {
    bits.put_codeword(table_.codeword(symbol));
  }

 private:
  PrefixTable table_;
};

// Reads any prefix code, from a PrefixTable.
template <class Order, int Threads>
struct Lookup : PrefixDecoder<Order, Threads> {
  template <class Job>
  WARPBITS_DEVICE Lookup(const Job& job, typename Lookup::Storage& storage)
      : PrefixDecoder<Order, Threads>(storage, PrefixTable(job.table)) {}

  using PrefixDecoder<Order, Threads>::look_up;
};

}  // namespace warpbits::library
