// The kernel that unpacks compact tiles, with a block for each.
#pragma once

#include <library/compact/differences.cuh>
#include <library/compact/interpolation.cuh>
#include <library/compact/read_runs.cuh>

namespace warpbits::library::compact {

struct DecoderStorage {
  Workspace space;
  Interpolation interpolation;
};

// Decodes one tile. Every thread of the block calls its functions.
template <class Pattern>
class Decoder {
  using Code = Register<Pattern>;
  using Steps = adaptive::Steps<Code>;

 public:
  WARPBITS_DEVICE Decoder(DecoderStorage& storage, const Codec& codec)
      : storage_(storage), space_(storage.space), box_(storage.space.box), floats_(codec) {}

  // Returns false in some thread if the tile is damaged.
  WARPBITS_DEVICE bool decode(Lead lead, const u32* words) const {
    if (lead.body() == kCoded) return decode_coded(lead.detail(), {words, lead.body_words(), 0});
    const u32 count = lead.body() == kPlain ? box_.len : lead.body_words() != 0;
    if (lead.body() > kCoded || lead.detail() != box_.depth ||
        lead.body_words() != element_words<Pattern>(count))
      return false;
    store_each([&](u32 value) {
      return count ? load_element<Pattern>(words, smaller(value, count - 1)) : 0;
    });
    return true;
  }

 private:
  WARPBITS_DEVICE Pattern* first_value() const {
    return in_global_memory(static_cast<Pattern*>(space_.first_value));
  }

  template <class Make>
  WARPBITS_DEVICE void store_each(Make make) const {
    const Lattice items = box_.items;
    Pattern* const first = first_value();
    for_each_value(box_.len,
                   [&](u32 value) { first[items[value]] = static_cast<Pattern>(make(value)); });
  }

  WARPBITS_DEVICE bool decode_coded(u32 scale, BodyReader body) const {
    const bool is_short = body.take(1);
    const u32 depth = is_short ? body.take(13) : box_.depth, map = body.take(8),
              origin_bits = map >> 1;
    const bool has_keys = map & 1;
    if (is_short != box_.is_short || depth != box_.depth || origin_bits > kBitsOf<Code>)
      return false;
    const Code origin = unfold(body.take<Code>(origin_bits));
    const u32 raw_bits = sizeof(Pattern) == 8 ? body.take(6) : 0;
    if (raw_bits > 64 - kMaxCellBits ||
        !(has_keys ? scale < kBitsOf<Pattern> : Steps::is_normal(scale)))
      return false;
    bool is_sound = true;
    read_cells(body, is_sound);

    const u32 kind_bits = body.take(kKindWidthBits), axes = kind_bits ? body.take(3) : 0,
              fill_count = kind_bits ? body.take(3) : 0;
    const u32 fills_start = body.bit_offset;
    const auto kind = [&](u32 value) { return zero_extend(space_.numbers[value], kind_bits); };
    const Literals literals(space_, box_.len, [&](u32 value) { return kind(value) > fill_count; });
    u32 literal_count = 0;
    if (kind_bits) {
      body.bit_offset += fill_count * kBitsOf<Pattern>;
      read_sequence(space_, body, Destination(space_, false), kKindOrder, is_sound);
      add_differences(space_, space_.numbers, axes);
      if ((1u << kind_bits) - 1 > fill_count) literal_count = literals.count();
    }
    const u32 raw_start = (body.bit_offset + 31) / 32 * 32,
              literals_start = (raw_start + box_.len * raw_bits + 31) / 32;
    if (literals_start + element_words<Pattern>(literal_count) != body.word_count) return false;

    const auto code_of = [&](u32 value) {
      const Code cell = SignedRegister<Pattern>{static_cast<i32>(space_.cells[value])};
      return origin + (cell << raw_bits) +
             (raw_bits ? body.wide_field<Code>(raw_start + value * raw_bits, raw_bits) : 0);
    };
    const auto step = Steps::step_of(scale);
    if (likely(!has_keys && !kind_bits)) {
      store_each([&](u32 value) { return floats_.decode(code_of(value), step); });
      return is_sound;
    }
    store_each([&](u32 value) -> Code {
      constexpr Code kSign = Code{1} << (kBitsOf<Pattern> - 1);
      if (kind(value))
        return body.wide_field<Code>(fills_start + (kind(value) - 1) * kBitsOf<Pattern>,
                                     kBitsOf<Pattern>);
      const Code code = code_of(value), negative = 0 - (code >> (kBitsOf<Code> - 1));
      return has_keys ? ((code ^ negative) << scale & ~kSign) | (negative & kSign)
                      : floats_.decode(code, step);
    });
    // Each literal is stored by the thread that has just stored a stand-in for it.
    if (literal_count) {
      literals.for_each([&](u32 value, u32 number) {
        first_value()[box_.items[value]] =
            load_element<Pattern>(body.words + literals_start, number);
      });
    }
    return is_sound;
  }

  // Reads the predictor and the residuals, and rebuilds the cells.
  WARPBITS_DEVICE void read_cells(BodyReader& body, bool& is_sound) const {
    const Predictor predictor{body.window(body.bit_offset)};
    body.bit_offset += predictor.width();
    // The last warp has the fewest runs.
    if (predictor.is_interpolation() && warp_index() == kTileWarps - 1)
      storage_.interpolation.plan(box_, predictor);
    read_sequence(space_, body, Destination(space_, !predictor.is_interpolation()), kSignedOrder,
                  is_sound);
    if (predictor.is_interpolation()) {
      storage_.interpolation.run(space_.cells, [&](u32 number, const u32&, u32, u32) {
        return unfold<u32>(space_.numbers[number]);
      });
    } else {
      add_differences(space_, space_.cells, predictor.axes());
    }
  }

  DecoderStorage& storage_;
  Workspace& space_;
  const Box& box_;
  adaptive::Floats<Pattern> floats_;
};

template <class Pattern, int MinBlocks>
struct Unpack {
  static constexpr int kThreads = kTileThreads;
  static constexpr int kMinBlocks = MinBlocks;
  using Arguments = Job<Input, Parameters>;
  using Storage = DecoderStorage;

  template <class AnyJob>
  static WARPBITS_DEVICE void run(const AnyJob& job, Storage& storage) {
    const auto tile = tile_by_index<kThreads, kThreadItems>(job);
    if (!tile) return;
    storage.space.template locate<Pattern>(job, tile.index());
    const Box& box = storage.space.box;
    constexpr u32 kMaxWords = 1 + element_words<Pattern>(kTileValues);
    read_words(job.stream, tile, kMaxWords, box.first_item, [&](const u32* words, u32 word_count) {
      if (!word_count || 1 + Lead{words[0]}.body_words() != word_count) return false;
      if (!Decoder<Pattern>(storage, job.parameters.codec).decode({words[0]}, words + 1)) {
        report(job.stream, Fault::kDamagedFrame, box.first_item);
      }
      return true;
    });
  }
};

}  // namespace warpbits::library::compact
