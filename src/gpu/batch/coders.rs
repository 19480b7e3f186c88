//! The kernels of a batch with their scratch, ready to launch.

use std::marker::PhantomData;

use cudarc::driver::{CudaSlice, CudaView};

use super::regions::{Lent, Outputs, Regions, RegionsMut};
use crate::gpu::cuda::borrow::Borrows;
use crate::gpu::cuda::owned::Owned;
use crate::gpu::handle::Gpu;
use crate::gpu::raw::{BatchCall, BatchKernel, BatchPlan, Direction, Outcome};
use crate::{Element, ElementType, Error, Layout, Result};

const OUTCOME_CELLS: usize = size_of::<Outcome>() / size_of::<u64>();

/// Packs batches of arrays of `T` in one layout. A record's fields lie side by side.
///
/// A call only enqueues work: it neither allocates nor synchronises, and can be captured in a CUDA
/// graph. It returns the errors that concern the whole call. Those of each array are in the
/// [results](Self::results).
#[derive(Debug)]
pub struct BatchPacker<T>(BatchCoder, PhantomData<T>);

/// Unpacks batches of arrays of `T` from one layout. Its calls behave as a [`BatchPacker`]'s do.
#[derive(Debug)]
pub struct BatchUnpacker<T>(BatchCoder, PhantomData<T>);

/// Each of these loads the kernels, and allocates scratch for up to `max_count` arrays that have up
/// to `max_value_bytes` of values in all. Every call launches enough blocks for that many bytes, so
/// keep it close.
impl Gpu {
    /// Sets up packing batches.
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

    /// Sets up unpacking batches.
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
    /// receive the index that a GPU needs to read each stream. Other layouts ignore them.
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

    /// The bytes that each stream of the last batch takes, in device memory. It is zero where an
    /// array has failed.
    pub fn byte_lens(&self) -> CudaView<'_, u64> {
        self.0.byte_lens.slice(..self.0.count)
    }

    /// Waits for the last batch, and gives each array's length in bits or the reason why it failed.
    pub fn results(&self) -> Result<Vec<Result<u64>>> {
        self.0.results()
    }

    /// The device memory that it holds as scratch.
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

    /// Waits for the last batch, and gives the bit at which each array's values ended or the reason
    /// why it failed. The values of an array that has failed are unspecified.
    pub fn results(&self) -> Result<Vec<Result<u64>>> {
        self.0.results()
    }

    /// The device memory that it holds as scratch.
    pub fn scratch_bytes(&self) -> usize {
        self.0.scratch.num_bytes()
    }
}

#[derive(Debug)]
struct BatchCoder {
    gpu: Gpu,
    kernel: BatchKernel,
    table: Owned<CudaSlice<u8>>,
    scratch: Owned<CudaSlice<u64>>,
    byte_lens: Owned<CudaSlice<u64>>,
    outcomes: Owned<CudaSlice<u64>>,
    max_count: usize,
    max_value_bytes: u64,
    /// The arrays in the last batch. It is zero if that batch was refused.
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

    /// `lend` borrows the values, the streams and any indexes.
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
        // SAFETY: every address is that of a slice of this context, borrowed mutably if it is written,
        // and each table has an entry for each array. A table of addresses matches its slices, and
        // the kernels keep every other piece within its buffer.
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
