// Tile, which divides the items of a launch among blocks and threads, and the two usual ways for a
// block to get one: `block_tile` and `next_tile`.
#pragma once

#include <warpbits/detail/launch_checks.cuh>
#include <warpbits/detail/tuning.cuh>
#include <warpbits/detail/warp_exchange.cuh>

namespace warpbits {

template <int Threads, int Items>
class Tile;

namespace detail {
// `has_ticket` says whether the tile came from `next_tile`, and `has_ticket_from` whether its
// ticket came from `stream`.
template <int Threads, int Items>
WARPBITS_DEVICE bool has_ticket(const Tile<Threads, Items>& tile) {
  return tile.has_ticket_;
}
template <int Threads, int Items>
WARPBITS_DEVICE bool has_ticket_from(const Tile<Threads, Items>& tile, const Stream& stream) {
  return tile.ticket_source_ == &stream;
}
}  // namespace detail

// The shared memory through which a Tile<Threads, Items> loads or stores an array of T. It can
// share a union with the storage of a reader or a writer, whose calls start and end with a barrier.
// It must not if it is used inside that call's callback, as with a CodeReader. If it shares a union
// with anything else, put a barrier between their uses.
template <class T, int Threads, int Items>
class ArrayStorage {
  template <int, int>
  friend class Tile;
  static constexpr bool kStaged = sizeof(T) * Items % sizeof(detail::Vector) == 0;
  detail::Conditional<kStaged, detail::WarpExchange<sizeof(T) * Items>, u8>
      warps[Threads / detail::kWarpLanes];
};

// The items that one block handles at a time: `Items` consecutive items for each of its `Threads`
// threads. An item is whatever the kernel's author counts, such as a float, a block of pixels or a
// packet. A thread can call any function here on its own, unless its comment says otherwise.
template <int Threads, int Items>
class Tile {
  static_assert(Threads % 32 == 0 && Threads >= 32 && Threads <= 1024,
                "make the thread count a multiple of 32, from 32 to 1024");
  static_assert(Items >= 1 && Items <= 1024, "give each thread from 1 to 1024 items");

 public:
  static constexpr int kThreads = Threads;
  static constexpr int kThreadItems = Items;
  static constexpr u32 kItems = Threads * Items;

  // The number of tiles for `item_count` items, which is the size of the grid unless blocks loop
  // over tiles. Zero items still make one tile, because some block must record the stream's end.
  static WARPBITS_HOST_DEVICE constexpr u64 count(u64 item_count) {
    return item_count ? (item_count - 1) / kItems + 1 : 1;
  }

  // Makes tile number `index` of a launch of `item_count` items. It has no ticket. Use it in a
  // block that loops over tiles of fixed-width items.
  WARPBITS_DEVICE Tile(u64 item_count, u32 index) : item_count_(item_count), index_(index) {}

  // False if the tile lies past the last one. Readers and writers do nothing with such a tile.
  WARPBITS_DEVICE explicit operator bool() const { return tile_first() < item_count_ || !index_; }

  WARPBITS_DEVICE u32 index() const { return index_; }
  WARPBITS_DEVICE bool is_last() const { return tile_first() + kItems >= item_count_; }

  // The number of items in the whole launch.
  WARPBITS_DEVICE u64 item_count() const { return item_count_; }

  // The index of the tile's first item, and the number of items in the tile.
  WARPBITS_DEVICE u64 tile_first() const { return u64{index_} * kItems; }
  WARPBITS_DEVICE u32 tile_size() const {
    const u64 rest = item_count_ - detail::smaller(tile_first(), item_count_);
    return static_cast<u32>(detail::smaller<u64>(rest, kItems));
  }

  // The index of this thread's first item, and the number of items that the thread has. That number
  // is less than `Items` only in the last tile.
  WARPBITS_DEVICE u64 first() const { return tile_first() + detail::thread_index() * Items; }
  WARPBITS_DEVICE int size() const { return items_from(detail::thread_index() * Items, Items); }

  // Calls `visit(i)` for each of this thread's items. The loop is unrolled, so an array that is
  // indexed by `i` can stay in registers.
  template <class Visit>
  WARPBITS_DEVICE void for_each(Visit visit) const {
    const int count = size();
    if (detail::likely(count == Items)) {
#pragma unroll
      for (int i = 0; i < Items; ++i) visit(i);
    } else {
#pragma unroll
      for (int i = 0; i < Items - 1; ++i) {
        if (i < count) visit(i);
      }
    }
  }

  // Loads this thread's items from `array`, which has one T for each item of the launch and needs
  // no alignment beyond T's own. Items past the end are set to zero.
  template <class T>
  WARPBITS_DEVICE void load(const T* array, T (&items)[Items]) const {
    prefetch(array);
    detail::Packed<sizeof(items)> packed;
    detail::load_items<Items>(array, item_count_, first(), size(), packed);
    memcpy(static_cast<void*>(items), &packed, sizeof(items));
  }

  // The same, by way of shared memory. This is faster if the tile has a ticket, or if each thread
  // loads more than 64 bytes. Every thread of the block must call it.
  template <class T>
  WARPBITS_DEVICE void load(const T* array, T (&items)[Items],
                            ArrayStorage<T, Threads, Items>& storage) const {
    if constexpr (ArrayStorage<T, Threads, Items>::kStaged) {
      const int warp = detail::warp_index();
      const bool aligned = reinterpret_cast<u64>(array) % sizeof(detail::Vector) == 0;
      detail::Packed<sizeof(items)> packed;
      prefetch(array);
      const bool is_whole = items_from(warp * kWarpItems, kWarpItems) == kWarpItems;
      if (detail::likely(aligned && is_whole)) {
        storage.warps[warp].load(array + tile_first() + warp * kWarpItems, has_ticket_, packed);
      } else if (alignof(T) >= 4 && !has_ticket_ && is_whole) {
        storage.warps[warp].load_words(array + tile_first() + warp * kWarpItems, packed);
      } else {
        detail::load_items<Items>(array, item_count_, first(), size(), packed);
      }
      memcpy(static_cast<void*>(items), &packed, sizeof(items));
    } else {
      load(array, items);
    }
  }

