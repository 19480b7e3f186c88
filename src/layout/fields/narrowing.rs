//! Converting between a float format and a narrower one.

use super::float_format::{FloatFormat, Specials};
use crate::layout::bits::low_mask;

/// The difference between the exponent biases of `f64` and `e8m0fnu`.
const POWER_REBIAS: u64 = 1023 - 127;

/// A conversion between two float formats. `wide` must be an IEEE format, with at least as many
/// exponent bits and mantissa bits as `narrow`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Narrowing {
    pub wide: FloatFormat,
    pub narrow: FloatFormat,
    /// Whether a value that is too large becomes the largest finite code, rather than failing.
    pub saturates: bool,
}

impl Narrowing {
    /// The conversion between `f64` and `narrow`, without saturation.
    #[inline]
    pub(crate) fn from_f64(narrow: FloatFormat) -> Self {
        Self { wide: FloatFormat::F64, narrow, saturates: false }
    }

    /// Rounds a wide pattern to the nearest narrow code, with ties to even. Returns `None` if the
    /// value overflows without saturation, or is a NaN that the narrow format cannot hold.
    #[inline]
    pub(crate) fn encode(&self, pattern: u64) -> Option<u64> {
        match self.narrow.specials {
            Specials::UnsignedZero => self.encode_unsigned_zero(to_f64(self.wide, pattern)),
            Specials::PowersOfTwo => self.encode_power_of_two(to_f64(self.wide, pattern)),
            Specials::Ieee | Specials::OneNan | Specials::None => self.encode_usual(pattern),
        }
    }

    /// Widens a narrow code, which is exact. A NaN keeps its payload, if the format has any.
    #[inline]
    pub(crate) fn decode(&self, code: u64) -> u64 {
        let Self { wide, narrow, .. } = *self;
        // These two formats can have a lower exponent than `wide`, so they go by way of `f64`.
        let pattern = match narrow.specials {
            Specials::Ieee | Specials::OneNan | Specials::None => return self.decode_usual(code),
            Specials::UnsignedZero if code != narrow.sign_bit() => {
                Self::from_f64(narrow).decode_usual(code)
            }
            Specials::PowersOfTwo if code <= narrow.largest() => (code + POWER_REBIAS) << 52,
            _ => return wide.top_exponent() | wide.quiet_bit(),
        };
        Self::from_f64(wide).encode_usual(pattern).unwrap_or_default()
    }

    fn encode_unsigned_zero(&self, value: f64) -> Option<u64> {
        let nan = self.narrow.sign_bit();
        if value.is_nan() {
            return Some(nan);
        }
        let code = Self { wide: FloatFormat::F64, ..*self }.encode_usual(value.to_bits())?;
        Some(if code == nan { 0 } else { code })
    }

    /// Rounds to the nearest power of two, with ties upward.
    fn encode_power_of_two(&self, value: f64) -> Option<u64> {
        let largest = self.narrow.largest();
        if value.is_nan() {
            return Some(largest + 1);
        }
        if value <= 0.0 {
            return self.saturates.then_some(0);
        }
        let code = ((value.to_bits() + (1 << 51)) >> 52).saturating_sub(POWER_REBIAS);
        (code <= largest || self.saturates).then(|| code.min(largest))
    }

    #[inline]
    fn encode_usual(&self, pattern: u64) -> Option<u64> {
        let Self { wide, narrow, .. } = self;
        let magnitude = pattern & (wide.sign_bit() - 1);
        let sign = if pattern == magnitude { 0 } else { narrow.sign_bit() };
        let code = if magnitude > wide.top_exponent() {
            self.encode_nan(magnitude)?
        } else if magnitude == wide.top_exponent() && narrow.specials == Specials::Ieee {
            narrow.top_exponent()
        } else {
            let code = self.round(magnitude);
            (code <= narrow.largest() || self.saturates).then(|| code.min(narrow.largest()))?
        };
        Some(sign | code)
    }

    #[inline]
    fn decode_usual(&self, code: u64) -> u64 {
        let Self { wide, narrow, .. } = self;
        let magnitude = code & (narrow.sign_bit() - 1);
        let sign = if code == magnitude { 0 } else { wide.sign_bit() };
        let aligned = magnitude << self.dropped_bits();
        if magnitude > narrow.largest() {
            return sign | wide.top_exponent() | aligned;
        }
        if magnitude == 0 {
            return sign;
        }
        // Normalise a subnormal: shift it up until it has a leading one, or until it reaches the
        // wide format's lowest exponent.
        let lift = aligned.leading_zeros().saturating_sub(63 - wide.mantissa_bits);
        let lift = u64::from(lift).min(self.rebias());
        sign | ((aligned << lift) + ((self.rebias() - lift) << wide.mantissa_bits))
    }

