//! Records to streams and back.

use super::convert::{Convert, with_convert};
use super::extent::{end_bit, runs};
use super::words::{WordWriter, read_field};
use crate::error::zeroed_vec;
use crate::layout::conversion::Conversion;
use crate::layout::record::Place;
use crate::{Error, Input, Layout, Order, Output, Result, Rows, RowsMut, Stream};

/// Packs records into a new stream. Between them, the arrays hold the layout's fields in order.
///
/// ```
/// use warpbits::{ElementType::F32, Rows};
///
/// let (points, ids) = ([[0.0f32, 1.0], [0.2, 0.4]], [7u32, 9]);
/// let layout = "q8:0..1,q8:0..1,u8".parse()?;
/// let stream = warpbits::pack_records(&[Rows::new(&points, &[F32; 2]), ids[..].into()], &layout)?;
/// assert_eq!(stream.as_bytes(), [0, 255, 7, 51, 102, 9]);
/// # Ok::<(), warpbits::Error>(())
/// ```
pub fn pack_records(arrays: &[Rows<'_>], layout: &Layout) -> Result<Stream> {
    let (_, count) = layout.match_arrays(arrays.iter().map(Rows::extent))?;
    let mut bytes = zeroed_vec(layout.max_bits(count).div_ceil(8))?;
    let bit_len = pack_records_into(arrays, layout, &mut bytes)?;
    Stream::new(bytes, bit_len)
}

/// Packs records into the caller's bytes, as [`pack_into`](crate::pack_into) does values.
pub fn pack_records_into<'a>(
    arrays: &[Rows<'_>],
    layout: &Layout,
    output: impl Into<Output<'a>>,
) -> Result<u64> {
    let (places, count) = layout.match_arrays(arrays.iter().map(Rows::extent))?;
    let (columns, output) = (columns(layout, places), output.into());
    output.check_segments(count)?;
    let end_bit = end_bit(layout.into(), count, output.segments, output.bit_offset);
    output.check_end(end_bit)?;
    match layout.order() {
        Order::Lsb => write::<false>(arrays, &columns, count, output)?,
        Order::Msb => write::<true>(arrays, &columns, count, output)?,
    }
    Ok(end_bit)
}

/// Fills arrays with records, as [`unpack_into`](crate::unpack_into) does one with values.
pub fn unpack_records_into<'a>(
    input: impl Into<Input<'a>>,
    layout: &Layout,
    arrays: &mut [RowsMut<'_>],
) -> Result<u64> {
    let (places, count) = layout.match_arrays(arrays.iter().map(RowsMut::extent))?;
    let (columns, input) = (columns(layout, places), input.into());
    input.check_segments(count)?;
    let end_bit = end_bit(layout.into(), count, input.segments, input.bit_offset);
    input.check_end(end_bit)?;
    match layout.order() {
        Order::Lsb => read::<false>(input, &columns, count, arrays)?,
        Order::Msb => read::<true>(input, &columns, count, arrays)?,
    }
    Ok(end_bit)
}

struct Column {
    place: Place,
    width: u32,
    conversion: Conversion,
}

fn columns(layout: &Layout, places: Vec<Place>) -> Vec<Column> {
    let column = |place: Place| Column {
        place,
        width: place.field.width(),
        conversion: layout.conversion(place.field, place.element),
    };
    places.into_iter().map(column).collect()
}

fn write<const MSB: bool>(
    arrays: &[Rows<'_>],
    columns: &[Column],
    count: usize,
    output: Output<'_>,
) -> Result<()> {
    let mut writer = WordWriter::<MSB>::new(output.bytes, output.bit_offset);
    let mut offsets = output.segment_offsets.into_iter().flatten();
    let mut record = |bit_offset| offsets.next().map_or((), |slot| *slot = bit_offset);
    record(output.bit_offset);
    for (items, padding) in runs(output.segments, count) {
        for item in items {
            for Column { place, width, conversion } in columns {
                let pattern = arrays[place.array].get(*place, item);
                let code =
                    with_convert!(*conversion, convert => Convert::encode(&convert, pattern));
                let Some(code) = code else {
                    return Err(Error::ValueDoesNotFit { index: item as u64 });
                };
                writer.put(code, *width);
            }
        }
        writer.pad(padding);
        record(writer.bit_offset());
    }
    writer.finish();
    Ok(())
}

fn read<const MSB: bool>(
    input: Input<'_>,
    columns: &[Column],
    count: usize,
    arrays: &mut [RowsMut<'_>],
) -> Result<()> {
    let mut bit_offset = input.bit_offset;
    for (items, padding) in runs(input.segments, count) {
        for item in items {
            for Column { place, width, conversion } in columns {
                let code = read_field::<MSB>(input.bytes, bit_offset, *width);
                let pattern =
                    with_convert!(*conversion, convert => Convert::decode(&convert, code));
                let Some(pattern) = pattern else {
                    return Err(Error::ValueDoesNotFit { index: item as u64 });
                };
                arrays[place.array].set(*place, item, pattern);
                bit_offset += u64::from(*width);
            }
        }
        bit_offset += u64::from(padding.bits_after(bit_offset));
    }
    Ok(())
}
