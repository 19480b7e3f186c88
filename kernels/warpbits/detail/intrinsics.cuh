// Wrappers for the CUDA built-ins and PTX instructions that the headers use. Only this file and
// `float_intrinsics.cuh` depend on the target, name a CUDA built-in or contain PTX, so the tests
// can run all the others on a CPU.
#ifndef WARPBITS_DETAIL_INTRINSICS_CUH
#define WARPBITS_DETAIL_INTRINSICS_CUH

#include <warpbits/detail/types.cuh>

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 750
#error "warpbits needs sm_75 or later: compile with -arch=sm_75 or higher"
#endif

namespace warpbits::detail {

constexpr u32 kAllLanes = 0xffffffffu;

// Threads and blocks.

// The number of threads that a multiprocessor is sure to hold, and the most shared memory that it
// may have.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ == 750
constexpr int kResidentThreads = 1024;
constexpr int kResidentSharedBytes = 64 << 10;
#else
constexpr int kResidentThreads = 1536;
constexpr int kResidentSharedBytes = 228 << 10;
#endif

// Whether an index may have a spacing other than kIndexShift. Only the tests on a CPU use one.
constexpr bool kIndexSpacingVaries = false;

// Knowing the range lets the compiler divide the index with one shift.
WARPBITS_DEVICE int thread_index() {
  const int thread = threadIdx.x;
  __builtin_assume(thread >= 0 && thread < 1024);
  return thread;
}
WARPBITS_DEVICE u32 block_index() { return blockIdx.x; }
WARPBITS_DEVICE u32 block_count() { return gridDim.x; }

// Returns the grid id, which differs from one launch to the next. Replays of a CUDA graph are an
// exception: each may repeat the same id.
WARPBITS_DEVICE u64 launch_id() {
  u64 id;
  asm("mov.u64 %0, %%gridid;" : "=l"(id));
  return id;
}

WARPBITS_DEVICE bool block_has_threads(int threads) {
  return blockDim.x == threads && blockDim.y * blockDim.z == 1;
}

WARPBITS_DEVICE void sync_block() { __syncthreads(); }
WARPBITS_DEVICE void sync_warp() { __syncwarp(); }
WARPBITS_DEVICE void pause(u32 nanoseconds) { __nanosleep(nanoseconds); }

// On sm_90 and later, the host may let a kernel start before the one ahead of it in the CUDA stream
// has ended. `admit_next_kernel` says that the next kernel may start, and `await_earlier_kernel`
// waits until the earlier one has ended and its stores are visible. Otherwise both do nothing.
WARPBITS_DEVICE void admit_next_kernel() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

WARPBITS_DEVICE void await_earlier_kernel() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// One word of shared memory for each block, which is not part of any reader's or writer's storage.
WARPBITS_DEVICE u32& block_word() {
  __shared__ u32 word;
  return word;
}

// Warp collectives. All 32 lanes call them.

template <class T>
WARPBITS_DEVICE T shuffle(T value, int lane) {
  return __shfl_sync(kAllLanes, value, lane);
}

template <class T>
WARPBITS_DEVICE T shuffle_up(T value, int distance) {
  return __shfl_up_sync(kAllLanes, value, distance);
}

// Returns the value of the lane whose number differs from this one's in the bits of `flipped`.
template <class T>
WARPBITS_DEVICE T shuffle_xor(T value, int flipped) {
  return __shfl_xor_sync(kAllLanes, value, flipped);
}

// Returns `value` plus the value of the lane `distance` below this one, if there is such a lane.
WARPBITS_DEVICE u32 add_lane_below(u32 value, int distance) {
  asm volatile(
      "{ .reg .pred exists; .reg .b32 below; shfl.sync.up.b32 below|exists, %0, %1, 0, 0xffffffff;"
      "  @exists add.u32 %0, %0, below; }"
      : "+r"(value)
      : "r"(distance));
  return value;
}

WARPBITS_DEVICE u32 warp_sum(u32 value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  return __reduce_add_sync(kAllLanes, value);
#else
  for (int distance = 1; distance < kWarpLanes; distance *= 2) {
    value += __shfl_xor_sync(kAllLanes, value, distance);
  }
  return value;
#endif
}

WARPBITS_DEVICE u32 warp_or(u32 bits) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  return __reduce_or_sync(kAllLanes, bits);
#else
  for (int distance = 1; distance < kWarpLanes; distance *= 2) {
    bits |= __shfl_xor_sync(kAllLanes, bits, distance);
  }
  return bits;
#endif
}

