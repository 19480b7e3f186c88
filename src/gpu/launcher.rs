//! Enqueueing work on another library's CUDA stream, by device address.

use std::ffi::c_void;

use cudarc::driver::{CudaSlice, DevicePtr};

use super::abi::OutcomeJob;
use super::catalog::batch::WRITE_OUTCOME;
use super::cuda::library::Function;
use super::cuda::owned::Owned;
use super::handle::Gpu;
use super::raw::{
    Array, ArrayCall, BatchCall, BatchKernel, BatchPlan, Call, Direction, Kernel, Plan, Status,
};
use crate::layout::fixed::record::{row_alignment, row_bytes};
use crate::{ElementType, Error, Format, Layout, Result};

const STATUS_CELLS: usize = size_of::<Status>() / size_of::<u64>();

/// Packs or unpacks single arrays in a GPU's primary context, on streams and in memory that some
/// other library owns. Bindings to other languages are built on it.
///
/// A call only enqueues work: it neither allocates nor synchronises, and can be captured in a CUDA
/// graph. A launcher holds nothing that a call changes, so threads can share one.
#[derive(Debug)]
pub struct Launcher {
    context: Context,
    kernel: Kernel,
    write_outcome: Function,
    row: Vec<ElementType>,
}

/// The same for batches of arrays.
#[derive(Debug)]
pub struct BatchLauncher {
    context: Context,
    kernel: BatchKernel,
}

/// A GPU, and a prefix code's table in its memory.
#[derive(Debug)]
struct Context {
    gpu: &'static Gpu,
    table: Array,
    _table_memory: Option<Owned<CudaSlice<u8>>>,
}

impl Context {
    fn new(ordinal: usize, table: &[u8]) -> Result<Self> {
        let gpu = Gpu::shared(ordinal)?;
        let _saved = gpu.streams.enter()?;
        let memory = (!table.is_empty()).then(|| gpu.copy_of(table)).transpose()?;
        let address = memory.as_ref().map_or(0, |memory| memory.device_ptr(gpu.cuda_stream()).0);
        Ok(Self { gpu, table: Array { address, len: table.len() }, _table_memory: memory })
    }
}

impl Launcher {
    /// Loads the kernels on GPU `ordinal`. `elements` has one type for all of the layout's fields,
    /// or one for each.
    pub fn new(
        ordinal: usize,
        direction: Direction,
        elements: &[ElementType],
        layout: &Layout,
    ) -> Result<Self> {
        let (row, _) = Format::from(layout).match_rows(elements, 0)?;
        let plan = Plan::for_row(direction, row, layout)?;
        let context = Context::new(ordinal, plan.table())?;
        let (kernel, write_outcome) = context
            .gpu
            .load(|loader| Ok((loader.load(plan)?, loader.function(&WRITE_OUTCOME, true)?)))?;
        Ok(Self { context, kernel, write_outcome, row: row.to_vec() })
    }

    /// The 64-bit cells of scratch that a call of up to `item_count` items needs.
    pub fn scratch_len(&self, item_count: usize) -> usize {
        STATUS_CELLS + self.kernel.plan().scratch_len(item_count)
    }

    /// Enqueues one call on `stream`, a `CUstream` or a `cudaStream_t`.
    ///
    /// # Safety
    ///
    /// The stream must belong to the GPU's primary context, and the addresses must be valid as for
    /// [`Kernel::launch`]. The launcher must not be dropped until the call has run.
    pub unsafe fn launch(&self, stream: *mut c_void, call: &ArrayCall) -> Result<()> {
        self.check(call)?;
        let is_read = self.kernel.plan().kernel().direction == Direction::Unpack;
        let limit_bits =
            (if is_read { call.stream_bytes } else { call.stream_bytes / 4 * 4 }).saturating_mul(8);
        let status = call.scratch.address;
        let scratch = Array {
            address: status + size_of::<Status>() as u64,
            len: call.scratch.len - STATUS_CELLS,
        };
        let inner = Call {
            words: call.stream,
            capacity_bits: limit_bits,
            status,
            start_bit: Some(0),
            scratch,
            index: call.index,
            ..Call::default()
        };
        let _saved = self.context.gpu.streams.enter()?;
        // SAFETY: the caller vouches for the stream and the addresses, the context is current, and
        // `OutcomeJob` is the last kernel's argument.
        unsafe {
            if self.row.len() == 1 {
                let values = Array { address: call.values, len: call.item_count };
                self.kernel.launch(stream, values, self.context.table, &inner)?;
            } else {
                let rows = Array {
                    address: call.values,
                    len: call.item_count.saturating_mul(row_bytes(&self.row)),
                };
                self.kernel.launch_records(stream, &[rows], &inner)?;
            }
            self.write_outcome.launch_next(
                stream.cast(),
                1,
                32,
                OutcomeJob { status, limit_bits, outcome: call.outcome },
            )
        }
    }

    fn check(&self, call: &ArrayCall) -> Result<()> {
        if call.scratch.len < self.scratch_len(call.item_count) {
            return Err(Error::misuse("the scratch is too small for this many items"));
        }
        for (what, address, is_used, alignment) in [
            ("values", call.values, call.item_count > 0, row_alignment(&self.row) as u64),
            ("stream", call.stream, call.stream_bytes > 0, 4),
            ("index", call.index.address, call.index.len > 0, 8),
            ("outcome", call.outcome, true, 8),
            ("scratch", call.scratch.address, true, 8),
        ] {
            if (is_used && address == 0) || !address.is_multiple_of(alignment) {
                return Err(Error::misuse(format!(
                    "the address of the {what} must be a multiple of {alignment}, and not null"
                )));
            }
        }
        Ok(())
    }
}

impl BatchLauncher {
    /// As for [`Launcher::new`].
    pub fn new(
        ordinal: usize,
        direction: Direction,
        elements: &[ElementType],
        layout: &Layout,
    ) -> Result<Self> {
        let plan = BatchPlan::new(direction, elements, layout)?;
        let context = Context::new(ordinal, plan.table())?;
        Ok(Self { kernel: context.gpu.load(|loader| loader.load_batch(plan))?, context })
    }

    /// As for [`BatchPlan::scratch_len`].
    pub fn scratch_len(&self, count: usize, max_value_bytes: u64) -> usize {
        self.kernel.plan().scratch_len(count, max_value_bytes)
    }

    /// Enqueues one batch on `stream`, a `CUstream` or a `cudaStream_t`.
    ///
    /// # Safety
    ///
    /// As for [`Launcher::launch`] and [`BatchKernel::launch`].
    pub unsafe fn launch(&self, stream: *mut c_void, call: &BatchCall) -> Result<()> {
        let _saved = self.context.gpu.streams.enter()?;
        // SAFETY: the caller vouches for the stream and the addresses, and the context is current.
        unsafe { self.kernel.launch(stream, self.context.table.address, call) }
    }
}
