// Transposes a warp's items through shared memory, so that each thread can hold consecutive items
// while the accesses to global memory are coalesced.
//
// If each thread stored its own items, every store would write only half of a 32-byte sector. If
// each loads its own, the L1 cache merges the loads, which is good enough up to 64 bytes a thread.
// Beyond that they keep the cache busy, and with it shared memory, which is the same hardware.
#pragma once

#include <warpbits/detail/array_load.cuh>
#include <warpbits/detail/warp_scan.cuh>

namespace warpbits::detail {

// The shared memory for one warp's items, with `Bytes` for each lane.
template <int Bytes>
struct WarpExchange {
  static constexpr int kLaneVectors = Bytes / sizeof(Vector);

  // One unused vector follows every eight, which avoids bank conflicts in both writes and reads.
  Vector vectors[kLaneVectors * kWarpLanes / 8 * 9];

  WARPBITS_DEVICE Vector& vector(u32 index) { return vectors[index + index / 8]; }

  // Loads all the warp's items from `first`, which is aligned to a vector. All 32 lanes call it.
  // `was_prefetched` makes the cache drop these lines before those that later tiles still need.
  WARPBITS_DEVICE void load(const void* first, bool was_prefetched, Packed<Bytes>& packed) {
    const u32 lane = lane_index();
    Vector rows[kLaneVectors];
#pragma unroll
    for (int row = 0; row < kLaneVectors; ++row) {
      const Vector* vector = static_cast<const Vector*>(first) + row * kWarpLanes + lane;
      rows[row] = was_prefetched ? load_streaming(vector) : *vector;
    }
#pragma unroll
    for (int row = 0; row < kLaneVectors; ++row) in_row(row) = rows[row];
    collect(packed);
  }

  // The same for items that are aligned only to a word.
  WARPBITS_DEVICE void load_words(const void* first, Packed<Bytes>& packed) {
    const u32 lane = lane_index();
#pragma unroll
    for (int row = 0; row < packed.kWords; ++row) {
      packed.words[row] = static_cast<const u32*>(first)[row * kWarpLanes + lane];
    }
#pragma unroll
    for (int row = 0; row < packed.kWords; ++row)
      vectors[9 * row + lane / 4].words[lane % 4] = packed.words[row];
    collect(packed);
  }

  // Stores the first `byte_len` bytes of the warp's items at `first`. All 32 lanes call it.
  template <class T>
  WARPBITS_DEVICE void store(T* first, u32 byte_len, const Packed<Bytes>& packed) {
    const u32 lane = lane_index();
    share(packed);
    if (byte_len == Bytes * kWarpLanes && reinterpret_cast<u64>(first) % sizeof(Vector) == 0) {
#pragma unroll
      for (int row = 0; row < kLaneVectors; ++row) {
        store_streaming(reinterpret_cast<Vector*>(first) + row * kWarpLanes + lane, in_row(row));
      }
    } else {
      store_units(reinterpret_cast<AccessUnit<T>*>(first), byte_len);
    }
    sync_warp();
  }

  // Stores each lane's items `stride_bytes` after those of the previous lane. `first` and the
  // stride must be aligned to a vector. All 32 lanes call it.
  WARPBITS_DEVICE void store_apart(void* first, u32 stride_bytes, const Packed<Bytes>& packed) {
    static_assert(kWarpLanes % kLaneVectors == 0);
    const u32 stride = stride_bytes / sizeof(Vector);
    Vector* own = static_cast<Vector*>(first) + lane_index() / kLaneVectors * stride +
                  lane_index() % kLaneVectors;
    if constexpr (kLaneVectors == 1) {
      *own = bit_cast<Vector>(packed);
      return;
    }
    share(packed);
#pragma unroll
    for (int row = 0; row < kLaneVectors; ++row)
      own[row * (kWarpLanes / kLaneVectors) * stride] = in_row(row);
    sync_warp();
  }

 private:
  // Takes this lane's items, once every lane has stored what it loaded.
  WARPBITS_DEVICE void collect(Packed<Bytes>& packed) {
    sync_warp();
#pragma unroll
    for (int index = 0; index < kLaneVectors; ++index) {
      const Vector own = of_lane(index);
#pragma unroll
      for (int word = 0; word < 4; ++word) packed.words[4 * index + word] = own.words[word];
    }
    sync_warp();
  }

  WARPBITS_DEVICE void share(const Packed<Bytes>& packed) {
#pragma unroll
    for (int index = 0; index < kLaneVectors; ++index) {
      const u32* words = packed.words + 4 * index;
      of_lane(index) = {{words[0], words[1], words[2], words[3]}};
    }
    sync_warp();
  }

  // `in_row` is the vector that this lane moves in coalesced access number `row`, and `of_lane` is
  // vector number `index` of the lane's own items. Where possible they add the constant part of the
  // address last, so that it becomes the instruction's immediate offset.
  WARPBITS_DEVICE Vector& in_row(int row) {
    return (&vector(lane_index()))[row * kWarpLanes / 8 * 9];
  }

  WARPBITS_DEVICE Vector& of_lane(int index) {
    const u32 first = lane_index() * kLaneVectors;
    return 8 % kLaneVectors == 0 ? (&vector(first))[index] : vector(first + index);
  }

  // The slow path of `store`, for a destination that is not aligned or a warp that is not full.
  template <class Unit>
  WARPBITS_DEVICE void store_units(Unit* first, u32 byte_len) {
    constexpr int kRowUnits = 8 * sizeof(Vector) / sizeof(Unit);
    constexpr int kSpareUnits = sizeof(Vector) / sizeof(Unit);
    // Units are assigned to lanes by address, so that each store stays within one cache line.
    const i32 lead = reinterpret_cast<u64>(first) / sizeof(Unit) % kWarpLanes;
    const Unit* staged = reinterpret_cast<const Unit*>(vectors);
#pragma unroll
    for (int step = 0; step < kRowUnits; step += kWarpLanes) {
      // Adding one row keeps `unit` positive, and the loop below starts at row -1 to make up for
      // it. Each further row is a constant distance on.
      const u32 unit = kRowUnits + step + lane_index() - lead;
      const u32 place = unit + unit / kRowUnits * kSpareUnits;
#pragma unroll
      for (int row = -1; row < Bytes * kWarpLanes / 8 / static_cast<int>(sizeof(Vector)); ++row) {
        const i32 index = static_cast<i32>(unit) + row * kRowUnits;
        if (static_cast<u32>(index) >= byte_len / sizeof(Unit)) continue;
        first[index] = staged[static_cast<i32>(place) + row * (kRowUnits + kSpareUnits)];
      }
    }
  }
};

}  // namespace warpbits::detail
