//! Fields whose code is an integer that stands for `origin + code * step`.

use std::ops::RangeInclusive;

/// The most bits of a `q` field.
const MAX_LEVEL_BITS: u32 = 32;

/// A `uN`, `iN`, `qN`, `fixN` or `ufixN` field.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Number {
    pub width: u32,
    pub signed: bool,
    pub scale: Scale,
    /// Whether the top unsigned or lowest signed code stands for NaN.
    pub has_nan: bool,
}

/// Where a number field gets its origin and its step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Scale {
    /// `uN` and `iN`.
    Unit,
    /// `fixN` and `ufixN`.
    Steps { step: f64, origin: f64 },
    /// `qN` with a range.
    Levels { min: f64, max: f64 },
    /// A bare `qN`, which has not yet been given the data's range.
    Unfitted,
}

impl Number {
    /// A field with no code for NaN. An origin or a range's end of -0 becomes 0.
    pub(crate) fn new(width: u32, signed: bool, scale: Scale) -> Self {
        let no_minus_zero = |number: f64| if number.to_bits() << 1 == 0 { 0.0 } else { number };
        let scale = match scale {
            Scale::Steps { step, origin } => Scale::Steps { step, origin: no_minus_zero(origin) },
            Scale::Levels { min, max } => {
                Scale::Levels { min: no_minus_zero(min), max: no_minus_zero(max) }
            }
            other => other,
        };
        Self { width, signed, scale, has_nan: false }
    }

    /// The codes that stand for numbers.
    pub(crate) fn codes(self) -> RangeInclusive<i128> {
        let (count, reserved) = (1i128 << self.width, i128::from(self.has_nan));
        let lowest = if self.signed { reserved - count / 2 } else { 0 };
        lowest..=lowest + count - reserved - 1
    }

    pub(crate) fn nan_code(self) -> Option<i128> {
        let codes = self.codes();
        self.has_nan.then(|| if self.signed { codes.start() - 1 } else { codes.end() + 1 })
    }

    /// The value of code 0, and the distance between neighbouring codes. A bare `qN` has neither
    /// yet, so it returns those of `uN`.
    pub(crate) fn origin_and_step(self) -> (f64, f64) {
        match self.scale {
            Scale::Unit | Scale::Unfitted => (0.0, 1.0),
            Scale::Steps { step, origin } => (origin, step),
            Scale::Levels { min, max } => (min, (max - min) / *self.codes().end() as f64),
        }
    }

    /// Whether it is a `qN`, with or without a range.
    pub(crate) fn is_levels(self) -> bool {
        matches!(self.scale, Scale::Levels { .. } | Scale::Unfitted)
    }

    /// Why the field is invalid, with an example of a valid one. It checks the width's limit only
    /// for a `qN`, and the caller checks that of the others.
    pub(crate) fn invalid_reason(self) -> Option<&'static str> {
        let is_levels = self.is_levels();
        Some(match self.scale {
            _ if is_levels && !(1..=MAX_LEVEL_BITS).contains(&self.width) => {
                "`q` takes 1 to 32 bits, as in `q9:0..1`"
            }
            _ if is_levels && self.has_nan && self.width < 2 => {
                "two levels and NaN need two bits, as in `q2:0..1+nan`"
            }
            _ if self.has_nan && self.width == 0 => "NaN needs a bit, as in `u1+nan`",
            Scale::Steps { step, .. } if !(step.is_finite() && step > 0.0) => {
                "the step must be finite and above zero, as in `fix16:0.0001`"
            }
            Scale::Steps { origin, .. } if !origin.is_finite() => {
                "the origin must be finite, as in `ufix12:0.5@250`"
            }
            Scale::Levels { min, max } if !(max - min).is_finite() => {
                "the range's ends and its length must be finite, as in `q9:0..1`"
            }
            Scale::Levels { min, max } if min == max => {
                "the range is empty: its ends must differ, as in `q9:0..1`"
            }
            Scale::Levels { min, max } if min > max => {
                "the range is reversed: the lower end goes first, as in `q9:0..1`"
            }
            Scale::Levels { .. } if !self.origin_and_step().1.is_normal() => {
                "the range is too short for f64 to part into levels: widen it, as in `q9:0..1`"
            }
            _ => return None,
        })
    }
}
