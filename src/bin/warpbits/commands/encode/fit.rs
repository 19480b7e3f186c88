//! Fitting the layout that was asked for to the array: to its types and, if need be, its range.

use std::ops::RangeInclusive;

use warpbits::{ElementType, Layout};

use super::Arguments;
use crate::array::value::{Value, is_float};
use crate::array::{Buffer, Row};
use crate::array_input::ArrayInput;
use crate::device::cpu::data_range;
use crate::failure::{Failure, Result};
use crate::report::exact;
use crate::stream::Coding;
use crate::terminal::note;

type DataRange = Option<RangeInclusive<f64>>;

/// The layout with its order and options, or `None` for widths given value by value.
pub fn layout(arguments: &Arguments) -> Result<Option<Layout>> {
    let Some(layout) = arguments.coding.layout.clone() else {
        return match (&arguments.bare.widths, arguments.bare.raw) {
            (Some(_), _) => Ok(None),
            (None, true) => Err(Failure::usage("a bare stream needs --layout or --widths")),
            (None, false) => Err(Failure::usage(
                "--layout is required, as in --layout lossless; `warpbits encode --help` lists them",
            )),
        };
    };
    if arguments.bare.raw && layout.needs_range() {
        // The library's refusal names a form that a bare stream can have.
        let mut fields = layout.fields().filter(Layout::needs_range);
        fields.try_for_each(|field| warpbits::pack::<f64>(&[], &field).map(drop))?;
    }
    let layout = layout.with_order(arguments.coding.order.unwrap_or_default());
    Ok(Some(layout.with_rounding(arguments.rounding).with_overflow(arguments.overflow)))
}

/// If the layout needs the data's range, this reads the array and rewinds it.
pub fn coding(
    layout: Option<Layout>,
    array: &mut ArrayInput,
    arguments: &Arguments,
) -> Result<Coding> {
    let (row, fill) = (array.description().row.clone(), arguments.coding.fill);
    let Some(layout) = layout else {
        return Ok(Coding::of_widths(arguments.coding.order.unwrap_or_default(), row));
    };
    // Any range will do to find, before a long pass, that the layout does not suit the types.
    let trial = Coding::of_layout(layout.clone().with_range(Some(0.0..=1.0))?, &row, fill);
    let trial = trial.map_err(|failure| match failure {
        Failure::Usage(message)
            if array.is_text
                && arguments.coding.dtype.is_none()
                && !is_float(row.elements()[0]) =>
        {
            Failure::Usage(format!(
                "{message}\nthe text is all integers; --dtype f64 reads it as floats"
            ))
        }
        Failure::Usage(message) if layout.needs_range() => {
            Failure::Usage(message.replace(":0..1", ""))
        }
        Failure::Data(message) => Failure::Usage(message),
        other => other,
    })?;
    if !layout.needs_range() {
        return Ok(trial);
    }

    let ranges = find_ranges(&layout, &row, array, fill, trial.batch_len())?;
    let mut fields = Vec::new();
    for (column, (field, range)) in layout.fields().zip(ranges).enumerate() {
        if field.needs_range() {
            let of =
                if trial.field_count() > 1 { format!(" of field {column}") } else { String::new() };
            let ends = range
                .as_ref()
                .map(|range| format!("{}..{}", exact(*range.start()), exact(*range.end())));
            note(format_args!(
                "range{of}: {}",
                ends.as_deref().unwrap_or("none, since no value is finite")
            ));
        }
        let fitted = field.with_range(range);
        fields.push(fitted.map_err(|error| Failure::data(error.to_string()).within(&array.name))?);
    }
    let fitted = if let [field] = &fields[..] { field.clone() } else { Layout::record(fields)? };
    Coding::of_layout(fitted, &row, fill)
}

/// The range of each field that needs one.
fn find_ranges(
    layout: &Layout,
    row: &Row,
    array: &mut ArrayInput,
    fill: Option<f64>,
    batch_len: usize,
) -> Result<Vec<DataRange>> {
    let mut ranges = vec![None; row.elements().len()];
    let mut rows = Buffer::default();
    array.announce("finding the range");
    while array.read(&mut rows, batch_len)? > 0 {
        for (column, _) in layout.fields().enumerate().filter(|(_, field)| field.needs_range()) {
            let both =
                ranges[column].take().into_iter().chain(column_range(row, column, &rows, fill)?);
            ranges[column] = both.reduce(|a, b| a.start().min(*b.start())..=a.end().max(*b.end()));
        }
    }
    array.rewind()?;
    Ok(ranges)
}

fn column_range(row: &Row, column: usize, rows: &Buffer, fill: Option<f64>) -> Result<DataRange> {
    let (element, field_count) = (row.elements()[column], row.elements().len());
    if field_count == 1 && is_float(element) {
        return Ok(data_range(element, rows, fill)?);
    }
    let fill =
        fill.map(
            |fill| if is_float(element) { Value::from_float(element, fill).to_f64() } else { fill },
        );
    let cell = row.cells(row.byte_len()).nth(column).map_or(0..0, |(_, cell)| cell);
    let widened = |row: &[u8]| Value::read(element, &row[cell.clone()]).to_f64();
    let values: Vec<_> = rows.chunks_exact(row.byte_len()).map(widened).collect();
    Ok(data_range(ElementType::F64, &Buffer::from(bytemuck::cast_slice(&values)), fill)?)
}
