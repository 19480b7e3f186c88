// The field class for `eXmY` fields, which are floats with fewer exponent or mantissa bits.
#pragma once

#include <library/fields/float_elements.cuh>
#include <library/fields/in_place.cuh>
#include <library/fields/power_of_two.cuh>

namespace warpbits::library {

// How a format differs from those that a Narrowing describes.
enum class Dialect : u16 {
  kNone,
  kUnsignedZero,  // `fnuz`: the code of minus zero is the one NaN.
  kPowersOfTwo,   // `e8m0fnu`.
};

template <class Float>
class SmallFloatField : public InPlaceField<typename Float::Pattern> {
  using Pattern = typename Float::Pattern;
  using Carrier = typename Float::Carrier;

 public:
  struct Parameters {
    u32 width;
    // Whether doubles are first shortened to floats and packed from those, which takes half the
    // instructions.
    u16 shortens;
    Dialect dialect;
    union {
      detail::Narrowing<Carrier> format;
      detail::Narrowing<float> short_format;
    };
  };

  WARPBITS_DEVICE explicit SmallFloatField(const Parameters& parameters)
      : InPlaceField<Pattern>(parameters.width), parameters_(parameters) {}

  template <class Job, class Tile>
  WARPBITS_DEVICE SmallFloatField(const Job& job, const Tile&) : SmallFloatField(job.parameters) {}

  template <class Tile, int Items>
  WARPBITS_DEVICE void encode(const Output& output, const Tile& tile,
                              Pattern (&items)[Items]) const {
    if (!detail::likely(parameters_.dialect != Dialect::kPowersOfTwo)) {
      const bool saturates = parameters_.format.saturates();
      return convert_all(output, tile, items, [&](Pattern item) {
        return PowerOfTwo<Carrier>::encode(Float::carry(item), saturates);
      });
    }
    if constexpr (sizeof(Carrier) == 8) {
      if (parameters_.shortens) {
        return encode_as(output, tile, items, parameters_.short_format,
                         [](Pattern item) { return shorten(item); });
      }
    }
    encode_as(output, tile, items, parameters_.format,
              [](Pattern item) { return Float::carry(item); });
  }

  // Decoding cannot fail, because the element type holds every value of the field.
  template <class Tile, int Items>
  WARPBITS_DEVICE void decode(const Input&, const Tile&, Pattern (&items)[Items]) const {
    const auto decode_all = [&](auto value_of) {
      for_each<Items>([&](int i) { items[i] = value_of(items[i]); });
    };
    const auto usual = [&](Pattern code) {
      return Float::from_carrier(parameters_.format.decode(code));
    };
    if (detail::likely(parameters_.dialect == Dialect::kNone)) {
      decode_all(usual);
    } else if (parameters_.dialect == Dialect::kUnsignedZero) {
      decode_all(
          [&](Pattern code) { return (code & 0xff) == kMinusZero ? Float::kNan : usual(code); });
    } else {
      decode_all(
          [](Pattern code) { return Float::from_carrier(PowerOfTwo<Carrier>::decode(code)); });
    }
  }

 private:
  // Both `fnuz` formats have 8 bits.
  static constexpr Pattern kMinusZero = 0x80;

  // Returns a float that gets the same code as the double, in any field of up to 7 exponent and 21
  // mantissa bits. It truncates, and sets the last bit if any dropped bit was set. This is rounding
  // to odd, which avoids the error of rounding twice.
  static WARPBITS_DEVICE float shorten(u64 pattern) {
    const u32 high = pattern >> 32;
    const u32 low = static_cast<u32>(pattern);
    const u32 nan = detail::choose_bits(1u << 31, high, detail::funnel_left(low, high, 3));
    const double value = bit_cast<double>(pattern);
    const u32 kept = detail::is_nan(value) ? nan : to_bits(detail::narrow_toward_zero(value));
    return bit_cast<float>(kept | detail::smaller(low << 3, 1u));
  }

  template <class Tile, int Items, class Value, class Carry>
  WARPBITS_DEVICE void encode_as(const Output& output, const Tile& tile, Pattern (&items)[Items],
                                 const detail::Narrowing<Value>& format, Carry carry) const {
    Value values[Items];
    bool all_plain = true;
    for_each<Items>([&](int i) {
      values[i] = carry(items[i]);
      all_plain &= format.is_plain(values[i]);
    });
    if (!detail::likely(all_plain)) {
      substitute_specials(output, tile, values, format);
    } else if (format.saturates()) {
      for_each<Items>([&](int i) { values[i] = format.clamped(values[i]); });
    }
    if (detail::likely(parameters_.dialect == Dialect::kNone)) {
      for_each<Items>([&](int i) { items[i] = static_cast<Pattern>(format.round(values[i])); });
      return;
    }
    for_each<Items>([&](int i) {
      const Pattern code = static_cast<Pattern>(format.round(values[i]));
      items[i] = format.stands_for_nan(values[i]) ? kMinusZero : code == kMinusZero ? 0 : code;
    });
  }

  // The path for a thread that has an infinity, a NaN or a value that overflows. Infinities and
  // NaNs are common in real data, so the usual ones skip the first step, which checks each value.
  template <class Tile, int Items, class Value>
  static WARPBITS_DEVICE void substitute_specials(const Output& output, const Tile& tile,
                                                  Value (&values)[Items],
                                                  const detail::Narrowing<Value>& format) {
    if (!detail::likely(format.are_ordinary(values))) {
      convert_all(output, tile, values, [&](Value value) {
        return Converted<Value>{format.quieted(value), format.fits(value)};
      });
    }
    if (format.saturates()) {
      for_each<Items>([&](int i) {
        values[i] = format.substitute_special(values[i], format.clamped(values[i]));
      });
    } else {
      for_each<Items>([&](int i) { values[i] = format.substitute_special(values[i], values[i]); });
    }
  }

  const Parameters& parameters_;
};

}  // namespace warpbits::library
