//! `warpbits diff`, which finds the first field at which two streams differ.

mod open;
mod side;

use clap::{Args, ValueHint};
use side::Side;
use warpbits::file::Header;
use warpbits::{BitReader, Order};

use crate::array::shape_text;
use crate::failure::{Failure, Result};
use crate::fill_warnings::as_typed;
use crate::input::Source;
use crate::listing::Field;
use crate::options::{DeviceOption, ReadOptions};
use crate::report::{counted, exact};
use crate::stream::{PackedPiece, StreamInput};
use crate::terminal;

#[derive(Args)]
pub struct Arguments {
    /// A .wb file or a bare stream; - for standard input
    #[arg(value_name = "A", value_hint = ValueHint::FilePath)]
    a: Source,

    /// The other
    #[arg(value_name = "B", value_hint = ValueHint::FilePath)]
    b: Source,

    #[command(flatten)]
    device: DeviceOption,

    #[command(flatten)]
    read: ReadOptions,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let sources = arguments.read.sources(&[&arguments.a, &arguments.b])?;
    if sources[2..].iter().any(|source| !source.path().is_some_and(|path| path.is_file())) {
        return Err(Failure::usage(
            "widths and lengths are read for each stream, so they must be in files",
        ));
    }
    let device = arguments.device.start()?;
    let [a, b] = open::both([&arguments.a, &arguments.b], &arguments.read)?;
    terminal::end_progress();
    let codings = [a.coding.clone(), b.coding.clone()];
    let (mut a, mut b) = (Side::new(a, &codings[0], device)?, Side::new(b, &codings[1], device)?);

    let mut findings = header_differences(&a.stream, &b.stream);
    let mut difference = first_difference(&mut a, &mut b)?;
    if difference.is_none() && arguments.read.count.is_none() {
        difference = trailing_bits(&a.stream, &b.stream).or(trailing_bits(&b.stream, &a.stream));
    }
    let value_count = a.stream.item_count().unwrap_or_default() * codings[0].field_count() as u64;
    let same = format!("the same {}", counted(value_count, "value"));
    if findings.is_empty() && difference.is_none() {
        return terminal::print(format_args!(
            "{} and {} have {same}",
            a.stream.name, b.stream.name
        ));
    }
    findings.push(difference.unwrap_or(format!("otherwise they have {same}")));
    match terminal::print(findings.join("\n")) {
        Err(failure @ Failure::Data(_)) => Err(failure),
        _ => Err(Failure::Found),
    }
}

/// Describes each way in which the two streams' layouts, orders, types, shapes and fills differ.
fn header_differences(a: &StreamInput, b: &StreamInput) -> Vec<String> {
    // Two fills that round to the same element are the same fill.
    let fill_text = |header: &Header| {
        header.fill().map_or("none".into(), |fill| exact(as_typed(header.elements()[0], fill)))
    };
    let properties = |stream: &StreamInput| {
        let (coding, header) = (&stream.coding, stream.coding.header.as_ref());
        let shape = stream.shape().filter(|_| !a.is_bare() && !b.is_bare());
        [
            ("layouts", coding.layout().map(ToString::to_string)),
            ("bit orders", Some(coding.order.to_string())),
            ("element types", Some(coding.row.to_string())),
            ("shapes", shape.map(|shape| shape_text(&coding.row.full_shape(&shape)))),
            ("fill values", header.map(fill_text)),
        ]
    };
    let describe = |((what, of_a), (_, of_b)): ((_, Option<String>), (_, Option<String>))| {
        let (of_a, of_b) = of_a.zip(of_b).filter(|(of_a, of_b)| of_a != of_b)?;
        Some(format!("the {what} differ: {of_a} in {}, and {of_b} in {}", a.name, b.name))
    };
    properties(a).into_iter().zip(properties(b)).filter_map(describe).collect()
}

