//! Fitting the layout that was asked for to the array: to its types and, if need be, its range.

use std::ops::RangeInclusive;

use warpbits::file::Header;
use warpbits::{ElementType, Error, Layout};

use super::Arguments;
use crate::array::value::{Value, is_float};
use crate::array::{Buffer, Row};
use crate::array_input::ArrayInput;
use crate::device::cpu::data_range;
use crate::effects;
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
    if arguments.bare.raw && layout.needs_prefix_code() {
        let field = layout.without_code();
        return Err(Failure::usage(format!(
            "a bare stream has nowhere to keep a Huffman table: leave out --raw, or use a code that needs none, as in `{field}/eg0`"
        )));
    }
    effects::check_rounding(&layout, arguments.rounding)?;
    effects::check_overflow(&layout, arguments.overflow)?;
    effects::check_fill(&layout, arguments.coding.fill)?;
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
    check_types(&layout, &row).map_err(|failure| {
        let is_inferred = array.is_text && arguments.coding.dtype.is_none();
        match failure {
            Failure::Usage(message) if is_inferred && !is_float(row.elements()[0]) => {
                Failure::Usage(format!(
                    "{message}\nthe text is all integers; --dtype f64 reads it as floats"
                ))
            }
            other => other,
        }
    })?;
    // Any range will do to find, before a long pass, that the fill does not suit the fields.
    let trial = Coding::of_layout(layout.clone().with_range(Some(0.0..=1.0))?, &row, fill)?;
    if !layout.needs_range() {
        return Ok(trial);
    }

    let ranges = find_ranges(&layout, &row, array, fill, trial.batch_len())?;
    let mut fields = Vec::new();
    for (column, (field, range)) in layout.fields().zip(ranges).enumerate() {
        if field.needs_range() {
            print_range(&row, column, &range, fill);
            if let Some((fill, range)) = fill.zip(range.as_ref()) {
                warn_of_near_fill(array, &row, column, range, fill, trial.batch_len())?;
            }
        }
        let fitted = field.with_range(range);
        fields.push(fitted.map_err(|error| Failure::data(error.to_string()).within(&array.name))?);
    }
    let fitted = if let [field] = &fields[..] { field.clone() } else { Layout::record(fields)? };
    Coding::of_layout(fitted, &row, fill)
}

/// Judges each field as it was written, so also one that has no range yet.
fn check_types(layout: &Layout, row: &Row) -> Result<()> {
    let mut outcomes =
        layout.fields().zip(row.elements()).map(|(field, &element)| Header::new(field, &[element]));
    match outcomes.find(|outcome| matches!(outcome, Err(Error::UnsuitableElement { .. }))) {
        Some(Err(error)) => Err(error.into()),
        _ => Ok(()),
    }
}

fn print_range(row: &Row, column: usize, range: &DataRange, fill: Option<f64>) {
    let of = if row.elements().len() > 1 { format!(" of field {column}") } else { String::new() };
    let Some(range) = range else {
        return note(format_args!("range{of}: none, since no value is finite"));
    };
    let [low, high] =
        [*range.start(), *range.end()].map(|end| as_typed(row.elements()[column], end));
    note(format_args!("range{of}: {}..{}", exact(low), exact(high)));
    // One that is not declared stretches the range until the real data has a single code.
    let looks_like_fill = |&(end, other): &(f64, f64)| {
        [-999.0, -9999.0, -99999.0].contains(&end) || end.abs() >= 1e15 * other.abs().max(1.0)
    };
    if let Some((end, _)) =
        [(low, high), (high, low)].into_iter().find(looks_like_fill).filter(|_| fill.is_none())
    {
        note(format_args!("warning: if {0} marks missing data, add --fill {0}", exact(end)));
    }
}

/// A fill that was typed with too few digits matches nothing, and the real one then stretches the
/// range. If it has, this reads the array again and rewinds it.
fn warn_of_near_fill(
    array: &mut ArrayInput,
    row: &Row,
    column: usize,
    range: &RangeInclusive<f64>,
    fill: f64,
    batch_len: usize,
) -> Result<()> {
    // Three significant digits are the fewest that anyone would type.
    let is_near =
        |end: &f64| (end - fill).abs() <= 5e-3 * fill.abs().min(range.end() - range.start());
    let Some(end) = [*range.start(), *range.end()].into_iter().find(is_near) else { return Ok(()) };
    let (element, cell) = row.cells(row.byte_len()).nth(column).expect("a row has every column");
    let (wanted, mut rows, mut is_present) =
        (Value::from_float(element, fill), Buffer::default(), false);
    while !is_present && array.read(&mut rows, batch_len)? > 0 {
        let mut items = rows.chunks_exact(row.byte_len());
        is_present = items.any(|item| Value::read(element, &item[cell.clone()]) == wanted);
    }
    if !is_present {
        let (fill, end) = (exact(fill), as_typed(element, end));
        note(format_args!(
            "warning: no value equals the fill {fill}, but {0} nearly does; if that marks missing data, use --fill {0}",
            exact(end)
        ));
    }
    array.rewind()
}

/// A value with the digits that its element type prints, so that it can be given to `--fill`.
fn as_typed(element: ElementType, value: f64) -> f64 {
    Value::from_float(element, value).to_string().parse().unwrap_or(value)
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
    let [element] = *row.elements() else {
        let (element, cell) =
            row.cells(row.byte_len()).nth(column).expect("a row has every column");
        let cells = rows.chunks_exact(row.byte_len()).flat_map(|row| &row[cell.clone()]);
        return Ok(data_range(
            element,
            &Buffer::from(&cells.copied().collect::<Vec<_>>()[..]),
            fill,
        )?);
    };
    Ok(data_range(element, rows, fill)?)
}
