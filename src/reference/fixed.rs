//! The reference for the fixed format, in which each field follows the one before it and padding
//! follows each segment.

use super::bits::{fill, load, store};
use super::fields;
use crate::error::expect_len;
use crate::layout::fields::field::Field;
use crate::layout::format::Fields;
use crate::{ElementType, Error, Format, Input, Output, Result, Segments};

/// Writes `count` items, and returns the bit at which they end. `value(item, column)` returns an
/// element's type and bit pattern.
pub(super) fn write(
    format: Format<'_>,
    first_element: ElementType,
    count: usize,
    mut output: Output<'_>,
    value: &dyn Fn(usize, usize) -> (ElementType, u64),
) -> Result<u64> {
    output.check_segments(count)?;
    let walk = Walk::new(format, first_element, count, output.segments, output.bit_offset)?;
    let end_bit = walk.end_bit();
    output.check_end(end_bit)?;

    let mut offsets = output.segment_offsets.take().into_iter().flatten();
    let mut record = |bit_offset| offsets.next().map_or((), |slot| *slot = bit_offset);
    record(output.bit_offset);
    for (bit_offset, piece) in walk.pieces() {
        let code = match piece {
            Piece::Value { item, column, field } => {
                let (element, pattern) = value(item, column);
                fields::encode(field, element, format.options, pattern)
                    .ok_or(Error::ValueDoesNotFit { index: item as u64 })?
            }
            Piece::Padding { width, ones } => {
                record(bit_offset + u64::from(width));
                fill(output.bytes, format.order(), bit_offset, width, ones);
                continue;
            }
        };
        store(output.bytes, format.order(), bit_offset, piece.width(), code);
    }
    store(output.bytes, format.order(), end_bit, (end_bit.next_multiple_of(8) - end_bit) as u32, 0);
    Ok(end_bit)
}

/// Reads `count` items, and returns the bit at which they end. `keep(item, column, field, code)`
/// stores a value, or returns `None` if its element cannot hold it.
pub(super) fn read(
    input: Input<'_>,
    format: Format<'_>,
    first_element: ElementType,
    count: usize,
    keep: &mut dyn FnMut(usize, usize, Field, u64) -> Option<()>,
) -> Result<u64> {
    input.check_segments(count)?;
    let walk = Walk::new(format, first_element, count, input.segments, input.bit_offset)?;
    let end_bit = walk.end_bit();
    input.check_end(end_bit)?;

    for (bit_offset, piece) in walk.pieces() {
        if let Piece::Value { item, column, field } = piece {
            let code = load(input.bytes, format.order(), bit_offset, field.width());
            keep(item, column, field, code).ok_or(Error::ValueDoesNotFit { index: item as u64 })?;
        }
    }
    Ok(end_bit)
}

/// Calls `visit(bit_offset, width, code)` for each field, until the stream runs out.
pub(super) fn list(
    input: Input<'_>,
    format: Format<'_>,
    element: ElementType,
    count: usize,
    visit: &mut dyn FnMut(u64, u32, u64),
) -> Result<()> {
    if let Fields::Widths(widths) = format.fields {
        expect_len("widths", count, widths.len())?;
    }
    if count.checked_mul(format.field_count()).is_none() {
        return Err(Error::misuse("there are too many fields to count"));
    }
    input.check_segments(count)?;
    let walk = Walk::new(format, element, count, input.segments, input.bit_offset)?;
    for (bit_offset, piece) in walk.pieces() {
        let width = piece.width();
        input.check_end(bit_offset.saturating_add(width.into()))?;
        if let Piece::Value { .. } = piece {
            visit(bit_offset, width, load(input.bytes, format.order(), bit_offset, width));
        }
    }
    Ok(())
}

/// One field of the stream, or the padding after one segment.
#[derive(Clone, Copy)]
enum Piece {
    Value { item: usize, column: usize, field: Field },
    Padding { width: u32, ones: bool },
}

impl Piece {
    fn width(self) -> u32 {
        match self {
            Self::Value { field, .. } => field.width(),
            Self::Padding { width, .. } => width,
        }
    }
}

/// Lists the pieces of one call, in stream order.
struct Walk<'a> {
    format: Format<'a>,
    /// The element type, which decides the field that a width given for one value stands for.
    element: ElementType,
    count: usize,
    segments: Option<&'a Segments>,
    start_bit: u64,
}

impl<'a> Walk<'a> {
    fn new(
        format: Format<'a>,
        element: ElementType,
        count: usize,
        segments: Option<&'a Segments>,
        start_bit: u64,
    ) -> Result<Self> {
        format.check_widths(element)?;
        Ok(Self { format, element, count, segments, start_bit })
    }

    /// Each piece with its bit offset.
    fn pieces(&self) -> impl Iterator<Item = (u64, Piece)> {
        let padding = self.segments.map(Segments::padding);
        let ranges = self.segments.into_iter().flat_map(|segments| segments.ranges(self.count));
        let columns = self.format.field_count();
        let mut ends = ranges.map(move |range| range.end * columns).peekable();
        let (mut index, mut bit_offset) = (0, self.start_bit);
        std::iter::from_fn(move || {
            let piece = if let (Some(padding), Some(_)) = (padding, ends.next_if_eq(&index)) {
                let unit = u64::from(padding.unit_bits());
                let width = ((unit - bit_offset % unit) % unit) as u32;
                Piece::Padding { width, ones: padding.ones() }
            } else if index < self.count * columns {
                let (item, column) = (index / columns, index % columns);
                let field = self.format.field(self.element, index);
                index += 1;
                Piece::Value { item, column, field }
            } else {
                return None;
            };
            let placed = (bit_offset, piece);
            bit_offset = bit_offset.saturating_add(piece.width().into());
            Some(placed)
        })
    }

    fn end_bit(&self) -> u64 {
        let last = self.pieces().last();
        last.map_or(self.start_bit, |(offset, piece)| offset.saturating_add(piece.width().into()))
    }
}
