//! Printing a layout as the text that `grammar` parses.

use std::fmt;

use super::Encoding;
use super::adaptive::Bound;
use super::codes::{Code, CodedField};
use super::fields::field::Field;
use super::fields::number::{Number, Scale};
use crate::Layout;
use crate::float_mode::in_default_mode;

impl fmt::Display for Layout {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        in_default_mode(|| match &self.encoding {
            Encoding::Fixed(fields) => {
                let fields: Vec<_> = fields.iter().map(Field::to_string).collect();
                formatter.write_str(&fields.join(","))
            }
            Encoding::Codes(coded) => coded.fmt(formatter),
            Encoding::Adaptive(adaptive) => adaptive.bound.fmt(formatter),
            Encoding::Compact(compact) => write!(formatter, "{}/compact", compact.adaptive.bound),
            Encoding::Groups(groups) => groups.fmt(formatter),
        })
    }
}

impl fmt::Display for CodedField {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.field, self.code)
    }
}

impl fmt::Display for Code {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rice(order) => write!(formatter, "rice{order}"),
            Self::ExpGolomb(order) => write!(formatter, "eg{order}"),
            Self::SignedExpGolomb(order) => write!(formatter, "se{order}"),
            Self::Prefix(_) => formatter.write_str("huffman"),
        }
    }
}

impl fmt::Display for Bound {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Absolute(bound) => write!(formatter, "abs:{}", Shortest(bound)),
            Self::Relative(share) => write!(formatter, "rel:{}", Shortest(share)),
            Self::Lossless => formatter.write_str("lossless"),
        }
    }
}

impl fmt::Display for Field {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(formatter),
            Self::Bits { width, low_bit: None } => write!(formatter, "bits{width}"),
            Self::Bits { width, low_bit: Some(low) } => write!(formatter, "bits{width}@{low}"),
            Self::Float(format) => format.fmt(formatter),
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { width, signed, scale, has_nan } = *self;
        match scale {
            Scale::Unit => write!(formatter, "{}{width}", if signed { "i" } else { "u" })?,
            Scale::Unfitted => write!(formatter, "q{width}")?,
            Scale::Levels { min, max } => {
                write!(formatter, "q{width}:{}..{}", Shortest(min), Shortest(max))?;
            }
            Scale::Steps { step, origin } => {
                let name = if signed { "fix" } else { "ufix" };
                write!(formatter, "{name}{width}:{}", Shortest(step))?;
                if origin != 0.0 {
                    write!(formatter, "@{}", Shortest(origin))?;
                }
            }
        }
        formatter.write_str(if has_nan { "+nan" } else { "" })
    }
}

/// Prints a number with the fewest digits that parse back to it, and with an exponent if it is very
/// large or very small.
struct Shortest(f64);

impl fmt::Display for Shortest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 == 0.0 || (1e-5..1e16).contains(&self.0.abs()) {
            write!(formatter, "{}", self.0)
        } else {
            write!(formatter, "{:e}", self.0)
        }
    }
}
