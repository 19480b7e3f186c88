//! What a layout keeps, known before anything is packed.

use std::ops::RangeInclusive;

use super::Encoding;
use super::fields::field::Field;
use super::fields::float_format::FloatFormat;
use super::fields::narrowing::Narrowing;
use super::fields::number::{Number, Scale};
use crate::float_mode::in_default_mode;
use crate::{ElementType, Layout, Rounding};

/// How far a layout may move a value, as [`Layout::error_bound`] tells it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum ErrorBound {
    /// By at most this much. Zero means that values come back exactly.
    Absolute(f64),
    /// By at most this share of the value. Subnormal values may move further.
    Relative(f64),
    /// No bound is known.
    None,
}

impl Layout {
    /// The bound that describes the layout best, for values within its [range](Self::range).
    ///
    /// A record has none, so ask each of its [fields](Self::fields). Nor does a layout that still
    /// needs a range, one that does not suit `element`, or a `bitsN` that drops high bits.
    ///
    /// ```
    /// # use warpbits::{ElementType::F32, ErrorBound, Layout};
    /// assert_eq!("abs:0.5".parse::<Layout>()?.error_bound(F32), ErrorBound::Absolute(0.5));
    /// assert_eq!("e5m3".parse::<Layout>()?.error_bound(F32), ErrorBound::Relative(1.0 / 16.0));
    /// # Ok::<(), warpbits::Error>(())
    /// ```
    pub fn error_bound(&self, element: ElementType) -> ErrorBound {
        match (self.max_error(element), self.max_relative_error(), self.only_field()) {
            (Some(error), Some(share), _) if error != 0.0 => ErrorBound::Relative(share),
            (Some(error), ..) => ErrorBound::Absolute(error),
            (None, _, Some(Field::Bits { width, low_bit })) => {
                in_default_mode(|| bits_error(width, low_bit, element))
            }
            (None, ..) => ErrorBound::None,
        }
    }

    /// The lowest and highest finite values that the field stands for. `bitsN`, a bare `qN` and the
    /// adaptive layouts have none, and nor has a record: ask each of its
    /// [fields](Self::fields).
    ///
    /// ```
    /// # use warpbits::Layout;
    /// assert_eq!("ufix12:0.5@250".parse::<Layout>()?.range(), Some(250.0..=2297.5));
    /// assert_eq!("e4m3fn".parse::<Layout>()?.range(), Some(-448.0..=448.0));
    /// # Ok::<(), warpbits::Error>(())
    /// ```
    pub fn range(&self) -> Option<RangeInclusive<f64>> {
        in_default_mode(|| match self.only_field()? {
            Field::Bits { .. } | Field::Number(Number { scale: Scale::Unfitted, .. }) => None,
            Field::Number(Number { scale: Scale::Levels { min, max }, .. }) => Some(min..=max),
            Field::Number(number) => {
                let (origin, step) = number.origin_and_step();
                let value = |&code: &i128| origin + code as f64 * step;
                Some(value(number.codes().start())..=value(number.codes().end()))
            }
            Field::Float(format) => {
                let largest = value_of(format, format.largest());
                Some(-largest..=largest)
            }
        })
    }

    /// A bound on how far an element inside the [range](Self::range) moves when it is packed and
    /// unpacked. It allows for the layout's rounding, and for rounding back to the element type.
    /// For `abs:E` it is `E`, and for `lossless` 0, whatever the element.
    ///
    /// ```
    /// # use warpbits::{ElementType, Layout};
    /// let error = "q18:0..1".parse::<Layout>()?.max_error(ElementType::F32);
    /// assert!(error.is_some_and(|error| error < 2e-6));
    /// # Ok::<(), warpbits::Error>(())
    /// ```
    pub fn max_error(&self, element: ElementType) -> Option<f64> {
        in_default_mode(|| match self.encoding {
            Encoding::Fixed(_) | Encoding::Codes(_) => self.max_field_error(element),
            Encoding::Adaptive(adaptive) => adaptive.max_error(element),
        })
    }

    fn max_field_error(&self, element: ElementType) -> Option<f64> {
        self.only_field()?.check_element(element).ok()?;
        let range = self.range()?;
        let Some(element) = element.float_format() else { return Some(0.0) };
        match self.only_field()? {
            Field::Number(number) => {
                let max_magnitude = range.start().abs().max(range.end().abs());
                Some(number_error(number, self.rounding(), element, max_magnitude))
            }
            Field::Float(format) if format == element => Some(0.0),
            Field::Float(format) => {
                Some((range.end() - value_of(format, format.largest() - 1)) / 2.0)
            }
            Field::Bits { .. } => None,
        }
    }

    /// For a small float, a bound on the error as a share of the value, from the smallest normal
    /// value to the largest. Other fields have none.
    pub fn max_relative_error(&self) -> Option<f64> {
        let Field::Float(format) = self.only_field()? else { return None };
        Some(1.0 / (2u64 << format.mantissa_bits) as f64)
    }
}

/// Only the top bits of a pattern bound its value.
fn bits_error(width: u32, low_bit: Option<u32>, element: ElementType) -> ErrorBound {
    let dropped = element.bits().checked_sub(width);
    let Some(dropped) = dropped.filter(|&dropped| low_bit.is_none_or(|low| low == dropped)) else {
        return ErrorBound::None;
    };
    match element.float_format() {
        _ if dropped == 0 => ErrorBound::Absolute(0.0),
        // The worst value has the lowest mantissa that is kept, and then only ones.
        Some(format) => {
            format.mantissa_bits.checked_sub(dropped).map_or(ErrorBound::None, |kept| {
                ErrorBound::Relative(1.0 / ((1u64 << kept) + 1) as f64)
            })
        }
        None => ErrorBound::Absolute(f64::from(dropped).exp2() - 1.0),
    }
}

fn value_of(format: FloatFormat, code: u64) -> f64 {
    f64::from_bits(Narrowing::from_f64(format).decode(code))
}

/// `reach` is the largest magnitude in the field's range.
fn number_error(
    number: Number,
    rounding: Rounding,
    element: FloatFormat,
    max_magnitude: f64,
) -> f64 {
    let steps = match rounding {
        Rounding::Even => 0.5,
        // From 2^52 on, adding the half is itself rounded.
        Rounding::HalfUp if number.width <= 52 => 0.5,
        _ => 1.0,
    };
    if number.scale == Scale::Unit {
        return steps;
    }
    // Each f64 operation errs by at most half an epsilon of twice the reach.
    let in_f64 = steps * number.origin_and_step().1 + 8.0 * f64::EPSILON * max_magnitude;
    let half_spacing = (max_magnitude + in_f64) / (2u64 << element.mantissa_bits) as f64;
    // The nearest element is no further away than the one that was packed.
    in_f64 + half_spacing.max(value_of(element, 1)).min(in_f64)
}
