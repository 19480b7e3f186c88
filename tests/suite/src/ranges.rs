//! Tests that a back end finds the least and greatest values of an array.

use std::ops::RangeInclusive;

use warpbits::half::{bf16, f16};
use warpbits::{Element, Result};

use super::case::{Part, layout};

pub type Range = Result<Option<RangeInclusive<f64>>>;

/// The element types that have a range, as a GPU takes them too.
pub trait Finder<T> {
    /// The range of `values[skew..]`.
    fn find(&self, values: &[T], skew: usize, fill: Option<T>) -> Range;
}

pub fn check(
    finder: &(impl Finder<f16> + Finder<bf16> + Finder<f32> + Finder<f64>),
    longest: usize,
) {
    check_element::<f16>(finder, longest);
    check_element::<bf16>(finder, longest);
    check_element::<f32>(finder, longest);
    check_element::<f64>(finder, longest);
}

fn check_element<T: Element + Into<f64>>(finder: &impl Finder<T>, longest: usize) {
    let mut rng = fastrand::Rng::with_seed(8);
    let sign = 1 << (T::TYPE.bits() - 1);
    for len in [0, 1, 2, 33, 2048, 4097, longest] {
        // Any patterns, positive ones, negative ones, zeros of both signs, and NaNs.
        for (mask, set) in [(!0, 0), (!sign, 0), (!0, sign), (sign, 0), (0, !0)] {
            let patterns = (0..=len).map(|_| rng.u64(..) & mask | set).collect();
            let part = Part { patterns, ..Part::new::<T>(&[], layout("u0", Default::default())) };
            let (values, skew) = (part.values::<T>(), rng.usize(..2));
            let finite = || values[skew..].iter().copied().filter(|&x| x.into().is_finite());
            for fill in [None, finite().max_by(|&a, &b| a.into().total_cmp(&b.into()))] {
                let kept = || finite().map(T::into).filter(|&x: &f64| Some(x) != fill.map(T::into));
                let ends = kept().reduce(f64::min).zip(kept().reduce(f64::max));
                let wanted = Ok(ends.map(|(lowest, highest)| lowest..=highest));
                assert_eq!(warpbits::data_range(&values[skew..], fill), wanted);
                assert_eq!(finder.find(&values, skew, fill), wanted, "{len} of {}", T::TYPE);
            }
        }
    }
}
