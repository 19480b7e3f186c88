//! Streams to arrays.

use std::iter::repeat;

use super::convert::{Convert, with_convert};
use super::extent::{end_bit, runs};
use super::records::unpack_records_into;
use super::words::read_field;
use crate::error::zeroed_vec;
use crate::layout::element::sealed::Pattern;
use crate::layout::field::Field;
use crate::layout::format::Fields;
use crate::layout::masks::Masks;
use crate::{Element, Error, Format, Input, Order, Result, RowsMut};

/// Unpacks `count` items into a new vector, with a value for each field of each.
///
/// ```
/// let layout = "bits9".parse()?;
/// let stream = warpbits::pack(&[1.0f32, -2.5], &layout)?;
/// assert_eq!(warpbits::unpack::<f32>(&stream, &layout, 2)?, [1.0, -2.0]);
/// # Ok::<(), warpbits::Error>(())
/// ```
pub fn unpack<'a, T: Element>(
    input: impl Into<Input<'a>>,
    format: impl Into<Format<'a>>,
    count: usize,
) -> Result<Vec<T>> {
    let (input, format) = (input.into(), format.into());
    format.check_arguments(T::TYPE, count)?;
    // A count that the stream cannot hold is refused before it is allocated.
    if matches!(format.fields, Fields::Layout(_)) {
        input.check_segments(count)?;
        input.check_end(end_bit(format, count, input.segments, input.bit_offset))?;
    }
    let mut values = zeroed_vec((count as u64).saturating_mul(format.field_count() as u64))?;
    unpack_into(input, format, &mut values)?;
    Ok(values)
}

/// Fills `values` from the stream, and returns the bit at which they end. Records aside, it
/// allocates nothing.
///
/// After an error the contents of `values` are unspecified.
pub fn unpack_into<'a, T: Element>(
    input: impl Into<Input<'a>>,
    format: impl Into<Format<'a>>,
    values: &mut [T],
) -> Result<u64> {
    let (input, format) = (input.into(), format.into());
    if let Some(layout) = format.record() {
        let rows = RowsMut::new(values, layout.flat_row::<T>());
        return unpack_records_into(input, layout, &mut [rows]);
    }
    format.check_arguments(T::TYPE, values.len())?;
    input.check_segments(values.len())?;
    format.check_widths(T::TYPE)?;
    let end_bit = end_bit(format, values.len(), input.segments, input.bit_offset);
    input.check_end(end_bit)?;
    match format.order {
        Order::Lsb => read::<T, false>(input, format, values)?,
        Order::Msb => read::<T, true>(input, format, values)?,
    }
    Ok(end_bit)
}

fn read<T: Element, const MSB: bool>(
    mut input: Input<'_>,
    format: Format<'_>,
    values: &mut [T],
) -> Result<()> {
    let field = || format.field(T::TYPE, 0);
    for (items, padding) in runs(input.segments, values.len()) {
        let (first, run) = (items.start, &mut values[items.clone()]);
        let end_bit = match format.fields {
            Fields::Layout(layout) => {
                with_convert!(layout.conversion(field(), T::TYPE), convert => {
                    read_run::<T, MSB>(input, first, run, repeat((&convert, field().width())))
                })
            }
            Fields::Widths(widths) => {
                let masks = |&width: &u8| {
                    (Masks::new(Field::natural(T::TYPE, width.into()), T::TYPE), width.into())
                };
                read_run::<T, MSB>(input, first, run, widths[items].iter().map(masks))
            }
        }?;
        input.bit_offset = end_bit + u64::from(padding.bits_after(end_bit));
    }
    Ok(())
}

#[inline]
fn read_run<T: Element, const MSB: bool>(
    input: Input<'_>,
    first_index: usize,
    values: &mut [T],
    fields: impl Iterator<Item = (impl Convert, u32)>,
) -> Result<u64> {
    let patterns: &mut [T::Pattern] = bytemuck::cast_slice_mut(values);
    let mut bit_offset = input.bit_offset;
    for (index, (slot, (convert, width))) in
        (first_index as u64..).zip(patterns.iter_mut().zip(fields))
    {
        let code = read_field::<MSB>(input.bytes, bit_offset, width);
        let Some(pattern) = convert.decode(code) else {
            return Err(Error::ValueDoesNotFit { index });
        };
        *slot = Pattern::truncate(pattern);
        bit_offset += u64::from(width);
    }
    Ok(bit_offset)
}
