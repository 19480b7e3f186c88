// Takes differences along a tile's axes, and adds them up again. `axes` has a bit for each axis,
// the slowest first. Every thread of the block calls these, after a barrier, and they end with one.
#pragma once

#include <library/compact/workspace.cuh>

namespace warpbits::library::compact {

// Replaces each cell by the folded residual of `prepare(cell)`, and puts its low bits in `numbers`.
template <class Prepare>
WARPBITS_DEVICE void take_differences(Workspace& space, u32 axes, Prepare prepare) {
  const u32 len = space.box.len, thread = thread_index();
  u32 own[kThreadValues];
  const auto for_own = [&](auto visit) {
#pragma unroll
    for (u32 i = 0; i < kThreadValues; ++i) visit(own[i], thread + i * kTileThreads);
  };
  for_own([&](u32& cell, u32 value) { cell = prepare(space.cells[value]); });
#pragma unroll 1
  for (int axis = 0; axis < 3; ++axis) {
    if (!(axes >> axis & 1)) continue;
    const u32 distance = space.box.distance(axis);
    for_own([&](u32 cell, u32 value) { space.cells[value] = cell; });
    sync_block();
    for_own([&](u32& cell, u32 value) {
      cell -= value >= distance ? space.cells[value - distance] : 0;
    });
    sync_block();
  }
  for_own([&](u32 cell, u32 value) {
    space.cells[value] = value < len ? fold(cell) : 0;
    space.numbers[value] = static_cast<u16>(space.cells[value]);
  });
  sync_block();
}

// `values` are the cells or the numbers. It uses `runs`.
template <class T>
WARPBITS_DEVICE void add_differences(Workspace& space, T* values, u32 axes) {
  const u32 len = space.box.len, thread = thread_index();
#pragma unroll 1
  for (int axis = 0; axis < 3; ++axis) {
    const u32 distance = space.box.distance(axis);
    if (!(axes >> axis & 1) || distance >= len) continue;
    // Seen as rows of `distance` values, each column is summed. With few columns, several threads
    // share each.
    const auto accumulate = [&](u32 begin, u32 end, u32 sum) {
#pragma unroll 4
      for (u32 value = begin; value < end; value += distance)
        values[value] = static_cast<T>(sum += values[value]);
    };
    const u32 sharers = kTileThreads / distance;
    if (sharers < 2) {
      for (u32 column = thread; column < distance; column += kTileThreads)
        accumulate(column, len, 0);
    } else {
      // An odd number of rows for each thread spreads the threads over the banks.
      const u32 share = (((len - 1) / (distance * sharers) + 1) | 1) * distance;
      const u32 begin = thread / distance * share + thread % distance,
                end = smaller(begin + share, len);
      u32 own = 0, before = 0;
#pragma unroll 4
      for (u32 value = begin; value < end; value += distance) own += values[value];
      if (distance == 1) {
        before = static_cast<u32>(space.scan(own).before);
      } else {
        space.runs[thread] = own;
        sync_block();
        for (u32 other = thread % distance; other < thread; other += distance)
          before += space.runs[other];
      }
      accumulate(begin, end, before);
    }
    sync_block();
  }
}

}  // namespace warpbits::library::compact
