//! Variable-length codes: `FIELD/riceK`, `FIELD/egK`, `FIELD/seK` and `FIELD/huffman`.
//!
//! A field's bits are folded to a number that is small when its value is near zero, and that
//! number is written in the code.

pub(crate) mod codeword;
mod device_table;
pub(crate) mod fold;
mod lengths;
pub(crate) mod lookup;
pub(crate) mod prefix;

use super::Encoding;
use super::bits::low_mask;
use super::fields::conversion::Conversion;
use super::fields::field::Field;
use super::options::Options;
use crate::{ElementType, Error, Layout, Order, PrefixCode, Result};
use fold::{FieldFold, Fold};

/// The most zeros that a Rice code may start with.
pub(crate) const MAX_RICE_ZEROS: u64 = 1 << 24;

/// The variable-length code that a layout names. The numbers are the codes' orders.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Code {
    Rice(u32),
    ExpGolomb(u32),
    /// Exp-Golomb, with H.264's fold.
    SignedExpGolomb(u32),
    /// A prefix code. It is `None` for a bare `/huffman`, which still needs its table.
    Prefix(Option<PrefixCode>),
}

impl Code {
    /// Why `field` cannot be written in this code, if it cannot.
    fn invalid_reason(&self, field: Field) -> Option<&'static str> {
        match *self {
            Self::SignedExpGolomb(_) if !field.is_signed() => {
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
}

/// The parameters of a layout in the codes format.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct CodedField {
    pub field: Field,
    pub code: Code,
}

impl CodedField {
    /// Checks that the field suits `element` and that a prefix code has its table, and returns what
    /// encoders and decoders work from.
    pub(crate) fn for_element(&self, element: ElementType, options: Options) -> Result<Coded<'_>> {
        let (field, fold) = (self.field, Fold::of(self.field));
        field.check_element(element)?;
        let (fold, scheme) = match self.code {
            Code::Rice(order) => (fold, Scheme::Rice(order)),
            Code::ExpGolomb(order) => (fold, Scheme::ExpGolomb(order)),
            Code::SignedExpGolomb(order) => (Fold::H264, Scheme::ExpGolomb(order)),
            Code::Prefix(Some(ref code)) => (fold, Scheme::Prefix(code)),
            Code::Prefix(None) => {
                let reason = "a stream has nowhere to keep the table: give the layout a prefix \
                              code, or use a code with none, as in `i16/rice4`";
                return Err(Error::invalid_layout(self, reason));
            }
        };
        Ok(Coded { symbols: Symbols { element, field, fold, options }, scheme })
    }

    /// The length of the longest code that any value can have.
    pub(super) fn max_bits(&self) -> u64 {
        let largest = u128::from(low_mask(self.field.width()));
        match self.code {
            Code::Rice(order) => {
                Scheme::Rice(order).length(largest.min(u128::from(MAX_RICE_ZEROS) << order))
            }
            Code::ExpGolomb(order) => Scheme::ExpGolomb(order).length(largest),
            Code::SignedExpGolomb(order) => Scheme::ExpGolomb(order).length(largest + 1),
            Code::Prefix(ref code) => {
                code.as_ref().map_or(codeword::MAX_LENGTH, PrefixCode::max_length).into()
            }
        }
    }
}

/// How a folded number becomes bits. Unlike [`Code`], it leaves out the fold and always has its
/// table.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Scheme<'a> {
    Rice(u32),
    ExpGolomb(u32),
    Prefix(&'a PrefixCode),
}

impl Scheme<'_> {
    /// The length in bits of the code for `number`, which must have one.
    #[inline]
    pub(crate) fn length(self, number: u128) -> u64 {
        match self {
            Self::Rice(order) => (number >> order) as u64 + 1 + u64::from(order),
            Self::ExpGolomb(order) => (2 * (number + (1 << order)).ilog2() - order + 1).into(),
            Self::Prefix(code) => code.codeword(number as usize).length.into(),
        }
    }
}

/// How elements of one type become the numbers that are coded or counted.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Symbols {
    pub element: ElementType,
    pub field: Field,
    pub fold: Fold,
    pub options: Options,
}

impl Symbols {
    pub(crate) fn conversion(self) -> Conversion {
        Conversion::new(self.field, self.element, self.options)
    }

    pub(crate) fn folder(self) -> FieldFold {
        FieldFold::new(self.fold, self.field.width())
    }
}

