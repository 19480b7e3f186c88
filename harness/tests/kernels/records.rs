//! Lets the test suite run the kernels for records in the harness.

use warpbits::Result;
use warpbits::gpu::raw::{Call, Direction, Plan, Status};

use crate::emulated::{Emulated, address_of, array, describe_segments};
use warpbits_suite::fixed::records::{RecordBackend, RecordCase};

impl Emulated {
    fn run_records(
        &self,
        direction: Direction,
        case: &mut RecordCase,
        words: &mut [u32],
    ) -> Result<u64> {
        let mut plan = Plan::for_records(direction, &case.rows, &case.layout)?;
        let (mut status, mut call) = (Status::ended_at(77), Call::default());
        call.words = array(words).address;
        call.capacity_bits = words.len() as u64 * 32;
        call.status = address_of(&mut status);
        call.start_bit = Some(case.start_bit);
        let _ends = case.segments.as_ref().map(|segments| {
            plan = plan.clone().with_segments();
            describe_segments(segments, case.count, &mut call)
        });
        let mut harness = self.0.borrow_mut();
        let plan = harness.adapt(plan);
        let mut scratch = vec![u64::MAX; plan.scratch_len(case.count)];
        call.scratch = array(&mut scratch);
        // Give even an empty array an allocation, so that its address is aligned.
        case.arrays.iter_mut().for_each(|bytes| bytes.reserve(16));
        let arrays: Vec<_> = case.arrays.iter_mut().map(|bytes| array(bytes)).collect();
        // SAFETY: every array outlives the call, which runs at once.
        unsafe { harness.call_records(&plan, &arrays, &call) }?;
        status.end_bit(call.capacity_bits)
    }
}

impl RecordBackend for Emulated {
    fn pack_records(&self, case: &RecordCase, words: &mut [u32]) -> Result<u64> {
        self.run_records(Direction::Pack, &mut case.clone(), words)
    }

    fn unpack_records(&self, case: &mut RecordCase, words: &[u32]) -> Result<u64> {
        self.run_records(Direction::Unpack, case, &mut words.to_vec())
    }
}
