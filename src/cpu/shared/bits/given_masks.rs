//! Converting a value to a field whose width is given with it, and back, with no branch.

use crate::ElementType;
use crate::cpu::shared::simd::lanes::Lane;
use crate::layout::bits::low_mask;
use crate::layout::element::Class;

/// The constants that convert one element type to a field of any given width. Unsigned, signed and
/// float elements all take the same steps, and these masks turn off the steps that do not apply.
#[derive(Clone, Copy)]
pub(crate) struct GivenMasks {
    pub element_bits: u32,
    /// All ones for signed integers, and otherwise zero.
    pub signed: u64,
    /// All ones for floats, whose fields are their top bits, and otherwise zero.
    pub float: u32,
}

impl GivenMasks {
    pub(crate) fn new(element: ElementType) -> Self {
        Self {
            element_bits: element.bits(),
            signed: Lane::flag(element.class() == Class::Signed),
            float: Lane::flag(element.class() == Class::Float),
        }
    }

    /// Returns the field, and a word that is not zero if the value does not fit.
    #[inline(always)]
    pub(crate) fn encode(self, pattern: u64, width: u32) -> (u64, u64) {
        let (mask, sign, shift) = self.masks(width);
        let value = pattern.wrapping_shr(shift) & (mask | !u64::flag(self.float != 0));
        (value & mask, value.wrapping_add(sign) & !mask & low_mask(self.element_bits))
    }

    #[inline(always)]
    pub(super) fn decode(self, code: u64, width: u32) -> u64 {
        let (_, sign, shift) = self.masks(width);
        (code ^ sign).wrapping_sub(sign).wrapping_shl(shift)
    }

    /// Returns the field's mask, its sign bit if it is signed, and its shift within a float's
    /// pattern.
    #[inline(always)]
    fn masks(self, width: u32) -> (u64, u64, u32) {
        let mask = low_mask(width);
        (mask, (mask ^ mask >> 1) & self.signed, self.element_bits.wrapping_sub(width) & self.float)
    }
}
