//! The choices that go with a layout and are not part of its text.

use std::fmt;
use std::str::FromStr;

use crate::{Error, Order, Result};

/// The options of a layout. Only the order matters when a stream is read.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Options {
    pub order: Order,
    pub rounding: Rounding,
    pub overflow: Overflow,
}

/// How a float is rounded when it lies between two codes of a `u`, `i`, `q`, `fix` or `ufix` field.
/// Small floats always round to nearest, with ties to even.
///
/// ```
/// let layout = warpbits::Layout::unsigned(8)?.with_rounding(warpbits::Rounding::HalfUp);
/// assert_eq!(warpbits::pack(&[0.5f32, 2.5], &layout)?.as_bytes(), [1, 3]);
/// # Ok::<(), warpbits::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Rounding {
    /// `even`: to the nearest, and ties to the even code.
    #[default]
    Even,
    /// `half-up`: to the nearest, and ties upward, as in GRIB. That is `floor(steps + 0.5)`.
    HalfUp,
    /// `floor`: down.
    Floor,
    /// `zero`: toward code zero.
    TowardZero,
}

/// What becomes of a value that, once rounded, lies outside its field.
///
/// ```
/// let layout = warpbits::Layout::unsigned(8)?.with_overflow(warpbits::Overflow::Saturate);
/// assert_eq!(warpbits::pack(&[-5, 300], &layout)?.as_bytes(), [0, 255]);
/// # Ok::<(), warpbits::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Overflow {
    /// `error`: the call fails, and names the first such index.
    #[default]
    Error,
    /// `saturate`: the value takes the nearest finite code. So does an infinity, unless the field
    /// is a small float with infinities of its own, such as `e5m2`, which keeps it.
    Saturate,
    /// `wrap`: the low bits of the value's code are kept. Infinities, values that would land on the
    /// code for NaN, and values too large for a small float are still errors.
    Wrap,
}

macro_rules! names {
    ($option:ident, $reason:literal, $($variant:ident $name:literal),*) => {
        impl fmt::Display for $option {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.pad(match self {
                    $(Self::$variant => $name,)*
                })
            }
        }

        impl FromStr for $option {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self> {
                match text {
                    $($name => Ok(Self::$variant),)*
                    _ => Err(Error::invalid_layout(text, $reason)),
                }
            }
        }
    };
}

names!(
    Rounding, "a rounding is `even`, `half-up`, `floor` or `zero`",
    Even "even", HalfUp "half-up", Floor "floor", TowardZero "zero"
);
names!(
    Overflow, "an overflow option is `error`, `saturate` or `wrap`",
    Error "error", Saturate "saturate", Wrap "wrap"
);
