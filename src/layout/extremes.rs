//! Finding the lowest and highest of an array of floats, by integer comparisons on their bit
//! patterns.
//!
//! Each pattern is turned into a *key*: the sign bit as a number, plus the magnitude of a positive
//! value or minus that of a negative one. Keys sort as the values do, -0 has the same key as 0, and
//! no key is zero.

use std::ops::RangeInclusive;

use super::fields::float_format::FloatFormat;
use super::fields::narrowing::to_f64;
use crate::float_mode::in_default_mode;
use crate::{ElementType, Error, Result};

/// Which values the search leaves out. `kernels/library/find_range.cuh` mirrors this struct and
/// [`Extremes`].
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct RangeFilter {
    /// The pattern of infinity. A value whose magnitude is this or more is not finite.
    pub infinity: u64,
    /// The key of the fill value, or zero if there is none.
    pub fill_key: u64,
}

/// The extremes that have been seen so far. The lowest is stored as the key of its negation, so
/// both members are updated with a maximum, and zeros mean that nothing has been seen.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Extremes {
    highest_key: u64,
    negated_lowest_key: u64,
}

/// The constants of a search for the range of one float type.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Search {
    format: FloatFormat,
    pub filter: RangeFilter,
}

impl Search {
    /// Prepares a search that leaves out `fill`, which is a bit pattern. It fails unless `element`
    /// is a float.
    pub(crate) fn new(element: ElementType, fill: Option<u64>) -> Result<Self> {
        let format = element.float_format().ok_or_else(|| Error::UnsuitableElement {
            field: "q".into(),
            element,
            reason: "a range is found for floats; convert them, or use an integer field".into(),
        })?;
        let fill_key = fill.map_or(0, |fill| key(format, fill));
        Ok(Self { format, filter: RangeFilter { infinity: format.top_exponent(), fill_key } })
    }

    /// Updates `seen` with one value, unless that is the fill or is not finite.
    #[inline]
    pub(crate) fn include(&self, seen: Extremes, pattern: u64) -> Extremes {
        let (key, sign) = (key(self.format, pattern), self.format.sign_bit());
        if key.abs_diff(sign) >= self.filter.infinity || key == self.filter.fill_key {
            return seen;
        }
        Extremes {
            highest_key: seen.highest_key.max(key),
            negated_lowest_key: seen.negated_lowest_key.max(sign.wrapping_mul(2).wrapping_sub(key)),
        }
    }

    /// The range that `seen` stands for, or `None` if no value was included.
    pub(crate) fn range(&self, seen: Extremes) -> Option<RangeInclusive<f64>> {
        in_default_mode(|| {
            let sign = self.format.sign_bit();
            let value = |key: u64| {
                to_f64(self.format, key.abs_diff(sign) | if key < sign { sign } else { 0 })
            };
            let lowest = 0.0 - value(seen.negated_lowest_key);
            (seen.highest_key != 0).then(|| lowest..=value(seen.highest_key))
        })
    }
}

#[inline]
fn key(format: FloatFormat, pattern: u64) -> u64 {
    let sign = format.sign_bit();
    if pattern < sign { sign + pattern } else { sign - (pattern - sign) }
}
