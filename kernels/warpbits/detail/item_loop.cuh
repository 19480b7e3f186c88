// The loop that calls a kernel's callback, `function(bits, i)`, for each of one thread's items.
// Writers and readers share it. `End` is the thread's sink when writing and its source when
// reading, and `Bits` is the ThreadWriter or ThreadReader that wraps it for the callback.
#pragma once

#include <warpbits/detail/report.cuh>
#include <warpbits/detail/thread_sinks.cuh>

namespace warpbits::detail {

// The `Gaps` argument for a stream with no padding between items. See PaddingGaps for the other
// one.
struct NoGaps {
  // Whether `run` tests for padding once for every few items, and not for each.
  static constexpr bool kTestsInSteps = false;

  // Whether padding may follow any of the `count` items from `first` on.
  WARPBITS_DEVICE bool among(int, int) const { return false; }

  // Writes or skips the padding after item `i`, or before the first item if `i` is -1.
  template <class End>
  WARPBITS_DEVICE void pass(End&, int) const {}
};

// A callback for items whose widths vary, but are known before it runs. They need no counting, and
// narrow ones can be grouped as fixed-width items are. Each width must be at most 32.
template <int GroupItems, class Function>
struct Measured {
  Function function;
  // The total of the thread's widths.
  u32 bit_count;
  // Whether each `GroupItems` of its items in turn fit in 32 bits.
  bool groups_fit;

  template <class Bits>
  WARPBITS_DEVICE void operator()(Bits& bits, int i) const {
    function(bits, i);
  }
};

// The `GroupItems` of a Measured callback, and zero for any other.
template <class Function>
constexpr int kMeasuredGroup = 0;
template <int GroupItems, class Function>
constexpr int kMeasuredGroup<Measured<GroupItems, Function>> = GroupItems;

// Whether a callback handles all of a thread's items in one call, for item 0.
template <class Function, class = void>
constexpr bool kTakesAllItems = false;
template <class Function>
constexpr bool kTakesAllItems<Function, typename Function::TakesAllItems> = true;

template <class Order, template <class, class> class Bits, class Tile, class Function>
struct ItemLoop {
  const Tile& tile;
  Function& function;

  // Calls the function for items of any length.
  template <class End, class Gaps = NoGaps>
  WARPBITS_DEVICE void run(End& end, Verdict& verdict, const Gaps& gaps = {}) const {
    gaps.pass(end, -1);
    if constexpr (kTakesAllItems<Function>) {
      run_item(end, verdict, 0);
    } else if constexpr (kMeasuredGroup<Function> > 1) {
      if (function.groups_fit && tile.size() == kItems) {
        return run_in_groups<kMeasuredGroup<Function>>(end, verdict, gaps);
      }
      run_singly(end, verdict, gaps);
    } else if constexpr (Gaps::kTestsInSteps && kItems % 4 == 0) {
      if (likely(tile.size() == kItems)) {
        return run_in_steps<4, 1>(end, verdict, gaps, [&](int i) { run_item(end, verdict, i); });
      }
      assume(tile.size() < kItems);
      run_singly(end, verdict, gaps);
    } else {
      run_singly(end, verdict, gaps);
    }
  }

  // Calls the function for items that are all `item_bits` long. Where one, two or four items fit in
  // 32 bits, their fields are grouped in a register, so that the queue is accessed once for a
  // group.
  template <class End, class Gaps = NoGaps>
  WARPBITS_DEVICE void run_fixed(End& end, Verdict& verdict, u32 item_bits,
                                 const Gaps& gaps = {}) const {
    const bool whole = tile.size() == kItems;
    gaps.pass(end, -1);
    if (kItems % 4 == 0 && whole && item_bits <= 8) {
      run_in_groups<4>(end, verdict, gaps);
    } else if (kItems % 2 == 0 && whole && item_bits <= 16) {
      run_in_groups<2>(end, verdict, gaps);
    } else if (whole && item_bits <= 32) {
      run_in_groups<1>(end, verdict, gaps);
    } else {
      run_singly(end, verdict, gaps);
    }
  }

  // Counts the bits that the function writes for item `i`. With no argument, it counts all items.
  WARPBITS_DEVICE u64 count(int i) const {
    CountingSink counter;
    Verdict ignored;
    run_item(counter, ignored, i);
    return counter.bit_count();
  }

  WARPBITS_DEVICE u64 count() const {
    if constexpr (kMeasuredGroup<Function> > 0) {
      return function.bit_count;
    } else {
      CountingSink counter;
      Verdict ignored;
      run(counter, ignored);
      return counter.bit_count();
    }
  }

 private:
  static constexpr int kItems = Tile::kThreadItems;

  template <class End>
  WARPBITS_DEVICE void run_item(End& end, Verdict& verdict, int i) const {
    Bits<Order, End> bits(end, verdict);
    verdict.begin_item(i);
    function(bits, i);
  }

  template <class End, class Gaps>
  WARPBITS_DEVICE void run_singly(End& end, Verdict& verdict, const Gaps& gaps) const {
    tile.for_each([&](int i) {
      run_item(end, verdict, i);
      if (!likely(!gaps.among(i, 1))) gaps.pass(end, i);
    });
  }

  // Handles a thread that has all its items. It tests for padding only once in every `Step` items,
  // because a branch stops the instructions of neighbouring items from overlapping. In a step with
  // no padding, each call of `run_some(first)` handles `Some` items.
  template <int Step, int Some, class End, class Gaps, class RunSome>
  WARPBITS_DEVICE void run_in_steps(End& end, Verdict& verdict, const Gaps& gaps,
                                    RunSome run_some) const {
#pragma unroll
    for (int step = 0; step + Step <= kItems; step += Step) {
      if (likely(!gaps.among(step, Step))) {
#pragma unroll
        for (int first = step; first < step + Step; first += Some) run_some(first);
      } else {
#pragma unroll
        for (int i = step; i < step + Step; ++i) {
          run_item(end, verdict, i);
          gaps.pass(end, i);
        }
      }
    }
  }

  template <int GroupItems, class End, class Gaps>
  WARPBITS_DEVICE void run_in_groups(End& end, Verdict& verdict, const Gaps& gaps) const {
    constexpr int kStep = kItems % 8 == 0 ? 8 : GroupItems;
    u32 longest = 0;
    run_in_steps<kStep, GroupItems>(end, verdict, gaps, [&](int first) {
      longest = larger(longest, run_group<GroupItems>(end, verdict, first));
    });
    // A group of more than 32 bits has lost some of them, even if the thread's total is right.
    verdict.begin_item(0);
    verdict.note_if(longest > 32, Fault::kBitCountChanged);
  }

  // Returns the group's bit count.
  template <int GroupItems, class End>
  WARPBITS_DEVICE u32 run_group(End& end, Verdict& verdict, int first) const {
    auto group = end.begin_group();
#pragma unroll
    for (int i = first; i < first + GroupItems; ++i) run_item(group, verdict, i);
    end.end_group(group);
    return group.bit_count;
  }
};

// Returns `item_bits(i)`, clamped so that sums cannot overflow. A reader's lengths may come from a
// damaged stream.
template <class ItemBits>
WARPBITS_DEVICE u64 bounded_bits(ItemBits& item_bits, int i) {
  return smaller(static_cast<u64>(item_bits(i)), +kMaxThreadBits);
}

}  // namespace warpbits::detail
