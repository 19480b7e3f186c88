//! A field's bits to the number that is coded, and back.
//!
//! H.264's fold takes the lowest 64-bit value to 2^64. Here `u64::MAX` stands for that, since the
//! value that would fold to it is one past the highest.

use super::Fold;
use crate::layout::masks::low_mask;

#[derive(Clone, Copy)]
pub(crate) struct Folder {
    fold: Fold,
    mask: u64,
}

impl Folder {
    pub(crate) fn new(fold: Fold, width: u32) -> Self {
        Self { fold, mask: low_mask(width) }
    }

    #[inline(always)]
    fn sign(self) -> u64 {
        self.mask ^ self.mask >> 1
    }

    #[inline(always)]
    pub(crate) fn fold(self, bits: u64) -> u64 {
        let zigzag = |value: u64| value << 1 ^ (value.cast_signed() >> 63).cast_unsigned();
        let value = (bits ^ self.sign()).wrapping_sub(self.sign());
        match self.fold {
            Fold::None => bits,
            Fold::Zigzag => zigzag(value),
            Fold::H264 => zigzag(value.wrapping_neg()),
        }
    }

    /// The number in full.
    #[inline(always)]
    pub(crate) fn in_full(self, number: u64) -> u128 {
        u128::from(number) + u128::from(self.fold == Fold::H264 && number == u64::MAX)
    }

    /// The field's bits, if it can hold the number.
    #[inline(always)]
    pub(crate) fn unfold(self, number: u128) -> Option<u64> {
        let (half, odd) = ((number >> 1) as u64, (number as u64 & 1).wrapping_neg());
        let largest = u128::from(self.mask);
        let (bits, fits) = match self.fold {
            Fold::None => (number as u64, number <= largest),
            Fold::Zigzag => (half ^ odd, number <= largest),
            Fold::H264 if largest == 0 => (0, number == 0),
            Fold::H264 => ((half ^ odd).wrapping_neg(), number < largest || number == largest + 1),
        };
        fits.then_some(bits & self.mask)
    }
}
