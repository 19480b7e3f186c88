// `write_words` and `read_words`, for a format in which a whole block lays out each tile as it
// likes, in whole 32-bit words. They only find the tile's place in the stream, and the kernel moves
// the words.
//
// Each tile has one entry of the index, so it must be a Tile of 4,096 items. What an item stands
// for is up to the kernel. The stream must start on a multiple of 32 bits.
#pragma once

#include <warpbits/detail/frame_index.cuh>
#include <warpbits/detail/prefetch.cuh>

namespace warpbits {

// The working memory of `write_words`. Place one for each stream in shared memory, and in no union,
// since the call does not end with a barrier. It needs no initialising.
class WordStorage {
  template <class Tile, class Prepare, class Store>
  friend WARPBITS_DEVICE void write_words(const Output&, const Tile&, WordStorage&, u32, Prepare,
                                          Store);

  u64 tile_start;
};

namespace detail {
template <class Tile>
WARPBITS_DEVICE bool starts_on_word(const Stream& stream, const Tile&) {
  static_assert(Tile::kItems == 1 << kIndexShift, "give the tile 4,096 items");
  const bool is_on_word = Extent(stream).phase() == 0;
  if (!is_on_word && thread_index() == 0) report(stream, Fault::kStartInsideWord);
  return is_on_word;
}
}  // namespace detail

// Finds room for the tile's `word_count` words. Every thread first calls `prepare()`, while later
// tiles learn of that count, so work that the count does not depend on is best left until then. If
// the words fit, every thread then calls `store(words)`, and together they must fill them. The tile
// must come from `next_tile`. Every thread of the block must make this call, with the same count.
// It contains a barrier, between `prepare` and `store`.
template <class Tile, class Prepare, class Store>
WARPBITS_DEVICE void write_words(const Output& output, const Tile& tile, WordStorage& storage,
                                 u32 word_count, Prepare prepare, Store store) {
  using namespace detail;
  const Stream& stream = output;
  if (!admit(stream, tile, {kDenseTileCells, /*segments*/ false})) return;
  const u64 bit_count = 32 * u64{word_count};
  const ChainedScan chain(stream, tile, PlainOffsets(), bit_count);
  prepare();
  const u64 start = chain.locate(stream, tile, Fault::kOutputTooSmall, storage.tile_start);
  if (start % 32 != 0) return static_cast<void>(starts_on_word(stream, tile));
  store(stream.words + start / 32);
  if (thread_index() == 0) write_frame_index(stream, tile, start, {0, bit_count, bit_count});
}

// Calls `consume(words, word_count)` with the tile's words, which the input's index gives. The
// index is not trusted, so `consume` must return whether the words are exactly one tile. If they
// are not, or are more than `max_words`, the launch fails with kIndexMismatch and the index that
// `fault_index()` gives. The block's first warp must make this call, and the others may. It has no
// barrier, and the tile needs no ticket.
template <class Tile, class FaultIndex, class Consume>
WARPBITS_DEVICE void read_words(const Input& input, const Tile& tile, u32 max_words,
                                FaultIndex fault_index, Consume consume) {
  using namespace detail;
  const Stream& stream = input;
  if (!admit(stream, tile, {0, /*segments*/ false}) || !starts_on_word(stream, tile)) return;
  const auto [start, bit_count] =
      locate_between_entries(stream, tile, 32 * u64{max_words}, 32, fault_index);
  if (start == kNowhere || tile.item_count() == 0) return;
  const u32 word_count = static_cast<u32>(bit_count / 32);
  // A tile can do nothing until it has its entries, so those of a later one are fetched now.
  constexpr u32 kEntriesAhead = 1024;
  if (tile.index() + kEntriesAhead < stream.index_len)
    prefetch_line(stream.index + tile.index() + kEntriesAhead);
  prefetch_by_periods(stream, start / 8, 4 * word_count);
  for (u32 word = 32 * lane_index(); word < word_count; word += 32 * kWarpLanes)
    prefetch_line(stream.words + start / 32 + word);
  if (!consume(static_cast<const u32*>(stream.words + start / 32), word_count))
    report(stream, Fault::kIndexMismatch, fault_index());
}

}  // namespace warpbits
