//! The status in which a launch leaves its result on the device, and the translation of its faults
//! to errors. `kernels/warpbits/detail/launch.cuh` explains the members.

use bytemuck::{Pod, Zeroable};

use super::outcome::{Outcome, UNFINISHED};
use crate::Result;

/// The result of the launches that wrote one stream, or of those that read it. It lives in device
/// memory, aligned to 8 bytes. Copy it to the host, and call [`end_bit`](Self::end_bit).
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
    /// Makes the status that a successful launch would leave if it ended at `end_bit`.
    pub fn ended_at(end_bit: u64) -> Self {
        Self { end_bit, ..Self::zeroed() }
    }

    /// Returns the bit at which the last launch ended, or the first error since a call last gave a
    /// start bit. Pass the calls' `capacity_bits`, which some errors quote.
    pub fn end_bit(&self, capacity_bits: u64) -> Result<u64> {
        self.outcome(capacity_bits).result()
    }

    pub(super) fn outcome(&self, capacity_bits: u64) -> Outcome {
        // A fault is stored as the complement of a key, which has the fault's rank in its top byte,
        // its index in the next 48 bits, and its code in the low byte. So the top bit is set. A
        // smaller number only marks an unfinished launch, which the two tile counts show as well.
        const LEAST_STORED_FAULT: u64 = 1 << 63;
        let (fault, index) = match self.fault {
            stored @ LEAST_STORED_FAULT.. => (!stored & 0xff, !stored << 8 >> 16),
            _ if self.first_tile_runs != self.last_tile_runs => (UNFINISHED, 0),
            _ => (0, 0),
        };
        let limit_bits = capacity_bits.saturating_sub(self.unwritten_bits);
        Outcome { end_bit: self.end_bit, limit_bits, index, fault }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Error;

    #[test]
    fn the_fault_word_is_the_complement_of_a_rank_an_index_and_a_code() {
        // Rank 5, item 0x1234, and the code for a value that does not fit.
        let status = Status { fault: !0x0500_0000_0012_3450, ..Status::ended_at(90) };
        assert_eq!(status.end_bit(128), Err(Error::ValueDoesNotFit { index: 0x1234 }));
    }

    #[test]
    fn a_read_past_the_end_quotes_the_bits_that_were_written_and_not_the_capacity() {
        let fault = !0x0400_0000_0000_0041;
        let status = Status { fault, unwritten_bits: 48, ..Status::ended_at(90) };
        let too_short = Error::StreamTooShort { needed_bits: 90, present_bits: 80 };
        assert_eq!(status.end_bit(128), Err(too_short));
    }

    #[test]
    fn a_launch_has_failed_if_its_first_tile_ran_and_its_last_did_not() {
        let unfinished = Status { first_tile_runs: 1, ..Status::ended_at(90) };
        assert!(matches!(unfinished.end_bit(128), Err(Error::Misuse { .. })));
        assert_eq!(Status { last_tile_runs: 1, ..unfinished }.end_bit(128), Ok(90));
    }
}
