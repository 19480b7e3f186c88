//! Finding the range of an array of floats from its bit patterns alone.

use std::ops::RangeInclusive;

use super::fields::float_format::FloatFormat;
use super::fields::narrowing::to_f64;
use crate::float_mode::in_default_mode;
use crate::{ElementType, Error, Result};

/// Which patterns count. `kernels/library/find_range.cuh` mirrors this struct and the next.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct RangeFilter {
    pub infinity: u64,
    /// The key of the fill value, or zero.
    pub fill_key: u64,
}

/// A value's key is the sign bit plus or minus its magnitude. Keys sort as values do, -0 has that
/// of 0, and none is zero. So both members only ever grow, and zeros mean that nothing was seen.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Extremes {
    highest_key: u64,
    negated_lowest_key: u64,
}

/// A search through elements of one float type.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Search {
    format: FloatFormat,
    pub filter: RangeFilter,
}

impl Search {
    /// `fill` is a bit pattern.
    pub(crate) fn new(element: ElementType, fill: Option<u64>) -> Result<Self> {
        let format = element.float_format().ok_or_else(|| Error::UnsuitableElement {
            field: "q".into(),
            element,
            reason: "a range is found for floats; convert them, or use an integer field".into(),
        })?;
        let fill_key = fill.map_or(0, |fill| key(format, fill));
        Ok(Self { format, filter: RangeFilter { infinity: format.top_exponent(), fill_key } })
    }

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
