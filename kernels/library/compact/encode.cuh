// The kernel that packs an array as compact tiles, with a block for each.
#pragma once

#include <library/compact/choice.cuh>
#include <library/compact/differences.cuh>
#include <library/compact/exact.cuh>
#include <library/compact/interpolation.cuh>

namespace warpbits::library::compact {

// What a coded body says before its residuals. It waits in shared memory, since writing those takes
// all the registers.
template <class Code>
struct Header {
  Code origin;
  Choice choice;
  u32 scale;
  u32 has_keys;
};

template <class Pattern>
struct EncoderStorage {
  Workspace space;
  Interpolation interpolation;
  Chooser chooser;
  Header<Register<Pattern>> header;
  Pattern fills[kMaxFills];
  WordStorage words;
};

// Encodes one tile. Every thread of the block calls its functions.
template <class Pattern>
class Encoder {
  using Code = Register<Pattern>;

 public:
  WARPBITS_DEVICE Encoder(EncoderStorage<Pattern>& storage, const Codec& codec)
      : storage_(storage), space_(storage.space), box_(storage.space.box), plan_(codec) {}

  // Does all the work that comes before the tile's place is known.
  WARPBITS_DEVICE Lead prepare() {
    const Quantizer<Pattern> quantizer(space_, values());
    const auto all = quantizer.load();
    if (all.low == all.high)
      return Lead::of(all.low ? element_words<Pattern>(1) : 0, kConstant, box_.depth);
    const auto holes = quantizer.fill_cells(plan_, all);
    has_holes_ = holes.low <= holes.high;
    const bool has_one_fill = holes.low == holes.high && plan_.is_special(holes.low);
    if (has_one_fill && thread_index() == 0) storage_.fills[0] = plan_.pattern_of(holes.low);
    predict();
    const Lead plain = Lead::of(element_words<Pattern>(box_.len), kPlain, box_.depth);
    BodyWriter body(space_);
    if (!write_residuals(body)) return plain;
    if (has_holes_) {
      KindWriter<Pattern> kinds(space_, storage_.fills);
      has_one_fill ? kinds.find_for_one_fill() : kinds.find(values(), plan_);
      if (!kinds.write(body)) return plain;
      if (kinds.has_literals()) literal_count_ = literals().count();
    }
    built_words_ = body.word_count();
    const u32 word_count = built_words_ + raw_words() + element_words<Pattern>(literal_count_);
    return word_count < plain.body_words() ? Lead::of(word_count, kCoded, storage_.header.scale)
                                           : plain;
  }

  // Stores the tile, after a barrier.
  WARPBITS_DEVICE void store(Lead lead, u32* words) const {
    if (thread_index() == 0) words[0] = lead.word;
    u32* elements = words + 1;
    u32 count = lead.body() == kPlain ? box_.len : lead.body_words() != 0;
    const Values<Pattern> own = values();
    if (lead.body() == kCoded) {
#pragma unroll 1
      for (u32 word = thread_index(); word < built_words_; word += kTileThreads)
        words[1 + word] = space_.cells[word];
      if constexpr (sizeof(Pattern) == 8) store_raw_bits(words + 1 + built_words_);
      elements += built_words_ + raw_words(), count = literal_count_;
      if (count)
        literals().for_each(
            [&](u32 value, u32 number) { store_element(elements, number, own[value]); });
    } else {
      for_each_value(count, [&](u32 value) { store_element(elements, value, own[value]); });
    }
    if (sizeof(Pattern) == 2 && count % 2 && thread_index() == 0)
      store_element<Pattern>(elements, count, 0);
  }

 private:
  WARPBITS_DEVICE Values<Pattern> values() const {
    return {in_global_memory(static_cast<const Pattern*>(space_.first_value)), box_.items};
  }
  WARPBITS_DEVICE u32 raw_words() const { return (box_.len * plan_.raw_bits + 31) / 32; }

  WARPBITS_DEVICE auto literals() const {
    return Literals(space_, box_.len,
                    [&space = space_](u32 value) { return kind_of(space, value) == kLiteral; });
  }

