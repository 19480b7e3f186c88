//! Saying which field of a record its element type cannot hold.

use warpbits::{Input, Layout, RowsMut, Stream, reference};

use super::Batch;
use crate::coding::Coding;
use crate::report::exact;

/// `input` reads `batch` from `stream`, and `position` is that of the item in it.
/// It gives `None` unless the items are records.
pub fn describe(
    stream: &Stream,
    input: Input<'_>,
    batch: &Batch,
    coding: &Coding,
    position: u64,
) -> Option<String> {
    let (layout, mut offsets) = (coding.record()?, Vec::new());
    reference::for_each_field(input, layout, coding.element(), batch.len(), |field| {
        offsets.push(field.bit_offset)
    })
    .ok()?;
    let offsets = offsets.into_iter().skip(position as usize * coding.field_count());
    let mut fields = layout.fields().zip(coding.row.elements()).zip(offsets).enumerate();
    fields.find_map(|(column, ((field, &element), bit_offset))| {
        let (input, cell) =
            (Input::from(stream).at(bit_offset), &mut [0u8; 8][..element.byte_len()]);
        reference::unpack_rows(input, (&field).into(), RowsMut::new(cell, &[element])).err()?;
        let (index, value) = (batch.items.start + position, value(input, &field)?);
        Some(format!(
            "the value at index {index} in field {column}, {value}, does not fit {element}"
        ))
    })
}

/// By way of the first of the widest types that holds it.
fn value(input: Input<'_>, field: &Layout) -> Option<String> {
    warpbits::unpack::<i64>(input, field, 1)
        .map(|values| values[0].to_string())
        .or_else(|_| warpbits::unpack::<u64>(input, field, 1).map(|values| values[0].to_string()))
        .or_else(|_| warpbits::unpack::<f64>(input, field, 1).map(|values| exact(values[0])))
        .ok()
}
