//! Folding a field's bits into the unsigned number that is coded, and back. A fold interleaves
//! positive and negative values, so that values near zero get small numbers and short codes.
//!
//! H.264's fold takes `i64::MIN` to 2^64, which does not fit a `u64`. Here `u64::MAX` stands for
//! that number. It is free for the purpose, because only 2^63 would fold to it, and no `i64` is
//! that large.

use crate::layout::bits::low_mask;
use crate::layout::fields::field::Field;

/// How a field's bits become a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fold {
    /// The bits are the number, unchanged.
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

    /// The number for a field's bits.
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

    /// The true value of a folded number. It differs only where `u64::MAX` stands for 2^64.
    #[inline(always)]
    pub(crate) fn widen(self, number: u64) -> u128 {
        u128::from(number) + u128::from(self.fold == Fold::H264 && number == u64::MAX)
    }

    /// Undoes [`fold`](Self::fold). Returns the field's bits, and whether the field can hold the
    /// number.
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

    /// Undoes [`widen`](Self::widen), or returns `None` if no `u64` widens to `full`.
    pub(crate) fn narrow(self, full: u128) -> Option<u64> {
        let number = u64::try_from(full).unwrap_or(u64::MAX);
        (self.widen(number) == full).then_some(number)
    }
}
