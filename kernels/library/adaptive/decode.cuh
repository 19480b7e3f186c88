// The kernel that reads adaptive frames.
//
// A frame may be damaged. Every offset in it is safe to read, and the decoder's offset only grows,
// so one comparison at the end catches a frame whose parts overrun its length.
#pragma once

#include <library/adaptive/codes.cuh>
#include <library/adaptive/mask.cuh>
#include <library/adaptive/predict.cuh>

namespace warpbits::library::adaptive {

// Decodes one frame. All 32 lanes of a warp use it together.
template <class Pattern, class Frame>
class Decoder {
  using Code = Register<Pattern>;
  static constexpr u32 kElementBits = kBitsOf<Pattern>;

 public:
  WARPBITS_DEVICE explicit Decoder(const Frame& frame) : frame_(frame) {}

  // Decodes the frame, of which the first `wanted` values are needed. A coded body goes to
  // `values`, and the result is true unless it is damaged. A plain body is stored straight to
  // `destination`, and the result is false. That avoids the bank conflicts of each lane reading its
  // own group, since all the groups start in the same bank.
  WARPBITS_DEVICE bool read(const Codec& codec, Group<Code>& values, Pattern* destination,
                            u32 wanted) {
    const u32 lead = frame_.get(0, 32);
    const u32 count = lead & kShort ? lead >> 16 : kFrameValues;
    bit_offset_ = 8 * (kLeadBytes + (lead & kShort ? kCountBytes : 0));
    frame_.require(frame_.byte_len() <= kMaxFrameBytes<Pattern>);
    frame_.require(!(lead & kShort) || count - 1 < kFrameValues - 1);
    // If the frame also turns out to be damaged, that fault wins, because its index is lower.
    frame_.require(count >= wanted, Fault::kTooFewValues, count);
    if (!likely(lead & kCoded)) {
      read_plain(destination, count, wanted);
      frame_.require(is_at_end());
      return false;
    }
    const bool sound = read_coded(codec, values) && is_at_end();
    frame_.require(sound);
    return sound;
  }

 private:
  WARPBITS_DEVICE bool is_at_end() const { return bit_offset_ == 8 * frame_.byte_len(); }

  template <class T>
  WARPBITS_DEVICE T take(u32 width) {
    bit_offset_ += width;
    return frame_.template get<T>(bit_offset_ - width, width);
  }

  WARPBITS_DEVICE Code take_seed(u32 width) {
    const Code sign = width ? Code{1} << (width - 1) : 0;
    return (take<Code>(width) ^ sign) - sign;
  }

  WARPBITS_DEVICE void read_plain(Pattern* destination, u32 count, u32 wanted) {
    const u32 body_bits = 8 * frame_.byte_len() - bit_offset_;
    const u32 width = body_bits ? kElementBits : 0;
    const u32 stride = body_bits > kElementBits ? kElementBits : 0;
#pragma unroll 4
    for (u32 index = lane_index(); index < wanted; index += kWarpLanes) {
      destination[index] = frame_.template get<Pattern>(bit_offset_ + index * stride, width);
    }
    bit_offset_ += stride ? count * stride : width;
  }

  WARPBITS_DEVICE bool read_coded(const Codec& codec, Group<Code>& values) {
    const Header header = Header::split(take<u32>(Header::kBits));
    const Meaning<Pattern> meaning{header.map, take<u32>(Header::kScaleBits)};
    if (!header.is_valid(sizeof(Code)) || !meaning.is_valid(codec)) return false;
    Prediction<Code> prediction{header.predictor, take_seed(8 * header.seed_bytes), 0};
    if (header.predictor == kSecondDelta) prediction.slope = take_seed(8 * header.seed_bytes);
    const Blocks<Code> blocks(frame_, bit_offset_, header);
    if (!blocks.is_valid()) return false;
    blocks.get(frame_, bit_offset_, header, values);
    bit_offset_ += 8 * blocks.byte_len(header);
    prediction.add(values);
    meaning.to_patterns(codec, values);
    return (!header.has_fill || read_fills(values, header.more_fills)) &&
           (!header.has_literals || read_literals(values));
  }

  WARPBITS_DEVICE Mask take_mask() {
    const Mask mask = Mask::get(frame_, bit_offset_);
    bit_offset_ += 8 * mask.byte_len();
    return mask;
  }

  WARPBITS_DEVICE bool read_fills(Group<Code>& values, u32 more_fills) {
#pragma unroll 1
    do {
      const Mask mask = take_mask();
      replace_marked(values, mask.marks, take<Code>(kElementBits));
      if (!mask.is_valid()) return false;
    } while (more_fills--);
    return true;
  }

  WARPBITS_DEVICE bool read_literals(Group<Code>& values) {
    const Mask mask = take_mask();
    u32 own_offset = bit_offset_ + narrow_scan(count_ones(mask.marks)) * kElementBits;
    bit_offset_ += warp_sum(count_ones(mask.marks)) * kElementBits;
    for (u32 rest = mask.marks; rest; rest &= rest - 1, own_offset += kElementBits) {
      replace_marked(values, rest & -rest, frame_.template get<Code>(own_offset, kElementBits));
    }
    return mask.is_valid();
  }

  const Frame& frame_;
  u32 bit_offset_;
};

template <class Pattern, int Threads, int MinBlocks>
struct Unpack {
  static constexpr int kThreads = Threads;
  static constexpr int kMinBlocks = MinBlocks;
  using Reader = FrameReader<Lsb, Threads, kMaxFrameBytes<Pattern>>;
  using Arguments = Job<Input, Codec>;
  union Storage {
    typename Reader::Storage reader;
    ArrayStorage<Pattern, Threads, kGroupValues> array;
  };

  template <class AnyJob>
  static WARPBITS_DEVICE void run(const AnyJob& job, Storage& storage) {
    const auto tile = tile_by_index<Threads, kGroupValues>(job);
    Pattern* array = static_cast<Pattern*>(job.values);
    Group<Register<Pattern>> wide;
    bool filled = false;
    const auto frame_bytes = [](auto& frame) { return kLeadBytes + frame.get(0, kLengthBits); };
    Reader(storage.reader, job.stream).read(tile, frame_bytes, [&](auto& frame) {
      Decoder<Pattern, typename Reader::Frame> decoder(frame);
      filled = decoder.read(job.parameters, wide, array + frame_first(tile), frame_count(tile));
    });
    if (!filled) return;
    Group<Pattern> values;
#pragma unroll
    for (int i = 0; i < kGroupValues; ++i) values[i] = static_cast<Pattern>(wide[i]);
    tile.store(array, values, storage.array);
  }
};

}  // namespace warpbits::library::adaptive
