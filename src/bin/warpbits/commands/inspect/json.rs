//! Printing a stream's summary as a JSON object, with one member on each line.

use std::io::{self, Write};

use serde_json::ser::Formatter;
use serde_json::{Map, Number, Serializer, Value, json};
use warpbits::ErrorBound;

use super::Summary;
use crate::report::bits_per_value;

pub fn object(summary: &Summary) -> String {
    let Summary { coding, item_count, byte_len, histogram, .. } = summary;
    let (header, layout) = (coding.header.as_ref(), coding.layout());
    let fields = layout.into_iter().flat_map(|layout| layout.fields()).zip(coding.row.elements());
    let fields = fields.map(|(field, &element)| {
        let (absolute, relative) = match field.error_bound(element) {
            ErrorBound::Absolute(error) => (Some(error), None),
            ErrorBound::Relative(share) => (None, Some(share)),
            _ => (None, None),
        };
        json!({
            "layout": field.to_string(),
            "dtype": element.to_string(),
            "max_error": absolute,
            "max_relative_error": relative,
        })
    });
    let widths = histogram.as_ref().map(|histogram| {
        Map::from_iter(
            histogram.counts.iter().map(|(width, &count)| (width.to_string(), count.into())),
        )
    });
    // Only a file records the options that its encoder had.
    let recorded = layout.filter(|_| summary.version.is_some());
    let array_bytes = u128::from(*item_count) * coding.row.byte_len() as u128;
    let object = json!({
        "version": summary.version,
        "layout": layout.map(ToString::to_string),
        "order": coding.order.to_string(),
        "rounding": recorded.map(|layout| layout.rounding().to_string()),
        "overflow": recorded.map(|layout| layout.overflow().to_string()),
        "fill": header.and_then(|header| header.fill()),
        "dtype": coding.row.to_string(),
        "bool": header.is_some_and(|header| header.is_boolean()),
        "complex": header.is_some_and(|header| header.is_complex()),
        "shape": summary.shape,
        "items": item_count,
        "chunks": summary.chunk_count,
        "chunk_items": summary.chunk_count.map(|_| coding.piece_len()),
        "stream_bits": summary.bit_len,
        "bytes": byte_len,
        "array_bytes": Number::from_u128(array_bytes).or(Number::from_f64(array_bytes as f64)),
        "bits_per_value": bits_per_value(byte_len * 8, &coding.row, *item_count),
        "fields": Value::from_iter(fields),
        "widths": widths,
        "widths_over_64": histogram.as_ref().map(|histogram| histogram.long_count),
        "widths_counted": histogram.as_ref().map(|histogram| histogram.total()),
    });
    let mut text = Vec::new();
    serde_core::Serialize::serialize(
        &object,
        &mut Serializer::with_formatter(&mut text, MemberLines::default()),
    )
    .expect("a value can always be written to memory");
    String::from_utf8_lossy(&text).into()
}

/// Puts each member of the outer object on a line of its own, so that `grep` can find it.
#[derive(Default)]
struct MemberLines {
    depth: usize,
}

impl Formatter for MemberLines {
    fn begin_object<W: Write + ?Sized>(&mut self, output: &mut W) -> io::Result<()> {
        self.depth += 1;
        output.write_all(b"{")
    }

    fn end_object<W: Write + ?Sized>(&mut self, output: &mut W) -> io::Result<()> {
        self.depth -= 1;
        output.write_all(if self.depth == 0 { b"\n}" } else { b"}" })
    }

    fn begin_object_key<W: Write + ?Sized>(
        &mut self,
        output: &mut W,
        is_first: bool,
    ) -> io::Result<()> {
        match (self.depth, is_first) {
            (1, true) => output.write_all(b"\n  "),
            (1, false) => output.write_all(b",\n  "),
            _ => self.begin_array_value(output, is_first),
        }
    }

    fn begin_object_value<W: Write + ?Sized>(&mut self, output: &mut W) -> io::Result<()> {
        output.write_all(b": ")
    }

    fn begin_array_value<W: Write + ?Sized>(
        &mut self,
        output: &mut W,
        is_first: bool,
    ) -> io::Result<()> {
        output.write_all(if is_first { b"" } else { b", " })
    }
}
