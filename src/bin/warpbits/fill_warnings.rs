//! Warning of a fill value that was not declared, or was mistyped. It would stretch the data's range,
//! until the real values might all have a single code.

use std::ops::RangeInclusive;

use warpbits::ElementType;
use warpbits::array::streaming::suspected_fill;

use crate::array::value::Value;
use crate::array::{Buffer, Row};
use crate::array_input::ArrayInput;
use crate::failure::Result;
use crate::report::exact;
use crate::terminal::note;

/// Warns if one end of the range looks like a fill value.
pub fn warn_of_undeclared_fill(element: ElementType, range: &RangeInclusive<f64>) {
    if let Some(end) = suspected_fill(range).map(|end| as_typed(element, end)) {
        note(format_args!("warning: if {0} marks missing data, add --fill {0}", exact(end)));
    }
}

/// Warns if no value equals `fill`, but one end of the range nearly does. A fill that was typed
/// with too few digits matches nothing. If an end is that near, this reads the array again and
/// rewinds it.
pub fn warn_of_near_fill(
    array: &mut ArrayInput,
    row: &Row,
    column: usize,
    range: &RangeInclusive<f64>,
    fill: f64,
    piece_len: usize,
) -> Result<()> {
    // Three significant digits are the fewest that anyone would type.
    let is_near =
        |end: &f64| (end - fill).abs() <= 5e-3 * fill.abs().min(range.end() - range.start());
    let Some(end) = [*range.start(), *range.end()].into_iter().find(is_near) else { return Ok(()) };
    let (element, cell) = row.cells(row.byte_len()).nth(column).expect("a row has every column");
    let (wanted, mut rows, mut is_present) =
        (Value::from_float(element, fill), Buffer::default(), false);
    while !is_present && array.read(&mut rows, piece_len)? > 0 {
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

/// Rounds a value to the digits that its element type prints, so that it can be given to `--fill`.
pub fn as_typed(element: ElementType, value: f64) -> f64 {
    Value::from_float(element, value).to_string().parse().unwrap_or(value)
}