// These two take an i32 or a u32.
template <class T>
WARPBITS_DEVICE T warp_max(T value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  return __reduce_max_sync(kAllLanes, value);
#else
  for (int distance = 1; distance < kWarpLanes; distance *= 2) {
    value = larger(value, __shfl_xor_sync(kAllLanes, value, distance));
  }
  return value;
#endif
}

template <class T>
WARPBITS_DEVICE T warp_min(T value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  return __reduce_min_sync(kAllLanes, value);
#else
  return ~warp_max(~value);
#endif
}

WARPBITS_DEVICE u32 ballot(bool vote) { return __ballot_sync(kAllLanes, vote); }

// Returns a bit for each lane that passes the same u32 or u64 as this one.
template <class T>
WARPBITS_DEVICE u32 lanes_with(T value) {
  return __match_any_sync(kAllLanes, value);
}

// Bits.

// The upper half of `high:low` after a left shift by `shift % 32`.
WARPBITS_DEVICE u32 funnel_left(u32 low, u32 high, u32 shift) {
  return __funnelshift_l(low, high, shift);
}

// The same for a shift of 0 to 32.
WARPBITS_DEVICE u32 funnel_left_clamped(u32 low, u32 high, u32 shift) {
  return __funnelshift_lc(low, high, shift);
}

// The lower half of `high:low` after a right shift by `shift % 32`.
WARPBITS_DEVICE u32 funnel_right(u32 low, u32 high, u32 shift) {
  return __funnelshift_r(low, high, shift);
}

// Shifts that give zero for 32 places or more, where C++'s shifts are undefined.
WARPBITS_DEVICE u32 shift_left(u32 value, u32 shift) { return __funnelshift_lc(0, value, shift); }
WARPBITS_DEVICE u32 shift_right(u32 value, u32 shift) { return __funnelshift_rc(value, 0, shift); }

// Return the low `width` bits of `value`, as an unsigned and as a two's complement number. A width
// of 32 or more keeps all the bits. `volatile` stops the compiler from hoisting them out of a
// writer's loop over rounds, which would cost a register for each item.
WARPBITS_DEVICE u32 zero_extend(u32 value, u32 width) {
  u32 extended;
  asm volatile("szext.clamp.u32 %0, %1, %2;" : "=r"(extended) : "r"(value), "r"(width));
  return extended;
}

WARPBITS_DEVICE i32 sign_extend(u32 value, u32 width) {
  i32 extended;
  asm volatile("szext.clamp.s32 %0, %1, %2;" : "=r"(extended) : "r"(value), "r"(width));
  return extended;
}

// Sets `value = min(value, bound)` if `wanted`. Written in C++, a series of these would be
// postponed to its end by the compiler, which would keep all their inputs in registers until then.
WARPBITS_DEVICE void lower_if(bool wanted, u32& value, u32 bound) {
  asm("{ .reg .pred wanted; setp.ne.u32 wanted, %1, 0; @wanted min.u32 %0, %0, %2; }"
      : "+r"(value)
      : "r"(static_cast<u32>(wanted)), "r"(bound));
}

// Sets `value |= bits` if `wanted`, in one predicated instruction where the compiler would use two.
WARPBITS_DEVICE void set_bits_if(bool wanted, u32& value, u32 bits) {
  asm("{ .reg .pred wanted; setp.ne.u32 wanted, %1, 0; @wanted or.b32 %0, %0, %2; }"
      : "+r"(value)
      : "r"(static_cast<u32>(wanted)), "r"(bits));
}

// Returns `(word & mask) ^ flipped` in one instruction. Given two constants, the compiler would use
// two instructions.
WARPBITS_DEVICE u32 mask_and_flip(u32 word, u32 mask, u32 flipped) {
  asm("lop3.b32 %0, %0, %1, %2, 0x6a;" : "+r"(word) : "r"(mask), "r"(flipped));
  return word;
}

// Returns the low half of `first`, with the low half of `second` above it.
WARPBITS_DEVICE u32 low_halves(u32 first, u32 second) { return __byte_perm(first, second, 0x5410); }

// The smaller of the two words' low halves, and above it the smaller of their high halves.
WARPBITS_DEVICE u32 smaller_halves(u32 left, u32 right) { return __vminu2(left, right); }

// The same for halves that are signed.
WARPBITS_DEVICE u32 smaller_signed_halves(u32 left, u32 right) { return __vmins2(left, right); }
WARPBITS_DEVICE u32 larger_signed_halves(u32 left, u32 right) { return __vmaxs2(left, right); }

