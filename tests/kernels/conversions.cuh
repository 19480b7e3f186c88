// The headers' conversions, called as an author would. `tests/suite/conversions.rs` names the same
// layouts in the same order.
#include <warpbits/warpbits.cuh>

struct Conversion {
  unsigned long long code;
  unsigned decoded;
  unsigned fits;
};

WARPBITS_HOST_DEVICE Conversion through(const warpbits::Quantizer& field, float value) {
  const auto code = field.encode(value);
  return {code.value, warpbits::to_bits(field.decode<float>(code.value).value), code.fits};
}

WARPBITS_HOST_DEVICE Conversion through(const warpbits::SmallFloat<float>& field, float value) {
  const auto code = field.encode(value);
  return {code.value, warpbits::to_bits(field.decode(code.value)), code.fits};
}

WARPBITS_HOST_DEVICE Conversion convert(unsigned layout, unsigned pattern) {
  using namespace warpbits;
  constexpr auto kNan = Quantizer::Nan::kReserved;
  const float value = bit_cast<float>(pattern);
  switch (layout) {
    case 0:
      return through(Quantizer::levels(9, -1, 3, kNan).with(Overflow::kSaturate), value);
    case 1:
      return through(Quantizer::fixed(16, 0.0001).with(Rounding::kHalfUp), value);
    case 2:
      return through(Quantizer::fixed(32, 1e-45, 1e-40, kNan).with(Rounding::kFloor), value);
    case 3:
      return through(Quantizer::unsigned_fixed(14).with(Overflow::kWrap), value);
    case 4:
      return through(SmallFloat<float>(8, 7), value);
    case 5:
      return through(SmallFloat<float>(4, 3, Specials::kOneNan, Overflow::kSaturate), value);
    default:
      return through(SmallFloat<float>(2, 1, Specials::kNone), value);
  }
}
