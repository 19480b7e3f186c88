//! Counting how many values of a stream take each number of bits.

use super::{adaptive, codes, compact, fixed};
use crate::layout::Encoding;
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
    match format.encoding() {
        Encoding::Fixed(_) => fixed::count_widths(format, element, count, &mut counts),
        Encoding::Codes(field) => codes::count_widths(
            field.for_element(element, format.options)?,
            input,
            count,
            &mut counts,
        ),
        Encoding::Adaptive(bound) => {
            adaptive::count_widths(bound.for_element(element)?, input, count, &mut counts)
        }
        // A value in a tile has no bits of its own.
        Encoding::Compact(own) => compact::build_index(own.for_element(element)?, input, count)
            .map(|_| counts[0] = count as u64),
        Encoding::Groups(groups) => {
            counts[groups.field.width() as usize] = count as u64;
            Ok(())
        }
    }?;
    Ok(counts)
}
