//! Functions and settings for this repository's own utility and tests. They are not part of the
//! API, and may change in any release.

pub use super::shared::overrides::Overrides;
pub use super::widths::{WidthCounts, width_counts};
use crate::layout::adaptive::Codec;
use crate::{ElementType, Input, Result};

/// Counts the values in an adaptive stream without decoding them. Returns the count, capped at
/// `max_count`, and the bit at which their frames end.
///
/// It stops once the frames hold `max_count` values, after a short frame, or where the input ends
/// between two frames.
pub fn adaptive_extent(
    input: Input<'_>,
    element: ElementType,
    max_count: usize,
) -> Result<(usize, u64)> {
    let extent = Codec::lossless(element).extent(input, max_count)?;
    Ok((extent.value_count.min(max_count), extent.end_bit))
}
