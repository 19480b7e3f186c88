//! Integer and bit-pattern fields reduced to a few constants, so that the CPU and the GPU convert
//! every such field with the same branch-free steps.

use super::field::Field;
use super::number::Number;
use crate::ElementType;
use crate::layout::bits::low_mask;
use crate::layout::element::Class;

/// The constants that convert between an element's bit pattern and an integer or `bitsN` field. All
/// arithmetic wraps at the element's size. `kernels/library/fields/integer.cuh` mirrors this
/// struct.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Masks {
    pub width: u32,
    /// The element bit that holds the field's low bit.
    pub shift: u32,
    /// A pattern fits the field when `(pattern + bias) & misfit` is zero.
    pub bias: u64,
    pub misfit: u64,
    /// The field's sign bit, or zero if it is unsigned. `(code ^ sign) - sign` sign-extends a code.
    pub sign: u64,
    /// If a decoded pattern has any of these bits set, the element cannot hold the value.
    pub unrepresentable: u64,
}

impl Masks {
    /// Works out the constants for `field`, which must suit `element`.
    #[inline]
    pub(crate) fn new(field: Field, element: ElementType) -> Self {
        let width = field.width();
        let all = low_mask(element.bits());
        let top = all ^ (all >> 1);
        let mask = low_mask(width);
        let sign = mask ^ (mask >> 1);
        let plain = Self { width, shift: 0, bias: 0, misfit: 0, sign: 0, unrepresentable: 0 };
        let signed = match field {
            Field::Number(number) => number.signed,
            Field::Bits { width: 1.., low_bit } => {
                return Self { shift: low_bit.unwrap_or(element.bits() - width), ..plain };
            }
            _ => return plain,
        };
        match (signed, element.class() == Class::Signed) {
            (false, true) => Self { misfit: (all & !mask) | top, unrepresentable: top, ..plain },
            (false, false) => Self { misfit: all & !mask, ..plain },
            (true, true) => Self { bias: sign, misfit: all & !mask, sign, ..plain },
            (true, false) => {
                Self { misfit: all & !(mask >> 1), sign, unrepresentable: top, ..plain }
            }
        }
    }

    /// The field for an element's bit pattern, if the value fits.
    #[inline]
    pub(crate) fn encode(&self, pattern: u64) -> Option<u64> {
        let fits = pattern.wrapping_add(self.bias) & self.misfit == 0;
        fits.then_some((pattern >> self.shift) & low_mask(self.width))
    }

    /// The bit pattern for a field, if the element can hold it. The caller must drop any bits above
    /// the element's size.
    #[inline]
    pub(crate) fn decode(&self, code: u64) -> Option<u64> {
        let pattern = (code ^ self.sign).wrapping_sub(self.sign) << self.shift;
        (pattern & self.unrepresentable == 0).then_some(pattern)
    }
}

/// Moves an integer element to the nearest value that its field holds.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Clamp {
    /// The element's sign bit, or zero. With it flipped, patterns sort as their values do.
    pub flip: u64,
    /// The field's lowest and highest values, as patterns with that bit flipped.
    pub lowest: u64,
    pub highest: u64,
}

impl Clamp {
    pub(crate) fn new(number: Number, element: ElementType) -> Self {
        let all = low_mask(element.bits());
        let flip = if element.class() == Class::Signed { all ^ (all >> 1) } else { 0 };
        let flipped = |&code: &i128| (code + i128::from(flip)).clamp(0, all.into()) as u64;
        let codes = number.codes();
        Self { flip, lowest: flipped(codes.start()), highest: flipped(codes.end()) }
    }

    #[inline]
    pub(crate) fn apply(&self, pattern: u64) -> u64 {
        (pattern ^ self.flip).max(self.lowest).min(self.highest) ^ self.flip
    }
}
