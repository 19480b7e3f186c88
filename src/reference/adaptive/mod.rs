//! The reference for the adaptive layouts. It works on one frame at a time, and follows the text of
//! `docs/adaptive.md`.

mod codes;
mod decode;
mod encode;
mod exact;

use bitvec::prelude::*;

use super::bits::{load, store};
use crate::layout::adaptive::frame::{FRAME_VALUES, LEAD_BYTES};
use crate::layout::adaptive::{Codec, refuse_segments};
use crate::{Error, Input, Order, Output, Result};
pub(crate) use decode::Decoded;

type Bits = BitVec<u8, Lsb0>;

/// Writes the values as frames, and returns the bit at which they end.
pub(super) fn write(
    codec: Codec,
    order: Order,
    patterns: &[u64],
    output: Output<'_>,
) -> Result<u64> {
    refuse_segments(output.segments.is_some())?;
    output.check_segments(patterns.len())?;
    let frames = patterns.chunks(FRAME_VALUES).map(|frame| encode::frame(codec, frame).into_vec());
    let bytes: Vec<u8> = frames.flatten().collect();
    let first_byte = output.bit_offset.div_ceil(8);
    let end_bit = (first_byte + bytes.len() as u64).saturating_mul(8);
    output.check_end(end_bit)?;
    store(output.bytes, order, output.bit_offset, (first_byte * 8 - output.bit_offset) as u32, 0);
    output.bytes[first_byte as usize..][..bytes.len()].copy_from_slice(&bytes);
    Ok(end_bit)
}

/// Calls `keep(index, value)` for each of `count` values, and returns the end of the last frame.
pub(crate) fn read(
    codec: Codec,
    input: Input<'_>,
    count: usize,
    keep: &mut dyn FnMut(usize, Decoded),
) -> Result<u64> {
    let bounds = frame_bounds(codec, input, count)?;
    for (first, frame) in (0..count).step_by(FRAME_VALUES).zip(bounds.windows(2)) {
        let bytes = &input.bytes[(frame[0] / 8) as usize..(frame[1] / 8) as usize];
        let values = decode::frame(codec, bytes.view_bits(), frame[0])
            .ok_or(Error::DamagedFrame { index: first as u64 })?;
        if values.len() < FRAME_VALUES.min(count - first) {
            return Err(Error::TooFewValues { present: (first + values.len()) as u64 });
        }
        (first..count).zip(values).for_each(|(index, value)| keep(index, value));
    }
    Ok(bounds[bounds.len() - 1])
}

/// Follows the frames' lengths, and returns the bit at which each starts, and then the end.
pub(crate) fn frame_bounds(codec: Codec, input: Input<'_>, count: usize) -> Result<Vec<u64>> {
    refuse_segments(input.segments.is_some())?;
    let mut start = input.bit_offset.div_ceil(8).saturating_mul(8);
    let mut bounds = vec![start];
    for first in (0..count).step_by(FRAME_VALUES) {
        let body = start.saturating_add(LEAD_BYTES as u64 * 8);
        input.check_end(body)?;
        let body_bytes = load(input.bytes, Order::Lsb, start, 14);
        if body_bytes > codec.max_body_bytes() as u64 {
            return Err(Error::DamagedFrame { index: first as u64 });
        }
        start = body + body_bytes * 8;
        input.check_end(start)?;
        bounds.push(start);
    }
    input.check_end(start)?;
    Ok(bounds)
}

/// Keeps the low `bits` of `number`, and reads them as two's complement.
fn wrap(number: i128, bits: u32) -> i128 {
    if bits == 0 { 0 } else { number << (128 - bits) >> (128 - bits) }
}

/// The fewest bits that can hold `number`.
fn bit_length(number: u8) -> u32 {
    u8::BITS - number.leading_zeros()
}
