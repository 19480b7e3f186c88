// Passes the place of the next item from block to block, while they build an index.
//
// A block cannot know where the first item of its stretch starts until all earlier stretches have
// been walked. So it proposes a link: "entered here, my stretch has this many items and is left
// there". A block that sees an unbroken chain of links from a confirmed stretch up to its own knows
// its place, and confirms it. A link is true whether or not its entry is, so a block may replace
// its link at any time.
//
// Each cell holds a whole message, so relaxed accesses need no fence.
#pragma once

#include <warpbits/detail/launch.cuh>
#include <warpbits/detail/warp_scan.cuh>

namespace warpbits::detail {

// Where a walk stopped, and how many items it passed. The position is kNowhere if it met something
// that is no item.
struct Walked {
  u64 position;
  u64 count;
};

class StretchChain {
 public:
  static constexpr int kCells = kRoomyTileCells;

  // Stretch number `stretch` starts at position `begin`, and each is `len` long.
  WARPBITS_DEVICE StretchChain(const Stream& stream, u32 stretch, u64 begin, u64 len)
      : cells_(stream.scratch + kTicketCells), stretch_(stretch), begin_(begin), len_(len) {}

  // One thread of the block makes all the calls of these two.
  WARPBITS_DEVICE void propose(u64 entry, Walked walked) const {
    const bool is_usable = walked.position != kNowhere && walked.count <= kMaxCount;
    const u64 entry_field = is_usable ? to_field(entry - begin_) : 0;
    const u64 exit_field = to_field(walked.position - (begin_ + len_));
    const u64 count_field = smaller(walked.count, +kMaxCount);
    store_relaxed(cell(stretch_, kLink),
                  (count_field << kOffsetBits | exit_field) << kOffsetBits | entry_field);
  }

  // `through` is where the stretch is truly left, and the number of items before that.
  WARPBITS_DEVICE void confirm(Walked through) const {
    store_relaxed(cell(stretch_, kExit), through.position | kSet);
    store_relaxed(cell(stretch_, kCount), through.count | kSet);
  }

  // Tells the later stretches, of `stretch_count` in all, that the walk has ended. Every thread of
  // the block calls it.
  static WARPBITS_DEVICE void give_up(const Stream& stream, u32 stretch, u32 stretch_count) {
    if (thread_index() != 0 || stretch + 1 == stretch_count) return;
    StretchChain(stream, stretch, 0, 0).confirm({kNowhere, 0});
  }

  // Looks at the 32 stretches before this one. Returns true if they settle where this stretch is
  // entered, and then sets `entry`. Otherwise only `entry.position` is set, to the best guess or to
  // kNowhere. A whole warp calls it.
  WARPBITS_DEVICE bool look_back(Walked& entry) const {
    const u32 lane = lane_index();
    const auto load = [&](int which) {
      return lane < stretch_ ? load_relaxed(cell(stretch_ - 1 - lane, which)) : 0;
    };
    const u64 link = load(kLink), exit = load(kExit), count = load(kCount);
    const bool is_confirmed = exit & count & kSet;
    // Once the walk has ended, no later stretch is entered.
    if (ballot(is_confirmed && exit == kNowhere)) {
      entry = {kNowhere, 0};
      return true;
    }
    const u64 end = begin_ - lane * len_;
    const u64 left_at = is_confirmed ? exit - kSet : from_field(link >> kOffsetBits, end);
    const u64 entered_at = from_field(link, end - len_);
    const u64 earlier_left_at = shuffle(left_at, (lane + 1) % kWarpLanes);
    const bool follows = entered_at != kNowhere && entered_at == earlier_left_at;

    const u32 confirmed = ballot(is_confirmed);
    const u32 nearest = highest_bit(confirmed & (0 - confirmed)) % kWarpLanes;
    const u32 linked_count = lane < nearest ? static_cast<u32>(link >> 2 * kOffsetBits) : 0;
    entry = {shuffle(left_at, 0), shuffle(count, nearest) - kSet + warp_sum(linked_count)};
    return !ballot(lane < nearest && !follows) && confirmed;
  }

  // A link can describe an entry or an exit that lies less than this far past a stretch's edge.
  static constexpr u64 kMaxOffset = (1 << 20) - 1;

 private:
  enum Cell { kLink, kExit, kCount };
  static constexpr int kOffsetBits = 20;
  static constexpr u64 kMaxCount = (1 << (64 - 2 * kOffsetBits)) - 1;
  static constexpr u64 kSet = 1ull << 63;

  // A field of zero stands for an offset that is unknown or too large.
  static WARPBITS_DEVICE u64 to_field(u64 offset) { return offset < kMaxOffset ? offset + 1 : 0; }
  static WARPBITS_DEVICE u64 from_field(u64 bits, u64 edge) {
    return bits & kMaxOffset ? edge + (bits & kMaxOffset) - 1 : kNowhere;
  }

  WARPBITS_DEVICE u64* cell(u32 stretch, int which) const {
    return cells_ + u64{stretch} * kCells + which;
  }

  u64* cells_;
  u32 stretch_;
  u64 begin_;
  u64 len_;
};

}  // namespace warpbits::detail