// Each of the four low hex digits of `selector` picks a byte of the result from the eight of
// `high:low`. With 8 added, it gives eight copies of that byte's top bit.
WARPBITS_DEVICE u32 select_bytes(u32 low, u32 high, u32 selector) {
  u32 selected;
  asm("prmt.b32 %0, %1, %2, %3;" : "=r"(selected) : "r"(low), "r"(high), "r"(selector));
  return selected;
}

// Add a word's four bytes, or its two halves, to `sum`.
WARPBITS_DEVICE u32 add_bytes(u32 word, u32 sum) { return __dp4a(word, 0x01010101u, sum); }
WARPBITS_DEVICE u32 add_halves(u32 word, u32 sum) { return __dp2a_lo(word, 0x0101u, sum); }

// Divides numbers that are under 2^16, in a quarter of the instructions that `/` takes. The half
// keeps the quotient far enough from a whole number for the float's error not to matter.
WARPBITS_DEVICE u32 small_quotient(u32 dividend, u32 divisor) {
  float inverse;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(static_cast<float>(divisor)));
  return static_cast<u32>((dividend + 0.5f) * inverse);
}

// The pattern of the largest float that is not over `number`.
WARPBITS_DEVICE u32 float_bits_under(u32 number) {
  return __float_as_uint(__uint2float_rz(number));
}

// Returns the position of the highest set bit, or all ones if no bit is set.
WARPBITS_DEVICE u32 highest_bit(u32 word) {
  u32 place;
  asm("bfind.u32 %0, %1;" : "=r"(place) : "r"(word));
  return place;
}

// Returns byte 0, 1, 2 or 3 of a word. `volatile` stops the compiler from sharing the result
// between uses, because one instruction to extract it again is cheaper than a register to keep it.
WARPBITS_DEVICE u32 extract_byte(u32 word, u32 byte) {
  u32 extracted;
  asm volatile("prmt.b32 %0, %1, 0, %2;" : "=r"(extracted) : "r"(word), "r"(0x4440 + byte));
  return extracted;
}

WARPBITS_DEVICE bool likely(bool condition) { return __builtin_expect(condition, true); }
WARPBITS_DEVICE void assume(bool holds) { __builtin_assume(holds); }

WARPBITS_DEVICE u32 multiply_high(u32 left, u32 right) { return __umulhi(left, right); }
WARPBITS_DEVICE u32 swap_bytes(u32 word) { return __byte_perm(word, 0, 0x0123); }
WARPBITS_DEVICE u32 reverse_bits(u32 word) { return __brev(word); }
WARPBITS_DEVICE int leading_zeros(u32 word) { return __clz(word); }
WARPBITS_DEVICE int count_ones(u32 word) { return __popc(word); }

// Casts to and from 16-bit floats round to nearest, with ties to even, and a value that is too
// large becomes infinite. In all these casts, NaN becomes some NaN.

WARPBITS_DEVICE float widen_f16(u16 pattern) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(pattern));
  return value;
}

WARPBITS_DEVICE u16 narrow_to_f16(float value) {
  u16 pattern;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(pattern) : "f"(value));
  return pattern;
}

WARPBITS_DEVICE u16 narrow_to_f16(double value) {
  u16 pattern;
  asm("cvt.rn.f16.f64 %0, %1;" : "=h"(pattern) : "d"(value));
  return pattern;
}

// If the target has an instruction for this cast, sets `pattern` and returns true.
WARPBITS_DEVICE bool try_narrow_to_bf16([[maybe_unused]] double value,
                                        [[maybe_unused]] u16& pattern) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm("cvt.rn.bf16.f64 %0, %1;" : "=h"(pattern) : "d"(value));
  return true;
#else
  return false;
#endif
}

// `left * right + addend` for each half of the words, which hold f16 if `MantissaBits` is 10, and
// otherwise bf16. The product must be exact. Subnormals are kept, and a NaN has its sign bit clear.
template <int MantissaBits>
WARPBITS_DEVICE u32 fused_pairs(u32 left, u32 right, u32 addend) {
  if constexpr (MantissaBits == 10) {
    asm("fma.rn.f16x2 %0, %0, %1, %2;" : "+r"(left) : "r"(right), "r"(addend));
    return left;
  } else {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    asm("fma.rn.bf16x2 %0, %0, %1, %2;" : "+r"(left) : "r"(right), "r"(addend));
    return left;
#else
    const auto half = [&](u32 selector) {
      const auto widened = [&](u32 pair) {
        return __uint_as_float(__byte_perm(pair, 0, selector));
      };
      const u32 sum = __float_as_uint(__fmaf_rn(widened(left), widened(right), widened(addend)));
      return sum == 0x7fffffff ? sum : sum + 0x7fff + (sum >> 16 & 1);
    };
    return __byte_perm(half(0x1044), half(0x3244), 0x7632);
#endif
  }
}

