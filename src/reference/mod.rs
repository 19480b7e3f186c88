//! The slow, plain definition of the stream, one field at a time on [`mod@bitvec`].
//!
//! Every other back end is tested against these functions. They take the arguments of their
//! namesakes at the crate's root, give the same results, and share no packing code with them.
//!
//! ```
//! let (values, layout) = ([0.25f32, 1.0], "q9:0..1".parse()?);
//! assert_eq!(warpbits::reference::pack(&values, &layout)?, warpbits::pack(&values, &layout)?);
//! # Ok::<(), warpbits::Error>(())
//! ```

mod adaptive;
mod code;
mod field;
mod float;
mod stuffing;

pub use stuffing::stuff_jpeg;
mod listing;

use bitvec::prelude::*;
pub use code::histogram;
pub use listing::{FieldBits, for_each_field};

use crate::error::zeroed_vec;
use crate::float_mode::in_default_mode;
use crate::layout::element::sealed::Pattern;
use crate::layout::field::Field;
use crate::{
    Element, ElementType, Error, Format, Input, Layout, Order, Output, Result, Rows, RowsMut,
    Segments, Stream,
};

/// The reference for [`crate::pack`].
pub fn pack<'a, T: Element>(values: &[T], format: impl Into<Format<'a>>) -> Result<Stream> {
    let format = format.into();
    let count = values.len() / format.field_count();
    format.check_arguments(T::TYPE, count)?;
    let max_bits = match format.codec(T::TYPE)? {
        Some(_) => crate::layout::adaptive::max_bits(T::TYPE, count),
        // A write to no bytes says how many bits it needs.
        None if format.coded(T::TYPE)?.is_some() => match pack_into(values, format, &mut []) {
            Err(Error::OutputTooSmall { needed_bits, .. }) => needed_bits,
            outcome => outcome?,
        },
        None => Walk::new(format, T::TYPE, count, None, 0)?.end_bit(),
    };
    let mut bytes = zeroed_vec(max_bits.div_ceil(8))?;
    let bit_len = pack_into(values, format, &mut bytes)?;
    Stream::new(bytes, bit_len)
}

/// The reference for [`crate::pack_into`].
pub fn pack_into<'a, T: Element>(
    values: &[T],
    format: impl Into<Format<'a>>,
    output: impl Into<Output<'a>>,
) -> Result<u64> {
    in_default_mode(|| {
        let format = format.into();
        if let Some(layout) = format.record() {
            return pack_records_into(
                &[Rows::new(values, layout.flat_row::<T>())],
                layout,
                output.into(),
            );
        }
        format.check_arguments(T::TYPE, values.len())?;
        let value =
            |item: usize, _| (T::TYPE, bytemuck::cast::<T, T::Pattern>(values[item]).into());
        if let Some((_, coded)) = format.coded(T::TYPE)? {
            return code::write(coded, format, values, output.into());
        }
        if let Some(codec) = format.codec(T::TYPE)? {
            let patterns: Vec<u64> = (0..values.len()).map(|item| value(item, 0).1).collect();
            return adaptive::write(codec, format.order, &patterns, output.into());
        }
        write(format, T::TYPE, values.len(), output.into(), value)
    })
}

/// The reference for [`crate::pack_records_into`].
pub fn pack_records_into<'a>(
    arrays: &[Rows<'_>],
    layout: &Layout,
    output: impl Into<Output<'a>>,
) -> Result<u64> {
    in_default_mode(|| {
        let (places, count) = layout.match_arrays(arrays.iter().map(Rows::extent))?;
        write(layout.into(), places[0].element, count, output.into(), |item, column| {
            let place = places[column];
            (place.element, arrays[place.array].get(place, item))
        })
    })
}

/// `value(item, column)` gives an element's type and bit pattern.
fn write(
    format: Format<'_>,
    first_element: ElementType,
    count: usize,
    mut output: Output<'_>,
    value: impl Fn(usize, usize) -> (ElementType, u64),
) -> Result<u64> {
    output.check_segments(count)?;
    let walk = Walk::new(format, first_element, count, output.segments, output.bit_offset)?;
    let end_bit = walk.end_bit();
    output.check_end(end_bit)?;

    let mut offsets = output.segment_offsets.take().into_iter().flatten();
    let mut record = |bit_offset| offsets.next().map_or((), |slot| *slot = bit_offset);
    record(output.bit_offset);
    for (bit_offset, piece) in walk.pieces() {
        let code = match piece {
            Piece::Value { item, column, field } => {
                let (element, pattern) = value(item, column);
                field::encode(field, element, format.options(), pattern)
                    .ok_or(Error::ValueDoesNotFit { index: item as u64 })?
            }
            Piece::Padding { width, ones } => {
                record(bit_offset + u64::from(width));
                if ones { u64::MAX } else { 0 }
            }
        };
        store(output.bytes, format.order, bit_offset, piece.width(), code);
    }
    store(output.bytes, format.order, end_bit, (end_bit.next_multiple_of(8) - end_bit) as u32, 0);
    Ok(end_bit)
}

/// The reference for [`crate::unpack`].
pub fn unpack<'a, T: Element>(
    input: impl Into<Input<'a>>,
    format: impl Into<Format<'a>>,
    count: usize,
) -> Result<Vec<T>> {
    let format = format.into();
    let mut values = zeroed_vec((count as u64).saturating_mul(format.field_count() as u64))?;
    unpack_into(input, format, &mut values)?;
    Ok(values)
}