  // Stores this thread's items in `array`, which has one T for each item of the launch. All 32
  // lanes of a warp must call it together.
  template <class T>
  WARPBITS_DEVICE void store(T* array, const T (&items)[Items],
                             ArrayStorage<T, Threads, Items>& storage) const {
    if constexpr (ArrayStorage<T, Threads, Items>::kStaged) {
      const int warp = detail::warp_index();
      const int warp_size = items_from(warp * kWarpItems, kWarpItems);
      if (warp_size == 0) return;
      storage.warps[warp].store(array + tile_first() + warp * kWarpItems, warp_size * sizeof(T),
                                bit_cast<detail::Packed<sizeof(items)>>(items));
    } else {
      for_each([&](int i) { array[first() + i] = items[i]; });
    }
  }

  // Stores one batch from a CodeReader: `Batch` of this thread's items, starting with its item
  // `offset`. Every thread of the block must call it with the same `offset`, which must be a
  // multiple of `Batch`.
  template <class T, int Batch>
  WARPBITS_DEVICE void store(T* array, int offset, const T (&items)[Batch],
                             ArrayStorage<T, Threads, Batch>& storage) const {
    static_assert(Items % Batch == 0, "make the batch divide the thread's items");
    constexpr int kVectors = sizeof(T) * Batch / sizeof(detail::Vector);
    if constexpr (ArrayStorage<T, Threads, Batch>::kStaged && (kVectors & (kVectors - 1)) == 0 &&
                  kVectors <= detail::kWarpLanes) {
      const bool aligned = reinterpret_cast<u64>(array) % sizeof(detail::Vector) == 0;
      if (detail::likely(aligned && tile_size() == kItems)) {
        const u32 warp = static_cast<u32>(detail::thread_index()) / detail::kWarpLanes;
        return storage.warps[warp].store_apart(array + tile_first() + warp * kWarpItems + offset,
                                               Items * sizeof(T),
                                               bit_cast<detail::Packed<sizeof(items)>>(items));
      }
    }
    const int count = size() - offset;
#pragma unroll
    for (int i = 0; i < Batch; ++i) {
      if (i < count) array[first() + offset + i] = items[i];
    }
  }

 protected:
  // Records that the tile's number is a ticket, which was taken for `stream`.
  WARPBITS_DEVICE void set_ticket(const detail::Stream& stream) {
    has_ticket_ = true;
    ticket_source_ = &stream;
  }

 private:
  static constexpr int kWarpItems = detail::kWarpLanes * Items;

  template <int T, int I>
  friend WARPBITS_DEVICE Tile<T, I> next_tile(const detail::Stream&, u64);
  template <int T, int I>
  friend WARPBITS_DEVICE bool detail::has_ticket(const Tile<T, I>&);
  template <int T, int I>
  friend WARPBITS_DEVICE bool detail::has_ticket_from(const Tile<T, I>&, const detail::Stream&);

  // The number of the tile's items from its item `offset` on, but at most `limit`.
  WARPBITS_DEVICE int items_from(int offset, int limit) const {
    return detail::smaller(detail::larger(static_cast<int>(tile_size()) - offset, 0), limit);
  }

  // Prefetches the items of a later tile into the L2 cache. A tile with a ticket waits for the
  // slowest of the tiles before it, so shortening the slowest load speeds them all up.
  template <class T>
  WARPBITS_DEVICE void prefetch(const T* array) const {
    const u64 ahead = tile_first() + detail::kArrayPrefetchBytes / sizeof(T);
    if (!has_ticket_ || detail::thread_index() != 0 || ahead + kItems > item_count_) return;
    detail::prefetch_to_cache(array + ahead, kItems * sizeof(T));
  }

  u64 item_count_;
  u32 index_;
  bool has_ticket_ = false;
  const detail::Stream* ticket_source_ = nullptr;
};

// Returns the tile whose number is this block's index. It has no ticket, so it serves only calls
// that need no look-back: those for fixed widths with no segments, and reads that use an index. Any
// thread can call it.
template <int Threads, int Items>
WARPBITS_DEVICE Tile<Threads, Items> block_tile(u64 item_count) {
  return {item_count, detail::block_index()};
}

// Takes a ticket from `stream`, an Output or an Input, and returns the next tile that no block has
// taken. Every thread of the block must call it, as it contains barriers. One ticket serves all the
// streams of a kernel.
//
// The block must pass the tile to the reader or writer of each stream before it takes another tile
// or exits, because later tiles wait for this one.
template <int Threads, int Items>
WARPBITS_DEVICE Tile<Threads, Items> next_tile(const detail::Stream& stream, u64 item_count) {
  constexpr u64 kNoTile = 0x7fffffff;
  detail::sync_block();
  if (detail::thread_index() == 0) {
    const bool known = detail::is_known_version(stream);
    if (!known) detail::report(stream, Fault::kWrongVersion);
    const u64 ticket = known ? detail::atomic_add(stream.scratch, 1ull) : kNoTile;
    const bool fresh = known && detail::claim_scratch(stream);
    detail::block_word() = static_cast<u32>(fresh ? detail::smaller(ticket, kNoTile) : kNoTile);
  }
  detail::sync_block();
  Tile<Threads, Items> tile(item_count, detail::block_word());
  tile.set_ticket(stream);
  return tile;
}

}  // namespace warpbits
