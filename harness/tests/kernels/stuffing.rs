//! Lets the test suite run the JPEG stuffing kernel in the harness.

use warpbits::Result;
use warpbits::gpu::internals::{Scan, stuffing};
use warpbits::gpu::raw::{Call, Status};

use crate::emulated::{Emulated, address_of, array};
use warpbits_suite::stuffing::{Case, Stuffer};

impl Stuffer for Emulated {
    fn stuff(&self, case: &Case, output: &mut [u32], word_len: usize) -> Result<u64> {
        let mut harness = self.0.borrow_mut();
        let (mut words, mut offsets) = (case.words(), case.offsets.clone());
        let (mut written, mut status) =
            (Status::ended_at(case.scan.bit_len()), Status::ended_at(7));
        let mut scratch = vec![u64::MAX; 24 + words.len()];
        let scan = Scan {
            words: array(&mut words[case.skew..]),
            status: address_of(&mut written),
            offsets: array(&mut offsets),
        };
        let mut call = Call::default();
        call.words = array(&mut output[case.skew..]).address;
        call.capacity_bits = word_len as u64 * 32;
        call.status = address_of(&mut status);
        call.start_bit = Some(case.start_bit);
        call.scratch = array(&mut scratch);
        let shape = harness.stuff_shape();
        let launches = scan.launches(shape, &call)?;
        // SAFETY: this is the kernel's argument, and every array outlives the launch.
        unsafe {
            harness.begin(&launches.beginning);
            harness.launch(&stuffing::entry(shape).class, launches.tile_count, None, &launches.job);
        }
        status.end_bit(call.capacity_bits)
    }
}
