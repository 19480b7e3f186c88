//! Launching a kernel of the caller's own on a batch.

use std::fmt;
use std::marker::PhantomData;

use cudarc::driver::{CudaView, DeviceRepr, LaunchConfig};

use super::regions::{Outputs, Regions, RegionsMut};
use super::state::{BatchState, LentCall};
use super::tiling::{Step, Tiling};
use crate::Result;
use crate::gpu::abi::Batch;
use crate::gpu::catalog::batch::{ASSIGN_THREADS, ASSIGN_TILES, OUTCOME_THREADS, WRITE_OUTCOMES};
use crate::gpu::cuda::borrow::Borrows;
use crate::gpu::cuda::library::Function;
use crate::gpu::handle::Gpu;
use crate::gpu::own_kernel::tile_grid;

/// The working memory with which a kernel of your own writes or reads a stream for each array of a
/// batch. The kernel takes its tiles from `warpbits::BatchTiles`, and `T` is the type of its items.
///
/// [`write`](Self::write) and [`read`](Self::read) only enqueue work, as a
/// [`BatchPacker`](super::BatchPacker)'s calls do. `docs/device-api.md` shows such a kernel.
#[derive(Debug)]
pub struct BatchScratch<T> {
    tiling: Tiling,
    threads: u32,
    assign_tiles: Function,
    write_outcomes: Function,
    state: BatchState,
    item: PhantomData<T>,
}

/// A `warpbits::BatchOutput` or `warpbits::BatchInput`, for cudarc's `launch_builder(..).arg(this)`.
/// It is valid for one launch, on the [`Gpu`]'s CUDA stream.
#[repr(transparent)]
pub struct BatchArg(Batch);

// SAFETY: it is plain data, laid out as the kernel's struct is.
unsafe impl DeviceRepr for BatchArg {}

impl fmt::Debug for BatchArg {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("BatchArg").finish_non_exhaustive()
    }
}

impl Gpu {
    /// Sets up batches for a kernel that uses `warpbits::BatchTiles<threads, thread_items>`. The
    /// limits are as for [`batch_packer`](Self::batch_packer).
    pub fn batch_scratch<T>(
        &self,
        threads: u32,
        thread_items: u32,
        max_count: usize,
        max_value_bytes: u64,
    ) -> Result<BatchScratch<T>> {
        // This checks the shape of the tiles.
        tile_grid(threads, thread_items, 0)?;
        let tiling = Tiling::for_own_kernel::<T>(threads * thread_items)?;
        let scratch_len = tiling.scratch_len(max_count, max_value_bytes);
        Ok(BatchScratch {
            tiling,
            threads,
            assign_tiles: self.load(|loader| loader.function(&ASSIGN_TILES, true))?,
            write_outcomes: self.load(|loader| loader.function(&WRITE_OUTCOMES, true))?,
            state: BatchState::new(self, scratch_len, (max_count, max_value_bytes))?,
            item: PhantomData,
        })
    }
}

impl<T> BatchScratch<T> {
    /// Says that every item takes `item_bits`. A kernel that writes fixed widths
    /// [end to end](Outputs::end_to_end) needs this.
    #[must_use]
    pub fn with_item_bits(mut self, item_bits: u32) -> Self {
        self.tiling.item_bits = Some(item_bits);
        self
    }

    /// Enqueues writing each of `arrays` to its own stream, and to its own index if there are
    /// `indexes`. `launch` must launch your kernel, and is given its argument and its grid.
    pub fn write<'a>(
        &'a mut self,
        arrays: Regions<'a, T>,
        outputs: impl Into<Outputs<'a>>,
        indexes: Option<RegionsMut<'a, u64>>,
        launch: impl FnOnce(&BatchArg, LaunchConfig) -> Result<()>,
    ) -> Result<()> {
        self.run(false, launch, |borrows| {
            let indexes = indexes.map(|indexes| indexes.lend(borrows)).transpose()?;
            Ok((arrays.lend(borrows)?, outputs.into().lend(borrows)?, indexes))
        })
    }

    /// Enqueues filling each of `arrays` from its own stream. `launch` is as for
    /// [`write`](Self::write).
    pub fn read<'a>(
        &'a mut self,
        streams: Regions<'a, u32>,
        indexes: Option<Regions<'a, u64>>,
        arrays: RegionsMut<'a, T>,
        launch: impl FnOnce(&BatchArg, LaunchConfig) -> Result<()>,
    ) -> Result<()> {
        self.run(true, launch, |borrows| {
            let indexes = indexes.map(|indexes| indexes.lend(borrows)).transpose()?;
            Ok((arrays.lend(borrows)?, streams.lend(borrows)?, indexes))
        })
    }

    /// Returns the length in bytes of each stream of the last batch, in device memory. The length is
    /// zero for an array that failed.
    pub fn byte_lens(&self) -> CudaView<'_, u64> {
        self.state.byte_lens()
    }

    /// Waits for the last batch, and returns for each array the bit at which its stream ended, or the
    /// reason why it failed.
    pub fn results(&self) -> Result<Vec<Result<u64>>> {
        self.state.results()
    }

    fn run<'a>(
        &'a mut self,
        is_read: bool,
        launch: impl FnOnce(&BatchArg, LaunchConfig) -> Result<()>,
        lend: impl FnOnce(&mut Borrows<'a>) -> Result<LentCall>,
    ) -> Result<()> {
        let Self { tiling, threads, assign_tiles, write_outcomes, state, .. } = self;
        state.run(lend, |gpu, _, call| {
            let (batch, stream) = (tiling.batch(call, is_read)?, gpu.cuda_stream().cu_stream());
            let blocks = |step: Step| step.block_count(&batch).max(1);
            // SAFETY: `run` vouches for the call, and `Batch` is this kernel's argument.
            unsafe {
                assign_tiles.launch(stream, blocks(Step::AssignTiles), ASSIGN_THREADS, batch)
            }?;
            let (grid_dim, block_dim) = ((blocks(Step::Main), 1, 1), (*threads, 1, 1));
            launch(&BatchArg(batch), LaunchConfig { grid_dim, block_dim, shared_mem_bytes: 0 })?;
            // The caller may have made another context current.
            let _saved = gpu.streams.enter()?;
            // SAFETY: as above.
            unsafe {
                write_outcomes.launch(stream, blocks(Step::WriteOutcomes), OUTCOME_THREADS, batch)
            }
        })
    }
}
