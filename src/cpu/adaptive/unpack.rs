//! Unpacking a sequence of adaptive frames into an array, given as bytes.

use super::code::Code;
use super::decode::Decoder;
use super::walk::{frame_len_at, walk};
use crate::cpu::shared::simd::isa::Isa;
use crate::cpu::shared::tasks::threads::{self, Tasks};
use crate::layout::adaptive::frame::FRAME_VALUES;
use crate::layout::adaptive::{Codec, refuse_segments};
use crate::{Error, Input, Result};

/// Refuses a count that the stream has too few frames for.
pub(crate) fn check_input(codec: Codec, input: Input<'_>, count: usize) -> Result<()> {
    walk(codec, input, count, |_, _| ()).map(drop)
}

/// Fills `array`, and returns the bit at which the last frame that it read ends.
pub(crate) fn unpack_into(codec: Codec, input: Input<'_>, mut array: &mut [u8]) -> Result<u64> {
    refuse_segments(input.segments.is_some())?;
    let (isa, count) = (Isa::detect(), array.len() / codec.element_bytes());
    // The thread that takes a task first follows its frames' lengths, to find where the next task
    // starts. Other threads are decoding meanwhile.
    let mut next = input;
    let jobs = Tasks::of_frames(count).ranges().map(|items| {
        let rows = array.split_off_mut(..items.len() * codec.element_bytes()).unwrap_or_default();
        let own = next;
        if items.end < count {
            next = own.at(walk(codec, own, items.len(), |_, _| ()).unwrap_or(u64::MAX));
        }
        (own, items.start, rows)
    });
    let decode = |(input, first, rows)| match codec.element_bytes() {
        8 => decode::<i64>(isa, codec, input, first, rows),
        _ => decode::<i32>(isa, codec, input, first, rows),
    };
    let mut end_bit = Ok(0);
    threads::map(jobs, decode, |task_end| {
        if end_bit.is_ok() {
            end_bit = task_end;
        }
    });
    // As in the reference, an error in any frame's length is reported before one inside a frame.
    end_bit.or_else(|fault| walk(codec, input, count, |_, _| ()).and(Err(fault)))
}

/// Decodes one task's frames into `rows`, and returns the bit at which they end. `first` is the
/// index of the task's first value, for errors.
fn decode<C: Code>(
    isa: Isa,
    codec: Codec,
    input: Input<'_>,
    first: usize,
    rows: &mut [u8],
) -> Result<u64> {
    let mut decoder = Decoder::<C>::new(isa, codec);
    let mut start_bit = walk(codec, input, 0, |_, _| ())?;
    let frames = rows.chunks_mut(FRAME_VALUES * codec.element_bytes());
    for (first, rows) in (first..).step_by(FRAME_VALUES).zip(frames) {
        let byte_len = frame_len_at(codec, input, start_bit, first)?;
        let count = decoder.frame(&input.bytes[(start_bit / 8) as usize..], byte_len, rows);
        let count = count.ok_or(Error::DamagedFrame { index: first as u64 })?;
        if count * codec.element_bytes() < rows.len() {
            return Err(Error::TooFewValues { present: (first + count) as u64 });
        }
        start_bit += 8 * byte_len as u64;
    }
    Ok(start_bit)
}
