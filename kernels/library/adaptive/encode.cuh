// The kernel that writes adaptive frames.
//
// Most values become codes, which are the integers that the predictor works on. The others are
// stored exactly, as fills or literals (see `exact.cuh`). A hole is a position in the frame that
// has no code: a fill, a literal, or a position past the end of a short frame.
#pragma once

#include <library/adaptive/codes.cuh>
#include <library/adaptive/exact.cuh>
#include <library/adaptive/outliers.cuh>
#include <library/adaptive/plan.cuh>
#include <library/adaptive/predict.cuh>

namespace warpbits::library::adaptive {

// Encodes one frame. The constructor makes every choice and computes the residuals, so that the
// frame's length is known before `put` writes it. All 32 lanes of a warp use it together.
//
// `Bounded` says whether the codec has an error bound. Each kind has a kernel of its own, which is
// smaller and quicker than one for both.
template <class Pattern, bool Bounded>
class Encoder {
  using Code = Register<Pattern>;
  static constexpr u32 kElementBits = kBitsOf<Pattern>;

 public:
  // The frame has `count` values, which start at `source` in global memory. `values` holds this
  // lane's share of them, with zeros past the end.
  WARPBITS_DEVICE Encoder(const Codec& codec, const Group<Pattern>& values, const Pattern* source,
                          u32 count)
      : source_{source}, count_(count) {
#pragma unroll
    for (int i = 0; i < kGroupValues; ++i) codes_[i] = values[i];
    find_codes(codec);
    if (!predict_in_low_words()) predict(codes_);
    header_.map = meaning_.map;
    header_.predictor = prediction_.predictor;
    header_.seed_bytes = prediction_.seed_bytes();
    choose_body(codec);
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
      if (lane_index() == 0) frame.put_low(bit_offset, exact_.fill, 8 * body_bytes_);
    } else {
#pragma unroll 8
      for (u32 index = lane_index(); index < count_; index += kWarpLanes) {
        frame.put_low(bit_offset + index * kElementBits, source_.values[index], kElementBits);
      }
    }
    if (lane_index() == 0) frame.put_low(0, (byte_len() - kLeadBytes) | flags, 32);
  }

 private:
  enum Body { kCodedBody, kConstantBody, kPlainBody };

  WARPBITS_DEVICE u32 prefix_bytes() const {
    return kLeadBytes + (count_ < kFrameValues ? kCountBytes : 0);
  }

  // Returns a mask of this lane's values that lie before the end of the array.
  WARPBITS_DEVICE u32 present() const {
    const u32 first = lane_index() * kGroupValues;
    return zero_extend(~0u, larger(count_, first) - first);
  }

  // Returns a mask of this lane's values that are stored as codes, and not as fills or literals.
  WARPBITS_DEVICE u32 coded() const { return present() & ~(exact_.filled | exact_.literals); }

  // Converts the values to codes, and marks those that must be stored exactly.
  WARPBITS_DEVICE void find_codes(const Codec& codec) {
    const Code first_pattern = codes_[0];
    assume((codec.limit != 0) == Bounded);
    const Plan<Pattern> plan(codec, first_pattern, codes_[kBlockValues - 1]);
    meaning_ = {plan.map, plan.scale};
    exact_.fill = plan.fill;
    if (plan.has_fill) exact_.filled = marks_of(codes_, plan.fill);
    exact_.literals =
        meaning_.template to_codes<Bounded>(codec, codes_, plan.has_fill) & ~exact_.filled;
    smooth_codes(ballot(exact_.filled | exact_.literals) || count_ < kFrameValues);

    if constexpr (Bounded) {
      if (meaning_.map != kSteps) return;
      // Nearly all frames pass this test, which keeps the searches and their loop out of their way.
      if (likely(are_small_ && is_ordinary(codec, first_pattern))) return;
      find_more_literals(codec, first_pattern);
    }
  }

  // Gives each hole a neighbour's code, so that it adds no jump for the predictor to encode, and
  // shifts out the low zero bits that the codes then share.
  WARPBITS_DEVICE void smooth_codes(bool has_holes) {
    if (has_holes) {
      exact_.filled &= present();
      exact_.literals &= present();
      bridge_holes(codes_, ~coded());
    }
    meaning_.drop_zero_bits(codes_);
    are_small_ = codes_are_small();
  }

  // Returns true only if `find_more_literals` would find none. The codes must be small.
  WARPBITS_DEVICE bool is_ordinary(const Codec& codec, Code first_pattern) const {
    const Survey<Pattern, i32> survey(codec, codes_, meaning_.scale);
    return !(codec.has_fill && survey.spans_declared_fill(codec)) &&
           survey.is_evenly_spread(codes_, first_pattern, coded());
  }

  // Makes literals of values that have a code but must be stored exactly: first those that would
  // decode too near the declared fill, and then outliers.
  WARPBITS_DEVICE void find_more_literals(const Codec& codec, Code first_pattern) {
#pragma unroll 1
    for (int search = codec.has_fill ? 0 : 1; search < 2; ++search) {
      const auto find = [&](const auto& survey) {
        return search == 0 ? survey.near_declared_fill(codec, codes_)
                           : survey.outliers(source_, codes_, first_pattern, coded());
      };
      const u32 marks = are_small_
                            ? find(Survey<Pattern, i32>(codec, codes_, meaning_.scale))
                            : find(Survey<Pattern, Signed<Code>>(codec, codes_, meaning_.scale));
      exact_.literals |= marks & ~exact_.filled;
      if (ballot(marks)) smooth_codes(true);
    }
  }

