//! One field of a layout, and the element types that it suits.

use super::adaptive::Bound;
use super::element::Class;
use super::float_format::FloatFormat;
use super::number::{Number, Scale};
use crate::float_mode::in_default_mode;
use crate::{ElementType, Error, Result};

/// The widest field.
pub(crate) const MAX_WIDTH: u32 = 64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Field {
    /// `uN`, `iN`, `qN`, `fixN` or `ufixN`.
    Number(Number),
    /// Part of the element's bit pattern: from `low_bit` up or, without one, the top.
    Bits { width: u32, low_bit: Option<u32> },
    /// `eXmY`.
    Float(FloatFormat),
    /// `abs:E`, `rel:E` or `lossless`. It has no width, and no other field beside it.
    Adaptive(Bound),
}

impl Field {
    #[inline]
    pub(crate) fn number(width: u32, signed: bool, scale: Scale) -> Self {
        Self::Number(Number::new(width, signed, scale))
    }

    /// What a width given for one value means: an integer of the element's own signedness, or the
    /// top bits of a float.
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
            Self::Adaptive(_) => 0,
        }
    }

    pub(crate) fn needs_range(self) -> bool {
        matches!(
            self,
            Self::Number(Number { scale: Scale::Unfitted, .. })
                | Self::Adaptive(Bound::Relative(_))
        )
    }

    /// The fewest bits that an element must have to hold this field.
    fn reach(self) -> u64 {
        match self {
            Self::Bits { width, low_bit: Some(low_bit) } => u64::from(width) + u64::from(low_bit),
            _ => self.width().into(),
        }
    }

    pub(crate) fn with_nan(self) -> Result<Self> {
        let Self::Number(number) = self else {
            let reason = "`+nan` goes with `u`, `i`, `q`, `fix` and `ufix`, as in `q9:0..1+nan`";
            return Err(Error::invalid_layout(format!("{self}+nan"), reason));
        };
        Self::Number(Number { has_nan: true, ..number }).validate()
    }

    pub(crate) fn with_range(self, min: f64, max: f64) -> Result<Self> {
        if let Self::Adaptive(bound) = self {
            return Self::Adaptive(bound.with_range(min, max)).validate();
        }
        let Self::Number(number @ Number { scale: Scale::Unfitted, .. }) = self else {
            return Ok(self);
        };
        let max = if min == max { (min + min.abs().max(1.0)).min(f64::MAX) } else { max };
        let fitted = Number::new(number.width, false, Scale::Levels { min, max });
        Self::Number(Number { has_nan: number.has_nan, ..fitted }).validate()
    }

    pub(crate) fn validate(self) -> Result<Self> {
        in_default_mode(|| {
            let fault = match self {
                Self::Float(FloatFormat {
                    exponent_bits: 2..=11, mantissa_bits: 0..=52, ..
                }) => None,
                Self::Float(_) => Some(
                    "a small float has 2 to 11 exponent and 0 to 52 mantissa bits, as in `e5m3`",
                ),
                Self::Number(number) if number.is_levels() => number.fault(),
                _ if self.reach() > MAX_WIDTH.into() => {
                    Some("a field lies within 64 bits, as in `u64` or `bits9@55`")
                }
                Self::Number(number) => number.fault(),
                Self::Adaptive(bound) => bound.fault(),
                Self::Bits { .. } => None,
            };
            fault.map_or(Ok(self), |reason| Err(Error::invalid_layout(self, reason)))
        })
    }

    pub(crate) fn check_element(self, element: ElementType) -> Result<()> {
        if let Some(reason) = self.mismatch(element) {
            return Err(Error::UnsuitableElement { field: self.to_string(), element, reason });
        }
        if self.needs_range() {
            let instead = match self {
                Self::Adaptive(_) => "give the bound itself, as in `abs:0.01`".into(),
                _ => format!("give one, as in `q{}:0..1`", self.width()),
            };
            let reason = format!("a stream has nowhere to keep the data's range: {instead}");
            return Err(Error::invalid_layout(self, reason));
        }
        Ok(())
    }

    fn mismatch(self, element: ElementType) -> Option<String> {
        let widest = match (self, element.class()) {
            (Self::Number(number), Class::Float) => {
                Self::Number(Number { width: element.bits(), ..number })
            }
            _ => Self::natural(element, element.bits()),
        };
        match (self, element.float_format()) {
            (Self::Adaptive(bound), _) => bound.mismatch(element),
            (Self::Float(field), Some(format)) => {
                let fits = field.exponent_bits <= format.exponent_bits
                    && field.mantissa_bits <= format.mantissa_bits;
                let reason = "its exponent or its mantissa is wider than theirs";
                (!fits).then(|| format!("{reason}; the widest that fits is `{format}`"))
            }
            _ if self.reach() > element.bits().into() => Some(format!(
                "it needs {} bits and they have {}; the widest that fits is `{widest}`",
                self.reach(),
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