/// Reads both streams, and describes the first difference. If they have the same coding, pieces
/// with equal bits are skipped without being unpacked.
fn first_difference(a: &mut Side<'_>, b: &mut Side<'_>) -> Result<Option<String>> {
    let [of_a, of_b] = [&a.stream.coding, &b.stream.coding].map(|coding| {
        let fill = coding.header.as_ref().and_then(|header| header.fill());
        let table = coding.layout().and_then(|layout| layout.prefix_code().cloned());
        // What a compact layout's bits mean depends on the shape.
        let compact = coding.header.as_ref().filter(|header| header.layout().band_len().is_some());
        let shape = compact.map(|header| header.shape().map(<[u64]>::to_vec));
        (
            (coding.layout().map(ToString::to_string), table, coding.row.clone()),
            coding.order,
            fill,
            shape,
        )
    });
    let (has_same_codes, has_same_bits, order) = (of_a.0 == of_b.0, of_a == of_b, of_a.1);
    // Bits that belong to no field are reported only if every field is the same.
    let mut non_field_bit = None;
    loop {
        if a.is_between_pieces() && b.is_between_pieces() {
            let pieces = (a.stream.next_packed()?, b.stream.next_packed()?);
            if let (Some(of_a), Some(of_b)) = &pieces
                && has_same_bits
                && of_a.piece == of_b.piece
            {
                let Some(bit) = first_other_bit(of_a, of_b, order) else { continue };
                non_field_bit.get_or_insert(bit);
            }
            pieces.0.iter().try_for_each(|packed| a.load(packed))?;
            pieces.1.iter().try_for_each(|packed| b.load(packed))?;
        }
        match [a.next()?, b.next()?] {
            [Some(of_a), Some(of_b)] if is_same(&of_a, &of_b, has_same_codes) => {}
            [None, None] => break,
            fields => return Ok(Some(describe([&a.stream.name, &b.stream.name], fields))),
        }
    }
    let what =
        if a.stream.coding.is_adaptive() { "their frames differ" } else { "the padding differs" };
    Ok(non_field_bit.map(|bit| format!("every field is the same, but {what} at bit offset {bit}")))
}

/// Describes the extra bits at the end of a bare stream that is compared with a file. Such a stream
/// is read only as far as the file's count. Fewer than 32 more bits are not a difference, since a
/// GPU writes whole words.
fn trailing_bits(stream: &StreamInput, other: &StreamInput) -> Option<String> {
    let bit_count = if other.is_bare() { None } else { stream.unread_bits() };
    bit_count.filter(|&bit_count| bit_count >= 32).map(|bit_count| {
        format!(
            "every field of {} is the same, but {} has {bit_count} bits more",
            other.name, stream.name
        )
    })
}

/// Describes the first pair of fields that differ. The field of a stream that has ended is `None`.
fn describe(names: [&str; 2], fields: [Option<Field>; 2]) -> String {
    let index = fields.iter().flatten().next().map(Field::index).unwrap_or_default();
    let name_width = names[0].chars().count().max(names[1].chars().count());
    let [a, b] = [0, 1].map(|side| {
        let field = fields[side].map_or("has ended".into(), |field| {
            let (offset, bits, code) = (field.bits.bit_offset, field.binary(), field.code());
            format!("bit offset {offset}, bits {bits}, code {code}, value {}", field.value)
        });
        format!("  {:name_width$}  {field}", names[side])
    });
    format!("the first difference is at index {index}:\n{a}\n{b}")
}

/// Whether two fields are the same. If their layouts, tables or types differ, only their values can
/// be compared.
fn is_same(a: &Field, b: &Field, has_same_codes: bool) -> bool {
    if has_same_codes {
        return (a.bits.width, a.bits.code, a.value) == (b.bits.width, b.bits.code, b.value);
    }
    match (a.value.integer(), b.value.integer()) {
        (Some(a), Some(b)) => a == b,
        _ => {
            let (a, b) = (a.value.to_f64(), b.value.to_f64());
            a == b || (a.is_nan() && b.is_nan())
        }
    }
}

/// Returns the offset in `a`'s whole stream of the first bit at which two pieces differ. It
/// compares 64 bits at a time, and then single bits.
fn first_other_bit(a: &PackedPiece, b: &PackedPiece, order: Order) -> Option<u64> {
    if a.start_bit == b.start_bit && a.stream == b.stream {
        return None;
    }
    let (mut of_a, mut of_b) = (BitReader::new(a.input(), order), BitReader::new(b.input(), order));
    let mut width = 64;
    loop {
        let (bit_offset, mut next_a, mut next_b) = (of_a.bit_offset(), of_a.clone(), of_b.clone());
        match (next_a.get(width), next_b.get(width)) {
            (Ok(bits_a), Ok(bits_b)) if bits_a == bits_b => (of_a, of_b) = (next_a, next_b),
            _ if width > 1 => width = 1,
            (Err(_), Err(_)) => return None,
            _ => return Some(a.origin_bit + bit_offset),
        }
    }
}
