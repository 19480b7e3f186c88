//! For this repository's own utility and tests. It is not part of the API, and may change in any
//! release.

pub use super::shared::overrides::Overrides;
pub use super::widths::{WidthCounts, width_counts};
use crate::layout::adaptive::Codec;
use crate::{ElementType, Input, Result};

/// Follows the frames of an adaptive stream until they hold `max_count` values, one is short or the
/// input ends between two. Gives their values, up to `max_count`, and the bit at which they end.
pub fn adaptive_extent(
    input: Input<'_>,
    element: ElementType,
    max_count: usize,
) -> Result<(usize, u64)> {
    let extent = Codec::lossless(element).extent(input, max_count)?;
    Ok((extent.value_count.min(max_count), extent.end_bit))
}
