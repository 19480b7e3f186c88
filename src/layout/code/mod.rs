//! Variable-length codes: `FIELD/riceK`, `FIELD/egK`, `FIELD/seK` and `FIELD/huffman`.
//!
//! A field's bits are folded to a number that is small when its value is near zero, and that
//! number is written in the code.

pub(crate) mod fold;
mod lengths;
pub(crate) mod lookup;
pub(crate) mod prefix;

use super::field::Field;
use super::masks::low_mask;
use super::number::Number;
use crate::{ElementType, Error, Layout, PrefixCode, Result};

/// The longest run of zeros in a Rice code.
pub(crate) const MAX_RICE_RUN: u64 = 1 << 24;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Code {
    Rice(u32),
    ExpGolomb(u32),
    /// Exp-Golomb, with H.264's fold.
    SignedExpGolomb(u32),
    /// A prefix code, once it has been given.
    Prefix(Option<PrefixCode>),
}

impl Code {
    fn fault(&self, field: Field) -> Option<&'static str> {
        match *self {
            _ if matches!(field, Field::Adaptive(_)) => Some("an adaptive layout takes no code"),
            Self::SignedExpGolomb(_) if !is_signed(field) => {
                Some("`se` is for signed fields, as in `i32/se0`; unsigned ones take `eg`")
            }
            Self::Rice(order) | Self::ExpGolomb(order) | Self::SignedExpGolomb(order) => {
                let reason =
                    "a code's order is under 32, or under its field's width, as in `i16/rice4`";
                (order >= field.width().max(32)).then_some(reason)
            }
            Self::Prefix(_) if field.width() > prefix::SYMBOL_BITS => {
                Some("`huffman` takes a field of at most 16 bits, as in `q9/huffman`")
            }
            Self::Prefix(Some(ref code))
                if code.symbols().any(|symbol| symbol >> field.width() != 0) =>
            {
                Some("the prefix code has a symbol that is too large for the field")
            }
            Self::Prefix(_) => None,
        }
    }

    /// The longest code of any number that `field` folds to.
    pub(super) fn max_bits(&self, field: Field) -> u64 {
        let largest = u128::from(low_mask(field.width()));
        match *self {
            Self::Rice(order) => {
                Scheme::Rice(order).length(largest.min(u128::from(MAX_RICE_RUN) << order))
            }
            Self::ExpGolomb(order) => Scheme::ExpGolomb(order).length(largest),
            Self::SignedExpGolomb(order) => Scheme::ExpGolomb(order).length(largest + 1),
            Self::Prefix(ref code) => {
                code.as_ref().map_or(prefix::MAX_LENGTH, PrefixCode::max_length).into()
            }
        }
    }
}

fn is_signed(field: Field) -> bool {
    matches!(field, Field::Number(Number { signed: true, .. }))
}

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

/// How a number becomes bits.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Scheme<'a> {
    Rice(u32),
    ExpGolomb(u32),
    Prefix(&'a PrefixCode),
}

impl Scheme<'_> {
    /// The bits of the code for a number that has one.
    #[inline]
    pub(crate) fn length(self, number: u128) -> u64 {
        match self {
            Self::Rice(order) => (number >> order) as u64 + 1 + u64::from(order),
            Self::ExpGolomb(order) => (2 * (number + (1 << order)).ilog2() - order + 1).into(),
            Self::Prefix(code) => code.codeword(number as usize).length.into(),
        }
    }
}

/// A field in a code, ready for use.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Coded<'a> {
    pub field: Field,
    pub fold: Fold,
    pub scheme: Scheme<'a>,
}

/// Why a value could not be written or read. Each is an [`Error`] at its index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    DoesNotFit,
    TooLong,
    NoCode,
    Invalid,
    EndsInside,
}

impl Fault {
    pub(crate) fn at(self, index: u64) -> Error {
        match self {
            Self::DoesNotFit => Error::ValueDoesNotFit { index },
            Self::TooLong => Error::CodeTooLong { index },
            Self::NoCode => Error::NoCodeword { index },
            Self::Invalid => Error::InvalidCode { index },
            Self::EndsInside => Error::EndsInsideCode { index },
        }
    }
}