/// The reference for [`crate::unpack_into`].
pub fn unpack_into<'a, T: Element>(
    input: impl Into<Input<'a>>,
    format: impl Into<Format<'a>>,
    values: &mut [T],
) -> Result<u64> {
    in_default_mode(|| {
        let format = format.into();
        if let Some(layout) = format.record() {
            let rows = RowsMut::new(values, layout.flat_row::<T>());
            return unpack_records_into(input, layout, &mut [rows]);
        }
        format.check_arguments(T::TYPE, values.len())?;
        if let Some((_, coded)) = format.coded(T::TYPE)? {
            return code::read_values(coded, format.order, input.into(), values);
        }
        if let Some(codec) = format.codec(T::TYPE)? {
            return adaptive::read(codec, input.into(), values.len(), |item, value| {
                values[item] = bytemuck::cast(T::Pattern::truncate(value.pattern));
            });
        }
        read(input.into(), format, T::TYPE, values.len(), |item, _, field, code| {
            values[item] =
                bytemuck::cast(T::Pattern::truncate(field::decode(field, T::TYPE, code)?));
            Some(())
        })
    })
}

/// The reference for [`crate::unpack_records_into`].
pub fn unpack_records_into<'a>(
    input: impl Into<Input<'a>>,
    layout: &Layout,
    arrays: &mut [RowsMut<'_>],
) -> Result<u64> {
    in_default_mode(|| {
        let (places, count) = layout.match_arrays(arrays.iter().map(RowsMut::extent))?;
        read(input.into(), layout.into(), places[0].element, count, |item, column, field, code| {
            let place = places[column];
            arrays[place.array].set(place, item, field::decode(field, place.element, code)?);
            Some(())
        })
    })
}

/// `keep(item, column, field, code)` stores a value, if its element can hold it.
fn read(
    input: Input<'_>,
    format: Format<'_>,
    first_element: ElementType,
    count: usize,
    mut keep: impl FnMut(usize, usize, Field, u64) -> Option<()>,
) -> Result<u64> {
    input.check_segments(count)?;
    let walk = Walk::new(format, first_element, count, input.segments, input.bit_offset)?;
    let end_bit = walk.end_bit();
    input.check_end(end_bit)?;

    for (bit_offset, piece) in walk.pieces() {
        if let Piece::Value { item, column, field } = piece {
            let code = load(input.bytes, format.order, bit_offset, field.width());
            keep(item, column, field, code).ok_or(Error::ValueDoesNotFit { index: item as u64 })?;
        }
    }
    Ok(end_bit)
}

/// A stretch of the stream.
#[derive(Clone, Copy)]
enum Piece {
    Value { item: usize, column: usize, field: Field },
    Padding { width: u32, ones: bool },
}

impl Piece {
    fn width(self) -> u32 {
        match self {
            Self::Value { field, .. } => field.width(),
            Self::Padding { width, .. } => width,
        }
    }
}

/// The pieces of one call, in stream order.
struct Walk<'a> {
    format: Format<'a>,
    /// What widths given value by value are widths of.
    element: ElementType,
    count: usize,
    segments: Option<&'a Segments>,
    start_bit: u64,
}

impl<'a> Walk<'a> {
    fn new(
        format: Format<'a>,
        element: ElementType,
        count: usize,
        segments: Option<&'a Segments>,
        start_bit: u64,
    ) -> Result<Self> {
        format.check_widths(element)?;
        Ok(Self { format, element, count, segments, start_bit })
    }

    /// Each piece with its bit offset.
    fn pieces(&self) -> impl Iterator<Item = (u64, Piece)> {
        let padding = self.segments.map(Segments::padding);
        let ranges = self.segments.into_iter().flat_map(|segments| segments.ranges(self.count));
        let columns = self.format.field_count();
        let mut ends = ranges.map(move |range| range.end * columns).peekable();
        let (mut index, mut bit_offset) = (0, self.start_bit);
        std::iter::from_fn(move || {
            let piece = if let (Some(padding), Some(_)) = (padding, ends.next_if_eq(&index)) {
                let unit = u64::from(padding.unit_bits());
                let width = ((unit - bit_offset % unit) % unit) as u32;
                Piece::Padding { width, ones: padding.ones() }
            } else if index < self.count * columns {
                let (item, column) = (index / columns, index % columns);
                let field = self.format.field(self.element, index);
                index += 1;
                Piece::Value { item, column, field }
            } else {
                return None;
            };
            let placed = (bit_offset, piece);
            bit_offset = bit_offset.saturating_add(piece.width().into());
            Some(placed)
        })
    }

    fn end_bit(&self) -> u64 {
        let last = self.pieces().last();
        last.map_or(self.start_bit, |(offset, piece)| offset.saturating_add(piece.width().into()))
    }
}

/// The bytes that a field touches, and its bits within them. Viewing only those keeps a long
/// stream within the length that `bitvec` can address.
fn locate(bit_offset: u64, width: u32) -> (std::ops::Range<usize>, std::ops::Range<usize>) {
    let (first_byte, first_bit) = ((bit_offset / 8) as usize, (bit_offset % 8) as usize);
    let end_bit = first_bit + width as usize;
    (first_byte..first_byte + end_bit.div_ceil(8), first_bit..end_bit)
}

fn store(stream: &mut [u8], order: Order, bit_offset: u64, width: u32, code: u64) {
    let (bytes, bits) = locate(bit_offset, width);
    match order {
        _ if width == 0 => {}
        Order::Lsb => stream[bytes].view_bits_mut::<Lsb0>()[bits].store_le(code),
        Order::Msb => stream[bytes].view_bits_mut::<Msb0>()[bits].store_be(code),
    }
}

fn load(stream: &[u8], order: Order, bit_offset: u64, width: u32) -> u64 {
    let (bytes, bits) = locate(bit_offset, width);
    match order {
        _ if width == 0 => 0,
        Order::Lsb => stream[bytes].view_bits::<Lsb0>()[bits].load_le(),
        Order::Msb => stream[bytes].view_bits::<Msb0>()[bits].load_be(),
    }
}
