//! What the compact format needs to know about the bit patterns of one element type.
//! `kernels/library/compact/element.cuh` mirrors this.

use crate::ElementType;
use crate::layout::adaptive::float::{Float, with_float};
use crate::layout::bits::low_mask;
use crate::layout::element::Class;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Element {
    pub kind: ElementType,
    pub bits: u32,
    /// For an integer, all its bits but the top one count as its mantissa, and it has no exponent.
    pub mantissa_bits: u32,
}

impl Element {
    pub(crate) fn new(kind: ElementType) -> Self {
        let bits = kind.bits();
        let mantissa_bits = kind.float_format().map_or(bits - 1, |format| format.mantissa_bits);
        Self { kind, bits, mantissa_bits }
    }

    pub(crate) fn is_float(self) -> bool {
        self.exponent_bits() > 0
    }

    pub(crate) fn exponent_bits(self) -> u32 {
        self.bits - 1 - self.mantissa_bits
    }

    pub(crate) fn sign_bit(self) -> u64 {
        1 << (self.bits - 1)
    }

    /// The biased exponent of a float.
    pub(crate) fn exponent(self, pattern: u64) -> u32 {
        ((pattern & !self.sign_bit()) >> self.mantissa_bits) as u32
    }

    pub(crate) fn is_finite(self, pattern: u64) -> bool {
        !self.is_float() || u64::from(self.exponent(pattern)) != low_mask(self.exponent_bits())
    }

    /// A value's *key* is a signed integer with the same order. Minus zero is -1, and an unsigned integer
    /// has half its range taken off.
    pub(crate) fn key(self, pattern: u64) -> i64 {
        let spare = 64 - self.bits;
        (self.flipped(pattern) << spare).cast_signed() >> spare
    }

    /// The inverse of [`key`](Self::key).
    pub(crate) fn pattern(self, key: i64) -> u64 {
        self.flipped(key.cast_unsigned() & low_mask(self.bits))
    }

    fn flipped(self, bits: u64) -> u64 {
        match self.kind.class() {
            Class::Unsigned => bits ^ self.sign_bit(),
            Class::Float if bits & self.sign_bit() != 0 => bits ^ (self.sign_bit() - 1),
            _ => bits,
        }
    }

    /// A float's value, or an integer's key, for measuring distances.
    pub(crate) fn position(self, key: i64) -> f64 {
        if !self.is_float() {
            return key as f64;
        }
        with_float!(self.kind, F => Into::<f64>::into(F::number(self.pattern(key))))
    }
}
