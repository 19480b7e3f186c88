//! Compares `BitWriter` and `BitReader` with the reference, one call at a time.

use arbitrary::{Result, Unstructured};
use warpbits::{
    BitReader, BitWriter, Element, Error, Format, Input, Order, Output, Padding, Segments, Stream,
    reference,
};

const MAX_CALLS: usize = 16;
/// Two widths past the limit are tried too.
const MAX_WIDTH: u8 = 66;

/// Makes some calls on a writer, and gives its stream.
pub fn check_writer(choices: &mut Unstructured<'_>, order: Order) -> Result<Stream> {
    let mut writer = BitWriter::new(order);
    let (mut bytes, mut field_count) = ([0xa5; 8 * MAX_CALLS], 0);
    for _ in 0..choices.int_in_range(0..=MAX_CALLS)? {
        let bit_len = writer.bit_len();
        let output = Output::new(&mut bytes).at(bit_len);
        let widths = [choices.int_in_range(0..=MAX_WIDTH)?];
        let (width, format) = (widths[0].into(), Format::widths(&widths, order));
        let (pattern, spare) = (choices.arbitrary::<u64>()?, choices.int_in_range(0..=64)?);
        let (found, wanted) = match choices.int_in_range(0..=5)? {
            0 | 1 => {
                let value = pattern.unbounded_shr(spare);
                (writer.put(value, width), reference::pack_into(&[value], format, output))
            }
            2 | 3 => {
                let value = pattern.cast_signed().unbounded_shr(spare);
                (writer.put_signed(value, width), reference::pack_into(&[value], format, output))
            }
            4 => {
                let gap = empty_segment(choices)?;
                writer.pad(gap.padding());
                let format = Format::widths(&[], order);
                let wanted = reference::pack_into::<u8>(&[], format, output.segments(&gap));
                assert_eq!(Ok(writer.bit_len()), wanted);
                continue;
            }
            _ => {
                (writer, field_count) = (BitWriter::append_to(writer.finish(), order), 0);
                continue;
            }
        };
        assert_eq!(writer.bit_len(), *wanted.as_ref().unwrap_or(&bit_len));
        assert_eq!(found.err(), wanted.clone().err().map(|error| at_field(error, field_count)));
        field_count += u64::from(wanted.is_ok());
    }
    let stream = writer.finish();
    assert_eq!(stream.as_bytes(), &bytes[..stream.bit_len().div_ceil(8) as usize]);
    Ok(stream)
}

/// Makes some calls on a reader that starts at `start_bit`, which may be past the input's end.
pub fn check_reader(
    choices: &mut Unstructured<'_>,
    input: Input<'_>,
    start_bit: u64,
    order: Order,
) -> Result<()> {
    let mut reader = BitReader::new(input.at(start_bit), order);
    let (nothing, mut field_count) = (Format::widths(&[], order), 0);
    for _ in 0..choices.int_in_range(0..=MAX_CALLS)? {
        let bit_offset = reader.bit_offset();
        let rest = input.at(bit_offset);
        let width = choices.int_in_range(0..=MAX_WIDTH)?;
        let wanted_end = match choices.int_in_range(0..=3)? {
            0 => check_field(reader.get(width.into()), rest, width, order, &mut field_count),
            1 => check_field(reader.get_signed(width.into()), rest, width, order, &mut field_count),
            2 => {
                let bit_count = choices.arbitrary::<u64>()?.unbounded_shr(width.into());
                let after = input.at(bit_offset.saturating_add(bit_count));
                let wanted = reference::unpack_into::<u8>(after, nothing, &mut []);
                assert_eq!(reader.skip(bit_count), wanted.clone().map(drop));
                wanted.ok()
            }
            _ => {
                let gap = empty_segment(choices)?;
                let wanted = reference::unpack_into::<u8>(rest.segments(&gap), nothing, &mut []);
                assert_eq!(reader.skip_padding(gap.padding()), wanted.clone().map(drop));
                wanted.ok()
            }
        };
        assert_eq!(reader.bit_offset(), wanted_end.unwrap_or(bit_offset));
    }
    Ok(())
}

/// Requires the field that `input` starts with. Gives its end, and counts it, if it can be read.
fn check_field<T: Element + PartialEq>(
    found: warpbits::Result<T>,
    input: Input<'_>,
    width: u8,
    order: Order,
    field_count: &mut u64,
) -> Option<u64> {
    let mut values = [T::zeroed()];
    let end_bit = reference::unpack_into(input, Format::widths(&[width], order), &mut values);
    let wanted = end_bit.clone().map(|_| values[0]).map_err(|error| at_field(error, *field_count));
    assert_eq!(found, wanted, "{width} bits of {input:?}");
    *field_count += u64::from(end_bit.is_ok());
    end_bit.ok()
}

/// To the reference, padding alone is a segment with no items.
fn empty_segment(choices: &mut Unstructured<'_>) -> Result<Segments> {
    let padding = *choices.choose(&[Padding::BYTE, Padding::WORD, Padding::NONE])?;
    let padding = if choices.arbitrary()? { padding.with_ones() } else { padding };
    Ok(Segments::ragged([0], padding).unwrap())
}

/// The reference is given one field a call, so its errors all name index 0.
fn at_field(mut error: Error, field: u64) -> Error {
    if let Error::WidthOverLimit { index, .. } | Error::ValueDoesNotFit { index, .. } = &mut error {
        *index = field;
    }
    error
}
