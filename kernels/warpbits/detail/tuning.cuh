// Constants that change speed and never bytes. They were measured on an H100.
#pragma once

#include <warpbits/detail/types.cuh>

namespace warpbits::detail {

// A look-back asks for this many times 32 cells in each trip. The nearest tile that knows its
// prefix is typically 30 to 60 back; asking for more only adds traffic to a few busy cache lines.
constexpr int kLookBackRows = 2;

// A trip takes far longer than this, so it matters only when a predecessor has stalled.
constexpr u32 kPollPauseNanoseconds = 100;

// How far ahead a tile with a ticket prefetches an array, and a stream. Further than about 8 MiB
// in all, lines are evicted before they are used.
constexpr u64 kArrayPrefetchBytes = 2 << 20;
constexpr u64 kStreamPrefetchBytes = 1 << 20;

// A burst is this many tiles, each fetching up to this many bytes: 4 to 8 MiB, which keeps the
// memory bus reading for a few microseconds. Bursts of 1 MiB gain nothing.
constexpr u32 kBurstTiles = 256;
constexpr u32 kMaxPrefetchBytes = 32 << 10;

// For frames a burst is this many bytes, fetched by one tile in so many.
constexpr u32 kBurstPeriodBytes = 4 << 20;
constexpr u32 kBurstFactor = 16;

}  // namespace warpbits::detail
