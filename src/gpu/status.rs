//! What a launch leaves on the device, and what it means.

use bytemuck::{Pod, Zeroable};

use super::outcome::{Outcome, UNFINISHED};
use crate::Result;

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
        // A smaller number only repeats what the counts of the first and last tiles say.
        const LEAST_STORED_FAULT: u64 = 1 << 63;
        let (fault, index) = match self.fault {
            stored @ LEAST_STORED_FAULT.. => (!stored & 0xff, !stored << 8 >> 16),
            _ if self.first_tile_runs != self.last_tile_runs => (UNFINISHED, 0),
            _ => (0, 0),
        };
        let limit_bits = capacity_bits.saturating_sub(self.unwritten_bits);
        Outcome { end_bit: self.end_bit, limit_bits, index, fault }.result()
    }
}
