//! The device memory that batch calls work in and leave their results in.

use cudarc::driver::{CudaSlice, CudaView};

use super::regions::Lent;
use crate::gpu::cuda::borrow::Borrows;
use crate::gpu::cuda::owned::Owned;
use crate::gpu::handle::Gpu;
use crate::gpu::raw::{BatchCall, Outcome};
use crate::{Error, Result};

/// The size of an `Outcome` in 64-bit words.
const OUTCOME_CELLS: usize = size_of::<Outcome>() / size_of::<u64>();

/// A call's values, its streams and any indexes.
pub(super) type LentCall = (Lent, Lent, Option<Lent>);

#[derive(Debug)]
pub(super) struct BatchState {
    gpu: Gpu,
    scratch: Owned<CudaSlice<u64>>,
    byte_lens: Owned<CudaSlice<u64>>,
    outcomes: Owned<CudaSlice<u64>>,
    max_count: usize,
    max_value_bytes: u64,
    /// The number of arrays in the last batch, or zero if that call returned an error.
    count: usize,
}

impl BatchState {
    pub(super) fn new(
        gpu: &Gpu,
        scratch_len: usize,
        (max_count, max_value_bytes): (usize, u64),
    ) -> Result<Self> {
        Ok(Self {
            scratch: gpu.alloc_zeros(scratch_len as u64)?,
            byte_lens: gpu.alloc_zeros(max_count as u64)?,
            outcomes: gpu.alloc_zeros((max_count * OUTCOME_CELLS) as u64)?,
            gpu: gpu.clone(),
            max_count,
            max_value_bytes,
            count: 0,
        })
    }

    /// Checks one batch, and has `launch` enqueue it. `lend` must borrow the caller's memory.
    ///
    /// Every address in the call comes from a slice of this context, which is borrowed mutably if it
    /// is written. Each table has an entry for each array. An `AddressTable` has been checked against
    /// its slices, and the kernels check that every other region lies within its buffer.
    pub(super) fn run<'a>(
        &'a mut self,
        lend: impl FnOnce(&mut Borrows<'a>) -> Result<LentCall>,
        launch: impl FnOnce(&Gpu, &mut Borrows<'a>, &BatchCall) -> Result<()>,
    ) -> Result<()> {
        self.count = 0;
        let mut borrows = self.gpu.streams.borrow()?;
        let (values, streams, indexes) = lend(&mut borrows)?;
        let count = values.count;
        if count > self.max_count {
            return Err(Error::misuse(format!(
                "{count} arrays are more than the {} that were set up for",
                self.max_count
            )));
        }
        for (what, found) in [
            ("streams", streams.count),
            ("indexes", indexes.as_ref().map_or(count, |indexes| indexes.count)),
        ] {
            if found < count {
                return Err(Error::LengthMismatch {
                    what,
                    expected: count as u64,
                    found: found as u64,
                });
            }
        }
        let call = BatchCall {
            count,
            max_value_bytes: self.max_value_bytes,
            values: values.regions,
            streams: streams.regions,
            stream_offsets: streams.stream_offsets,
            indexes: indexes.map(|indexes| indexes.regions).unwrap_or_default(),
            stream_byte_lens: borrows.write(&mut *self.byte_lens)?.address,
            outcomes: borrows.write(&mut *self.outcomes)?.address,
            scratch: borrows.write(&mut *self.scratch)?,
        };
        launch(&self.gpu, &mut borrows, &call)?;
        self.count = count;
        Ok(())
    }

    pub(super) fn byte_lens(&self) -> CudaView<'_, u64> {
        self.byte_lens.slice(..self.count)
    }

    pub(super) fn scratch_bytes(&self) -> usize {
        self.scratch.num_bytes()
    }

    pub(super) fn results(&self) -> Result<Vec<Result<u64>>> {
        let (_saved, stream) = (self.gpu.streams.enter()?, self.gpu.cuda_stream());
        let cells =
            stream.clone_dtoh(&self.outcomes.slice(..(self.count * OUTCOME_CELLS).max(1)))?;
        stream.synchronize()?;
        let outcomes: &[Outcome] = bytemuck::cast_slice(&cells[..self.count * OUTCOME_CELLS]);
        Ok(outcomes.iter().map(Outcome::result).collect())
    }
}
