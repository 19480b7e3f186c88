// What a tile's codes stand for, and the arithmetic that turns a value into its code and back.
// `docs/compact-format.md` defines the maps.
#pragma once

#include <library/compact/body.cuh>
#include <library/compact/own_run.cuh>

namespace warpbits::library::compact {

enum Map : u32 { kKeys, kProduct, kQuotient, kExponents };

constexpr u32 kRankedExponents = 16;

// The fields of a map. It is plain data, so that it can lie in shared memory.
template <class Types>
struct Meaning {
  using Code = typename Types::Code;
  using Key = typename Types::Key;
  using Real = typename Types::Real;
  using Element = compact::Element<Types>;
  static constexpr bool kHasRawBits = sizeof(Code) == 8,
                        kHasFloor = Types::kIsLossless && Element::kBits >= 32;
  static constexpr bool kMayHaveRaw = kHasRawBits || kHasFloor;
  // The low bits of a factor that are not stored.
  static constexpr u32 kFactorZeros = Types::kIsLossless ? 0 : kBitsOf<Code> - 17;

  // The tail of keys and exponents, or the pattern of a factor.
  Code constant;
  u8 map;
  u8 tail_bits;
  u8 stated_raw_bits;
  bool is_signed;
  // The floor of keys, or the ceiling of exponents.
  u32 exponent;

  WARPBITS_DEVICE bool is_multiple() const {
    return map == kProduct || (Types::kIsLossless && map == kQuotient);
  }
  WARPBITS_DEVICE bool is_exponents() const {
    return Types::kIsLossless && Element::kBits > 8 && map == kExponents;
  }
  WARPBITS_DEVICE bool has_floor() const { return kHasFloor && map == kKeys && exponent; }
  WARPBITS_DEVICE u32 raw_bits() const { return kHasRawBits ? stated_raw_bits : 0; }
  WARPBITS_DEVICE bool has_raw() const { return raw_bits() || has_floor(); }
  WARPBITS_DEVICE Real factor() const { return bit_cast<Real>(constant); }
  // The bits of a pattern that are under its code.
  WARPBITS_DEVICE u32 dropped_bits() const { return tail_bits + raw_bits(); }

  // Calls `put(bits, width)` for each field.
  template <class Put>
  WARPBITS_DEVICE void write(const Element& element, u64 table, Put put) const {
    put(u32{map} | raw_bits() << 2, kHasRawBits ? 8 : 2);
    if (is_multiple()) return put(constant >> kFactorZeros, kBitsOf<Code> - 1 - kFactorZeros);
    put(u32{tail_bits}, 6);
    put(constant, tail_bits);
    if (is_exponents())
      put(exponent << 1 | is_signed, 1 + element.exponent_bits()), put(table, 64);
    else if (kHasFloor)
      put(exponent, element.exponent_bits());
  }

  // Returns false if a field is out of range.
  WARPBITS_DEVICE bool read(const Element& element, BodyReader& body, u64& table) {
    constexpr u32 kLeading = kHasRawBits ? 8 : 2;
    const u32 fields = body.peek();
    map = fields % 4, stated_raw_bits = kHasRawBits ? fields >> 2 & 63 : 0, exponent = 0,
    is_signed = false;
    tail_bits = is_multiple() ? 0 : fields >> kLeading & 63;
    if (map > (!element.is_float()  ? kKeys
               : Types::kIsLossless ? kExponents
                                    : kProduct) ||
        dropped_bits() > element.mantissa_bits())
      return false;
    if (is_multiple()) {
      body.bit_offset += kLeading;
      constant = body.take<Code>(kBitsOf<Code> - 1 - kFactorZeros) << kFactorZeros;
      return adaptive::Steps<Code>::is_normal(adaptive::Steps<Code>::scale_of(constant));
    }
    body.bit_offset += kLeading + 6;
    constant = tail_bits ? body.take<Code>(tail_bits) : 0;
    if (is_exponents()) {
      const u32 both = body.take(1 + element.exponent_bits());
      is_signed = both & 1, exponent = both >> 1, table = body.take<u64>(64);
    } else if (kHasFloor) {
      exponent = body.take(element.exponent_bits());
    }
    return true;
  }

  // A value's code for multiples, and its raw bits, are its product with this, rounded.
  WARPBITS_DEVICE Real multiplier() const {
    return map == kQuotient ? factor() : divide(Real(1), factor());
  }

  WARPBITS_DEVICE Code product(const Element& element, Code whole) const {
    return element.decode(whole, factor());
  }
  WARPBITS_DEVICE Code quotient(const Element& element, Code whole) const {
    // Dividing zero takes the GPU's slow path, and zeros are common.
    const Real dividend = static_cast<Real>(static_cast<Key>(whole ? whole : 1));
    const Code pattern = element.nearest(divide(dividend, factor()));
    return whole ? pattern : 0;
  }

  // The pattern for keys that have no floor.
  WARPBITS_DEVICE Code from_key(const Element& element, Key code, Code raw) const {
    const Code flips = element.is_float() ? code >> (kBitsOf<Code> - 1) : 0;
    const Code pattern = ((code ^ flips) << raw_bits() | raw) << tail_bits | constant;
    return (pattern & (element.is_float() ? Element::kSign - 1 : ~Code{0})) |
           (flips & Element::kSign);
  }

