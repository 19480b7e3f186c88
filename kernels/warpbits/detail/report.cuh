// Reporting faults. Threads carry on after one, so that no block is left waiting for another, and
// the host reads the first cause once, at the end.
#pragma once

#include <warpbits/detail/intrinsics.cuh>
#include <warpbits/stream.cuh>

namespace warpbits::detail {

WARPBITS_DEVICE void report(const Stream& stream, Fault fault, u64 index = 0) {
  Status& status = *stream.status;
  const u64 stored = ~fault_key(fault, index);
  // Looking first spares millions of atomics on one cell when every value is bad.
  if (status.start_bit != kNowhere && stored > load_relaxed(&status.fault)) {
    atomic_max(&status.fault, stored);
  }
}

// The first fault among one thread's items. Noting one costs a single predicated instruction.
class Verdict {
 public:
  WARPBITS_DEVICE void begin_item(int item) { item_ = item; }

  WARPBITS_DEVICE void note_if(bool failed, Fault fault) {
    const u32 code = static_cast<u32>(fault);
    lower_if(failed, key_, code >> 4 << 28 | item_ << 8 | code);
  }

  WARPBITS_DEVICE void submit(const Stream& stream, u64 first_item) const {
    if (key_ != ~0u) report(stream, static_cast<Fault>(key_), first_item + (key_ << 4 >> 12));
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