impl Layout {
    /// `/riceK`: the number shifted down by `order` as that many zeros, a one, and its low bits.
    /// The zeros may be up to 2^24.
    ///
    /// ```
    /// let layout = warpbits::Layout::unsigned(8)?.with_rice(2)?.with_order(warpbits::Order::Msb);
    /// assert_eq!(warpbits::pack(&[9u8, 3], &layout)?.as_bytes(), [0b00101_111]);
    /// # Ok::<(), warpbits::Error>(())
    /// ```
    pub fn with_rice(self, order: u32) -> Result<Self> {
        self.in_code(Code::Rice(order))
    }

    /// `/egK`: Exp-Golomb of any order. Order 0 is H.264's `ue(v)`.
    pub fn with_exp_golomb(self, order: u32) -> Result<Self> {
        self.in_code(Code::ExpGolomb(order))
    }

    /// `/seK`: Exp-Golomb of a signed field, folded as in H.264's `se(v)`.
    pub fn with_signed_exp_golomb(self, order: u32) -> Result<Self> {
        self.in_code(Code::SignedExpGolomb(order))
    }

    /// A bare `/huffman`, which cannot be used until it is given [a code](Self::with_prefix_code).
    pub fn with_huffman(self) -> Result<Self> {
        self.in_code(Code::Prefix(None))
    }

    /// `/huffman` with any prefix code. Its symbols are the field's bits, zigzag-folded if the
    /// field is signed: those that [`histogram`](crate::histogram) counts.
    pub fn with_prefix_code(self, code: PrefixCode) -> Result<Self> {
        self.in_code(Code::Prefix(Some(code)))
    }

    /// The same field at its own width, in no code.
    #[must_use]
    pub fn without_code(self) -> Self {
        Self { code: None, ..self }
    }

    /// Whether its field is in a variable-length code.
    pub fn has_code(&self) -> bool {
        self.code.is_some()
    }

    /// Whether it is a bare `/huffman`.
    pub fn needs_prefix_code(&self) -> bool {
        self.code == Some(Code::Prefix(None))
    }

    /// The code that `/huffman` was given.
    pub fn prefix_code(&self) -> Option<&PrefixCode> {
        let Some(Code::Prefix(code)) = &self.code else { return None };
        code.as_ref()
    }

    pub(super) fn in_code(self, code: Code) -> Result<Self> {
        let alone = "a field in a code stands alone: pack each column as an array of its own";
        let fault = self.only_field().map_or(Some(alone), |field| code.fault(field));
        let layout = Self { code: Some(code), ..self };
        match fault {
            Some(reason) => Err(Error::invalid_layout(layout, reason)),
            None => Ok(layout),
        }
    }

    /// The field and its code, if it has one.
    pub(crate) fn coded(&self, element: ElementType) -> Result<Option<Coded<'_>>> {
        let (Some(code), Some(field)) = (&self.code, self.only_field()) else { return Ok(None) };
        field.check_element(element)?;
        let fold = if is_signed(field) { Fold::Zigzag } else { Fold::None };
        let (fold, scheme) = match *code {
            Code::Rice(order) => (fold, Scheme::Rice(order)),
            Code::ExpGolomb(order) => (fold, Scheme::ExpGolomb(order)),
            Code::SignedExpGolomb(order) => (Fold::H264, Scheme::ExpGolomb(order)),
            Code::Prefix(Some(ref code)) => (fold, Scheme::Prefix(code)),
            Code::Prefix(None) => {
                let reason = "a stream has nowhere to keep the table: give the layout a prefix code, \
                              or use a code with none, as in `i16/rice4`";
                return Err(Error::invalid_layout(self, reason));
            }
        };
        Ok(Some(Coded { field, fold, scheme }))
    }

    /// The field whose symbols a histogram counts, and its fold.
    pub(crate) fn symbol_field(&self, element: ElementType) -> Result<(Field, Fold)> {
        let field = self.clone().with_huffman()?.fields[0];
        field.check_element(element)?;
        Ok((field, if is_signed(field) { Fold::Zigzag } else { Fold::None }))
    }
}
