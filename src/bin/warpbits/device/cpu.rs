//! Packing and unpacking on the host.

use std::ops::RangeInclusive;

use warpbits::{
    ElementType, Error, Input, Layout, Output, Result, Rows, RowsMut, Stream, reference,
};

use super::Packed;
use crate::array::Buffer;
use crate::array::value::Value;
use crate::stream::{Batch, Block, Coding, MAX_BATCH_BITS};

pub fn pack(coding: &Coding, batch: &Batch, rows: &Buffer, before: Stream) -> Result<Packed> {
    let (start_bit, segments) = (before.bit_len(), batch.segments.as_ref());
    let padding_bits = segments.map_or(0, |segments| segments.max_padding_bits(batch.len()));
    let mut bytes = before.into_bytes();
    let mut offsets = vec![0; segments.map_or(0, |segments| segments.count(batch.len()) + 1)];
    let mut pack = |room_bits: u64| {
        bytes.resize(room_bits.div_ceil(8) as usize, 0);
        let mut output = Output::new(&mut bytes).at(start_bit);
        if let Some(segments) = segments {
            output = output.segments(segments).segment_offsets(&mut offsets);
        }
        match coding.record() {
            Some(layout) => warpbits::pack_records_into(
                &[Rows::new(rows, coding.row.elements())],
                layout,
                output,
            ),
            None => with_type!(coding.element(), T => {
                warpbits::pack_into(rows.values::<T>(), coding.format(&batch.widths), output)
            }),
        }
    };
    let bit_len = match pack(start_bit + coding.likely_bits(batch.len()) + padding_bits) {
        Err(Error::OutputTooSmall { needed_bits, .. }) if needed_bits <= MAX_BATCH_BITS => {
            pack(needed_bits)
        }
        outcome => outcome,
    }?;
    Ok(Packed { stream: Stream::new(bytes, bit_len)?, offsets })
}

/// The index of `count` items in a variable-length code.
pub fn code_index(layout: &Layout, input: Input<'_>, count: usize) -> Result<Vec<u64>> {
    // Every field suits f64, and the type makes no difference to the index.
    warpbits::build_index::<f64>(input, layout, count)
}

pub fn histogram(layout: &Layout, element: ElementType, values: &Buffer) -> Result<Vec<u64>> {
    with_type!(element, T => warpbits::histogram(values.values::<T>(), layout))
}

/// The fast path and the reference have functions of the same names.
macro_rules! unpackers {
    ($($name:ident $module:ident),*) => {$(
        pub fn $name(coding: &Coding, block: &Block, rows: &mut Buffer) -> Result<u64> {
            let (input, format) = (block.input(), coding.format(&block.batch.widths));
            match coding.record() {
                Some(layout) => {
                    let rows = RowsMut::new(rows, coding.row.elements());
                    $module::unpack_records_into(input, layout, &mut [rows])
                }
                None => with_type!(coding.element(), T => {
                    $module::unpack_into(input, format, rows.values_mut::<T>())
                }),
            }
        }
    )*};
}
unpackers!(unpack warpbits, unpack_slowly reference);

/// As [`warpbits::data_range`], for floats of any one type.
pub fn data_range(
    element: ElementType,
    values: &Buffer,
    fill: Option<f64>,
) -> Result<Option<RangeInclusive<f64>>> {
    let mut cell = Buffer::from(&[0; 8][..]);
    cell.resize(element.byte_len());
    let fill = fill.map(|fill| Value::from_float(element, fill).write(&mut cell));
    with_type!(element, T => {
        warpbits::data_range(values.values::<T>(), fill.map(|()| cell.values::<T>()[0]))
    })
}
