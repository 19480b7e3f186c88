// Reports faults to the launch's status. A thread carries on after a fault, so that no block is
// left waiting for another. The host reads the status once, after the launch.
#pragma once

#include <warpbits/detail/intrinsics.cuh>
#include <warpbits/stream.cuh>

namespace warpbits::detail {

// Records a fault, unless one of lower rank or index is there already. Any thread can call it.
WARPBITS_DEVICE void report(const Stream& stream, Fault fault, u64 index = 0) {
  Status& status = *stream.status;
  const u64 stored = ~fault_key(fault, index);
  // Reading the cell first avoids millions of atomics on it when every value is bad.
  if (status.start_bit != kNowhere && stored > load_relaxed(&status.fault)) {
    atomic_max(&status.fault, stored);
  }
}

// Collects the faults of one thread's items in a register, and keeps the one with the lowest rank
// and item. Noting a fault costs one predicated instruction, and `submit` reports it at the end.
class Verdict {
 public:
  WARPBITS_DEVICE void begin_item(int item) { item_ = item; }

  WARPBITS_DEVICE void note_if(bool failed, Fault fault) {
    const u32 code = static_cast<u32>(fault);
    lower_if(failed, key_, code >> 4 << 28 | item_ << 8 | code);
  }

  WARPBITS_DEVICE bool is_clean() const { return key_ == ~0u; }
  WARPBITS_DEVICE Fault fault() const { return static_cast<Fault>(key_); }

  WARPBITS_DEVICE void submit(const Stream& stream, u64 first_item) const {
    if (!is_clean()) report(stream, fault(), first_item + (key_ << 4 >> 12));
  }

 private:
  u32 key_ = ~0u;
  u32 item_ = 0;
};

template <class T>
constexpr Fault kWidthOverSizeOf = sizeof(T) == 1   ? Fault::kWidthOver8
                                   : sizeof(T) == 2 ? Fault::kWidthOver16
                                   : sizeof(T) == 4 ? Fault::kWidthOver32
                                                    : Fault::kWidthOver64;

}  // namespace warpbits::detail
