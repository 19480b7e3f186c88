//! Runs batches through the kernels in the harness.

use warpbits::gpu::internals::batch::{ASSIGN_TILES, WRITE_OUTCOMES};
use warpbits::gpu::internals::{Step, Tiling};
use warpbits::gpu::raw::{Array, BatchCall, BatchPlan, Direction, Outcome, Regions};
use warpbits::{ElementType, Layout, Result};
use warpbits_harness::{Harness, Shapes};
use warpbits_suite::batches::back_ends::with_aligned;
use warpbits_suite::batches::own_kernels::Probe;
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

/// Describes `memory` to `launch`, which must run the batch at once, and returns the results.
fn run_batch(
    memory: &mut Memory,
    launch: impl FnOnce(BatchCall) -> Result<()>,
) -> Result<Vec<Result<u64>>> {
    let (mut call, count) = (BatchCall::default(), memory.values.byte_lens.len());
    let (mut outcomes, mut byte_lens) = (vec![Outcome::default(); count], vec![u64::MAX; count]);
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
                if !indexes.byte_lens.is_empty() {
                    call.indexes = regions(indexes, index_bytes);
                }
                launch(call)
            })
        })
    })?;
    memory.streams.byte_offsets = offsets;
    let results: Vec<_> = outcomes.iter().map(Outcome::result).collect();
    assert!(results.iter().map(|result| result.clone().unwrap_or(0).div_ceil(8)).eq(byte_lens));
    Ok(results)
}

pub fn run_probe(probe: &Probe, memory: &mut Memory) -> Result<Vec<Result<u64>>> {
    let tiling = Tiling::for_own_kernel::<u32>(64 * probe.thread_items)?;
    let mut tiling = tiling;
    tiling.item_bits = probe.item_bits;
    let mut harness = Harness::new(memory.values.bytes.len() as u64, Shapes::Tiny);
    run_batch(memory, |mut call| {
        let len = tiling.scratch_len(call.count, call.max_value_bytes);
        let mut scratch = vec![u128::MAX; len.div_ceil(2)];
        call.scratch = Array { len, ..array(&mut scratch) };
        let batch = tiling.batch(&call, probe.is_read)?;
        // An author's grid may have any size.
        for (name, blocks) in [
            (ASSIGN_TILES.class, Step::AssignTiles.block_count(&batch)),
            (&probe.name, [1, 3, 200][call.count % 3]),
            (WRITE_OUTCOMES.class, 1),
        ] {
            // SAFETY: all the memory outlives the launch, which runs at once.
            unsafe { harness.launch(name, blocks, None, &batch) };
        }
        Ok(())
    })
}

impl Emulated {
    fn batch(&self, plan: BatchPlan, memory: &mut Memory) -> Result<Vec<Result<u64>>> {
        // SAFETY: all the memory outlives the call, which runs at once.
        run_batch(memory, |call| unsafe { self.0.borrow_mut().call_batch(plan, call) })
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
