//! Saying which field of a record its element type cannot hold.

use warpbits::{Input, Layout, reference};

use super::{Batch, Block, Coding};
use crate::array::{Buffer, Row};
use crate::device::cpu;
use crate::report::exact;

/// `position` is that of the item in `block`. It gives `None` unless the items are records.
pub fn describe(block: &Block, coding: &Coding, position: u64) -> Option<String> {
    let (layout, mut offsets) = (coding.record()?, Vec::new());
    let (element, len) = (coding.element(), block.batch.len());
    reference::for_each_field(block.input(), layout, element, len, |field| {
        offsets.push(field.bit_offset);
    })
    .ok()?;
    let offsets = offsets.into_iter().skip(position as usize * coding.field_count());
    let mut fields = layout.fields().zip(coding.row.elements()).zip(offsets).enumerate();
    fields.find_map(|(column, ((field, &element), bit_offset))| {
        let alone = Coding::of_layout(field.clone(), &Row::of(&[element]), None).ok()?;
        let part = Block::bare(Batch::of(0..1), block.stream.clone(), bit_offset, 0);
        let mut cell = Buffer::default();
        cell.resize(alone.row.byte_len());
        cpu::unpack(&alone, &part, &mut cell).err()?;
        let (index, value) = (block.batch.items.start + position, value(part.input(), &field)?);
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
