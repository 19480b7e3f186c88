// The base class and helpers for fields that are costly to convert.
//
// No field is wider than its element, so a thread can convert all its values to codes in place
// before it writes any, and convert them back after it has read them all. The conversion is then
// compiled once, not once for each of the writer's or reader's loops, and its options are tested
// once for each thread.
#pragma once

#include <library/job.cuh>

namespace warpbits::library {

// Calls `act(i)` for each `i` under `Count`. The loop is unrolled, so that arrays which are indexed
// by `i` stay in registers.
template <int Count, class Act>
WARPBITS_DEVICE void for_each(Act act) {
#pragma unroll
  for (int i = 0; i < Count; ++i) act(i);
}

// Reports a fault at the thread's item `item`, if the thread has that item. Items past the end of
// the array are zeros, and it is no fault if those do not fit.
template <class Tile>
WARPBITS_DEVICE void report_misfit(const detail::Stream& stream, const Tile& tile, u32 item,
                                   Fault fault = Fault::kValueDoesNotFit) {
  if (item < static_cast<u32>(tile.size())) {
    detail::report(stream, fault, tile.first() + item);
  }
}

// Replaces each item by `convert(item).value`, and reports the first that does not fit.
template <class Tile, class Item, int Items, class Convert>
WARPBITS_DEVICE void convert_all(const detail::Stream& stream, const Tile& tile,
                                 Item (&items)[Items], Convert convert,
                                 Fault fault = Fault::kValueDoesNotFit) {
  u32 misfit = Items;
#pragma unroll
  for (int i = 0; i < Items; ++i) {
    const auto converted = convert(items[i]);
    items[i] = static_cast<Item>(converted.value);
    detail::lower_if(!converted.fits, misfit, i);
  }
  report_misfit(stream, tile, misfit, fault);
}

// Like `convert_all`, but not unrolled, for a `convert` that compiles to many instructions.
// Registers cannot be indexed at run time, so the array is rotated to bring each item to the front.
template <class Tile, class Pattern, int Items, class Convert>
WARPBITS_DEVICE void convert_all_rolled(const detail::Stream& stream, const Tile& tile,
                                        Pattern (&items)[Items], Convert convert) {
  u32 misfit = Items;
#pragma unroll 1
  for (int turn = 0; turn < Items; ++turn) {
    const auto converted = convert(items[0]);
#pragma unroll
    for (int i = 1; i < Items; ++i) items[i - 1] = items[i];
    items[Items - 1] = converted.fits ? static_cast<Pattern>(converted.value) : 0;
    detail::lower_if(!converted.fits, misfit, turn);
  }
  report_misfit(stream, tile, misfit);
}

// A derived class adds `encode` and `decode`, which convert all of a thread's items. `put` and
// `get` then only move the codes.
template <class Pattern>
class InPlaceField {
 public:
  using Element = Pattern;
  using ConvertsInPlace = void;
  static constexpr bool kFixedWidth = true;

  explicit WARPBITS_DEVICE InPlaceField(u32 width) : width_(width) {}

  template <class Job, class Tile>
  WARPBITS_DEVICE void check(const Job&, const Tile&) {}

  WARPBITS_DEVICE u32 width(int) const {
    detail::assume(width_ <= 8 * sizeof(Pattern));
    return width_;
  }

  template <class Bits>
  WARPBITS_DEVICE void put(Bits& bits, Pattern code, int i) const {
    bits.put_low(code, width(i));
  }

  // See IntegerField for these two shortcuts. They never apply here, because a code is not
  // sign-extended and may have stray bits above its width.
  template <int Items>
  WARPBITS_DEVICE bool can_skip_put(const Pattern (&)[Items]) const {
    return false;
  }
  WARPBITS_DEVICE bool can_skip_get() const { return false; }

  template <class Bits>
  WARPBITS_DEVICE Pattern get(Bits& bits, int i) const {
    return static_cast<Pattern>(bits.get(width(i)));
  }

 private:
  u32 width_;
};

}  // namespace warpbits::library
