// Tuning constants, which affect the speed but never the bytes. They were measured on an H100.
#pragma once

#include <warpbits/detail/types.cuh>

namespace warpbits::detail {

// A look-back loads this many rows of 32 cells in each round trip to memory. The nearest tile that
// knows its prefix is typically 30 to 60 tiles back, and loading more only adds traffic to a few
// busy cache lines.
constexpr int kLookBackRows = 2;

// The pause before a look-back polls again. A round trip to memory takes far longer, so this
// matters only when an earlier tile has stalled.
constexpr u32 kPollPauseNanoseconds = 100;

// How far ahead a tile with a ticket prefetches, in an array of values and in a stream. If the
// distances add up to more than about 8 MiB, cache lines are evicted before they are used.
constexpr u64 kArrayPrefetchBytes = 2 << 20;
constexpr u64 kStreamPrefetchBytes = 1 << 20;

// In `prefetch_in_bursts`, this many tiles each fetch up to this many bytes. A burst is then 4 to 8
// MiB, which keeps the memory bus reading for a few microseconds. Bursts of 1 MiB gain nothing.
constexpr u32 kBurstTiles = 256;
constexpr u32 kMaxPrefetchBytes = 32 << 10;
// Bursts pay only for tiles that are shorter than this, such as 4,096 fields of up to 9 bits.
constexpr u32 kMaxBurstTileBytes = 5 << 10;

// In `prefetch_by_periods`, which serves frames and codes, a burst is kBurstPeriodBytes long and
// one tile in every kBurstFactor helps to fetch it.
constexpr u32 kBurstPeriodBytes = 4 << 20;
constexpr u32 kBurstFactor = 16;

}  // namespace warpbits::detail
