// Optimal code lengths under a length limit, on the host. `src/layout/codes/lengths.rs` explains
// the algorithm, package-merge. Both break ties alike, so they give the same lengths.
#pragma once

#include <algorithm>
#include <vector>
#include <warpbits/detail/types.cuh>

namespace warpbits::detail {

// Returns the symbols whose key is not zero, in the order of their keys.
template <class Key>
std::vector<u32> used_symbols_by(const std::vector<Key>& keys) {
  std::vector<u32> symbols;
  for (u32 symbol = 0; symbol < keys.size(); ++symbol) {
    if (keys[symbol]) symbols.push_back(symbol);
  }
  std::stable_sort(symbols.begin(), symbols.end(),
                   [&](u32 left, u32 right) { return keys[left] < keys[right]; });
  return symbols;
}

// At most 2^`limit` of the counts may be other than zero.
inline std::vector<u8> limited_lengths(const std::vector<u64>& counts, u32 limit) {
  struct Item {
    u64 cost;
    bool is_coin;
  };
  const std::vector<u32> symbols = used_symbols_by(counts);
  // A package's cost may saturate. It then still follows every coin, as it would have.
  std::vector<std::vector<Item>> levels(limit + 1);
  for (u32 level = 1; level <= limit; ++level) {
    const std::vector<Item>& below = levels[level - 1];
    std::vector<Item>& items = levels[level];
    for (const u32 symbol : symbols) items.push_back({counts[symbol], true});
    for (size_t second = 1; second < below.size(); second += 2) {
      items.push_back({saturating_add(below[second - 1].cost, below[second].cost), false});
    }
    std::inplace_merge(items.begin(), items.begin() + symbols.size(), items.end(),
                       [](Item left, Item right) { return left.cost < right.cost; });
  }

  std::vector<u8> lengths(counts.size());
  size_t taken = symbols.size() > 1 ? 2 * symbols.size() - 2 : 1;
  for (u32 level = limit; level > 0; --level) {
    taken = std::min(taken, levels[level].size());
    size_t coin_count = 0;
    for (size_t item = 0; item < taken; ++item) {
      if (levels[level][item].is_coin) ++lengths[symbols[coin_count++]];
    }
    taken = 2 * (taken - coin_count);
  }
  return lengths;
}

}  // namespace warpbits::detail
