//! One field of a layout, and the element types that it suits.

use super::element::Class;
use crate::{ElementType, Error, Result};

/// The widest field.
pub(crate) const MAX_WIDTH: u32 = 64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Field {
    Unsigned {
        width: u32,
    },
    Signed {
        width: u32,
    },
    /// Part of the element's bit pattern: from `low_bit` up or, without one, the top.
    Bits {
        width: u32,
        low_bit: Option<u32>,
    },
}

impl Field {
    /// What a width given for one value means: an integer of the element's own signedness, or the
    /// top bits of a float.
    pub(crate) fn natural(element: ElementType, width: u32) -> Self {
        match element.class() {
            Class::Unsigned => Self::Unsigned { width },
            Class::Signed => Self::Signed { width },
            Class::Float => Self::Bits { width, low_bit: None },
        }
    }

    pub(crate) fn width(self) -> u32 {
        match self {
            Self::Unsigned { width } | Self::Signed { width } | Self::Bits { width, .. } => width,
        }
    }

    /// The fewest bits that an element must have to hold this field.
    fn reach(self) -> u64 {
        match self {
            Self::Bits { width, low_bit: Some(low_bit) } => u64::from(width) + u64::from(low_bit),
            _ => self.width().into(),
        }
    }

    pub(crate) fn validate(self) -> Result<Self> {
        if self.reach() > MAX_WIDTH.into() {
            return Err(Error::invalid_layout(
                self,
                "a field lies within 64 bits, as in `u64` or `bits9@55`",
            ));
        }
        Ok(self)
    }

    pub(crate) fn check_element(self, element: ElementType) -> Result<()> {
        let reason = if self.reach() > element.bits().into() {
            format!(
                "it needs {} bits and they have {}; the widest that fits is `{}`",
                self.reach(),
                element.bits(),
                Self::natural(element, element.bits()),
            )
        } else if element.class() == Class::Float && !matches!(self, Self::Bits { .. }) {
            format!("a float takes a part of its bit pattern, as in `bits{}`", self.width())
        } else {
            return Ok(());
        };
        Err(Error::UnsuitableElement { field: self.to_string(), element, reason })
    }
}
