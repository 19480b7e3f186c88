// The host's stand-in for `kernels/warpbits/detail/intrinsics.cuh`, which documents each function.
// Taking its include guard keeps that file out; every other one is compiled as it is.
#pragma once
#define WARPBITS_DETAIL_INTRINSICS_CUH

#include <warpbits/detail/types.cuh>

// The scheduler, in `src/block.rs`.
extern "C" {
struct Place {
  warpbits::u32 thread;
  warpbits::u32 thread_count;
  warpbits::u32 block;
  warpbits::u32 block_count;
  warpbits::u32* block_word;
};
extern Place harness_place;
void harness_barrier();
// Waits for all 32 lanes at the same kind of collective, and gives the values of all.
const warpbits::u64* harness_meet_warp(warpbits::u32 kind, warpbits::u64 value);
// Lets other threads run before an access to a shared cell.
void harness_before_access();
void harness_after_store();
void harness_pause();
}

namespace warpbits::detail {

constexpr int kResidentThreads = 2048;
constexpr int kResidentSharedBytes = 228 << 10;

inline int thread_index() { return harness_place.thread; }
inline u32 block_index() { return harness_place.block; }
inline u32 block_count() { return harness_place.block_count; }
inline bool block_has_threads(u32 threads) { return harness_place.thread_count == threads; }
inline u32& block_word() { return *harness_place.block_word; }

inline void sync_block() { harness_barrier(); }
inline void sync_warp() { harness_meet_warp(__LINE__, 0); }
inline void pause(u32) { harness_pause(); }

template <class T>
T shuffle(T value, int lane) {
  return static_cast<T>(harness_meet_warp(__LINE__, value)[lane % kWarpLanes]);
}

template <class T>
T shuffle_up(T value, int distance) {
  const int lane = thread_index() % kWarpLanes;
  return static_cast<T>(
      harness_meet_warp(__LINE__, value)[lane < distance ? lane : lane - distance]);
}

inline u32 add_lane_below(u32 value, int distance) {
  const u32 below = shuffle_up(value, distance);
  return thread_index() % kWarpLanes < distance ? value : value + below;
}

inline u32 warp_sum(u32 value) {
  const u64* values = harness_meet_warp(__LINE__, value);
  u32 sum = 0;
  for (int lane = 0; lane < kWarpLanes; ++lane) sum += values[lane];
  return sum;
}

inline u32 warp_or(u32 bits) {
  const u64* values = harness_meet_warp(__LINE__, bits);
  for (int lane = 0; lane < kWarpLanes; ++lane) bits |= values[lane];
  return bits;
}

inline i32 warp_max(i32 value) {
  const u64* values = harness_meet_warp(__LINE__, value);
  for (int lane = 0; lane < kWarpLanes; ++lane) value = larger<i32>(value, values[lane]);
  return value;
}

inline u32 ballot(bool vote) { return warp_sum(u32{vote} << thread_index() % kWarpLanes); }

inline u32 funnel_left(u32 low, u32 high, u32 shift) {
  return (u64{high} << 32 | low) << shift % 32 >> 32;
}
inline u32 funnel_right(u32 low, u32 high, u32 shift) {
  return (u64{high} << 32 | low) >> shift % 32;
}
inline u32 shift_left(u32 value, u32 shift) { return shift < 32 ? value << shift : 0; }
inline u32 shift_right(u32 value, u32 shift) { return shift < 32 ? value >> shift : 0; }
inline u32 zero_extend(u32 value, u32 width) { return value & ~shift_left(~0u, width); }
inline i32 sign_extend(u32 value, u32 width) {
  const u32 spare = 32 - smaller(width, 32u);
  return width ? static_cast<i32>(value << spare) >> spare : 0;
}
inline void lower_if(bool wanted, u32& value, u32 bound) {
  if (wanted) value = smaller(value, bound);
}
inline void set_bits_if(bool wanted, u32& value, u32 bits) {
  if (wanted) value |= bits;
}
inline u32 highest_bit(u32 word) { return word ? 31 - __builtin_clz(word) : ~0u; }
inline u32 extract_byte(u32 word, u32 byte) { return word >> 8 * byte & 0xff; }
inline bool likely(bool condition) { return condition; }
inline void assume(bool holds) {
  if (!holds) __builtin_trap();
}
inline u32 swap_bytes(u32 word) { return __builtin_bswap32(word); }
inline u32 reverse_bits(u32 word) {
  u32 reversed = 0;
  for (int bit = 0; bit < 32; ++bit) reversed = reversed << 1 | (word >> bit & 1);
  return reversed;
}
inline int leading_zeros(u32 word) { return word ? __builtin_clz(word) : 32; }
inline int count_ones(u32 word) { return __builtin_popcount(word); }

inline u64 load_relaxed(const u64* cell) {
  harness_before_access();
  return *cell;
}

template <class T, class Change>
T update(T* cell, Change change) {
  harness_before_access();
  const T old = *cell;
  *cell = change(old);
  // Only 64-bit cells are polled.
  if (sizeof(T) == 8) harness_after_store();
  return old;
}

inline void store_relaxed(u64* cell, u64 value) {
  update(cell, [&](u64) { return value; });
}
template <class T>
T atomic_add(T* cell, T value) {
  return update(cell, [&](T old) { return old + value; });
}
template <class T>
T atomic_or(T* cell, T value) {
  return update(cell, [&](T old) { return old | value; });
}
inline void atomic_max(u64* cell, u64 value) {
  update(cell, [&](u64 old) { return larger(old, value); });
}

inline Vector load_streaming(const Vector* vector) {
  assume(reinterpret_cast<u64>(vector) % sizeof(Vector) == 0);
  return *vector;
}
inline void store_streaming(Vector* destination, const Vector& vector) {
  assume(reinterpret_cast<u64>(destination) % sizeof(Vector) == 0);
  *destination = vector;
}
template <class T>
void start_copy(T& shared, const T* global) {
  assume(reinterpret_cast<u64>(global) % sizeof(T) == 0);
  shared = *global;
}
inline void finish_copies() {}
inline void prefetch_to_cache(const void*, u32) {}

}  // namespace warpbits::detail
