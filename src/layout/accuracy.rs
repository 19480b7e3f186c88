//! A layout's range and its error bounds, which follow from the layout alone, without any data.

use std::ops::RangeInclusive;

use super::Encoding;
use super::fields::field::Field;
use super::fields::float_format::FloatFormat;
use super::fields::narrowing::Narrowing;
use super::fields::number::{Number, Scale};
use crate::float_mode::in_default_mode;
use crate::{ElementType, Layout, Rounding};

/// How much packing and unpacking may change a value. [`Layout::error_bound`] returns it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum ErrorBound {
    /// A value changes by at most this much. Zero means that values come back exactly.
    Absolute(f64),
    /// A value changes by at most this fraction of itself. Subnormal values may change more.
    Relative(f64),
    /// No bound is known.
    Unknown,
}

impl Layout {
    /// The error bound that describes the layout best, for values within its [range](Self::range).
    ///
    /// A record has no single bound, so ask each of its [fields](Self::fields). There is also none
    /// for a layout that still needs a range, for one that does not suit `element`, for a
    /// `bitsN` that drops high bits, or for groups, whose error follows each group's scale.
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
            (None, ..) => ErrorBound::Unknown,
        }
    }

    /// The lowest and highest finite values that the layout's field can represent.
    ///
    /// It is `None` for `bitsN`, for a bare `qN` and for the adaptive and group layouts. It is also `None`
    /// for a record, so ask each of its [fields](Self::fields).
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
                let has_sign = format != FloatFormat::POWERS_OF_TWO;
                Some(if has_sign { -largest } else { value_of(format, 0) }..=largest)
            }
        })
    }

    /// A bound on the absolute error of an element inside the [range](Self::range), after it is
    /// packed and unpacked. It includes the layout's rounding, and the rounding back to the element
    /// type. For `abs:E` it is `E` and for `lossless` it is 0, whatever the value.
    ///
    /// It is `None` for a record, for `bitsN`, for groups, and for a layout that still needs a range or does
    /// not suit `element`.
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
            Encoding::Compact(compact) => compact.adaptive.max_error(element),
            Encoding::Groups(_) => None,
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

    /// A bound on the relative error of a small float, which holds from its smallest normal value
    /// to its largest. It is `None` for other fields.
    pub fn max_relative_error(&self) -> Option<f64> {
        let Field::Float(format) = self.only_field()? else { return None };
        Some(1.0 / (2u64 << format.mantissa_bits) as f64)
    }
}

/// The error bound of a `bitsN` field. There is one only if the field keeps the pattern's top bits.
fn bits_error(width: u32, low_bit: Option<u32>, element: ElementType) -> ErrorBound {
    let dropped = element.bits().checked_sub(width);
    let Some(dropped) = dropped.filter(|&dropped| low_bit.is_none_or(|low| low == dropped)) else {
        return ErrorBound::Unknown;
    };
    match element.float_format() {
        _ if dropped == 0 => ErrorBound::Absolute(0.0),
        // The error is largest when the mantissa bits that are kept are all zeros, and those that
        // are dropped are all ones.
        Some(format) => {
            format.mantissa_bits.checked_sub(dropped).map_or(ErrorBound::Unknown, |kept| {
                ErrorBound::Relative(1.0 / ((1u64 << kept) + 1) as f64)
            })
        }
        None => ErrorBound::Absolute(f64::from(dropped).exp2() - 1.0),
    }
}

fn value_of(format: FloatFormat, code: u64) -> f64 {
    f64::from_bits(Narrowing::from_f64(format).decode(code))
}

/// The error bound of a number field for float elements. `max_magnitude` is the largest magnitude
/// in the field's range.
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
    // Each `f64` operation adds an error of at most half an epsilon of `2 * max_magnitude`.
    let in_f64 = steps * number.origin_and_step().1 + 8.0 * f64::EPSILON * max_magnitude;
    let half_spacing = (max_magnitude + in_f64) / (2u64 << element.mantissa_bits) as f64;
    // Rounding to the element type adds half the spacing of its values. It never adds more than
    // `in_f64`, because the original value is itself an element, and lies that close.
    in_f64 + half_spacing.max(value_of(element, 1)).min(in_f64)
}
