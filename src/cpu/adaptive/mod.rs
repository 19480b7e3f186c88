//! The adaptive layouts, a frame at a time.

mod blocks;
mod bytes;
mod code;
mod convert;
mod decode;
mod encode;
mod header;
mod mask;
mod predict;
mod walk;

use crate::error::zeroed_vec;
use crate::layout::adaptive::frame::FRAME_VALUES;
use crate::layout::adaptive::{Codec, max_bits, refuse_segments};
use crate::layout::element::sealed::Pattern;
use crate::{Element, Error, Input, Order, Output, Result, Stream};
use code::Code;
use encode::Encoder;
pub(super) use walk::walk;

pub(super) fn pack<T: Element>(codec: Codec, values: &[T]) -> Result<Stream> {
    let mut bytes = zeroed_vec(max_bits(T::TYPE, values.len()).div_ceil(8))?;
    let bit_len = pack_into(codec, Order::Lsb, values, Output::new(&mut bytes))?;
    bytes.truncate((bit_len / 8) as usize);
    bytes.shrink_to_fit();
    Stream::new(bytes, bit_len)
}

pub(super) fn pack_into<T: Element>(
    codec: Codec,
    order: Order,
    values: &[T],
    output: Output<'_>,
) -> Result<u64> {
    refuse_segments(output.segments.is_some())?;
    output.check_segments(values.len())?;
    let first_byte = output.bit_offset.div_ceil(8);
    let room = usize::try_from(first_byte).ok().and_then(|first| output.bytes.get_mut(first..));
    let patterns: &[T::Pattern] = bytemuck::cast_slice(values);
    let byte_len = match size_of::<T>() {
        8 => write::<i64>(codec, patterns, room.unwrap_or_default()),
        _ => write::<i32>(codec, patterns, room.unwrap_or_default()),
    };
    let end_bit = (first_byte + byte_len as u64).saturating_mul(8);
    output.check_end(end_bit)?;
    if let kept @ 1.. = output.bit_offset % 8 {
        let spare = if order == Order::Lsb { u8::MAX << kept } else { u8::MAX >> kept };
        output.bytes[first_byte as usize - 1] &= !spare;
    }
    Ok(end_bit)
}

/// Writes the frames that fit, and returns the bytes of all.
fn write<C: Code>(codec: Codec, patterns: &[impl Pattern], room: &mut [u8]) -> usize {
    let (mut encoder, mut widened) = (Encoder::new(codec), [C::default(); FRAME_VALUES]);
    patterns.chunks(FRAME_VALUES).fold(0, |byte_len, patterns| {
        widened.iter_mut().zip(patterns).for_each(|(wide, &pattern)| *wide = C::of(pattern.into()));
        let frame = encoder.frame(&widened[..patterns.len()]);
        if let Some(place) = room.get_mut(byte_len..byte_len + frame.len()) {
            place.copy_from_slice(frame);
        }
        byte_len + frame.len()
    })
}

pub(super) fn unpack<T: Element>(codec: Codec, input: Input<'_>, count: usize) -> Result<Vec<T>> {
    // A count that the stream cannot hold is refused before it is allocated.
    let end_bit = walk(codec, input, count, |_, _| ())?;
    let mut values = zeroed_vec(count as u64)?;
    read_walked(codec, input, end_bit, &mut values)?;
    Ok(values)
}

pub(super) fn unpack_into<T: Element>(
    codec: Codec,
    input: Input<'_>,
    values: &mut [T],
) -> Result<u64> {
    let end_bit = walk(codec, input, values.len(), |_, _| ())?;
    read_walked(codec, input, end_bit, values)?;
    Ok(end_bit)
}

fn read_walked<T: Element>(
    codec: Codec,
    input: Input<'_>,
    end_bit: u64,
    values: &mut [T],
) -> Result<()> {
    let frames = &input.bytes[input.bit_offset.div_ceil(8) as usize..(end_bit / 8) as usize];
    let patterns: &mut [T::Pattern] = bytemuck::cast_slice_mut(values);
    match size_of::<T>() {
        8 => read::<i64>(codec, frames, patterns),
        _ => read::<i32>(codec, frames, patterns),
    }
}

fn read<C: Code>(codec: Codec, mut frames: &[u8], patterns: &mut [impl Pattern]) -> Result<()> {
    let mut decoded = [C::default(); FRAME_VALUES];
    for (first, patterns) in (0..).step_by(FRAME_VALUES).zip(patterns.chunks_mut(FRAME_VALUES)) {
        let frame;
        (frame, frames) = frames.split_at(walk::frame_bytes(frames));
        let count = decode::frame(codec, frame, &mut decoded)
            .ok_or(Error::DamagedFrame { index: first })?;
        if count < patterns.len() {
            return Err(Error::TooFewValues { present: first + count as u64 });
        }
        patterns
            .iter_mut()
            .zip(&decoded)
            .for_each(|(pattern, wide)| *pattern = Pattern::truncate(wide.pattern()));
    }
    Ok(())
}
