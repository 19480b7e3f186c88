//! The safe packer and unpacker for batches, which own their kernels and their scratch.

use std::marker::PhantomData;

use cudarc::driver::{CudaSlice, CudaView};

use super::regions::{Lent, Outputs, Regions, RegionsMut};
use crate::gpu::cuda::borrow::Borrows;
use crate::gpu::cuda::owned::Owned;
use crate::gpu::handle::Gpu;
use crate::gpu::raw::{BatchCall, BatchKernel, BatchPlan, Direction, Outcome};
use crate::{Element, ElementType, Error, Layout, Result};

/// The size of an `Outcome` in 64-bit words.
const OUTCOME_CELLS: usize = size_of::<Outcome>() / size_of::<u64>();

/// Packs batches of arrays of `T` in one layout. For a record, each array must hold whole items,
/// with their fields interleaved.
///
/// [`pack`](Self::pack) only enqueues work: it neither allocates nor synchronises, and can be
/// captured in a CUDA graph. It returns only the errors that concern the whole call. Each array's
/// own error is in the [results](Self::results).
#[derive(Debug)]
pub struct BatchPacker<T>(BatchCoder, PhantomData<T>);

/// Unpacks batches of arrays of `T` from one layout. Its calls behave as a [`BatchPacker`]'s do.
#[derive(Debug)]
pub struct BatchUnpacker<T>(BatchCoder, PhantomData<T>);

impl Gpu {
    /// Loads the kernels that pack batches in `layout`, and allocates their scratch.
    ///
    /// A batch may have up to `max_count` arrays, with up to `max_value_bytes` of values in all.
    /// The number of thread blocks that each call launches grows with `max_value_bytes`, so a limit
    /// far above the real size wastes time.
    pub fn batch_packer<T: Element>(
        &self,
        layout: &Layout,
        max_count: usize,
        max_value_bytes: u64,
    ) -> Result<BatchPacker<T>> {
        let coder =
            BatchCoder::new(self, Direction::Pack, T::TYPE, layout, (max_count, max_value_bytes));
        Ok(BatchPacker(coder?, PhantomData))
    }

    /// Loads the kernels that unpack batches from `layout`, and allocates their scratch. The limits
    /// are as for [`batch_packer`](Self::batch_packer), so `max_value_bytes` counts unpacked bytes.
    pub fn batch_unpacker<T: Element>(
        &self,
        layout: &Layout,
        max_count: usize,
        max_value_bytes: u64,
    ) -> Result<BatchUnpacker<T>> {
        let coder =
            BatchCoder::new(self, Direction::Unpack, T::TYPE, layout, (max_count, max_value_bytes));
        Ok(BatchUnpacker(coder?, PhantomData))
    }
}

impl<T: Element> BatchPacker<T> {
    /// Enqueues packing each of `arrays` into its own stream. For a variable-length code, `indexes`
    /// receive the index that a GPU needs to read each stream. Other layouts write no index.
    pub fn pack<'a>(
        &'a mut self,
        arrays: Regions<'a, T>,
        outputs: impl Into<Outputs<'a>>,
        indexes: Option<RegionsMut<'a, u64>>,
    ) -> Result<()> {
        self.0.launch(|borrows| {
            let indexes = indexes.map(|indexes| indexes.lend(borrows)).transpose()?;
            Ok((arrays.lend(borrows)?, outputs.into().lend(borrows)?, indexes))
        })
    }

    /// Returns the length in bytes of each stream of the last batch, in device memory. The length
    /// is zero for an array that failed.
    pub fn byte_lens(&self) -> CudaView<'_, u64> {
        self.0.byte_lens.slice(..self.0.count)
    }

    /// Waits for the last batch, and returns each stream's length in bits or the reason why its
    /// array failed.
    pub fn results(&self) -> Result<Vec<Result<u64>>> {
        self.0.results()
    }

    /// Returns the size in bytes of its scratch in device memory.
    pub fn scratch_bytes(&self) -> usize {
        self.0.scratch.num_bytes()
    }
}