WARPBITS_DEVICE float narrow_toward_zero(double value) {
  float narrowed;
  asm("cvt.rz.f32.f64 %0, %1;" : "=f"(narrowed) : "d"(value));
  return narrowed;
}

// Memory. Each cell through which blocks communicate holds its whole message in one word, so
// relaxed ordering at device scope is enough.

// Returns `pointer`, and tells the compiler that it points to global memory. The compiler knows
// that of a kernel's arguments, but not of a pointer that was loaded from memory.
template <class T>
WARPBITS_DEVICE T* in_global_memory(T* pointer) {
  __builtin_assume(__isGlobal(pointer));
  return pointer;
}

WARPBITS_DEVICE u64 load_relaxed(const u64* cell) {
  u64 value;
  asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];"
               : "=l"(value)
               : "l"(__cvta_generic_to_global(cell))
               : "memory");
  return value;
}

WARPBITS_DEVICE void store_relaxed(u64* cell, u64 value) {
  asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(__cvta_generic_to_global(cell)),
               "l"(value)
               : "memory");
}

template <class T>
WARPBITS_DEVICE T atomic_add(T* cell, T value) {
  return atomicAdd(cell, value);
}

template <class T>
WARPBITS_DEVICE T atomic_or(T* cell, T value) {
  return atomicOr(cell, value);
}

WARPBITS_DEVICE void atomic_max(u64* cell, u64 value) { atomicMax(cell, value); }

// Stores `value` if the cell holds `expected`, and returns what it held.
WARPBITS_DEVICE u64 atomic_replace(u64* cell, u64 expected, u64 value) {
  return atomicCAS(cell, expected, value);
}

// Returns `pointer + stride * Count` in one instruction. For a series of these, the compiler would
// use two additions for each.
template <u32 Count, class T>
WARPBITS_DEVICE T* advanced(T* pointer, u32 stride) {
  asm("mad.wide.u32 %0, %1, %2, %0;" : "+l"(pointer) : "r"(stride), "n"(Count * sizeof(T)));
  return in_global_memory(pointer);
}

// Stops the compiler from reordering this thread's accesses, which it may do if they have different
// types even though they overlap.
WARPBITS_DEVICE void keep_order() { asm volatile("" ::: "memory"); }

// A load of data that no thread changes during the launch, which may be moved ahead of any store.
template <class T>
WARPBITS_DEVICE T load_read_only(const T* address) {
  return __ldg(address);
}

// A load and a store for data that is used only once, which the caches may therefore evict first.
WARPBITS_DEVICE Vector load_streaming(const Vector* vector) {
  const uint4 loaded = __ldcs(reinterpret_cast<const uint4*>(vector));
  return {{loaded.x, loaded.y, loaded.z, loaded.w}};
}

WARPBITS_DEVICE void store_streaming(Vector* destination, const Vector& vector) {
  const u32* words = vector.words;
  __stcs(reinterpret_cast<uint4*>(destination), uint4{words[0], words[1], words[2], words[3]});
}

// Starts an asynchronous copy of a word or a vector from global to shared memory. It uses no
// registers, so any number of copies can be in flight. This thread's copies are complete once
// `finish_copies` returns.
template <class T>
WARPBITS_DEVICE void start_copy(T& shared, const T* global) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  const u32 to = static_cast<u32>(__cvta_generic_to_shared(&shared));
  const u64 from = __cvta_generic_to_global(global);
  if constexpr (sizeof(T) == sizeof(Vector)) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(from) : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(to), "l"(from) : "memory");
  }
#else
  shared = *global;
#endif
}

WARPBITS_DEVICE void finish_copies() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

// Prefetches the cache line that holds `address`.
WARPBITS_DEVICE void prefetch_line(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(address)));
}

// Prefetches a range into the L2 cache, on sm_90 and later. Its address and its length are each
// rounded down to a multiple of 16 bytes.
WARPBITS_DEVICE void prefetch_to_cache([[maybe_unused]] const void* first,
                                       [[maybe_unused]] u32 byte_len) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile(
      "cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(__cvta_generic_to_global(first) & ~15ull),
      "r"(byte_len & ~15u));
#endif
}

}  // namespace warpbits::detail

#endif  // WARPBITS_DETAIL_INTRINSICS_CUH
