//! The range of an array, for a bare `qN`.

use std::ops::RangeInclusive;

use crate::layout::extremes::{Extremes, Search};
use crate::{Element, Result};

/// The lowest and highest of some floats, leaving out NaN, infinities and `fill`, or `None` if that
/// leaves nothing. -0 counts as 0. [`Layout::with_range`](crate::Layout::with_range) takes it.
///
/// ```
/// let values = [3.0f32, f32::NAN, -1.5, 1e20];
/// let range = warpbits::data_range(&values, Some(1e20))?;
/// let layout = "q9+nan".parse::<warpbits::Layout>()?.with_range(range)?;
/// assert_eq!(layout.to_string(), "q9:-1.5..3+nan");
/// # Ok::<(), warpbits::Error>(())
/// ```
pub fn data_range<T: Element>(
    values: &[T],
    fill: Option<T>,
) -> Result<Option<RangeInclusive<f64>>> {
    let search = Search::new(fill)?;
    let seen = values.iter().fold(Extremes::default(), |seen, &value| search.include(seen, value));
    Ok(search.range(seen))
}
