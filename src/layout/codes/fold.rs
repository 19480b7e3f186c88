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

#[cfg(test)]
mod tests {
    use super::*;

    fn fold_byte(fold: Fold, value: i8) -> u64 {
        FieldFold::new(fold, 8).fold(value.cast_unsigned().into())
    }

    #[test]
    fn zigzag_puts_each_negative_value_before_the_positive_one() {
        let numbers = [0, -1, 1, -2, 127, -128].map(|value| fold_byte(Fold::Zigzag, value));
        assert_eq!(numbers, [0, 1, 2, 3, 254, 255]);
    }

    #[test]
    fn h264_puts_each_positive_value_first_and_so_leaves_one_number_unused() {
        let numbers = [0, 1, -1, 2, 127, -127, -128].map(|value| fold_byte(Fold::H264, value));
        assert_eq!(numbers, [0, 1, 2, 3, 253, 254, 256]);
        // 255 stands for 128, which the field cannot hold.
        let fits = |number| FieldFold::new(Fold::H264, 8).unfold(number).1;
        assert_eq!([254, 255, 256, 257].map(fits), [true, false, true, false]);
    }

    #[test]
    fn h264_folds_the_lowest_i64_to_a_number_of_65_bits() {
        let field_fold = FieldFold::new(Fold::H264, 64);
        assert_eq!(field_fold.widen(field_fold.fold(i64::MIN.cast_unsigned())), 1 << 64);
        assert_eq!(field_fold.narrow(1 << 64), Some(u64::MAX));
        assert_eq!(field_fold.narrow((1 << 64) - 1), None);
    }
}
