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

// Writes any prefix code, from a table in global memory that has a Codeword for each symbol.
class Codewords : public UnpairedScheme {
  struct alignas(8) Entry : Codeword {};

 public:
  struct Storage {};

  template <class Job>
  WARPBITS_DEVICE Codewords(const Job& job, Storage&)
      : entries_(static_cast<const Entry*>(job.table)) {}

  template <class Bits>
  WARPBITS_DEVICE void put(Bits& bits, u32 symbol) const {
    const Entry entry = entries_[symbol];
    bits.put_codeword(entry);
  }

 private:
  const Entry* entries_;
};

// Reads any prefix code. The next 11 bits index a table in shared memory, which resolves short
// codewords. Longer ones are found by a binary search of a sorted list in global memory.
// `src/layout/codes/lookup.rs` explains both.
template <class Order, int Threads>
class Lookup {
  static constexpr u32 kQuickBits = 11;
  static constexpr u32 kQuickEntries = 1 << kQuickBits;

  struct alignas(8) Listed {
    u32 at_top;
    u32 entry;
  };

 public:
  struct Storage {
    alignas(detail::Vector) u32 entries[kQuickEntries];
  };

  template <class Job>
  WARPBITS_DEVICE Lookup(const Job& job, Storage& storage)
      : storage_(storage),
        list_(reinterpret_cast<const Listed*>(static_cast<const u32*>(job.table) + kQuickEntries)),
        listed_count_(job.code) {
    copy_table<Threads>(storage.entries, job.table, kQuickEntries);
  }

  template <class Bits>
  WARPBITS_DEVICE u32 get(Bits& bits) const {
    u32 entry = storage_.entries[bits.peek(kQuickBits)];
    if (!detail::likely(entry & 0xff)) {
      const u32 next = bits.peek(32);
      entry =
          search(entry, detail::Words<Order>::kLowHalfFirst ? detail::reverse_bits(next) : next);
      bits.require(entry != 0, Fault::kInvalidCode);
    }
    const u32 length = entry & 0xff;
    detail::assume(length <= 32);
    bits.get(length);
    return entry >> 16;
  }

 private:
  // Returns the entry of the long codeword with which `window` starts, or zero if there is none.
  // `hint` is the table's entry, which says where in the list to search.
  WARPBITS_DEVICE u32 search(u32 hint, u32 window) const {
    u32 place = hint >> 16;
#pragma unroll 1
    for (u32 step = 1u << (hint >> 8 & 31) >> 1; step; step /= 2) {
      if (place + step < listed_count_ && list_[place + step].at_top <= window) place += step;
    }
    const Listed found = list_[place];
    return detail::shift_right(found.at_top ^ window, 32 - (found.entry & 0xff)) ? 0 : found.entry;
  }

  const Storage& storage_;
  const Listed* list_;
  u32 listed_count_;
};

}  // namespace warpbits::library