  // For exponents, turns the sign and the exponent of a pattern into the top of its code, and back.
  // `table` lists the distances of the ranks or, for `rank_and_sign`, the ranks of the distances.
  WARPBITS_DEVICE u32 rank_and_sign(const Element& element, u64 table, u32 top) const {
    const u32 own = zero_extend(top, element.exponent_bits());
    return look_up(table, own ? exponent - own : 0) << is_signed |
           (top >> element.exponent_bits() & is_signed);
  }
  WARPBITS_DEVICE u32 sign_and_exponent(const Element& element, u64 table, u32 top) const {
    const u32 bits = element.exponent_bits(),
              distance = look_up(table, zero_extend(top >> is_signed, bits));
    return (top & is_signed) << bits | (distance ? zero_extend(exponent - distance, bits) : 0);
  }

 private:
  static WARPBITS_DEVICE u32 look_up(u64 table, u32 entry) {
    return entry < kRankedExponents ? static_cast<u32>(table >> 4 * entry) % 16 : entry;
  }
};

// The arithmetic of keys that have a floor, for floats of 32 or 64 bits.
template <class Types>
class FixedPoint {
  using Code = typename Types::Code;
  using Key = typename Types::Key;
  static constexpr u32 kBits = kBitsOf<Code>, kMantissaBits = adaptive::Steps<Code>::kMantissaBits;
  static constexpr Code kOne = Code{1} << kMantissaBits, kSign = Code{1} << (kBits - 1);

 public:
  WARPBITS_DEVICE explicit FixedPoint(const Meaning<Types>& meaning)
      : tail_(meaning.constant),
        tail_bits_(meaning.tail_bits),
        raw_bits_(meaning.raw_bits()),
        floor_(meaning.exponent) {}

  // These two serve an encoder. Its floor is one under the highest exponent, and so high that a
  // subnormal's size is zero.
  WARPBITS_DEVICE Key code_of(Code pattern) const {
    const Code digits = (pattern & (kOne - 1)) | kOne;
    const u32 shift = dropped_from(pattern) + tail_bits_;
    const Code size = kBits == 32 ? shift_right(static_cast<u32>(digits), shift)
                                  : digits >> smaller(shift, kBits - 1);
    return static_cast<Key>(size) ^ static_cast<Key>(pattern) >> (kBits - 1);
  }
  WARPBITS_DEVICE u32 raw_width_of_value(Code pattern) const {
    const u32 dropped = dropped_from(pattern);
    return dropped <= kMantissaBits - tail_bits_ ? dropped : kBits - 1 - tail_bits_;
  }

  WARPBITS_DEVICE u32 raw_width_of_code(Key code) const {
    const Code size = size_of(code);
    const u32 top = kBits == 32 ? highest_bit(static_cast<u32>(size)) : bit_length(size) - 1;
    return size ? larger<i32>(kMantissaBits - tail_bits_ - top, raw_bits_) : kBits - 1 - tail_bits_;
  }
  WARPBITS_DEVICE Code pattern_of(Key code, Code raw, u32 raw_width) const {
    const Code size = size_of(code),
               exponent = Code{floor_ + raw_bits_ - raw_width} << kMantissaBits;
    const Code pattern = ((size << raw_width | raw) << tail_bits_ | tail_) + (size ? exponent : 0);
    return (pattern & (kSign - 1)) | (code & kSign);
  }

 private:
  static WARPBITS_DEVICE Code size_of(Key code) { return code ^ code >> (kBits - 1); }

  // The bits between a value's tail and its size.
  WARPBITS_DEVICE u32 dropped_from(Code pattern) const {
    return floor_ + 1 + raw_bits_ - static_cast<u32>(pattern << 1 >> (kMantissaBits + 1));
  }

  Code tail_;
  u32 tail_bits_, raw_bits_, floor_;
};

// Changes the bits of a pattern that are over its mantissa, by a table in the scratch memory. It
// serves exponents, for elements of up to 32 bits.
template <class Types>
class TopTable {
  using Cell = typename Types::Cell;

 public:
  WARPBITS_DEVICE TopTable(Workspace<Types>& space, const Element<Types>& element)
      : entries_(reinterpret_cast<Cell*>(space.numbers)), shift_(element.float_mantissa_bits()) {}

  // Every thread of the block calls it, and a barrier must follow. The table will turn each `top`
  // into `change(top)`, and flip the bits of `tail`.
  template <class Change>
  WARPBITS_DEVICE void build(u32 tail, Change change) const {
#pragma unroll
    for (u32 turn = 0; turn < 512 / kTileThreads; ++turn) {
      const u32 top = thread_index() + turn * kTileThreads;
      entries_[top] = static_cast<Cell>((change(top) ^ top) << shift_ ^ tail);
    }
  }

  // `word` is a cell of 32 bits, or two of 16.
  WARPBITS_DEVICE u32 apply(u32 word) const {
    if constexpr (sizeof(Cell) == 4) return word ^ entries_[word >> shift_];
    const u32 offsets = word >> (shift_ - 1) & (0xffffu >> shift_) * 0x00020002;
    const auto entry = [&](u32 offset) {
      return *reinterpret_cast<const Cell*>(reinterpret_cast<const u8*>(entries_) + offset);
    };
    return word ^ multiply_add(entry(offsets >> 16), 1 << 16, entry(offsets & 0xffff));
  }

 private:
  Cell* entries_;
  u32 shift_;
};

}  // namespace warpbits::library::compact