  // Chooses the predictor, and turns the cells into the numbers of their residuals.
  WARPBITS_DEVICE void predict() const {
    const CellRange range{plan_.grid() == kFine, plan_.lowest, plan_.highest,
                          plan_.nearest_to_zero};
    storage_.chooser.measure(space_, range);
    if (warp_index() == 0) {
      const Choice choice = storage_.chooser.choose(space_, range);
      if (thread_index() == 0) storage_.header = header_of(choice);
      if (choice.predictor.is_interpolation()) storage_.interpolation.plan(box_, choice.predictor);
    }
    sync_block();
    const Choice choice = storage_.header.choice;
    if (!choice.predictor.is_interpolation()) {
      take_differences(space_, choice.predictor.axes(),
                       [&](u32 cell) { return range.coarse(cell) - choice.seed; });
      return;
    }
    if (static_cast<u32>(thread_index()) < (0 - box_.len) % kRunLen)
      space_.numbers[box_.len + thread_index()] = 0;
    storage_.interpolation.run(space_.cells, [&](u32 number, u32 cell, u32 prediction, u32 shift) {
      const u32 residual =
          static_cast<i32>(cell - prediction + ((1u << shift >> 1) - choice.seed)) >> shift;
      space_.numbers[number] = static_cast<u16>(fold(residual));
      return residual;
    });
  }

  WARPBITS_DEVICE Header<Code> header_of(Choice choice) const {
    using Signed = SignedRegister<Pattern>;
    const u32 coarseness =
        plan_.grid() == kFine && !choice.predictor.is_interpolation() ? kFractionBits : 0;
    const Code seed = Signed{static_cast<i32>(choice.seed)};
    const Code origin =
        (static_cast<Signed>(plan_.origin) >> coarseness) + (seed << plan_.raw_bits);
    return {fold(origin), choice, plan_.scale(coarseness), plan_.grid() == kKeys};
  }

  // Writes the header and the residuals, and returns false if they are too long.
  WARPBITS_DEVICE bool write_residuals(BodyWriter& body) const {
    const Header<Code>& header = storage_.header;
    const Predictor& predictor = header.choice.predictor;
    constexpr u32 kRawWidthBits = sizeof(Pattern) == 8 ? 6 : 0;
    const auto map_start = [&] { return box_.is_short ? 14 : 1; };
    const auto raw_start = [&] { return map_start() + 8 + bit_length(header.origin); };
    const Source source = predictor.is_interpolation() ? Source::kNumbers : Source::kCells;
    if (!write_sequence(space_, body, raw_start() + kRawWidthBits + predictor.width(),
                        kKindWidthBits, source, kSignedOrder))
      return false;
    if (thread_index() == kTileThreads - 1) {
      body.merge(0, (box_.is_short ? box_.depth << 1 | 1 : 0) |
                        (header.has_keys | bit_length(header.origin) << 1) << map_start());
      body.merge(map_start() + 8, header.origin);
      body.merge(raw_start(), plan_.raw_bits | predictor.bits << kRawWidthBits);
    }
    return true;
  }

  // Each thread makes whole words, from the values whose raw bits reach into them.
  WARPBITS_DEVICE void store_raw_bits(u32* words) const {
    const Values<Pattern> own = values();
    const u32 width = plan_.raw_bits;
    for (u32 word = thread_index(); word < raw_words(); word += kTileThreads) {
      u32 bits = 0;
      for (u32 value = 32 * word / width; value < box_.len && value * width < 32 * (word + 1);
           ++value) {
        if (has_holes_ && kind_of(space_, value)) continue;
        const u64 raw = plan_.offset_of(plan_.code_of(own[value])) & ((1ull << width) - 1);
        const i32 place = value * width - 32 * word;
        bits |= static_cast<u32>(place < 0 ? raw >> -place : raw << place);
      }
      words[word] = bits;
    }
  }

  EncoderStorage<Pattern>& storage_;
  Workspace& space_;
  const Box& box_;
  Plan<Pattern> plan_;
  bool has_holes_ = false;
  u32 built_words_ = 0;
  u32 literal_count_ = 0;
};

template <class Pattern, int MinBlocks>
struct Pack {
  static constexpr int kThreads = kTileThreads;
  static constexpr int kMinBlocks = MinBlocks;
  using Arguments = Job<Output, Parameters>;
  using Storage = EncoderStorage<Pattern>;

  template <class AnyJob>
  static WARPBITS_DEVICE void run(const AnyJob& job, Storage& storage) {
    const auto tile = tile_by_ticket<kThreads, kThreadItems>(job);
    if (!tile) return;
    if (job.item_count == 0) return write_words(job.stream, tile, storage.words, 0, [](u32*) {});
    storage.space.template locate<Pattern>(job, tile.index());
    Encoder<Pattern> encoder(storage, job.parameters.codec);
    const Lead lead = encoder.prepare();
    write_words(job.stream, tile, storage.words, 1 + lead.body_words(),
                [&](u32* words) { encoder.store(lead, words); });
  }
};

}  // namespace warpbits::library::compact
