//! What a launch leaves on the device, and what it means.

use bytemuck::{Pod, Zeroable};

use crate::{Error, Result};

/// The results of the launches that wrote, or read, one stream. It lives in device memory, aligned
/// to 8 bytes; copy it to the host to ask it.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Status {
    pub(super) end_bit: u64,
    pub(super) fault: u64,
    pub(super) start_bit: u64,
    pub(super) unwritten_bits: u64,
    pub(super) first_tile_runs: u64,
    pub(super) last_tile_runs: u64,
    reserved: [u64; 10],
}

impl Status {
    /// As if a launch had ended at `end_bit`.
    pub fn ended_at(end_bit: u64) -> Self {
        Self { end_bit, ..Self::zeroed() }
    }

    /// The bit at which the last launch ended, or the first error since the last fresh start.
    /// `capacity_bits` is that of the calls.
    pub fn end_bit(&self, capacity_bits: u64) -> Result<u64> {
        const UNFINISHED: u8 = 0x32;
        // A smaller number only repeats what the counts of runs say.
        const LEAST_STORED_FAULT: u64 = 1 << 63;
        match self.fault {
            stored @ LEAST_STORED_FAULT.. => {
                Err(self.explain(!stored as u8, !stored << 8 >> 16, capacity_bits))
            }
            _ if self.first_tile_runs != self.last_tile_runs => {
                Err(self.explain(UNFINISHED, 0, capacity_bits))
            }
            _ => Ok(self.end_bit),
        }
    }

    /// The codes are those of `Fault` in `kernels/warpbits/fault.cuh`.
    fn explain(&self, code: u8, index: u64, capacity_bits: u64) -> Error {
        let needed_bits = self.end_bit;
        let reason = match code {
            0x10 => return Error::InvalidSegment { index },
            0x11 => return Error::InvalidOffset { index },
            0x20..=0x23 => return Error::WidthOverLimit { index, limit: 8 << (code & 3) },
            0x31 => return Error::IndexMismatch { index },
            0x40 => return Error::OutputTooSmall { needed_bits, capacity_bits },
            0x41 => {
                let present_bits = capacity_bits.saturating_sub(self.unwritten_bits);
                return Error::StreamTooShort { needed_bits, present_bits };
            }
            0x50 => return Error::ValueDoesNotFit { index },
            0x51 => return Error::DamagedFrame { index },
            0x52 => return Error::TooFewValues { present: index },
            0x53 => return Error::NoCodeword { index },
            0x54 => return Error::CodeTooLong { index },
            0x55 => return Error::InvalidCode { index },
            0x01 => "the kernel was built with another version's headers: rebuild it".into(),
            0x02 => "launch blocks in one dimension, with the thread count of the tile".into(),
            0x03 => "widths vary, so the kernel must take its tiles from `next_tile`".into(),
            0x04 => "the stream has segments: use a `SegmentWriter` or `SegmentReader`".into(),
            0x05 => format!("the scratch is too small: make it for {index} tiles"),
            0x06 => format!("the index is too small: it needs {index} entries"),
            0x07 => "with an index, the items of each thread, or of each frame, must divide 4,096"
                .into(),
            0x08 => format!("the segment offsets are too few: there is no entry {index}"),
            0x09 => "frames are whole bytes: start on a multiple of 8 bits".into(),
            0x0a => {
                "an earlier launch has used this argument: make a new one for each launch".into()
            }
            0x12 => "the scan to stuff was not written: the scan's `bit_len` says why".into(),
            0x30 => format!(
                "the thread with item {index} wrote or read another number of bits than was \
                 counted or declared: an emitter must write the same fields each time it runs"
            ),
            0x32 => "the last tile never ran: launch a block for each tile, or loop".into(),
            0x33 => format!("the queue needs at least {index} bytes: enlarge it, or allow rounds"),
            _ => format!("the kernel reports fault {code:#04x} at index {index}"),
        };
        Error::Misuse { reason }
    }
}
