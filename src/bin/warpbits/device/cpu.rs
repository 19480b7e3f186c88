//! Packing and unpacking on the host.

use warpbits::{Element, Input, Stream};

use super::Packed;
use crate::failure::Result;
use crate::packing::Packing;

pub fn pack<T: Element>(values: &[T], packing: &Packing) -> Result<Packed> {
    let (stream, offsets) = match &packing.segments {
        Some(segments) => warpbits::pack_segments(values, packing.format(), segments)?,
        None => (warpbits::pack(values, packing.format())?, Vec::new()),
    };
    Ok(Packed { stream, offsets })
}

pub fn unpack<T: Element>(
    stream: &Stream,
    bit_offset: u64,
    count: usize,
    packing: &Packing,
) -> Result<Vec<T>> {
    let input = Input::from(stream).at(bit_offset);
    let input = packing.segments.as_ref().map_or(input, |segments| input.segments(segments));
    Ok(warpbits::unpack(input, packing.format(), count)?)
}
