//! A field's bits to the number that is coded, and back.
//!
//! H.264's fold takes the lowest 64-bit value to 2^64. Here `u64::MAX` stands for that, since the
//! value that would fold to it is one past the highest.

use crate::layout::bits::low_mask;
use crate::layout::fields::field::Field;

/// How a field's bits become a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fold {
    /// They are the number.
    None,
    /// 0, -1, 1, -2 become 0, 1, 2, 3.
    Zigzag,
    /// 0, 1, -1, 2 become 0, 1, 2, 3.
    H264,
}

impl Fold {
    /// The fold that `field` has in every code but `se`.
    pub(super) fn of(field: Field) -> Self {
        if field.is_signed() { Self::Zigzag } else { Self::None }
    }
}

/// A fold for fields of one width.
#[derive(Clone, Copy)]
pub(crate) struct FieldFold {
    fold: Fold,
    mask: u64,
}

impl FieldFold {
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
    pub(crate) fn widen(self, number: u64) -> u128 {
        u128::from(number) + u128::from(self.fold == Fold::H264 && number == u64::MAX)
    }

    /// Undoes [`fold`](Self::fold), and tells whether the field can hold the number.
    #[inline(always)]
    pub(crate) fn unfold(self, number: u64) -> (u64, bool) {
        let unzigzag = number >> 1 ^ (number & 1).wrapping_neg();
        let (bits, fits) = match self.fold {
            Fold::None => (number, number <= self.mask),
            Fold::Zigzag => (unzigzag, number <= self.mask),
            Fold::H264 => {
                let bits = unzigzag.wrapping_neg();
                (bits, self.fold(bits & self.mask) == number)
            }
        };
        (bits & self.mask, fits)
    }

    /// Undoes [`in_full`](Self::in_full), if it can give that number.
    pub(crate) fn narrow(self, full: u128) -> Option<u64> {
        let number = u64::try_from(full).unwrap_or(u64::MAX);
        (self.widen(number) == full).then_some(number)
    }
}
