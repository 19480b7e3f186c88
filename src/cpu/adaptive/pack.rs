//! Packing an array, given as bytes, into a sequence of adaptive frames.

use std::ops::Range;

use super::code::Code;
use super::encode::Encoder;
use crate::cpu::shared::simd::isa::Isa;
use crate::cpu::shared::tasks::ordered::write_in_order;
use crate::cpu::shared::tasks::threads::Tasks;
use crate::cpu::shared::tasks::writer::Seam;
use crate::layout::adaptive::frame::FRAME_VALUES;
use crate::layout::adaptive::{Codec, max_bits, refuse_segments};
use crate::stream::NewStream;
use crate::{Order, Output, Result, Stream};

/// Packs into a new stream, which is allocated for the worst case.
pub(crate) fn pack(
    codec: Codec,
    order: Order,
    array: &[u8],
    target: NewStream<'_>,
) -> Result<(Stream, Vec<u64>)> {
    refuse_segments(target.segments.is_some())?;
    let count = array.len() / codec.element_bytes();
    let room_bits = target.before.bit_len().saturating_add(max_bits(codec.element, count));
    target.write(count, room_bits, &|output| pack_into(codec, order, array, output))
}

/// Packs into the caller's bytes, and returns the bit at which the frames end.
pub(crate) fn pack_into(
    codec: Codec,
    order: Order,
    array: &[u8],
    output: Output<'_>,
) -> Result<u64> {
    let count = array.len() / codec.element_bytes();
    refuse_segments(output.segments.is_some())?;
    output.check_segments(count)?;
    let first_byte = output.bit_offset.div_ceil(8);
    let (isa, tasks) = (Isa::detect(), Tasks::of_frames(count));
    let encode = |items: Range<usize>, keep: &mut dyn FnMut(&[u8])| {
        let rows = &array[items.start * codec.element_bytes()..items.end * codec.element_bytes()];
        match codec.element_bytes() {
            8 => encode::<i64>(isa, codec, rows, keep),
            _ => encode::<i32>(isa, codec, rows, keep),
        }
    };
    let end_bit = write_in_order(tasks, output.bytes, first_byte, &encode);
    output.check_end(end_bit)?;
    if !output.bit_offset.is_multiple_of(8) {
        let kept = Seam::after(output.bytes, output.bit_offset, order);
        output.bytes[first_byte as usize - 1] = kept.unfinished_byte;
    }
    Ok(end_bit)
}

fn encode<C: Code>(isa: Isa, codec: Codec, rows: &[u8], keep: &mut dyn FnMut(&[u8])) {
    let mut encoder = Encoder::<C>::new(isa, codec);
    rows.chunks(FRAME_VALUES * codec.element_bytes()).for_each(|rows| keep(encoder.frame(rows)));
}