impl<T: Element> BatchUnpacker<T> {
    /// Enqueues filling each of `arrays` from its own stream. Only a variable-length code needs
    /// `indexes`.
    pub fn unpack<'a>(
        &'a mut self,
        streams: Regions<'a, u32>,
        indexes: Option<Regions<'a, u64>>,
        arrays: RegionsMut<'a, T>,
    ) -> Result<()> {
        self.0.launch(|borrows| {
            let indexes = indexes.map(|indexes| indexes.lend(borrows)).transpose()?;
            Ok((arrays.lend(borrows)?, streams.lend(borrows)?, indexes))
        })
    }

    /// Waits for the last batch, and returns for each array the bit at which its values ended, or
    /// the reason why it failed. The values of an array that failed are unspecified.
    pub fn results(&self) -> Result<Vec<Result<u64>>> {
        self.0.results()
    }

    /// Returns the size in bytes of its scratch in device memory.
    pub fn scratch_bytes(&self) -> usize {
        self.0.scratch.num_bytes()
    }
}

/// The untyped implementation of both [`BatchPacker`] and [`BatchUnpacker`].
#[derive(Debug)]
struct BatchCoder {
    gpu: Gpu,
    kernel: BatchKernel,
    /// The lookup table of a prefix code. Other layouts do not use it.
    table: Owned<CudaSlice<u8>>,
    scratch: Owned<CudaSlice<u64>>,
    byte_lens: Owned<CudaSlice<u64>>,
    outcomes: Owned<CudaSlice<u64>>,
    max_count: usize,
    max_value_bytes: u64,
    /// The number of arrays in the last batch, or zero if that call returned an error.
    count: usize,
}

impl BatchCoder {
    fn new(
        gpu: &Gpu,
        direction: Direction,
        element: ElementType,
        layout: &Layout,
        (max_count, max_value_bytes): (usize, u64),
    ) -> Result<Self> {
        let plan = BatchPlan::new(direction, &[element], layout)?;
        Ok(Self {
            table: gpu.copy_of(plan.table())?,
            scratch: gpu.alloc_zeros(plan.scratch_len(max_count, max_value_bytes) as u64)?,
            byte_lens: gpu.alloc_zeros(max_count as u64)?,
            outcomes: gpu.alloc_zeros((max_count * OUTCOME_CELLS) as u64)?,
            kernel: gpu.load(|loader| loader.load_batch(plan))?,
            gpu: gpu.clone(),
            max_count,
            max_value_bytes,
            count: 0,
        })
    }

    /// Checks and enqueues one batch. `lend` must borrow the caller's memory for the call, and
    /// return the values, the streams and any indexes, in that order.
    fn launch<'a>(
        &'a mut self,
        lend: impl FnOnce(&mut Borrows<'a>) -> Result<(Lent, Lent, Option<Lent>)>,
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
        let (stream, table) =
            (self.gpu.cuda_stream().cu_stream().cast(), borrows.read(&*self.table)?.address);
        // SAFETY: every address comes from a slice of this context, which is borrowed mutably if it
        // is written. Each table has an entry for each array. An `AddressTable` has been checked
        // against its slices, and the kernels check that every other region lies within its buffer.
        unsafe { self.kernel.launch(stream, table, &call) }?;
        self.count = count;
        Ok(())
    }

    fn results(&self) -> Result<Vec<Result<u64>>> {
        let (_saved, stream) = (self.gpu.streams.enter()?, self.gpu.cuda_stream());
        let cells =
            stream.clone_dtoh(&self.outcomes.slice(..(self.count * OUTCOME_CELLS).max(1)))?;
        stream.synchronize()?;
        let outcomes: &[Outcome] = bytemuck::cast_slice(&cells[..self.count * OUTCOME_CELLS]);
        Ok(outcomes.iter().map(Outcome::result).collect())
    }
}
