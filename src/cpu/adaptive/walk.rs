//! Finding frames, by hopping from the length of each to the next.

use crate::layout::adaptive::frame::{FRAME_VALUES, LEAD_BYTES};
use crate::layout::adaptive::{Codec, refuse_segments};
use crate::{Error, Input, Result};

/// The bytes of the frame that `rest` starts with, by its own word.
pub(super) fn frame_bytes(rest: &[u8]) -> usize {
    LEAD_BYTES
        + rest.first_chunk().map_or(0, |&lead| usize::from(u16::from_le_bytes(lead) & 0x3fff))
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
        input.check_end(start.saturating_add(8 * LEAD_BYTES as u64))?;
        let byte_len = frame_bytes(&input.bytes[(start / 8) as usize..]);
        if byte_len > LEAD_BYTES + codec.max_body_bytes() {
            return Err(Error::DamagedFrame { index: first as u64 });
        }
        visit(first, start);
        start += 8 * byte_len as u64;
        input.check_end(start)?;
    }
    input.check_end(start)?;
    Ok(start)
}
