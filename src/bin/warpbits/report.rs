//! Formatting the counts, sizes and error bounds that several commands print.

use warpbits::{ErrorBound, Layout, Overflow};

use crate::array::{Row, shape_text};
use crate::coding::Coding;

/// Formats a count with its noun, as in `1 chunk` or `2 chunks`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Describes an array, as in `6 f32 values in the shape (2, 3)`.
pub fn array(row: &Row, item_shape: &[u64]) -> String {
    let shape = row.full_shape(item_shape);
    let values = counted(crate::array::product(&shape), &format!("{row} value"));
    if shape.len() == 1 { values } else { format!("{values} in the shape {}", shape_text(&shape)) }
}

/// Describes a packed size, as in
/// `1126 bytes, 9.008 bits a value, 28.2% of the array's 4000 bytes`.
pub fn size(byte_len: u64, row: &Row, item_count: u64) -> String {
    let (bytes, unpacked) = (counted(byte_len, "byte"), item_count * row.byte_len() as u64);
    if item_count == 0 {
        return bytes;
    }
    let bits = figure(bits_per_value(byte_len * 8, row, item_count));
    let share = 100.0 * byte_len as f64 / unpacked as f64;
    format!(
        "{bytes}, {bits} bits a value, {share:.1}% of the array's {}",
        counted(unpacked, "byte")
    )
}

pub fn bits_per_value(bit_len: u64, row: &Row, item_count: u64) -> f64 {
    bit_len as f64 / (item_count as f64 * row.elements().len() as f64)
}

/// Formats a number to four significant digits, with an exponent if it is far from 1.
pub fn figure(number: f64) -> String {
    exact(format!("{number:.3e}").parse().unwrap_or(number))
}

/// Formats a number with all its digits, and with an exponent if it is far from 1.
pub fn exact(number: f64) -> String {
    if number == 0.0 || (1e-4..1e15).contains(&number.abs()) {
        number.to_string()
    } else {
        format!("{number:e}")
    }
}

/// Describes the error bound of each field, or just one if they are all the same.
pub fn bounds(coding: &Coding) -> String {
    let Some(layout) = coding.layout() else {
        return if coding.element().is_float() { "set by each width" } else { "exact" }.into();
    };
    let describe = |(field, &element): (Layout, _)| {
        let bound = match field.error_bound(element) {
            ErrorBound::Absolute(0.0) => "exact".to_owned(),
            ErrorBound::Absolute(error) => figure_above(error),
            ErrorBound::Relative(share) => format!("{} of each normal value", figure_above(share)),
            _ if field.grouping().is_some() => "set by each group's scale".to_owned(),
            _ => "none, since high bits are dropped".to_owned(),
        };
        match field.range().filter(|_| field.overflow() != Overflow::Error) {
            Some(range) => {
                format!("{bound} within {}..{}", exact(*range.start()), exact(*range.end()))
            }
            None => bound,
        }
    };
    let mut bounds: Vec<_> = layout.fields().zip(coding.row.elements()).map(describe).collect();
    if bounds.iter().all(|bound| *bound == bounds[0]) {
        bounds.truncate(1);
    }
    bounds.join("; ")
}

/// Formats a number as [`figure`] does, but rounds up, so that a printed bound is still a bound.
fn figure_above(number: f64) -> String {
    let nearest = figure(number);
    if nearest.parse().is_ok_and(|nearest: f64| nearest >= number) {
        return nearest;
    }
    figure(number + 10f64.powf(number.log10().floor() - 3.0))
}
