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

// Reads a prefix code. A codeword of up to 11 bits takes one lookup in shared memory, and a longer
// one a binary search in global memory.
template <class Order, int Threads>
class PrefixDecoder {
  using Head = detail::PrefixTableHead;
  static constexpr bool kIsLsb = detail::Words<Order>::kLowHalfFirst;

 public:
  // The decoder's 8 KiB of shared memory, which it needs for as long as it is used.
  class Storage {
    friend PrefixDecoder;
    alignas(detail::Vector) u32 entries[Head::kQuickEntries];
  };

  // Every thread of the block constructs one, and a barrier must come before the first `get`. The
  // call of a block's reader or IndexBuilder starts with one.
  WARPBITS_DEVICE PrefixDecoder(Storage& storage, PrefixTable table)
      : entries_(storage.entries), table_(table) {
    using detail::Vector;
    const auto* quick = reinterpret_cast<const Vector*>(table.head_->quick[kIsLsb ? 0 : 1]);
    for (u32 vector = detail::thread_index(); vector < Head::kQuickEntries / 4; vector += Threads) {
      detail::start_copy(reinterpret_cast<Vector*>(storage.entries)[vector], quick + vector);
    }
    detail::finish_copies();
  }

  // Reads one codeword from a ThreadReader, and returns its symbol. Bits that start with no
  // codeword are the fault kInvalidCode.
  template <class Bits>
  WARPBITS_DEVICE u32 get(Bits& bits) const {
    u32 entry = entries_[bits.peek(Head::kQuickBits)];
    if (!detail::likely(entry & 0xff)) {
      const u32 next = bits.peek(32);
      entry = search(entry, kIsLsb ? detail::reverse_bits(next) : next);
      bits.require(entry != 0, Fault::kInvalidCode);
    }
    const u32 length = entry & 0xff;
    detail::assume(length <= 32);
    bits.get(length);
    return entry >> 16;
  }

 private:
  // Returns the entry of the long codeword with which `window` starts, or zero if there is none.
  // `hint` is the quick table's entry, which says where in the list to search.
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
