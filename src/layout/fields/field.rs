//! One field of a layout, and the element types that it suits.

use std::fmt::Display;

use super::float_format::FloatFormat;
use super::number::{Number, Scale};
use crate::float_mode::in_default_mode;
use crate::layout::element::Class;
use crate::{ElementType, Error, Result};

/// The widest field.
pub(crate) const MAX_WIDTH: u32 = 64;

/// What a field's bits stand for. [`Layout::field_kind`](crate::Layout::field_kind) returns it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FieldKind {
    /// `uN` or `iN`.
    Integer,
    /// `qN`, with or without a range.
    Quantized,
    /// `fixN` or `ufixN`.
    FixedPoint,
    /// `bitsN`.
    Bits,
    /// `eXmY`.
    SmallFloat,
}

/// How one value is stored in a fixed number of bits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Field {
    /// `uN`, `iN`, `qN`, `fixN` or `ufixN`.
    Number(Number),
    /// `bitsN`: part of the element's bit pattern. It starts at `low_bit`, or is the top bits if
    /// that is `None`.
    Bits { width: u32, low_bit: Option<u32> },
    /// `eXmY`.
    Float(FloatFormat),
}

impl Field {
    #[inline]
    pub(crate) fn number(width: u32, signed: bool, scale: Scale) -> Self {
        Self::Number(Number::new(width, signed, scale))
    }

    /// The field that a bare width stands for, when widths are given value by value. It is an
    /// integer of the element's own signedness, or the top bits of a float.
    #[inline]
    pub(crate) fn natural(element: ElementType, width: u32) -> Self {
        match element.class() {
            Class::Float => Self::Bits { width, low_bit: None },
            class => Self::number(width, class == Class::Signed, Scale::Unit),
        }
    }

    #[inline]
    pub(crate) fn width(self) -> u32 {
        match self {
            Self::Number(Number { width, .. }) | Self::Bits { width, .. } => width,
            Self::Float(format) => format.width(),
        }
    }

    pub(crate) fn kind(self) -> FieldKind {
        match self {
            Self::Number(number) => match number.scale {
                Scale::Unit => FieldKind::Integer,
                Scale::Steps { .. } => FieldKind::FixedPoint,
                Scale::Levels { .. } | Scale::Unfitted => FieldKind::Quantized,
            },
            Self::Bits { .. } => FieldKind::Bits,
            Self::Float(_) => FieldKind::SmallFloat,
        }
    }

    pub(crate) fn needs_range(self) -> bool {
        matches!(self, Self::Number(Number { scale: Scale::Unfitted, .. }))
    }

    /// Whether its bits are a number in two's complement.
    pub(crate) fn is_signed(self) -> bool {
        matches!(self, Self::Number(Number { signed: true, .. }))
    }

    /// Whether it reserves a code for NaN, as `+nan` does.
    pub(crate) fn has_nan(self) -> bool {
        matches!(self, Self::Number(Number { has_nan: true, .. }))
    }

    /// The fewest bits that an element must have to hold this field.
    fn required_bits(self) -> u64 {
        match self {
            Self::Bits { width, low_bit: Some(low_bit) } => u64::from(width) + u64::from(low_bit),
            _ => self.width().into(),
        }
    }

    pub(crate) fn with_nan(self) -> Result<Self> {
        let Self::Number(number) = self else { return Err(takes_no_nan(self)) };
        Self::Number(Number { has_nan: true, ..number }).validate()
    }

    /// Gives a bare `qN` its range, and returns any other field unchanged. A range that is a single
    /// point is widened upward.
    pub(crate) fn with_range(self, min: f64, max: f64) -> Result<Self> {
        let Self::Number(number @ Number { scale: Scale::Unfitted, .. }) = self else {
            return Ok(self);
        };
        let max = if min == max { (min + min.abs().max(1.0)).min(f64::MAX) } else { max };
        let fitted = Number::new(number.width, false, Scale::Levels { min, max });
        Self::Number(Number { has_nan: number.has_nan, ..fitted }).validate()
    }

    /// Checks the field's own parameters, without regard to any element type.
    pub(crate) fn validate(self) -> Result<Self> {
        in_default_mode(|| {
            let fault = match self {
                Self::Float(FloatFormat {
                    exponent_bits: 2..=11, mantissa_bits: 0..=52, ..
                }) => None,
                Self::Float(_) => Some(
                    "a small float has 2 to 11 exponent and 0 to 52 mantissa bits, as in `e5m3`",
                ),
                Self::Number(number) if number.is_levels() => number.invalid_reason(),
                _ if self.required_bits() > MAX_WIDTH.into() => {
                    Some("a field lies within 64 bits, as in `u64` or `bits9@55`")
                }
                Self::Number(number) => number.invalid_reason(),
                Self::Bits { .. } => None,
            };
            fault.map_or(Ok(self), |reason| Err(Error::invalid_layout(self, reason)))
        })
    }

    /// Fails if the field does not suit `element`, or still needs a range.
    pub(crate) fn check_element(self, element: ElementType) -> Result<()> {
        if let Some(reason) = self.mismatch(element) {
            return Err(Error::UnsuitableElement { field: self.to_string(), element, reason });
        }
        if self.needs_range() {
            return Err(lacks_range(self, &format!("give one, as in `q{}:0..1`", self.width())));
        }
        Ok(())
    }

    /// Why the field does not suit `element`, if it does not.
    fn mismatch(self, element: ElementType) -> Option<String> {
        let widest = match (self, element.class()) {
            (Self::Number(number), Class::Float) => {
                Self::Number(Number { width: element.bits(), ..number })
            }
            _ => Self::natural(element, element.bits()),
        };
        match (self, element.float_format()) {
            (Self::Float(field), Some(format)) => {
                let fits = field.exponent_bits <= format.exponent_bits
                    && field.mantissa_bits <= format.mantissa_bits;
                let reason = "its exponent or its mantissa is wider than theirs";
                (!fits).then(|| format!("{reason}; the widest that fits is `{format}`"))
            }
            _ if self.required_bits() > element.bits().into() => Some(format!(
                "it needs {} bits and they have {}; the widest that fits is `{widest}`",
                self.required_bits(),
                element.bits(),
            )),
            (Self::Bits { .. }, _) | (_, Some(_)) => None,
            (Self::Number(Number { scale: Scale::Unit, has_nan: false, .. }), None) => None,
            (_, None) => Some(format!(
                "it is for floats; convert them, or use an integer field such as `{}`",
                Self::natural(element, self.width()),
            )),
        }
    }
}

/// The error for `+nan` on something other than a number field.
pub(crate) fn takes_no_nan(part: impl Display) -> Error {
    let reason = "`+nan` goes with `u`, `i`, `q`, `fix` and `ufix`, as in `q9:0..1+nan`";
    Error::invalid_layout(format!("{part}+nan"), reason)
}

/// The error for using a bare `qN` or `rel:E` before it has been given the data's range.
pub(crate) fn lacks_range(part: impl Display, remedy: &str) -> Error {
    Error::invalid_layout(part, format!("a stream has nowhere to keep the data's range: {remedy}"))
}
