//! The fixed format: single fields, records, and widths given value by value.
//!
//! Every item's place in the stream is known from the widths alone (`measure`), so threads share
//! both packing and unpacking. A task of single values runs in `array`, and one of records in
//! `record`.

mod array;
mod measure;
mod record;
pub(crate) mod records;

use super::shared::tasks::plan::Plan;
use super::shared::tasks::reader::read_tasks;
use super::shared::tasks::writer::write_tasks;
use crate::error::zeroed_vec;
use crate::layout::format::Fields;
use crate::layout::index::INDEX_SHIFT;
use crate::stream::NewStream;
use crate::{ElementType, Format, Input, Output, Result, Rows, RowsMut, Stream, index_len};
use array::FieldCoder;
use measure::{plan, plan_input};
use records::{read_records, write_records};

pub(super) fn pack(
    format: Format<'_>,
    rows: Rows<'_>,
    target: NewStream<'_>,
) -> Result<(Stream, Vec<u64>)> {
    let count = count_items(format, rows)?;
    target.check_segments(count)?;
    let plan = plan(format, rows.elements[0], count, target.segments, target.before.bit_len())?;
    target.write(count, plan.end_bit, &|output| write(format, rows, &plan, output))
}

pub(super) fn pack_into(format: Format<'_>, rows: Rows<'_>, output: Output<'_>) -> Result<u64> {
    let count = count_items(format, rows)?;
    output.check_segments(count)?;
    let plan = plan(format, rows.elements[0], count, output.segments, output.bit_offset)?;
    write(format, rows, &plan, output)
}

fn write(format: Format<'_>, rows: Rows<'_>, plan: &Plan, output: Output<'_>) -> Result<u64> {
    if let Some(layout) = format.record() {
        return write_records(&[rows], layout, plan, output);
    }
    let coder = FieldCoder::new(format, rows.elements[0]);
    write_tasks(plan, output, &|writer, items| coder.write(writer, items, rows.bytes))
}

/// Refuses a count that the stream is too short for, so that no memory is allocated for it. Given
/// widths need no such check, because the caller already holds a byte for each item.
pub(super) fn check_input(
    format: Format<'_>,
    element: ElementType,
    input: Input<'_>,
    count: usize,
) -> Result<()> {
    format.check_arguments(element, count)?;
    input.check_segments(count)?;
    let least_bits = format.layout().map_or(0, |layout| layout.max_bits(element, count));
    if input.check_end(input.bit_offset.saturating_add(least_bits)).is_err() {
        // Let the plan report the error, since the length that it gives includes the padding.
        plan_input(input, format, element, count)?;
    }
    Ok(())
}

pub(super) fn unpack_into(format: Format<'_>, input: Input<'_>, rows: RowsMut<'_>) -> Result<u64> {
    let (element, count) =
        (rows.elements[0], count_items(format, Rows::new(rows.bytes, rows.elements))?);
    let plan = plan_input(input, format, element, count)?;
    if let Some(layout) = format.record() {
        return read_records(input, layout, &plan, &mut [rows]);
    }
    let mut array = rows.bytes;
    let coder = FieldCoder::new(format, element);
    let split = |len| array.split_off_mut(..len * element.byte_len()).unwrap_or_default();
    read_tasks(&plan, input, split, |reader, items, rows| coder.read(reader, items, rows))
}

/// Computes the index of `count` items of `item_bits` each. The input must have no segments.
pub(super) fn build_index(item_bits: u32, input: Input<'_>, count: usize) -> Result<Vec<u64>> {
    let offset = |item: usize| {
        input.bit_offset.saturating_add((item as u64).saturating_mul(item_bits.into()))
    };
    input.check_end(offset(count))?;
    let mut index: Vec<u64> = zeroed_vec(index_len(count) as u64)?;
    let items = (0..count).step_by(1 << INDEX_SHIFT).chain([count]);
    index.iter_mut().zip(items).for_each(|(entry, item)| *entry = offset(item));
    Ok(index)
}

/// Adds each field of `count` items to the entry of `counts` for its width.
pub(super) fn count_widths(
    format: Format<'_>,
    element: ElementType,
    count: usize,
    counts: &mut [u64],
) -> Result<()> {
    format.check_widths(element)?;
    match format.fields {
        Fields::Widths(widths) => widths.iter().for_each(|&width| counts[width as usize] += 1),
        Fields::Layout(layout) => layout
            .field_list()
            .iter()
            .for_each(|field| counts[field.width() as usize] += count as u64),
    }
    Ok(())
}

/// Checks that an array suits the format, and returns its number of items.
fn count_items(format: Format<'_>, rows: Rows<'_>) -> Result<usize> {
    if let Some(layout) = format.record() {
        return layout.count_items([rows.extent()].into_iter());
    }
    let count = rows.bytes.len() / rows.elements[0].byte_len();
    format.check_arguments(rows.elements[0], count).map(|()| count)
}