/// A layout in the codes format that has been checked against one element type.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Coded<'a> {
    pub symbols: Symbols,
    pub scheme: Scheme<'a>,
}

impl Coded<'_> {
    pub(crate) fn order(self) -> Order {
        self.symbols.options.order
    }
}

/// Why a value could not be written or read. [`at`](Self::at) adds the value's index, to make an
/// [`Error`].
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
    /// `/riceK`: writes the field in a Rice code. The code for `n` is `n >> order` zeros, a one,
    /// and then the low `order` bits of `n`. There may be up to 2^24 zeros.
    ///
    /// ```
    /// let layout = warpbits::Layout::unsigned(8)?.with_rice(2)?.with_order(warpbits::Order::Msb);
    /// assert_eq!(warpbits::pack(&[9u8, 3], &layout)?.as_bytes(), [0b00101_111]);
    /// # Ok::<(), warpbits::Error>(())
    /// ```
    pub fn with_rice(self, order: u32) -> Result<Self> {
        self.in_code(Code::Rice(order))
    }

    /// `/egK`: writes the field in an Exp-Golomb code. Order 0 is H.264's `ue(v)`.
    pub fn with_exp_golomb(self, order: u32) -> Result<Self> {
        self.in_code(Code::ExpGolomb(order))
    }

    /// `/seK`: writes a signed field in an Exp-Golomb code, folded as in H.264's `se(v)`.
    pub fn with_signed_exp_golomb(self, order: u32) -> Result<Self> {
        self.in_code(Code::SignedExpGolomb(order))
    }

    /// A bare `/huffman`, which cannot be used until it is given [a code](Self::with_prefix_code).
    pub fn with_huffman(self) -> Result<Self> {
        self.in_code(Code::Prefix(None))
    }

    /// `/huffman`: writes the field in the given prefix code. A symbol is the field's bits,
    /// zigzag-folded if the field is signed. These are the symbols that
    /// [`histogram`](crate::histogram) counts.
    pub fn with_prefix_code(self, code: PrefixCode) -> Result<Self> {
        self.in_code(Code::Prefix(Some(code)))
    }

    /// Removes any variable-length code, which leaves the same field at its fixed width.
    #[must_use]
    pub fn without_code(self) -> Self {
        let Encoding::Codes(coded) = &self.encoding else { return self };
        Self { encoding: Encoding::Fixed(vec![coded.field]), ..self }
    }

    /// Whether its field is in a variable-length code.
    pub fn has_code(&self) -> bool {
        self.code().is_some()
    }

    /// Whether it is a bare `/huffman`.
    pub fn needs_prefix_code(&self) -> bool {
        self.code() == Some(&Code::Prefix(None))
    }

    /// The prefix code of a `/huffman` layout, if it has been given one.
    pub fn prefix_code(&self) -> Option<&PrefixCode> {
        let Code::Prefix(code) = self.code()? else { return None };
        code.as_ref()
    }

    fn code(&self) -> Option<&Code> {
        let Encoding::Codes(coded) = &self.encoding else { return None };
        Some(&coded.code)
    }

    /// Puts the layout's one field in `code`, which replaces any code that it had.
    pub(super) fn in_code(self, code: Code) -> Result<Self> {
        let field = self.field_for(&code)?;
        Ok(Self { encoding: Encoding::Codes(CodedField { field, code }), ..self })
    }

    /// The layout's one field, if that can be written in `code`.
    fn field_for(&self, code: &Code) -> Result<Field> {
        let outcome = match *self.field_list() {
            [] if self.is_adaptive() => Err("an adaptive layout takes no code"),
            [] => Err("a group layout takes no code"),
            [field] => code.invalid_reason(field).map_or(Ok(field), Err),
            _ => Err("a field in a code stands alone: pack each column as an array of its own"),
        };
        let text = || format!("{}/{code}", self.clone().without_code());
        outcome.map_err(|reason| Error::invalid_layout(text(), reason))
    }

    /// How elements of this type become the symbols that a histogram counts. Any code that the
    /// layout has is ignored.
    pub(crate) fn symbols(&self, element: ElementType) -> Result<Symbols> {
        let field = self.field_for(&Code::Prefix(None))?;
        field.check_element(element)?;
        Ok(Symbols { element, field, fold: Fold::of(field), options: self.options })
    }
}
