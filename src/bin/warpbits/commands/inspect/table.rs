//! Printing a stream's summary as a table for a person to read.

use super::Summary;
use crate::array::{Meaning, shape_text};
use crate::coding::Coding;
use crate::report::{self, counted};

/// Returns the whole table: the header, the sizes and any histogram.
pub fn whole(summary: &Summary) -> String {
    let &Summary { ref coding, item_count, bit_len, chunk_count, .. } = summary;
    let chunk_len = counted(coding.piece_len() as u64, "item");
    let mut stream = counted(bit_len, "bit");
    if item_count > 0 {
        let each = report::bits_per_value(bit_len, &coding.row, item_count);
        stream += &format!(", {} a value", report::figure(each));
    }
    let sizes = lines([
        ("items", Some(item_count.to_string())),
        ("chunks", chunk_count.map(|count| format!("{count} of up to {chunk_len}"))),
        ("stream", Some(stream)),
        ("size", Some(report::size(summary.byte_len, &coding.row, item_count))),
        ("error bound", Some(report::bounds(coding))),
    ]);
    let mut parts = vec![header(coding, summary.version, Some(&summary.shape)), sizes];
    parts.extend(summary.histogram.iter().flat_map(|histogram| histogram.lines(item_count)));
    parts.join("\n")
}

/// Returns the first part of the table, which is known before any chunk is read.
pub fn header(coding: &Coding, version: Option<u32>, shape: Option<&[u64]>) -> String {
    fn unusual<T: Default + PartialEq + ToString>(option: T) -> Option<String> {
        (option != T::default()).then(|| option.to_string())
    }
    let (header, layout, row) = (coding.header.as_ref(), coding.layout(), &coding.row);
    let meaning = match Meaning::of(header) {
        Meaning::Numbers => "",
        Meaning::Booleans => " (bool)",
        Meaning::Complex => " (real and imaginary parts)",
    };
    lines([
        (
            "format",
            Some(version.map_or("bare stream".into(), |version| format!(".wb version {version}"))),
        ),
        ("layout", Some(layout.map_or("widths given value by value".into(), ToString::to_string))),
        ("order", Some(coding.order.to_string())),
        ("rounding", layout.and_then(|layout| unusual(layout.rounding()))),
        ("overflow", layout.and_then(|layout| unusual(layout.overflow()))),
        ("fill", header.and_then(|header| header.fill()).map(report::exact)),
        ("dtype", Some(format!("{row}{meaning}"))),
        ("shape", shape.map(shape_text)),
    ])
}

/// Formats a line for each name that has a value.
fn lines<const LEN: usize>(entries: [(&str, Option<String>); LEN]) -> String {
    let lines =
        entries.into_iter().filter_map(|(name, value)| Some(format!("{name:<13}{}", value?)));
    lines.collect::<Vec<_>>().join("\n")
}
