//! Layouts as text.

use std::fmt;
use std::str::FromStr;

use super::field::Field;
use crate::{Error, Layout, Result};

impl FromStr for Layout {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::single(parse_field(text)?)
    }
}

fn parse_field(text: &str) -> Result<Field> {
    let number = |digits: &str, example: &str| {
        let plain = digits.bytes().all(|byte| byte.is_ascii_digit());
        digits.parse().ok().filter(|_| plain).ok_or_else(|| {
            Error::invalid_layout(text, format!("expected a number of bits, as in `{example}`"))
        })
    };
    if let Some(rest) = text.strip_prefix("bits") {
        let (width, low_bit) = match rest.split_once('@') {
            Some((width, low_bit)) => (width, Some(number(low_bit, "bits9@14")?)),
            None => (rest, None),
        };
        Ok(Field::Bits { width: number(width, "bits9")?, low_bit })
    } else if let Some(width) = text.strip_prefix('u') {
        Ok(Field::Unsigned { width: number(width, "u9")? })
    } else if let Some(width) = text.strip_prefix('i') {
        Ok(Field::Signed { width: number(width, "i9")? })
    } else {
        Err(Error::invalid_layout(text, "a layout looks like `u9`, `i9`, `bits9` or `bits9@14`"))
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.field().fmt(formatter)
    }
}

impl fmt::Display for Field {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unsigned { width } => write!(formatter, "u{width}"),
            Self::Signed { width } => write!(formatter, "i{width}"),
            Self::Bits { width, low_bit: None } => write!(formatter, "bits{width}"),
            Self::Bits { width, low_bit: Some(low) } => write!(formatter, "bits{width}@{low}"),
        }
    }
}
