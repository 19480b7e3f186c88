// The host's stand-in for `kernels/warpbits/detail/intrinsics.cuh`, which documents each function.
// Defining that file's include guard keeps it out. Every other header is compiled unchanged.
#pragma once
#define WARPBITS_DETAIL_INTRINSICS_CUH

#include <warpbits/detail/float_intrinsics.cuh>

// The interface to the scheduler, which `src/block.rs` implements.
extern "C" {
// Identifies the running thread. The scheduler sets it before it resumes a fiber.
struct Place {
  warpbits::u32 thread;
  warpbits::u32 thread_count;
  warpbits::u32 block;
  warpbits::u32 block_count;
  warpbits::u32* block_word;
};
extern Place harness_place;
extern warpbits::u64 harness_launch_id;
void harness_barrier();
// Waits until all 32 lanes reach a warp collective, and returns every lane's `value`. All lanes
// must pass the same `kind`, which is the line of the intrinsic that they called.
const warpbits::u64* harness_meet_warp(warpbits::u32 kind, warpbits::u64 value);
// Lets other threads run before an atomic access.
void harness_before_access();
// Records a store that a polling thread may be waiting for.
void harness_after_store();
// Suspends a polling thread until there has been such a store.
void harness_pause();
}

namespace warpbits::detail {

constexpr int kResidentThreads = 2048;
constexpr int kResidentSharedBytes = 228 << 10;
constexpr bool kIndexSpacingVaries = true;

inline int thread_index() { return harness_place.thread; }
inline u32 block_index() { return harness_place.block; }
inline u32 block_count() { return harness_place.block_count; }
inline u64 launch_id() { return harness_launch_id; }
inline bool block_has_threads(u32 threads) { return harness_place.thread_count == threads; }
inline u32& block_word() { return *harness_place.block_word; }

inline void sync_block() { harness_barrier(); }
inline void sync_warp() { harness_meet_warp(__LINE__, 0); }
inline void pause(u32) { harness_pause(); }
inline void admit_next_kernel() {}
inline void await_earlier_kernel() {}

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

template <class T>
T shuffle_xor(T value, int flipped) {
  const u64* values = harness_meet_warp(__LINE__, to_bits(value));
  return bit_cast<T>(
      static_cast<Unsigned<sizeof(T)>>(values[thread_index() % kWarpLanes ^ flipped]));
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

template <class T>
T warp_max(T value) {
  const u64* values = harness_meet_warp(__LINE__, value);
  for (int lane = 0; lane < kWarpLanes; ++lane) value = larger<T>(value, values[lane]);
  return value;
}

template <class T>
T warp_min(T value) {
  return ~warp_max(~value);
}

inline u32 ballot(bool vote) { return warp_sum(u32{vote} << thread_index() % kWarpLanes); }

template <class T>
u32 lanes_with(T value) {
  const u64* values = harness_meet_warp(__LINE__, value);
  u32 lanes = 0;
  for (int lane = 0; lane < kWarpLanes; ++lane) lanes |= u32{values[lane] == value} << lane;
  return lanes;
}

inline u32 funnel_left_clamped(u32 low, u32 high, u32 shift) {
  return (u64{high} << 32 | low) << smaller(shift, 32u) >> 32;
}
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
inline u32 mask_and_flip(u32 word, u32 mask, u32 flipped) { return (word & mask) ^ flipped; }
inline u32 low_halves(u32 first, u32 second) { return (first & 0xffff) | second << 16; }
inline u32 smaller_halves(u32 left, u32 right) {
  return low_halves(smaller(left & 0xffff, right & 0xffff), smaller(left >> 16, right >> 16));
}
inline u32 smaller_signed_halves(u32 left, u32 right) {
  return smaller_halves(left ^ 0x80008000, right ^ 0x80008000) ^ 0x80008000;
}
inline u32 larger_signed_halves(u32 left, u32 right) {
  return ~smaller_signed_halves(~left, ~right);
}
inline u32 select_bytes(u32 low, u32 high, u32 selector) {
  u32 selected = 0;
  for (int place = 0; place < 4; ++place, selector >>= 4) {
    const u32 byte = (u64{high} << 32 | low) >> selector % 8 * 8 & 0xff;
    selected |= (selector & 8 ? byte / 0x80 * 0xff : byte) << 8 * place;
  }
  return selected;
}
inline u32 add_halves(u32 word, u32 sum) { return sum + (word & 0xffff) + (word >> 16); }
inline u32 add_bytes(u32 word, u32 sum) {
  return add_halves((word & 0x00ff00ff) + (word >> 8 & 0x00ff00ff), sum);
}
inline u32 small_quotient(u32 dividend, u32 divisor) {
  if ((dividend | divisor) >> 16) __builtin_trap();
  return dividend / divisor;
}
inline u32 float_bits_under(u32 number) {
  return number ? (to_bits(static_cast<double>(number)) - (u64{1023 - 127} << 52)) >> 29 : 0;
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
inline u32 multiply_high(u32 left, u32 right) { return static_cast<u32>(u64{left} * right >> 32); }
inline int count_ones(u32 word) { return __builtin_popcount(word); }

// Rounds to the nearest 16-bit float, and returns its pattern. The format has a sign,
// `mantissa_bits` of mantissa, and an exponent in the remaining bits.
inline u16 narrow_to_16_bits(double value, int mantissa_bits) {
  const int bias = (1 << (14 - mantissa_bits)) - 1, infinity = (2 * bias + 1) << mantissa_bits;
  if (is_nan(value)) return 0x7fff;
  const double size = fmin(fabs(value), ldexp(2, bias));
  const int exponent = larger(size ? ilogb(size) : 1 - bias, 1 - bias);
  const int units = static_cast<int>(rint(ldexp(size, mantissa_bits - exponent)));
  return smaller(((exponent + bias - 1) << mantissa_bits) + units, infinity) | signbit(value) << 15;
}

inline float widen_f16(u16 pattern) {
  const int exponent = pattern >> 10 & 31, mantissa = pattern & 1023;
  if (exponent == 31 && mantissa) return bit_cast<float>(0x7fffffffu);
  const float finite = ldexpf(mantissa + (exponent ? 1024 : 0), larger(exponent, 1) - 25);
  return copysignf(exponent == 31 ? INFINITY : finite, pattern >> 15 ? -1 : 1);
}
inline u16 narrow_to_f16(double value) { return narrow_to_16_bits(value, 10); }
// Half of all launches act like a GPU that lacks the instruction, so that the fallback is tested
// too.
inline bool try_narrow_to_bf16(double value, u16& pattern) {
  if (harness_launch_id % 4 < 2) return false;
  pattern = narrow_to_16_bits(value, 7);
  return true;
}
template <int MantissaBits>
u32 fused_pairs(u32 left, u32 right, u32 addend) {
  const auto number = [](u16 pattern) -> double {
    return MantissaBits == 10 ? widen_f16(pattern) : bit_cast<float>(u32{pattern} << 16);
  };
  const auto half = [&](int shift) {
    const double product = number(left >> shift) * number(right >> shift);
    return narrow_to_16_bits(product + number(addend >> shift), MantissaBits);
  };
  return low_halves(half(0), half(16));
}
inline float narrow_toward_zero(double value) {
  const float nearest = narrow(value);
  return fabs(nearest) > fabs(value) ? nextafterf(nearest, 0) : nearest;
}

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
inline u64 atomic_replace(u64* cell, u64 expected, u64 value) {
  return update(cell, [&](u64 old) { return old == expected ? value : old; });
}

template <u32 Count, class T>
T* advanced(T* pointer, u32 stride) {
  return pointer + u64{stride} * Count;
}
inline void keep_order() {}
template <class T>
T load_read_only(const T* address) {
  return *address;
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
template <class T>
T* in_global_memory(T* pointer) {
  return pointer;
}
inline void prefetch_line(const void*) {}
inline void prefetch_to_cache(const void*, u32) {}

}  // namespace warpbits::detail
