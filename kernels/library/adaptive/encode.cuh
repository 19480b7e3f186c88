// The kernel that writes adaptive frames.
#pragma once

#include <library/adaptive/codes.cuh>
#include <library/adaptive/mask.cuh>
#include <library/adaptive/plan.cuh>
#include <library/adaptive/predict.cuh>

namespace warpbits::library::adaptive {

// One warp's frame, from its patterns to the residuals that it stores. Codes replace the patterns
// in their registers, so the few values that are stored whole are read from memory again.
template <class Pattern>
class Encoder {
  using Code = Register<Pattern>;
  static constexpr u32 kElementBits = kBitsOf<Pattern>;

 public:
  // `values` are this lane's, with zeros past `count`. `source` is the frame's first in memory.
  WARPBITS_DEVICE Encoder(const Codec& codec, const Group<Pattern>& values, const Pattern* source,
                          u32 count)
      : source_(source), count_(count) {
#pragma unroll
    for (int i = 0; i < kGroupValues; ++i) codes_[i] = values[i];
    find_codes(codec);
    meaning_.drop_zero_bits(codes_);
    if (!predict_in_low_words()) predict(codes_);
    header_.map = meaning_.map;
    header_.predictor = prediction_.predictor;
    header_.seed_bytes = prediction_.seed_bytes();
    choose_body();
  }

  WARPBITS_DEVICE u32 byte_len() const { return prefix_bytes() + body_bytes_; }

  template <class Frame>
  WARPBITS_DEVICE void put(const Frame& frame) const {
    const u32 flags =
        (count_ < kFrameValues ? kShort | count_ << 16 : 0) | (body_ == kCodedBody ? kCoded : 0);
    const u32 bit_offset = 8 * prefix_bytes();
    if (likely(body_ == kCodedBody)) {
      put_coded(frame, bit_offset);
    } else if (body_ == kConstantBody) {
      if (lane_index() == 0) frame.put_low(bit_offset, fill_, 8 * body_bytes_);
    } else {
#pragma unroll 8
      for (u32 index = lane_index(); index < count_; index += kWarpLanes) {
        frame.put_low(bit_offset + index * kElementBits, source_[index], kElementBits);
      }
    }
    if (lane_index() == 0) frame.put_low(0, (byte_len() - kLeadBytes) | flags, 32);
  }

 private:
  enum Body { kCodedBody, kConstantBody, kPlainBody };

  WARPBITS_DEVICE u32 prefix_bytes() const {
    return kLeadBytes + (count_ < kFrameValues ? kCountBytes : 0);
  }

  WARPBITS_DEVICE Pattern own_value(u32 index) const {
    return source_[lane_index() * kGroupValues + index];
  }

  WARPBITS_DEVICE void find_codes(const Codec& codec) {
    const Plan<Pattern> plan(codec, codes_[0], codes_[kBlockValues - 1]);
    meaning_ = {plan.map, plan.scale};
    fill_ = plan.fill;
    if (plan.has_fill) filled_ = marks_of(codes_, fill_);
    literals_ = meaning_.to_codes(codec, codes_) & ~filled_;
    if (likely(!ballot(filled_ | literals_) && count_ == kFrameValues)) return;

    const u32 first = lane_index() * kGroupValues;
    const u32 present = zero_extend(~0u, larger(count_, first) - first);
    filled_ &= present;
    literals_ &= present;
    if (!plan.has_fill) take_first_miss_as_fill();
    bridge_holes(codes_, filled_ | literals_ | ~present);
  }

  WARPBITS_DEVICE void take_first_miss_as_fill() {
    const u32 lanes = ballot(literals_ != 0);
    if (!lanes) return;
    fill_ = shuffle<Code>(literals_ ? own_value(lowest_set(literals_)) : 0, lowest_set(lanes));
    for (u32 rest = literals_; rest; rest &= rest - 1) {
      if (own_value(lowest_set(rest)) == fill_) filled_ |= rest & -rest;
    }
    literals_ &= ~filled_;
  }

  template <class Word>
  WARPBITS_DEVICE void predict(Group<Word>& codes) {
    const auto prediction = Prediction<Word>::choose(codes);
    prediction.subtract(codes);
    prediction_ = {prediction.predictor, Code(Signed<Word>(prediction.seed)),
                   Code(Signed<Word>(prediction.slope))};
    blocks_ = Blocks<Code>(codes, header_);
  }

  // Most 64-bit codes are so small that 32-bit arithmetic, which is half the work, cannot wrap.
  WARPBITS_DEVICE bool predict_in_low_words() {
    if constexpr (sizeof(Code) == 8) {
      constexpr Code kSmall = 1 << 28;
      Code all = 0;
#pragma unroll
      for (int i = 0; i < kGroupValues; ++i) all |= codes_[i] + kSmall;
      if (ballot(all >= 2 * kSmall)) return false;
      Group<u32> words;
#pragma unroll
      for (int i = 0; i < kGroupValues; ++i) words[i] = static_cast<u32>(codes_[i]);
      predict(words);
      // Fields this narrow never look at the high words.
#pragma unroll
      for (int i = 0; i < kGroupValues; ++i) codes_[i] = words[i];
    }
    return sizeof(Code) == 8;
  }

