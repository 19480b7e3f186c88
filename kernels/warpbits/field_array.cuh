// FieldArray, which gives random access to the fixed-width fields of a stream.
#pragma once

#include <warpbits/detail/placement.cuh>
#include <warpbits/detail/thread_source.cuh>
#include <warpbits/thread_reader.cuh>

namespace warpbits {

// Views the input, from its start bit, as an array of fields of `width` bits each, from 0 to 64.
// Any thread can read any field on its own: the reads go straight to global memory, with no barrier
// and no shared memory. The input must not have segments. A field past the end of the stream reads
// as zero and fails the launch.
template <class Order>
class FieldArray {
 public:
  WARPBITS_DEVICE FieldArray(const Input& input, u32 width)
      : input_(input), extent_(input), width_(width) {}
  // The array keeps a reference to the Input, which therefore cannot be a temporary.
  FieldArray(const Input&&, u32) = delete;

  // Returns field number `index` as an unsigned integer.
  WARPBITS_DEVICE u64 get(u64 index) const {
    return read(index, [&](auto& bits) { return bits.get(width_); });
  }

  // Returns field number `index` as a two's complement integer.
  WARPBITS_DEVICE i64 get_signed(u64 index) const {
    return read(index, [&](auto& bits) { return bits.get_signed(width_); });
  }

 private:
  template <class Get>
  WARPBITS_DEVICE u64 read(u64 index, Get get) const {
    if (!detail::is_known_version(input_)) return fail(Fault::kWrongVersion, 0);
    if (input_.padding_unit) return fail(Fault::kNeedsSegments, 0);
    if (width_ > 64) return fail(Fault::kWidthOver64, index);
    const u64 begin = extent_.phase() + detail::smaller(index, +detail::kMaxBits) * width_;
    const u64 start = extent_.place(begin, begin + width_);
    if (start == detail::kNowhere) {
      if (extent_.start_bit == detail::kNowhere) return 0;
      detail::atomic_max(&input_.status->end_bit, extent_.absolute(begin + width_));
      return fail(Fault::kStreamTooShort, 0);
    }
    // Only the words that hold the field are loaded.
    using Supply = detail::GlobalWords<Order>;
    detail::Source<Order, Supply> source({input_.words, (start + width_ + 31) / 32}, start);
    detail::Verdict unused;
    ThreadReader<Order, detail::Source<Order, Supply>> bits(source, unused);
    return get(bits);
  }

  WARPBITS_DEVICE u64 fail(Fault fault, u64 index) const {
    detail::report(input_, fault, index);
    return 0;
  }

  const detail::Stream& input_;
  detail::Extent extent_;
  u32 width_;
};

}  // namespace warpbits
