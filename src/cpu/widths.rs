//! Counting how many values of a stream take each number of bits.

use super::{adaptive, code};
use crate::layout::format::Fields;
use crate::{ElementType, Format, Input, Result};

/// How many values take each number of bits from 0 to 64, and then how many take more.
pub type WidthCounts = [u64; 66];

/// Counts the widths that [`for_each_field`](crate::reference::for_each_field) lists, at about the
/// speed of unpacking.
pub fn width_counts(
    input: Input<'_>,
    format: Format<'_>,
    element: ElementType,
    count: usize,
) -> Result<WidthCounts> {
    let mut counts = [0; _];
    if let Some(codec) = format.codec(element)? {
        adaptive::count_widths(codec, input, count, &mut counts)?;
    } else if let Some((_, coded)) = format.coded(element)? {
        code::count_widths(coded, format.order, input, count, &mut counts)?;
    } else {
        format.check_widths(element)?;
        match format.fields {
            Fields::Widths(widths) => widths.iter().for_each(|&width| counts[width as usize] += 1),
            Fields::Layout(_) => (0..format.field_count()).for_each(|field| {
                counts[format.field(element, field).width() as usize] += count as u64
            }),
        }
    }
    Ok(counts)
}