  // Returns how many values are the fill.
  WARPBITS_DEVICE u32 measure_masks() {
    const u32 fill_count = warp_sum(count_ones(filled_));
    const u32 literal_count = warp_sum(count_ones(literals_));
    header_.has_fill = fill_count != 0;
    header_.has_literals = literal_count != 0;
    if (fill_count) mask_bytes_ = Mask::of(filled_).byte_len() + sizeof(Pattern);
    if (literal_count)
      mask_bytes_ += Mask::of(literals_).byte_len() + literal_count * sizeof(Pattern);
    return fill_count;
  }

  // A constant body's value is kept as the fill.
  WARPBITS_DEVICE void choose_body() {
    const bool all_fill = ballot(filled_ | literals_) && measure_masks() == count_;
    body_bytes_ = header_.byte_len() + blocks_.byte_len(header_) + mask_bytes_;
    if (all_fill || (blocks_.all_zero() && prediction_.predictor == kDelta && !mask_bytes_)) {
      Code constant[] = {prediction_.seed};
      meaning_.to_patterns(constant);
      fill_ = all_fill ? fill_ : static_cast<Pattern>(constant[0]);
      body_ = kConstantBody;
      body_bytes_ = fill_ ? sizeof(Pattern) : 0;
    } else if (body_bytes_ >= count_ * sizeof(Pattern)) {
      body_ = kPlainBody;
      body_bytes_ = count_ * sizeof(Pattern);
    }
  }

  template <class Frame>
  WARPBITS_DEVICE void put_coded(const Frame& frame, u32 bit_offset) const {
    blocks_.put(frame, bit_offset + 8 * header_.byte_len(), header_, codes_);
    // Four lanes each write a part of the header.
    const u32 lane = lane_index();
    const u32 seed_bits = 8 * header_.seed_bytes;
    const u32 seeds_offset = Header::kBits + Header::kScaleBits;
    const Code part = lane & 2 ? (lane & 1 ? prediction_.slope : prediction_.seed)
                               : (lane & 1 ? meaning_.scale : header_.joined());
    const u32 part_offset = lane & 2 ? seeds_offset + lane % 2 * seed_bits : lane * Header::kBits;
    if (lane < 4) frame.put_low(bit_offset + part_offset, part, lane & 2 ? seed_bits : 32);
    if (mask_bytes_) put_masks(frame, 8 * (byte_len() - mask_bytes_));
  }

  template <class Frame>
  WARPBITS_DEVICE void put_masks(const Frame& frame, u32 bit_offset) const {
    if (header_.has_fill) {
      const Mask mask = Mask::of(filled_);
      mask.put(frame, bit_offset);
      bit_offset += 8 * mask.byte_len();
      if (lane_index() == 0) frame.put_low(bit_offset, fill_, kElementBits);
      bit_offset += kElementBits;
    }
    if (header_.has_literals) {
      const Mask mask = Mask::of(literals_);
      mask.put(frame, bit_offset);
      bit_offset += 8 * mask.byte_len() + narrow_scan(count_ones(literals_)) * kElementBits;
      for (u32 rest = literals_; rest; rest &= rest - 1, bit_offset += kElementBits) {
        frame.put_low(bit_offset, own_value(lowest_set(rest)), kElementBits);
      }
    }
  }

  const Pattern* source_;
  u32 count_;
  Group<Code> codes_;
  Meaning<Pattern> meaning_;
  Prediction<Code> prediction_;
  Header header_{};
  Blocks<Code> blocks_;
  Code fill_;
  u32 filled_ = 0;
  u32 literals_;
  // Both masks, with their elements.
  u32 mask_bytes_ = 0;
  Body body_ = kCodedBody;
  // All that follows the count.
  u32 body_bytes_;
};

template <class Pattern, int Threads, int MinBlocks>
struct Pack {
  static constexpr int kThreads = Threads;
  static constexpr int kMinBlocks = MinBlocks;
  using Writer = FrameWriter<Lsb, Threads, kMaxFrameBytes<Pattern>>;
  using Arguments = Job<Output, Codec>;
  union Storage {
    typename Writer::Storage writer;
    ArrayStorage<Pattern, Threads, kGroupValues> array;
  };

  static WARPBITS_DEVICE void run(const Arguments& job, Storage& storage) {
    const auto tile = next_tile<Threads, kGroupValues>(job.stream, job.item_count);
    const Pattern* array = static_cast<const Pattern*>(job.values);
    Group<Pattern> values;
    tile.load(array, values, storage.array);
    const Encoder<Pattern> encoder(job.parameters, values, array + frame_first(tile),
                                   frame_count(tile));
    Writer(storage.writer, job.stream).write(tile, encoder.byte_len(), [&](auto& frame) {
      encoder.put(frame);
    });
  }
};

}  // namespace warpbits::library::adaptive
