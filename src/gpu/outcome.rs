//! The result of packing or unpacking one array, in a form that a GPU can write.

use bytemuck::{Pod, Zeroable};

use crate::layout::groups::grouping::{START_INSIDE_WORD, STREAM_TOO_LONG};
use crate::{Error, Result};

// The numbers in this file are those of `Fault` in `kernels/warpbits/fault.cuh`.
pub(super) const UNFINISHED: u64 = 0x32;
const INVALID_REGION: u64 = 0x0b;

/// The result of packing or unpacking one array. It lives in device memory, aligned to 8 bytes. Copy
/// it to the host to ask for its [`result`](Self::result).
///
/// It is four 64-bit numbers. A kernel of your own can read two of them: the first is the bit at
/// which the stream ended, and the last is zero unless the array has failed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Outcome {
    pub(super) end_bit: u64,
    /// The room in the stream when writing, and its length when reading.
    pub(super) limit_bits: u64,
    pub(super) index: u64,
    pub(super) fault: u64,
}

impl Outcome {
    /// The bit at which the array's stream ended, or the reason why the array failed.
    pub fn result(&self) -> Result<u64> {
        if self.fault == 0 { Ok(self.end_bit) } else { Err(self.error()) }
    }

    fn error(&self) -> Error {
        let Self { end_bit: needed_bits, limit_bits, index, .. } = *self;
        let reason = match self.fault {
            0x10 => return Error::InvalidSegment { index },
            0x11 => return Error::InvalidOffset { index },
            0x20..=0x23 => return Error::WidthOverLimit { index, limit: 8 << (self.fault & 3) },
            0x31 => return Error::IndexMismatch { index },
            0x40 => return Error::OutputTooSmall { needed_bits, capacity_bits: limit_bits },
            0x41 => return Error::StreamTooShort { needed_bits, present_bits: limit_bits },
            0x50 => return Error::ValueDoesNotFit { index },
            0x51 => return Error::DamagedFrame { index },
            0x52 => return Error::TooFewValues { present: index },
            0x53 => return Error::NoCodeword { index },
            0x54 => return Error::CodeTooLong { index },
            0x55 => return Error::InvalidCode { index },
            0x56 => return Error::EndsInsideCode { index },
            0x01 => "the kernel was built with another version's headers: rebuild it".into(),
            0x02 => "launch blocks in one dimension, with the thread count of the tile".into(),
            0x03 => "widths vary, so the kernel must take its tiles from `next_tile`".into(),
            0x04 => "the stream has segments: use a `SegmentWriter` or `SegmentReader`".into(),
            0x05 => format!("the scratch is too small: make it for {index} tiles"),
            0x06 => format!("the index is too small: it needs {index} entries"),
            0x07 => "with an index, the items of each thread, or of each frame, must divide 4,096"
                .into(),
            0x08 => format!("the segment offsets are too few: there is no entry {index}"),
            0x09 => {
                "frames and written strips are whole bytes: start on a multiple of 8 bits".into()
            }
            0x0a => {
                "an earlier launch has used this argument: make a new one for each launch".into()
            }
            INVALID_REGION => {
                let what = ["values", "stream", "index"]
                    .get(index as usize)
                    .unwrap_or(&"values or stream");
                format!(
                    "the memory for the array's {what} is null, misaligned or outside its buffer, or is not a whole number of items or of planes"
                )
            }
            0x0c => "the batch has more bytes of values than the call allowed for".into(),
            0x0d => "the padding is wider than 32 bits: give the `SegmentWriter` or `SegmentReader` `PaddingUnits::kAny`".into(),
            0x0e => START_INSIDE_WORD.into(),
            0x0f => "take the `Output` that `BatchTiles` gives by reference".into(),
            0x42 => STREAM_TOO_LONG.into(),
            0x12 => "the scan to stuff was not written: the scan's `bit_len` says why".into(),
            0x30 => format!(
                "the thread with item {index} wrote or read another number of bits than was \
                 counted or declared: an emitter must write the same fields each time it runs"
            ),
            UNFINISHED => "the last tile never ran: launch a block for each tile, or loop".into(),
            0x33 => format!("the queue needs at least {index} bytes: enlarge it, or allow rounds"),
            code => format!("the kernel reports fault {code:#04x} at index {index}"),
        };
        Error::Misuse { reason }
    }
}

/// The outcome of an array whose memory cannot be used. It is for a binding that checks an array's
/// pointers on the host, as the kernels do on a GPU.
pub const UNUSABLE_MEMORY: Outcome =
    Outcome { end_bit: 0, limit_bits: 0, index: u64::MAX, fault: INVALID_REGION };

/// Records what the CPU made of one array of a batch, so that a binding can report the arrays of
/// both kinds of device alike. Any error that is not about the data is recorded as unusable memory.
pub fn outcome_of(result: Result<u64>) -> Outcome {
    let error = match result {
        Ok(end_bit) => return Outcome { end_bit, ..Outcome::default() },
        Err(error) => error,
    };
    let (fault, end_bit, limit_bits) = match error {
        Error::OutputTooSmall { needed_bits, capacity_bits } => (0x40, needed_bits, capacity_bits),
        Error::StreamTooShort { needed_bits, present_bits } => (0x41, needed_bits, present_bits),
        Error::ValueDoesNotFit { .. } => (0x50, 0, 0),
        Error::DamagedFrame { .. } => (0x51, 0, 0),
        Error::TooFewValues { .. } => (0x52, 0, 0),
        Error::NoCodeword { .. } => (0x53, 0, 0),
        Error::CodeTooLong { .. } => (0x54, 0, 0),
        Error::InvalidCode { .. } => (0x55, 0, 0),
        Error::EndsInsideCode { .. } => (0x56, 0, 0),
        Error::Misuse { ref reason } if reason == STREAM_TOO_LONG => (0x42, 0, 0),
        _ => (INVALID_REGION, 0, 0),
    };
    Outcome { end_bit, limit_bits, index: error.index().unwrap_or(0), fault }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outcome_gives_back_the_result_that_it_was_made_from() {
        for result in [
            Ok(27),
            Err(Error::OutputTooSmall { needed_bits: 90, capacity_bits: 64 }),
            Err(Error::StreamTooShort { needed_bits: 90, present_bits: 8 }),
            Err(Error::ValueDoesNotFit { index: 1 }),
            Err(Error::DamagedFrame { index: 1024 }),
            Err(Error::TooFewValues { present: 3 }),
            Err(Error::NoCodeword { index: 4 }),
            Err(Error::CodeTooLong { index: 5 }),
            Err(Error::InvalidCode { index: 6 }),
            Err(Error::EndsInsideCode { index: 7 }),
            Err(Error::misuse(STREAM_TOO_LONG)),
        ] {
            assert_eq!(outcome_of(result.clone()).result(), result);
        }
    }
}
