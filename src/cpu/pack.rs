//! Arrays to streams.

use std::iter::repeat;

use super::convert::{Convert, with_convert};
use super::extent::{end_bit, runs};
use super::records::pack_records_into;
use super::words::WordWriter;
use crate::error::zeroed_vec;
use crate::layout::field::Field;
use crate::layout::format::Fields;
use crate::layout::masks::Masks;
use crate::{Element, Error, Format, Order, Output, Result, Rows, Segments, Stream};

/// Packs `values` into a new stream. For a record they are its fields, item after item.
///
/// ```
/// let stream = warpbits::pack(&[1.0f32, -2.0], &"bits9".parse()?)?;
/// assert_eq!(stream.bit_len(), 18);
/// # Ok::<(), warpbits::Error>(())
/// ```
pub fn pack<'a, T: Element>(values: &[T], format: impl Into<Format<'a>>) -> Result<Stream> {
    let format = format.into();
    let mut bytes = allocate::<T>(format, values.len(), None)?;
    let bit_len = pack_into(values, format, &mut bytes)?;
    Stream::new(bytes, bit_len)
}

/// Packs `values` into a new stream of padded [`Segments`]. Also returns the bit offset of each
/// segment, followed by the end of the last.
pub fn pack_segments<'a, T: Element>(
    values: &[T],
    format: impl Into<Format<'a>>,
    segments: &Segments,
) -> Result<(Stream, Vec<u64>)> {
    let format = format.into();
    let mut bytes = allocate::<T>(format, values.len(), Some(segments))?;
    let mut offsets = zeroed_vec(segments.count(values.len() / format.field_count()) as u64 + 1)?;
    let output = Output::new(&mut bytes).segments(segments).segment_offsets(&mut offsets);
    let bit_len = pack_into(values, format, output)?;
    Ok((Stream::new(bytes, bit_len)?, offsets))
}

fn allocate<T: Element>(
    format: Format<'_>,
    value_count: usize,
    segments: Option<&Segments>,
) -> Result<Vec<u8>> {
    let count = value_count / format.field_count();
    format.check_arguments(T::TYPE, count)?;
    segments.map_or(Ok(()), |segments| segments.check(count))?;
    zeroed_vec(end_bit(format, count, segments, 0).div_ceil(8))
}

/// Packs `values` into the caller's bytes, and returns the bit at which they end. Records aside, it
/// allocates nothing.
///
/// After an error the bits before the start are as they were; those after it are unspecified.
pub fn pack_into<'a, T: Element>(
    values: &[T],
    format: impl Into<Format<'a>>,
    output: impl Into<Output<'a>>,
) -> Result<u64> {
    let (format, output) = (format.into(), output.into());
    if let Some(layout) = format.record() {
        return pack_records_into(&[Rows::new(values, layout.flat_row::<T>())], layout, output);
    }
    format.check_arguments(T::TYPE, values.len())?;
    output.check_segments(values.len())?;
    format.check_widths(T::TYPE)?;
    let end_bit = end_bit(format, values.len(), output.segments, output.bit_offset);
    output.check_end(end_bit)?;
    match format.order {
        Order::Lsb => write::<T, false>(values, format, output)?,
        Order::Msb => write::<T, true>(values, format, output)?,
    }
    Ok(end_bit)
}

fn write<T: Element, const MSB: bool>(
    values: &[T],
    format: Format<'_>,
    output: Output<'_>,
) -> Result<()> {
    let mut writer = WordWriter::<MSB>::new(output.bytes, output.bit_offset);
    let mut offsets = output.segment_offsets.into_iter().flatten();
    let mut record = |bit_offset| offsets.next().map_or((), |slot| *slot = bit_offset);
    record(output.bit_offset);
    let field = || format.field(T::TYPE, 0);
    for (items, padding) in runs(output.segments, values.len()) {
        let (first, run) = (items.start, &values[items.clone()]);
        match format.fields {
            Fields::Layout(layout) => {
                with_convert!(layout.conversion(field(), T::TYPE), convert => {
                    write_run(&mut writer, first, run, repeat((&convert, field().width())))
                })
            }
            Fields::Widths(widths) => {
                let masks = |&width: &u8| {
                    (Masks::new(Field::natural(T::TYPE, width.into()), T::TYPE), width.into())
                };
                write_run(&mut writer, first, run, widths[items].iter().map(masks))
            }
        }?;
        writer.pad(padding);
        record(writer.bit_offset());
    }
    writer.finish();
    Ok(())
}

#[inline]
fn write_run<T: Element, const MSB: bool>(
    writer: &mut WordWriter<'_, MSB>,
    first_index: usize,
    values: &[T],
    fields: impl Iterator<Item = (impl Convert, u32)>,
) -> Result<()> {
    let patterns: &[T::Pattern] = bytemuck::cast_slice(values);
    for (index, (&pattern, (convert, width))) in
        (first_index as u64..).zip(patterns.iter().zip(fields))
    {
        let Some(code) = convert.encode(pattern.into()) else {
            return Err(Error::ValueDoesNotFit { index });
        };
        writer.put(code, width);
    }
    Ok(())
}
