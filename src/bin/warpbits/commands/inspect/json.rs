//! The facts as JSON. Every string is a name or a layout, whose characters need no escaping.

use std::fmt::Display;

use super::Facts;
use crate::report::{Bound, bits_per_value};

pub fn object(facts: &Facts) -> String {
    let Facts { coding, item_count, byte_len, .. } = facts;
    let (header, layout) = (coding.header.as_ref(), coding.layout());
    let fields = layout.into_iter().flat_map(|layout| layout.fields()).zip(coding.row.elements());
    let fields = fields.map(|(field, &element)| {
        let (absolute, relative) = match Bound::of(&field, element) {
            Bound::Absolute(error) => (Some(error), None),
            Bound::Relative(share) => (None, Some(share)),
            Bound::None => (None, None),
        };
        let (layout, dtype) = (string(field), string(element));
        let (absolute, relative) = (number(absolute), number(relative));
        format!(r#"{{"layout": {layout}, "dtype": {dtype}, "max_error": {absolute}, "max_relative_error": {relative}}}"#)
    });
    let widths = facts.histogram.as_ref().map(|histogram| {
        let counts = histogram.counts.iter().map(|(width, count)| format!(r#""{width}": {count}"#));
        format!("{{{}}}", counts.collect::<Vec<_>>().join(", "))
    });
    // Only a file records the options that its encoder had.
    let recorded = layout.filter(|_| facts.version.is_some());
    let members = [
        ("version", or_null(facts.version)),
        ("layout", or_null(layout.map(string))),
        ("order", string(coding.order)),
        ("rounding", or_null(recorded.map(|layout| string(layout.rounding())))),
        ("overflow", or_null(recorded.map(|layout| string(layout.overflow())))),
        ("fill", number(header.and_then(|header| header.fill()))),
        ("dtype", string(&coding.row)),
        ("bool", header.is_some_and(|header| header.is_boolean()).to_string()),
        ("shape", format!("{:?}", facts.shape)),
        ("items", item_count.to_string()),
        ("chunks", or_null(facts.chunk_count)),
        ("chunk_items", or_null(facts.chunk_count.map(|_| coding.batch_len()))),
        ("stream_bits", facts.bit_len.to_string()),
        ("bytes", byte_len.to_string()),
        ("array_bytes", (u128::from(*item_count) * coding.row.byte_len() as u128).to_string()),
        ("bits_per_value", number(Some(bits_per_value(byte_len * 8, &coding.row, *item_count)))),
        ("fields", format!("[{}]", fields.collect::<Vec<_>>().join(", "))),
        ("widths", or_null(widths)),
        ("widths_over_64", or_null(facts.histogram.as_ref().map(|histogram| histogram.long_count))),
        ("widths_counted", or_null(facts.histogram.as_ref().map(|histogram| histogram.total()))),
    ];
    let members = members.map(|(name, value)| format!(r#"  "{name}": {value}"#));
    format!("{{\n{}\n}}", members.join(",\n"))
}

fn string(text: impl Display) -> String {
    format!("\"{text}\"")
}

/// JSON has no infinity or NaN.
fn number(number: Option<f64>) -> String {
    or_null(number.filter(|number| number.is_finite()).map(|number| format!("{number:?}")))
}

fn or_null(value: Option<impl Display>) -> String {
    value.map_or("null".into(), |value| value.to_string())
}
