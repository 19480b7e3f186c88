//! Packing and unpacking on the host.

use warpbits::{Element, Input, Layout, Output, Rows, RowsMut, Segments, Stream};

use super::Packed;
use crate::failure::{Failure, Result};
use crate::packing::{Fields, Packing};

pub fn pack<T: Element>(values: &[T], packing: &Packing) -> Result<Packed> {
    if let Fields::Record(layout, row) = &packing.fields {
        let (rows, count) = (Rows::new(values, row.elements()), values.len() / row.byte_len());
        return pack_records(rows, count, layout, packing.segments.as_ref());
    }
    let (stream, offsets) = match &packing.segments {
        Some(segments) => warpbits::pack_segments(values, packing.format(), segments)?,
        None => (warpbits::pack(values, packing.format())?, Vec::new()),
    };
    Ok(Packed { stream, offsets })
}

fn pack_records(
    rows: Rows<'_>,
    count: usize,
    layout: &Layout,
    segments: Option<&Segments>,
) -> Result<Packed> {
    let Some(segments) = segments else {
        return Ok(Packed {
            stream: warpbits::pack_records(&[rows], layout)?,
            offsets: Vec::new(),
        });
    };
    let max_bits = layout.max_bits(count) + segments.max_padding_bits(count);
    let mut bytes = vec![0; max_bits.div_ceil(8) as usize];
    let mut offsets = vec![0; segments.count(count) + 1];
    let output = Output::new(&mut bytes).segments(segments).segment_offsets(&mut offsets);
    let bit_len = warpbits::pack_records_into(&[rows], layout, output)?;
    bytes.truncate(bit_len.div_ceil(8) as usize);
    Ok(Packed { stream: Stream::new(bytes, bit_len)?, offsets })
}

pub fn unpack<T: Element>(
    stream: &Stream,
    bit_offset: u64,
    count: usize,
    packing: &Packing,
) -> Result<Vec<T>> {
    let input = Input::from(stream).at(bit_offset);
    let input = packing.segments.as_ref().map_or(input, |segments| input.segments(segments));
    let Fields::Record(layout, row) = &packing.fields else {
        return Ok(warpbits::unpack(input, packing.format(), count)?);
    };
    let mut values = bytemuck::try_zeroed_vec(count.saturating_mul(row.byte_len()))
        .map_err(|()| Failure::data(format!("there is no memory for {count} items")))?;
    warpbits::unpack_records_into(input, layout, &mut [RowsMut::new(&mut values, row.elements())])?;
    Ok(values)
}
