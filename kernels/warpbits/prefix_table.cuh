// PrefixTable and PrefixDecoder, with which a kernel writes and reads a Huffman code or any other
// prefix code. `prefix_code.cuh` builds the table on the host, as do Rust, C and Python.
#pragma once

#include <warpbits/codeword.cuh>
#include <warpbits/detail/prefix_table_head.cuh>
#include <warpbits/fault.cuh>
#include <warpbits/order.cuh>

namespace warpbits {

// A prefix code's table in global memory, where it must be aligned to 16 bytes. It is only a
// pointer, so a kernel can take one as an argument for which the host passes the address. One table
// serves both bit orders.
class PrefixTable {
 public:
  WARPBITS_HOST_DEVICE explicit PrefixTable(const void* table)
      : head_(static_cast<const detail::PrefixTableHead*>(table)) {}

  // Returns a symbol's codeword, for `put_codeword`. Its length is zero if the symbol has none.
  WARPBITS_DEVICE Codeword codeword(u32 symbol) const {
    if (symbol >= head_->symbol_count) return {0, 0};
    const detail::ListedCodeword pair = list()[head_->listed_count + 1 + symbol];
    return {pair.at_top, pair.entry};
  }

 private:
  template <class, int>
  friend class PrefixDecoder;

  WARPBITS_DEVICE const detail::ListedCodeword* list() const {
    return reinterpret_cast<const detail::ListedCodeword*>(head_ + 1);
  }

  const detail::PrefixTableHead* head_;
};

// Reads a prefix code. A codeword of up to 11 bits takes one lookup in shared memory, and most of
// up to 16 bits take two. The others take a binary search in global memory.
template <class Order, int Threads>
class PrefixDecoder {
  using Head = detail::PrefixTableHead;
  static constexpr bool kIsLsb = detail::Words<Order>::kLowHalfFirst;

 public:
  // The decoder's 11 KiB of shared memory, which it needs for as long as it is used.
  class Storage {
    friend PrefixDecoder;
    alignas(detail::Vector) u32 entries[Head::kEntries];
  };

  // Every thread of the block constructs one, and a barrier must come before the first `get`. The
  // call of a block's reader or IndexBuilder starts with one.
  WARPBITS_DEVICE PrefixDecoder(Storage& storage, PrefixTable table)
      : entries_(storage.entries), table_(table) {
    using detail::Vector;
    constexpr u32 kVectors = Head::kEntries / 4;
    const u32 thread = detail::thread_index();
    const auto* from =
        reinterpret_cast<const Vector*>(table.head_->entries[kIsLsb ? 0 : 1]) + thread;
    auto* to = reinterpret_cast<Vector*>(storage.entries) + thread;
#pragma unroll
    for (u32 first = 0; first < kVectors; first += Threads) {
      if (first + thread < kVectors) detail::start_copy(to[first], from + first);
    }
    detail::finish_copies();
  }

  // Reads one codeword from a ThreadReader, and returns its symbol. Bits that start with no
  // codeword are the fault kInvalidCode.
  template <class Bits>
  WARPBITS_DEVICE u32 get(Bits& bits) const {
    const u32 next = bits.peek(32);
    u32 entry = look_up(next);
    if (!detail::likely(!(entry & Head::kSearch))) {
      entry = search(entry, kIsLsb ? detail::reverse_bits(next) : next);
      bits.require(entry != 0, Fault::kInvalidCode);
      // Passing over the longest codeword shows whether the stream ended before one was complete.
      if (entry == 0) entry = table_.head_->max_length;
    }
    const u32 length = entry & 0xff;
    detail::assume(length <= 32);
    bits.get(length);
    return entry >> 16;
  }

 protected:
  // Returns the entry for the codeword that `word` starts with, from the tables in shared memory.
  WARPBITS_DEVICE u32 look_up(u32 word) const {
    // These are offsets in bytes, which saves an instruction for each.
    constexpr u32 kAllBits = Head::kQuickBits + Head::kNestedBits;
    const u32 quick =
        (kIsLsb ? word << 2 : word >> (30 - Head::kQuickBits)) & (4 * Head::kQuickEntries - 4);
    const u32 nested =
        word >> (kIsLsb ? Head::kQuickBits - 2 : 30 - kAllBits) & ((4 << Head::kNestedBits) - 4);
    const u32 entry = entry_at(quick);
    return entry & Head::kNested ? entry_at((entry >> 16) + nested) : entry;
  }

 private:
  WARPBITS_DEVICE u32 entry_at(u32 byte_offset) const {
    return *reinterpret_cast<const u32*>(reinterpret_cast<const u8*>(entries_) + byte_offset);
  }

  // Returns the entry of the long codeword with which `window` starts, or zero if there is none.
  // `hint` is the entry from `look_up`, which says where in the list to search.
  WARPBITS_DEVICE u32 search(u32 hint, u32 window) const {
    const detail::ListedCodeword* list = table_.list();
    const u32 listed_count = table_.head_->listed_count;
    u32 place = hint >> 16;
#pragma unroll 1
    for (u32 step = 1u << (hint >> 8 & 31) >> 1; step; step /= 2) {
      if (place + step < listed_count && list[place + step].at_top <= window) place += step;
    }
    const detail::ListedCodeword found = list[place];
    return detail::shift_right(found.at_top ^ window, 32 - (found.entry & 0xff)) ? 0 : found.entry;
  }

  const u32* entries_;
  PrefixTable table_;
};

}  // namespace warpbits
