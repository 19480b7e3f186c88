//! The two bit orders.

use std::fmt;
use std::str::FromStr;

use crate::{Error, Result};

/// Which end of a byte, and of a field, comes first in the stream.
///
/// ```
/// use warpbits::{Layout, Order};
///
/// let pack = |order| warpbits::pack(&[1u8, 2], &Layout::unsigned(4)?.with_order(order));
/// assert_eq!(pack(Order::Lsb)?.as_bytes(), [0x21]);
/// assert_eq!(pack(Order::Msb)?.as_bytes(), [0x12]);
/// # Ok::<(), warpbits::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Order {
    /// Stream bit `i` is bit `i % 8` of byte `i / 8`, and a field's low bit goes first, as in
    /// DEFLATE and Parquet.
    #[default]
    Lsb,
    /// Stream bit `i` is bit `7 - i % 8` of byte `i / 8`, and a field's high bit goes first, as in
    /// JPEG, FLAC, GRIB and O-RAN.
    Msb,
}

impl fmt::Display for Order {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Lsb => "lsb",
            Self::Msb => "msb",
        })
    }
}

impl FromStr for Order {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text {
            "lsb" => Ok(Self::Lsb),
            "msb" => Ok(Self::Msb),
            _ => Err(Error::invalid_layout(text, "a bit order is `lsb` or `msb`")),
        }
    }
}