    #[inline]
    fn dropped_bits(&self) -> u32 {
        self.wide.mantissa_bits - self.narrow.mantissa_bits
    }

    /// The difference between the two exponent biases.
    #[inline]
    fn rebias(&self) -> u64 {
        (self.wide.bias() - self.narrow.bias()) as u64
    }

    /// Rounds a magnitude to the narrow format, without checking for overflow. If rounding carries
    /// out of the mantissa, the carry raises the exponent, which is the right result.
    #[inline]
    fn round(&self, magnitude: u64) -> u64 {
        let exponent = (magnitude >> self.wide.mantissa_bits).max(1);
        let removed = self.rebias().min(exponent - 1);
        let rebiased = magnitude - (removed << self.wide.mantissa_bits);
        let shift = (u64::from(self.dropped_bits()) + self.rebias() - removed).min(63) as u32;
        let odd = (rebiased >> shift) & 1;
        (rebiased + ((low_mask(shift) + odd) >> 1)) >> shift
    }

    /// Narrows a NaN, keeping the top bits of its payload. If those are all zeros, the quiet bit is
    /// set so that the code is not an infinity.
    #[inline]
    fn encode_nan(&self, magnitude: u64) -> Option<u64> {
        let narrow = self.narrow;
        let payload = (magnitude >> self.dropped_bits()) & low_mask(narrow.mantissa_bits);
        match narrow.specials {
            Specials::Ieee if payload != 0 => Some(narrow.top_exponent() | payload),
            Specials::Ieee if narrow.mantissa_bits > 0 => {
                Some(narrow.top_exponent() | narrow.quiet_bit())
            }
            Specials::OneNan => Some(narrow.sign_bit() - 1),
            _ => None,
        }
    }
}

/// The value of a float element's bit pattern.
#[inline]
pub(crate) fn to_f64(format: FloatFormat, pattern: u64) -> f64 {
    match format.width() {
        64 => f64::from_bits(pattern),
        32 => f32::from_bits(pattern as u32).into(),
        _ => f64::from_bits(Narrowing::from_f64(format).decode_usual(pattern)),
    }
}

/// The pattern of the float element nearest to `value`, if that is finite.
#[inline]
pub(crate) fn from_f64(format: FloatFormat, value: f64) -> Option<u64> {
    match format.width() {
        _ if !value.is_finite() => None,
        64 => Some(value.to_bits()),
        32 => Some(value as f32).filter(|near| near.is_finite()).map(|near| near.to_bits().into()),
        _ => Narrowing::from_f64(format).encode_usual(value.to_bits()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// From `f32` to `e5m2`, whose exponent has a bias of 15.
    const E5M2: Narrowing = Narrowing {
        wide: FloatFormat::ieee(8, 23),
        narrow: FloatFormat::ieee(5, 2),
        saturates: false,
    };

    fn encode(narrowing: Narrowing, value: f32) -> Option<u64> {
        narrowing.encode(value.to_bits().into())
    }

    #[test]
    fn a_tie_rounds_to_the_even_code_and_may_carry_into_the_exponent() {
        assert_eq!(encode(E5M2, 1.125), Some(15 << 2));
        assert_eq!(encode(E5M2, 1.375), Some(15 << 2 | 0b10));
        assert_eq!(encode(E5M2, 1.875), Some(16 << 2));
    }

    #[test]
    fn subnormal_codes_count_multiples_of_the_smallest_value() {
        let smallest = 1.0 / 65_536.0;
        let codes = [0.5, 1.0, 1.5, 3.0].map(|multiple| encode(E5M2, multiple * smallest));
        assert_eq!(codes, [0, 1, 2, 3].map(Some));
        assert_eq!(f32::from_bits(E5M2.decode(3) as u32), 3.0 * smallest);
    }

    #[test]
    fn a_value_that_rounds_past_the_largest_fails_or_saturates() {
        // The largest value is 57,344, and 61,440 is midway from there to 2^16.
        let largest = Some(30 << 2 | 0b11);
        assert_eq!(encode(E5M2, 61_439.0), largest);
        assert_eq!(encode(E5M2, 61_440.0), None);
        assert_eq!(encode(Narrowing { saturates: true, ..E5M2 }, 61_440.0), largest);
    }

    #[test]
    fn a_nan_whose_payload_is_cut_off_stays_a_nan() {
        assert_eq!(E5M2.encode(0x7f80_0001), Some(31 << 2 | 0b10));
    }
}
