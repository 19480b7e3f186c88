//! Finding the range of an array of floats from its bit patterns alone.

use std::ops::RangeInclusive;

use super::float_format::FloatFormat;
use super::narrowing::to_f64;
use crate::float_mode::in_default_mode;
use crate::{Element, Error, Result};

/// Which patterns count. `kernels/library/find_range.cuh` mirrors this struct and the next.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Sieve {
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
    pub sieve: Sieve,
}

impl Search {
    pub(crate) fn new<T: Element>(fill: Option<T>) -> Result<Self> {
        let format = T::TYPE.float_format().ok_or_else(|| Error::UnsuitableElement {
            field: "q".into(),
            element: T::TYPE,
            reason: "a range is found for floats; convert them, or use an integer field".into(),
        })?;
        let fill_key = fill.map_or(0, |fill| key(format, fill));
        Ok(Self { format, sieve: Sieve { infinity: format.top_exponent(), fill_key } })
    }

    #[inline]
    pub(crate) fn include<T: Element>(&self, seen: Extremes, value: T) -> Extremes {
        let (key, sign) = (key(self.format, value), self.format.sign_bit());
        if key.abs_diff(sign) >= self.sieve.infinity || key == self.sieve.fill_key {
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
fn key<T: Element>(format: FloatFormat, value: T) -> u64 {
    let (pattern, sign) = (bytemuck::cast::<T, T::Pattern>(value).into(), format.sign_bit());
    if pattern < sign { sign + pattern } else { sign - (pattern - sign) }
}
