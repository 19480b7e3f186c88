// RangeReader, with which one thread reads the bits between two offsets, such as one segment.
#pragma once

#include <warpbits/detail/placement.cuh>
#include <warpbits/detail/thread_source.cuh>
#include <warpbits/thread_reader.cuh>

namespace warpbits {

// Reads straight from global memory, with no index, no shared memory and no barrier. It suits many
// short segments whose offsets are known and whose items depend on each other, such as the restart
// intervals of a JPEG scan. The input's own segments, if it has any, are ignored.
template <class Order>
class RangeReader {
 public:
  WARPBITS_DEVICE explicit RangeReader(const Input& input) : input_(input) {}
  // The reader keeps a reference to the Input, which therefore cannot be a temporary.
  RangeReader(const Input&&) = delete;

  // Calls `consume(bits)` once, with a ThreadReader that starts at `begin_bit`. Both offsets count
  // from bit 0 of the stream. Returns the bit at which `consume` stopped, and moves the launch's
  // end up to `end_bit`.
  //
  // The launch fails if the range does not lie within the stream, and then `consume` does not run.
  // It also fails if `consume` reads past `end_bit`. The index of any fault is `number`, which
  // might be the segment's.
  template <class Consume>
  WARPBITS_DEVICE u64 read(u64 begin_bit, u64 end_bit, u64 number, Consume consume) const {
    using namespace detail;
    if (!is_known_version(input_)) return fail(Fault::kWrongVersion, 0, begin_bit);
    const Extent extent(input_);
    if (extent.start_bit == kNowhere) return begin_bit;
    if (begin_bit > end_bit) return fail(Fault::kInvalidOffset, number, begin_bit);
    u64& launch_end = input_.status->end_bit;
    if (end_bit > load_relaxed(&launch_end)) atomic_max(&launch_end, end_bit);
    if (end_bit > extent.bit_limit) return fail(Fault::kStreamTooShort, 0, begin_bit);

    Source<Order, GlobalWords<Order>> source({input_.words, (end_bit + 31) / 32}, begin_bit);
    Verdict verdict;
    ThreadReader<Order, decltype(source)> bits(source, verdict);
    consume(bits);
    if (source.position() > end_bit) return fail(Fault::kEndsInsideCode, number, end_bit);
    verdict.submit(input_, number);
    return source.position();
  }

 private:
  WARPBITS_DEVICE u64 fail(Fault fault, u64 index, u64 position) const {
    detail::report(input_, fault, index);
    return position;
  }

  const detail::Stream& input_;
};

}  // namespace warpbits