  // Returns whether the codes can be predicted in 32-bit arithmetic, which is half the work of
  // 64-bit. Codes of 32 bits always can. Those of 64 bits can if they are too small to overflow, as
  // most are.
  WARPBITS_DEVICE bool codes_are_small() const {
    if constexpr (sizeof(Code) == 8) {
      constexpr Code kSmall = 1 << 28;
      Code all = 0;
#pragma unroll
      for (int i = 0; i < kGroupValues; ++i) all |= codes_[i] + kSmall;
      return !ballot(all >= 2 * kSmall);
    } else {
      return true;
    }
  }

  template <class Word>
  WARPBITS_DEVICE void predict(Group<Word>& codes) {
    const auto prediction = Prediction<Word>::choose(codes);
    prediction.subtract(codes);
    prediction_ = {prediction.predictor, Code(Signed<Word>(prediction.seed)),
                   Code(Signed<Word>(prediction.slope))};
    blocks_ = Blocks<Code>(codes, header_);
  }

  // Predicts small 64-bit codes in 32-bit arithmetic. Returns false if that does not apply.
  WARPBITS_DEVICE bool predict_in_low_words() {
    if constexpr (sizeof(Code) == 8) {
      if (!are_small_) return false;
      Group<u32> words;
#pragma unroll
      for (int i = 0; i < kGroupValues; ++i) words[i] = static_cast<u32>(codes_[i]);
      predict(words);
      // No sign extension is needed, because fields of up to 32 bits ignore the high words.
#pragma unroll
      for (int i = 0; i < kGroupValues; ++i) codes_[i] = words[i];
    }
    return sizeof(Code) == 8;
  }

  // Chooses between a coded, a constant and a plain body, and sets its length. The value of a
  // constant body is kept in `exact_.fill`.
  WARPBITS_DEVICE void choose_body(const Codec& codec) {
    const bool has_masks = ballot(exact_.filled | exact_.literals);
    if (has_masks) exact_.classify(source_, header_);
    const bool all_fill = has_masks && exact_.count(exact_.filled) == count_;
    body_bytes_ = header_.byte_len() + blocks_.byte_len(header_) + exact_.byte_len;
    if (all_fill || (blocks_.all_zero() && prediction_.predictor == kDelta && !has_masks)) {
      Code constant[] = {prediction_.seed};
      meaning_.to_patterns(codec, constant);
      if (!all_fill) exact_.fill = static_cast<Pattern>(constant[0]);
      body_ = kConstantBody;
      body_bytes_ = exact_.fill ? sizeof(Pattern) : 0;
    } else if (body_bytes_ >= count_ * sizeof(Pattern)) {
      body_ = kPlainBody;
      body_bytes_ = count_ * sizeof(Pattern);
    }
  }

  template <class Frame>
  WARPBITS_DEVICE void put_coded(const Frame& frame, u32 bit_offset) const {
    blocks_.put(frame, bit_offset + 8 * header_.byte_len(), header_, codes_);
    // Lanes 0 to 3 write the header, the scale, the seed and the slope.
    const u32 lane = lane_index();
    const u32 seed_bits = 8 * header_.seed_bytes;
    const u32 seeds_offset = Header::kBits + Header::kScaleBits;
    const Code part = lane & 2 ? (lane & 1 ? prediction_.slope : prediction_.seed)
                               : (lane & 1 ? meaning_.scale : header_.joined());
    const u32 part_offset = lane & 2 ? seeds_offset + lane % 2 * seed_bits : lane * Header::kBits;
    if (lane < 4) frame.put_low(bit_offset + part_offset, part, lane & 2 ? seed_bits : 32);
    // `classify` gives a fill to every frame that has exact values, so this test also covers
    // literals.
    if (header_.has_fill) exact_.put(frame, 8 * (byte_len() - exact_.byte_len), source_, header_);
  }

  SourceFrame<Pattern> source_;
  u32 count_;
  // This lane's values. They start as bit patterns, and become codes and then residuals in place.
  Group<Code> codes_;
  bool are_small_;
  Meaning<Pattern> meaning_;
  Prediction<Code> prediction_;
  Header header_{};
  Blocks<Code> blocks_;
  ExactValues<Pattern> exact_;
  Body body_ = kCodedBody;
  // The length of the frame after its lead and its count.
  u32 body_bytes_;
};

template <class Pattern, bool Bounded, int Threads, int MinBlocks>
struct Pack {
  static constexpr int kThreads = Threads;
  static constexpr int kMinBlocks = MinBlocks;
  using Writer = FrameWriter<Lsb, Threads, kMaxFrameBytes<Pattern>>;
  using Arguments = Job<Output, Codec>;
  union Storage {
    typename Writer::Storage writer;
    ArrayStorage<Pattern, Threads, kGroupValues> array;
  };

  template <class AnyJob>
  static WARPBITS_DEVICE void run(const AnyJob& job, Storage& storage) {
    const auto tile = tile_by_ticket<Threads, kGroupValues>(job);
    const Pattern* array = static_cast<const Pattern*>(job.values);
    Group<Pattern> values;
    tile.load(array, values, storage.array);
    const Encoder<Pattern, Bounded> encoder(job.parameters, values, array + frame_first(tile),
                                            frame_count(tile));
    Writer(storage.writer, job.stream).write(tile, encoder.byte_len(), [&](auto& frame) {
      encoder.put(frame);
    });
  }
};

}  // namespace warpbits::library::adaptive
