//! Where things lie in a stream, for tools that show or compare streams.

use super::{Piece, Walk, adaptive, code, load};
use crate::error::expect_len;
use crate::{ElementType, Error, Format, Input, Result};

/// The bits that one value takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FieldBits {
    /// Where they start, from the stream's bit 0.
    pub bit_offset: u64,
    /// How many there are.
    pub width: u32,
    /// They themselves, as an unsigned number.
    pub code: u64,
}

/// Calls `visit` for each field of `count` items, in the order of their values. `element` is their
/// type, which matters only for widths given value by value and for adaptive layouts.
///
/// In an adaptive layout a value's bits are its residual plus a bias, or the element itself. A
/// fill, or a value that its frame repeats, has none. In a variable-length code the width is that
/// of the whole code, and `code` is the field that it stands for.
///
/// ```
/// use warpbits::{ElementType, reference};
///
/// let (layout, mut fields) = ("u3,u9".parse()?, Vec::new());
/// reference::for_each_field(&[0xfd, 0x0f], &layout, ElementType::U16, 1, |field| {
///     fields.push((field.bit_offset, field.width, field.code));
/// })?;
/// assert_eq!(fields, [(0, 3, 5), (3, 9, 511)]);
/// # Ok::<(), warpbits::Error>(())
/// ```
pub fn for_each_field<'a>(
    input: impl Into<Input<'a>>,
    format: impl Into<Format<'a>>,
    element: ElementType,
    count: usize,
    mut visit: impl FnMut(FieldBits),
) -> Result<()> {
    let (input, format) = (input.into(), format.into());
    if let Some(codec) = format.codec(element)? {
        let keep = |_, adaptive::Decoded { bit_offset, width, field, .. }| {
            visit(FieldBits { bit_offset, width, code: field });
        };
        return adaptive::read(codec, input, count, keep).map(drop);
    }
    if let Some((_, coded)) = format.coded(element)? {
        let keep = |_, code::Read { bit_offset, bit_count, field }| {
            visit(FieldBits { bit_offset, width: bit_count, code: field });
            Some(())
        };
        return code::read(coded, format.order, input, count, keep).map(drop);
    }
    if let crate::layout::format::Fields::Widths(widths) = format.fields {
        expect_len("widths", count, widths.len())?;
    }
    if count.checked_mul(format.field_count()).is_none() {
        return Err(Error::misuse("there are too many fields to count"));
    }
    input.check_segments(count)?;
    for (bit_offset, piece) in
        Walk::new(format, element, count, input.segments, input.bit_offset)?.pieces()
    {
        let width = piece.width();
        input.check_end(bit_offset.saturating_add(width.into()))?;
        if let Piece::Value { .. } = piece {
            visit(FieldBits {
                bit_offset,
                width,
                code: load(input.bytes, format.order, bit_offset, width),
            });
        }
    }
    Ok(())
}
