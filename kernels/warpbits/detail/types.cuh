// Integer types, and the few traits and helpers that the headers need. They are defined here
// because NVRTC has no standard library.
#pragma once

#if defined(__CUDACC__)
#define WARPBITS_DEVICE __device__ __forceinline__
#define WARPBITS_HOST_DEVICE __host__ __device__ __forceinline__
#else
#define WARPBITS_DEVICE inline
#define WARPBITS_HOST_DEVICE inline
#endif

namespace warpbits {

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;
using i32 = int;
using i64 = long long;

namespace detail {

constexpr int kWarpLanes = 32;

template <bool Condition, class Then, class Else>
struct Select {
  using Type = Then;
};
template <class Then, class Else>
struct Select<false, Then, Else> {
  using Type = Else;
};
template <bool Condition, class Then, class Else>
using Conditional = typename Select<Condition, Then, Else>::Type;

// The unsigned integer of 1, 2, 4 or 8 bytes.
template <int Bytes>
using Unsigned =
    Conditional<Bytes == 1, u8, Conditional<Bytes == 2, u16, Conditional<Bytes == 4, u32, u64>>>;

// The 32-bit or 64-bit integer in which a T's bits are processed.
template <class T>
using Register = Conditional<sizeof(T) <= 4, u32, u64>;
template <class T>
using SignedRegister = Conditional<sizeof(T) <= 4, i32, i64>;

template <class T>
constexpr auto has_remainder(int) -> decltype(T() % T(), true) {
  return true;
}
template <class T>
constexpr bool has_remainder(...) {
  return false;
}
template <class T>
constexpr bool kIsInteger = has_remainder<T>(0);

template <class T>
constexpr bool kIsSigned = T(-1) < T(1);

// Sixteen aligned bytes, which is the most that one instruction loads or stores.
struct alignas(16) Vector {
  u32 words[4];
};

template <class T>
WARPBITS_HOST_DEVICE constexpr T smaller(T left, T right) {
  return right < left ? right : left;
}

template <class T>
WARPBITS_HOST_DEVICE constexpr T larger(T left, T right) {
  return left < right ? right : left;
}

WARPBITS_HOST_DEVICE constexpr u64 saturating_add(u64 left, u64 right) {
  return left + right < left ? ~0ull : left + right;
}

}  // namespace detail
}  // namespace warpbits
