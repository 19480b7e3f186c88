// Prefetches parts of an input stream into the L2 cache before their tiles read them. Only thread 0
// of a block does so. This affects only speed, and does nothing before sm_90.
#pragma once

#include <warpbits/detail/intrinsics.cuh>
#include <warpbits/detail/tuning.cuh>
#include <warpbits/stream.cuh>

namespace warpbits::detail {

WARPBITS_DEVICE void prefetch_bytes(const Stream& stream, u64 first_byte, u32 byte_len) {
  if (first_byte + byte_len > stream.capacity_bits / 8) return;
  prefetch_to_cache(reinterpret_cast<const u8*>(stream.words) + first_byte, byte_len);
}

// Prefetches for a tile that is a fixed distance ahead. A tile that does a look-back learns its
// offset late, and without this would then wait for memory a second time.
WARPBITS_DEVICE void prefetch_ahead(const Stream& stream, u64 tile_start, u64 bit_count) {
  if (thread_index() != 0 || tile_start == kNowhere) return;
  const u32 byte_len = static_cast<u32>(smaller<u64>(bit_count / 8, kMaxPrefetchBytes));
  prefetch_bytes(stream, tile_start / 8 + kStreamPrefetchBytes, byte_len + sizeof(Vector));
}

// Prefetches in large bursts, for tiles that all have the same length. Unpacking narrow fields
// writes far more than it reads, and a trickle of reads among the writes keeps making the memory
// bus change direction. So the tiles are divided into periods, and the first few tiles of each
// fetch the input of the whole period at once. Tiles of wide fields prefetch steadily instead.
WARPBITS_DEVICE void prefetch_in_bursts(const Stream& stream, u32 tile, u64 tile_start,
                                        u64 bit_count) {
  if (thread_index() != 0 || tile_start == kNowhere) return;
  if (bit_count < 8 * sizeof(Vector)) return;
  if (bit_count >= 8 * kMaxBurstTileBytes) return prefetch_ahead(stream, tile_start, bit_count);
  const u32 tile_bytes = static_cast<u32>(bit_count / 8);
  // How many tiles' input each prefetching tile fetches. It is a power of two, chosen so that this
  // comes to at most kMaxPrefetchBytes.
  const u32 tiles_per_fetch = kMaxPrefetchBytes >> (32 - leading_zeros(tile_bytes - 1));
  const u32 turn = tile & (tiles_per_fetch * kBurstTiles - 1);
  if (turn >= kBurstTiles) return;
  const u64 tiles_ahead = kBurstTiles + turn * (tiles_per_fetch - 1);
  prefetch_bytes(stream, tile_start / 8 + tiles_ahead * tile_bytes, tiles_per_fetch * tile_bytes);
}

// Prefetches in bursts for tiles of varying lengths. Here the periods are ranges of the stream's
// bytes, and a tile that starts early in one fetches kBurstFactor times its own length.
WARPBITS_DEVICE void prefetch_by_periods(const Stream& stream, u64 first_byte, u32 byte_len) {
  constexpr u32 kLeadBytes = kBurstPeriodBytes / kBurstFactor;
  const u32 into_period = first_byte % kBurstPeriodBytes;
  if (thread_index() != 0 || into_period >= kLeadBytes) return;
  prefetch_bytes(stream, first_byte + kLeadBytes + into_period * (kBurstFactor - 1),
                 byte_len * kBurstFactor + sizeof(Vector));
}

}  // namespace warpbits::detail
