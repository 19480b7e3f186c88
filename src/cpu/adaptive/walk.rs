//! Finding frames, by hopping from the length of each to the next.

use crate::cpu::prefetch::prefetch_around;
use crate::layout::adaptive::frame::{FRAME_VALUES, LEAD_BYTES};
use crate::layout::adaptive::{Codec, refuse_segments};
use crate::{Error, Input, Result};

/// How many frames ahead to guess, and by how many bytes the guess may be out.
const GUESSES: [(usize, usize); 2] = [(2, 64), (6, 128)];

/// The bytes of the frame at `start_bit`, if the stream holds it. `first` is its first value.
#[inline]
pub(super) fn frame_at(
    codec: Codec,
    input: Input<'_>,
    start_bit: u64,
    first: usize,
) -> Result<usize> {
    input.check_end(start_bit.saturating_add(8 * LEAD_BYTES as u64))?;
    let lead = input.bytes[(start_bit / 8) as usize..].first_chunk().copied().unwrap_or_default();
    let body_bytes = usize::from(u16::from_le_bytes(lead) & 0x3fff);
    if body_bytes > codec.max_body_bytes() {
        return Err(Error::DamagedFrame { index: first as u64 });
    }
    input.check_end(start_bit + 8 * (LEAD_BYTES + body_bytes) as u64)?;
    Ok(LEAD_BYTES + body_bytes)
}

/// Checks that the stream holds the frames of `count` values, and returns the bit at which they
/// end. Calls `visit(first_value, bit_offset)` for each.
pub(crate) fn walk(
    codec: Codec,
    input: Input<'_>,
    count: usize,
    mut visit: impl FnMut(usize, u64),
) -> Result<u64> {
    refuse_segments(input.segments.is_some())?;
    let mut start = input.bit_offset.div_ceil(8).saturating_mul(8);
    for first in (0..count).step_by(FRAME_VALUES) {
        let byte_len = frame_at(codec, input, start, first)?;
        // Each hop waits for memory. But neighbouring frames are about as long, so a guess at where
        // a later one starts has it on its way. The guess improves as the walk gets nearer.
        for (hops, byte_error) in GUESSES {
            prefetch_around(input.bytes, (start / 8) as usize + hops * byte_len, byte_error);
        }
        visit(first, start);
        start += 8 * byte_len as u64;
    }
    input.check_end(start)?;
    Ok(start)
}
