//! The messages for errors in packing. They say which value does not fit its field, and what would
//! make it fit.

use warpbits::array::streaming;
use warpbits::{ElementType, Error, FieldKind, Layout, Overflow, Rows, Stream};

use super::Job;
use crate::array::Buffer;
use crate::array::value::Value;
use crate::failure::Failure;
use crate::report::exact;
use crate::stream::Piece;
use warpbits::array::Device;

/// Turns an error from packing `piece`, whose items are in `rows`, into a message.
pub fn explain(error: Error, job: &Job<'_>, piece: &Piece, rows: &Buffer) -> Failure {
    let (first, end) = (piece.items.start, piece.items.end);
    let message = match error {
        Error::ValueDoesNotFit { index, .. } => return explain_value(index, job, piece, rows),
        Error::CodeTooLong { index, .. } => {
            format!("the Rice code at index {} has over 2^24 zeros: raise the order", first + index)
        }
        Error::OutputTooSmall { .. } => {
            format!("the codes of items {first}..{end} take over 64 MiB: raise the code's order")
        }
        Error::NoCodeword { .. } => "the file changed while it was read".into(),
        other => return other.into(),
    };
    Failure::data(message).within(&job.name)
}

/// Describes the value that does not fit in item `index` of the piece, and suggests a remedy.
fn explain_value(index: u64, job: &Job<'_>, piece: &Piece, rows: &Buffer) -> Failure {
    let (row, position) = (&job.coding.row, index as usize);
    let item = &rows[position * row.byte_len()..][..row.byte_len()];
    let index = piece.items.start + index;
    let Some(layout) = job.coding.layout() else {
        let (value, width) = (Value::read(job.coding.element(), item), piece.widths[position]);
        let message =
            format!("the value at index {index}, {value}, does not fit its width of {width}");
        return Failure::data(message).within(&job.name);
    };

    let cells = row.cells(item.len()).map(|(element, cell)| (element, &item[cell]));
    let mut fields = layout.fields().map(Layout::without_code).zip(cells).enumerate();
    let Some((column, (field, (element, cell)))) =
        fields.find(|(_, (field, cell))| !fits(field, *cell))
    else {
        return Failure::data(format!("the item at index {index} does not fit")).within(&job.name);
    };
    let value = Value::read(element, cell);
    let place =
        if job.coding.field_count() > 1 { format!(" in field {column}") } else { String::new() };
    let holds = field
        .range()
        .map(|range| format!(", which holds {}..{}", exact(*range.start()), exact(*range.end())));
    let can_reserve = element.is_float() && !field.has_nan() && field.clone().with_nan().is_ok();
    let is_fill = job
        .fill
        .is_some_and(|fill| element.is_float() && Value::from_float(element, fill) == value);
    let advice = match value.to_f64().is_nan() {
        true if can_reserve => "; add +nan to the field to keep a code for it",
        false if is_fill && can_reserve => "; add +nan to the field to keep a code for the fill",
        false if fits(&field.clone().with_overflow(Overflow::Saturate), (element, cell)) => {
            "; --overflow saturate takes the nearest value that does"
        }
        _ => "",
    };
    // The name of a `q` field shows its range already.
    let holds =
        holds.filter(|_| field.field_kind() != Some(FieldKind::Quantized)).unwrap_or_default();
    Failure::data(format!(
        "the value at index {index}{place}, {value}, does not fit `{field}`{holds}{advice}"
    ))
    .within(&job.name)
}

/// Whether one value fits `field`, which is found out by packing it.
fn fits(field: &Layout, (element, cell): (ElementType, &[u8])) -> bool {
    let append = |mut worker: streaming::Worker| {
        worker.append(&Stream::default(), Rows::new(cell, &[element]), field, None)
    };
    streaming::Worker::new(Device::Cpu).and_then(append).is_ok()
}
