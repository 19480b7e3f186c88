// `eXmY` fields.
#pragma once

#include "fields/float_elements.cuh"
#include "fields/in_place.cuh"

namespace warpbits::library {

template <class Float>
class SmallFloatField : public InPlaceField<typename Float::Pattern> {
  using Pattern = typename Float::Pattern;

 public:
  struct Parameters {
    u32 exponent_bits;
    u32 mantissa_bits;
    Specials specials;
    u32 saturates;
  };

  template <class Job, class Tile>
  WARPBITS_DEVICE SmallFloatField(const Job& job, const Tile&)
      : InPlaceField<Pattern>(format(job.parameters).width()), parameters_(job.parameters) {}

  template <class Tile, int Items>
  WARPBITS_DEVICE void encode(const Output& output, const Tile& tile,
                              Pattern (&items)[Items]) const {
    const auto field = format(parameters_);
    bool in_range = true;
#pragma unroll
    for (const Pattern item : items) in_range &= field.is_in_range(Float::carry(item));
    if (detail::likely(in_range)) {
#pragma unroll
      for (Pattern& item : items) item = field.encode_in_range(Float::carry(item));
    } else {
      this->convert_all(output, tile, items,
                        [&](Pattern item) { return field.encode(Float::carry(item)); });
    }
  }

  // The element has every value that the field has.
  template <class Tile, int Items>
  WARPBITS_DEVICE void decode(const Input&, const Tile&, Pattern (&items)[Items]) const {
    const auto field = format(parameters_);
#pragma unroll
    for (Pattern& item : items) item = Float::from_carrier(field.decode(item));
  }

 private:
  static WARPBITS_DEVICE SmallFloat<typename Float::Carrier> format(const Parameters& parameters) {
    return {parameters.exponent_bits, parameters.mantissa_bits, parameters.specials,
            parameters.saturates ? Overflow::kSaturate : Overflow::kError};
  }

  const Parameters& parameters_;
};

}  // namespace warpbits::library
