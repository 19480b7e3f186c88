//! Finding the frames in a stream without decoding them, by following the length at the start of
//! each.

use super::header::Header;
use crate::cpu::shared::simd::prefetch::prefetch_around;
use crate::layout::adaptive::frame::{
    COUNT_BYTES, FRAME_VALUES, LEAD_BYTES, LEAD_CODED, LEAD_LENGTH, LEAD_SHORT,
};
use crate::layout::adaptive::{Codec, refuse_segments};
use crate::layout::index::INDEX_SHIFT;
use crate::{Error, Input, Result};

/// Where a walk prefetches. Each pair is a number of frames ahead, and how many bytes to fetch on
/// each side of where that frame is guessed to start.
const PREFETCH_GUESSES: [(usize, usize); 2] = [(2, 64), (6, 128)];

/// Returns the size in bytes of the frame at `start_bit`, after checking that the stream holds all
/// of it. `first` is the index of its first value, for errors.
#[inline]
pub(super) fn frame_len_at(
    codec: Codec,
    input: Input<'_>,
    start_bit: u64,
    first: usize,
) -> Result<usize> {
    input.check_end(start_bit.saturating_add(8 * LEAD_BYTES as u64))?;
    let lead = input.bytes[(start_bit / 8) as usize..].first_chunk().copied().unwrap_or_default();
    let body_bytes = usize::from(u16::from_le_bytes(lead) & LEAD_LENGTH);
    if body_bytes > codec.max_body_bytes() {
        return Err(Error::DamagedFrame { index: first as u64 });
    }
    input.check_end(start_bit + 8 * (LEAD_BYTES + body_bytes) as u64)?;
    Ok(LEAD_BYTES + body_bytes)
}

/// Checks that the stream holds the frames of `count` values, and returns the bit at which they
/// end. It calls `visit(first_value, bit_offset)` for each frame.
pub(crate) fn walk(
    codec: Codec,
    input: Input<'_>,
    count: usize,
    mut visit: impl FnMut(usize, u64),
) -> Result<u64> {
    refuse_segments(input.segments.is_some())?;
    let mut start = input.bit_offset.div_ceil(8).saturating_mul(8);
    for first in (0..count).step_by(FRAME_VALUES) {
        let end = skip_frame(codec, input, start, first)?;
        visit(first, start);
        start = end;
    }
    input.check_end(start)?;
    Ok(start)
}

/// Builds the index of `count` values by walking their frames. The input must have no segments.
pub(crate) fn build_index(codec: Codec, input: Input<'_>, count: usize) -> Result<Vec<u64>> {
    // The index grows as frames are found, so a count that is too large takes no memory.
    let mut index = Vec::new();
    let end_bit = walk(codec, input, count, |item, bit_offset| {
        index.extend(item.is_multiple_of(1 << INDEX_SHIFT).then_some(bit_offset));
    })?;
    index.push(end_bit);
    Ok(index)
}

/// A summary of a sequence of frames.
pub(crate) struct Extent {
    pub value_count: usize,
    pub end_bit: u64,
    /// Whether some frame has more than one fill, which the first release cannot read.
    pub has_several_fills: bool,
}

impl Codec {
    /// Follows frames and sums them up. It stops once they hold at least `count` values, after a
    /// short frame, or where the input ends between two frames.
    pub(crate) fn extent(self, input: Input<'_>, count: usize) -> Result<Extent> {
        let (mut found, mut start) = (0usize, walk(self, input, 0, |_, _| ())?);
        let mut has_several_fills = false;
        while found < count && found.is_multiple_of(FRAME_VALUES) && start < input.bit_len {
            let end = skip_frame(self, input, start, found)?;
            let (len, coded_body) =
                parse_lead(&input.bytes[(start / 8) as usize..(end / 8) as usize])
                    .ok_or(Error::DamagedFrame { index: found as u64 })?;
            has_several_fills |= coded_body.is_some_and(Header::has_several_fills);
            (found, start) = (found.saturating_add(len), end);
        }
        Ok(Extent { value_count: found, end_bit: start, has_several_fills })
    }
}

/// Returns the bit at which the frame at `start_bit` ends.
#[inline]
fn skip_frame(codec: Codec, input: Input<'_>, start_bit: u64, first: usize) -> Result<u64> {
    let byte_len = frame_len_at(codec, input, start_bit, first)?;
    // Reading each frame's length would be a cache miss. But neighbouring frames have similar
    // lengths, so the starts of later ones can be guessed and prefetched. Each is guessed again,
    // more closely, as the walk gets nearer.
    for (hops, byte_error) in PREFETCH_GUESSES {
        prefetch_around(input.bytes, (start_bit / 8) as usize + hops * byte_len, byte_error);
    }
    Ok(start_bit + 8 * byte_len as u64)
}

/// Returns a frame's number of values, and its body if that is coded. Returns `None` if the frame
/// is short and its count is missing or out of range.
pub(super) fn parse_lead(frame: &[u8]) -> Option<(usize, Option<&[u8]>)> {
    let (lead, rest) = frame.split_first_chunk::<LEAD_BYTES>()?;
    let lead = u16::from_le_bytes(*lead);
    let coded = |body| (lead & LEAD_CODED != 0).then_some(body);
    if lead & LEAD_SHORT == 0 {
        return Some((FRAME_VALUES, coded(rest)));
    }
    let (count, body) = rest.split_first_chunk::<COUNT_BYTES>()?;
    let count = usize::from(u16::from_le_bytes(*count));
    (1..FRAME_VALUES).contains(&count).then(|| (count, coded(body)))
}
