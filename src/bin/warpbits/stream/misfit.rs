//! The message for a record that cannot be unpacked, because one of its fields does not fit its
//! element type.

use warpbits::{Input, Layout, RowsMut, Stream, reference};

use super::Piece;
use crate::coding::Coding;
use crate::report::exact;

/// Finds the field that does not fit in item `position` of `piece`, and describes it. `input` is
/// the piece's part of `stream`. Returns `None` unless the items are records.
pub fn describe(
    stream: &Stream,
    input: Input<'_>,
    piece: &Piece,
    coding: &Coding,
    position: u64,
) -> Option<String> {
    let (layout, mut offsets) = (coding.record()?, Vec::new());
    reference::for_each_field(input, layout, coding.element(), piece.len(), |field| {
        offsets.push(field.bit_offset)
    })
    .ok()?;
    let offsets = offsets.into_iter().skip(position as usize * coding.field_count());
    let mut fields = layout.fields().zip(coding.row.elements()).zip(offsets).enumerate();
    fields.find_map(|(column, ((field, &element), bit_offset))| {
        let (input, cell) =
            (Input::from(stream).at(bit_offset), &mut [0u8; 8][..element.byte_len()]);
        reference::unpack_rows(input, (&field).into(), RowsMut::new(cell, &[element])).err()?;
        let (index, value) = (piece.items.start + position, value(input, &field)?);
        Some(format!(
            "the value at index {index} in field {column}, {value}, does not fit {element}"
        ))
    })
}

/// Returns a field's value as text, by unpacking it as the first of i64, u64 and f64 that holds it.
fn value(input: Input<'_>, field: &Layout) -> Option<String> {
    warpbits::unpack::<i64>(input, field, 1)
        .map(|values| values[0].to_string())
        .or_else(|_| warpbits::unpack::<u64>(input, field, 1).map(|values| values[0].to_string()))
        .or_else(|_| warpbits::unpack::<f64>(input, field, 1).map(|values| exact(values[0])))
        .ok()
}
