//! Binary float formats: those of the elements, and those of `eXmY` fields.

use std::fmt;

use crate::layout::bits::low_mask;

/// Which special values a format has. The first three kinds differ only in their codes with the
/// highest exponent, and `kernels/warpbits/detail/narrowing.cuh` mirrors them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Specials {
    /// As in IEEE 754, a zero mantissa is infinity and any other is NaN.
    Ieee,
    /// A mantissa of all ones is NaN, and the others are finite numbers.
    OneNan,
    /// All of them are finite numbers.
    None,
    /// `fnuz`: they are all finite too, but the code of minus zero is the one NaN, and the bias is
    /// one more than usual.
    UnsignedZero,
    /// `e8m0fnu`: there is no sign and no zero. Each code is a power of two, and the last is NaN.
    PowersOfTwo,
}

/// A sign, an exponent whose usual bias is `2^(exponent_bits - 1) - 1`, and a mantissa.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FloatFormat {
    pub exponent_bits: u32,
    pub mantissa_bits: u32,
    pub specials: Specials,
}

impl FloatFormat {
    pub(crate) const F32: Self = Self::ieee(8, 23);
    pub(crate) const F64: Self = Self::ieee(11, 52);
    pub(crate) const POWERS_OF_TWO: Self =
        Self { exponent_bits: 8, mantissa_bits: 0, specials: Specials::PowersOfTwo };

    pub(crate) const fn ieee(exponent_bits: u32, mantissa_bits: u32) -> Self {
        Self { exponent_bits, mantissa_bits, specials: Specials::Ieee }
    }

    /// The `fn` format with these sizes, which has no infinities. Only four sizes have one.
    pub(crate) fn finite(exponent_bits: u32, mantissa_bits: u32) -> Option<Self> {
        let specials = match (exponent_bits, mantissa_bits) {
            (4, 3) => Specials::OneNan,
            (3, 2) | (2, 3) | (2, 1) => Specials::None,
            _ => return None,
        };
        Some(Self { exponent_bits, mantissa_bits, specials })
    }

    /// The `fnuz` format with these sizes. Only two sizes have one.
    pub(crate) fn unsigned_zero(exponent_bits: u32, mantissa_bits: u32) -> Option<Self> {
        matches!((exponent_bits, mantissa_bits), (4, 3) | (5, 2)).then_some(Self {
            exponent_bits,
            mantissa_bits,
            specials: Specials::UnsignedZero,
        })
    }

    #[inline]
    pub(crate) const fn width(self) -> u32 {
        !matches!(self.specials, Specials::PowersOfTwo) as u32
            + self.exponent_bits
            + self.mantissa_bits
    }

    #[inline]
    pub(crate) const fn bias(self) -> i32 {
        (1 << (self.exponent_bits - 1)) - !matches!(self.specials, Specials::UnsignedZero) as i32
    }

    /// The bit above the exponent. A format with no sign never sets it.
    #[inline]
    pub(crate) const fn sign_bit(self) -> u64 {
        1 << (self.exponent_bits + self.mantissa_bits)
    }

    /// The code with the highest exponent and a zero mantissa. In an IEEE format it is infinity.
    #[inline]
    pub(crate) fn top_exponent(self) -> u64 {
        low_mask(self.exponent_bits) << self.mantissa_bits
    }

    /// The mantissa's top bit, which marks a quiet NaN. It is zero if the mantissa has no bits.
    #[inline]
    pub(crate) const fn quiet_bit(self) -> u64 {
        1 << self.mantissa_bits >> 1
    }

    /// The code of the largest finite value.
    #[inline]
    pub(crate) fn largest(self) -> u64 {
        match self.specials {
            Specials::Ieee => self.top_exponent() - 1,
            Specials::OneNan | Specials::PowersOfTwo => self.sign_bit() - 2,
            Specials::None | Specials::UnsignedZero => self.sign_bit() - 1,
        }
    }
}

impl fmt::Display for FloatFormat {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let suffix = match self.specials {
            Specials::Ieee => "",
            Specials::OneNan | Specials::None => "fn",
            Specials::UnsignedZero => "fnuz",
            Specials::PowersOfTwo => "fnu",
        };
        write!(formatter, "e{}m{}{suffix}", self.exponent_bits, self.mantissa_bits)
    }
}
