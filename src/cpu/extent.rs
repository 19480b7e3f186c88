//! Where a call's bits will end, found before any is touched.

use std::ops::Range;

use crate::layout::format::Fields;
use crate::layout::segments::Bounds;
use crate::{Format, Padding, Segments};

/// The runs of items that a call handles, each with its padding. With no segments there is one.
pub(super) fn runs(
    segments: Option<&Segments>,
    count: usize,
) -> impl Iterator<Item = (Range<usize>, Padding)> {
    let whole = segments.is_none().then_some((0..count, Padding::NONE));
    let parts = segments
        .into_iter()
        .flat_map(move |segments| segments.ranges(count).map(|items| (items, segments.padding())));
    whole.into_iter().chain(parts)
}

/// The end of `count` items written from `start_bit`, or `u64::MAX` if it is past that.
pub(super) fn end_bit(
    format: Format<'_>,
    count: usize,
    segments: Option<&Segments>,
    start_bit: u64,
) -> u64 {
    let padded = |end: u64, padding: Padding| end.saturating_add(padding.bits_after(end).into());
    // A count from outside may be too large to walk, and equal segments need no walk: each after
    // the first starts on a boundary, so all the whole ones among those are as long.
    if let (Fields::Layout(layout), Some(segments)) = (format.fields, segments)
        && let Bounds::Equal(len) = segments.bounds
        && let Some(rest) = count.checked_sub(len.get())
    {
        let (padding, whole) = (segments.padding(), layout.max_bits(len.get()));
        let first = padded(start_bit.saturating_add(whole), padding);
        let middle = padded(whole, padding).saturating_mul((rest / len) as u64);
        let last = padded(layout.max_bits(rest % len), padding);
        return first.saturating_add(middle).saturating_add(last);
    }
    runs(segments, count).fold(start_bit, |bit_offset, (items, padding)| {
        let bit_count = match format.fields {
            Fields::Layout(layout) => layout.max_bits(items.len()),
            Fields::Widths(widths) => widths[items].iter().map(|&width| u64::from(width)).sum(),
        };
        padded(bit_offset.saturating_add(bit_count), padding)
    })
}
