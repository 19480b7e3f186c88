// The headers' conversions, called as an author would. `tests/suite/src/headers/conversions.rs`
// names the same layouts in the same order.
#include <warpbits/warpbits.cuh>

struct Conversion {
  unsigned long long code;
  long long level;
  unsigned decoded;
  unsigned fits;
};

WARPBITS_HOST_DEVICE Conversion through(const warpbits::Quantizer& field, float value) {
  const auto code = field.encode(value);
  const warpbits::i64 level = field.level(value).value;
  return {code.value, level, warpbits::to_bits(field.decode<float>(level).value), code.fits};
}

WARPBITS_HOST_DEVICE Conversion through(const warpbits::SmallFloat<float>& field, float value) {
  const auto code = field.encode(value);
  return {code.value, 0, warpbits::to_bits(field.decode(code.value)), code.fits};
}

WARPBITS_HOST_DEVICE Conversion convert(unsigned layout, unsigned pattern) {
  using namespace warpbits;
  constexpr Quantizer kLevels = Quantizer::quantized(9, -1, 3).with_nan();
  const float value = bit_cast<float>(pattern);
  switch (layout) {
    case 0:
      return through(kLevels.with_overflow(Overflow::kSaturate), value);
    case 1:
      return through(Quantizer::fixed(16, 0.0001).with_rounding(Rounding::kHalfUp), value);
    case 2:
      return through(Quantizer::fixed(32, 1e-45, 1e-40).with_nan().with_rounding(Rounding::kFloor),
                     value);
    case 3:
      return through(Quantizer::unsigned_fixed(14).with_overflow(Overflow::kWrap), value);
    case 4:
      return through(SmallFloat<float>(8, 7), value);
    case 5:
      return through(SmallFloat<float>::finite(4, 3).with_overflow(Overflow::kSaturate), value);
    default:
      return through(SmallFloat<float>::finite(2, 1), value);
  }
}
