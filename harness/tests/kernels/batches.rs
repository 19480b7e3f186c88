//! Runs batches through the kernels in the harness.

use warpbits::gpu::raw::{BatchCall, BatchPlan, Direction, Outcome, Regions};
use warpbits::{ElementType, Layout, Result};
use warpbits_suite::batches::back_ends::with_aligned;
use warpbits_suite::batches::{Arena, Batcher, Memory};

use crate::emulated::{Emulated, array};

/// The regions of an arena whose bytes are `buffer`.
fn regions(arena: &Arena, buffer: &mut [u8]) -> Regions {
    Regions {
        base: array(buffer).address,
        byte_len: buffer.len() as u64,
        byte_offsets: arena.byte_offsets.as_ptr() as u64,
        byte_lens: arena.byte_lens.as_ptr() as u64,
    }
}

impl Emulated {
    fn batch(&self, plan: BatchPlan, memory: &mut Memory) -> Result<Vec<Result<u64>>> {
        let (mut call, count) = (BatchCall::default(), memory.values.byte_lens.len());
        let (mut outcomes, mut byte_lens) =
            (vec![Outcome::default(); count], vec![u64::MAX; count]);
        let mut offsets = memory.streams.byte_offsets.clone();
        (call.count, call.max_value_bytes) = (count, memory.values.bytes.len() as u64);
        (call.outcomes, call.stream_byte_lens) =
            (array(&mut outcomes).address, array(&mut byte_lens).address);
        call.stream_offsets = if memory.is_end_to_end() { array(&mut offsets).address } else { 0 };
        with_aligned(&mut memory.values, |values, value_bytes| {
            with_aligned(&mut memory.streams, |streams, stream_bytes| {
                with_aligned(&mut memory.indexes, |indexes, index_bytes| {
                    (call.values, call.streams) =
                        (regions(values, value_bytes), regions(streams, stream_bytes));
                    call.indexes = regions(indexes, index_bytes);
                    // SAFETY: all the memory outlives the call, which runs at once.
                    unsafe { self.0.borrow_mut().call_batch(plan, call) }
                })
            })
        })?;
        memory.streams.byte_offsets = offsets;
        let results: Vec<_> = outcomes.iter().map(Outcome::result).collect();
        assert!(results.iter().map(|result| result.clone().unwrap_or(0).div_ceil(8)).eq(byte_lens));
        Ok(results)
    }
}

impl Batcher for Emulated {
    fn pack(
        &self,
        element: ElementType,
        layout: &Layout,
        memory: &mut Memory,
    ) -> Result<Vec<Result<u64>>> {
        self.batch(BatchPlan::new(Direction::Pack, &[element], layout)?, memory)
    }

    fn unpack(
        &self,
        element: ElementType,
        layout: &Layout,
        memory: &mut Memory,
    ) -> Result<Vec<Result<u64>>> {
        self.batch(BatchPlan::new(Direction::Unpack, &[element], layout)?, memory)
    }

    fn is_gpu(&self) -> bool {
        true
    }
}
