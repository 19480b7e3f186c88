//! Runs one of the library's kernels on memory that is already on the GPU, and waits for its result.

use super::lender;
use super::memory::{Allocation, Span};
use crate::array::bytes::Bytes;
use crate::gpu::Gpu;
use crate::gpu::raw::{Array, Call, Direction, Kernel, Plan, Status};
use crate::layout::fixed::record::row_bytes;
use crate::layout::segments::Bounds;
use crate::{ElementType, Format, Layout, Order, Padding, Result, Segments};

const STATUS_BYTES: usize = size_of::<Status>();

/// The arguments of a call that decide which kernel it needs.
#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub format: Format<'a>,
    /// The element type of each field of an item.
    pub row: &'a [ElementType],
    pub segments: Option<&'a Segments>,
}

/// A loaded kernel, with the working memory of its launches and the request that it was made for.
#[derive(Debug)]
pub(super) struct Coder {
    gpu: &'static Gpu,
    kernel: Kernel,
    /// A prefix code's table.
    table: Allocation,
    /// The launch's status, and then its scratch.
    state: Allocation,
    segment_ends: Allocation,
    /// This is `None` if the caller gives a width for each value instead of a layout.
    layout: Option<Layout>,
    order: Order,
    row: Vec<ElementType>,
    padding: Option<Padding>,
}

impl Coder {
    /// Returns the coder in `slot` if it suits `request`, and otherwise stores a new one there.
    pub(super) fn reused<'s>(
        slot: &'s mut Option<Self>,
        gpu: &'static Gpu,
        direction: Direction,
        Request { format, row, segments }: Request<'_>,
    ) -> Result<&'s mut Self> {
        let (layout, order, padding) =
            (format.layout(), format.order(), segments.map(Segments::padding));
        let suits = |own: &Self| {
            (own.layout.as_ref(), own.order, &own.row[..], own.padding)
                == (layout, order, row, padding)
        };
        if let Some(coder) = slot.take().filter(suits) {
            return Ok(slot.insert(coder));
        }
        let plan = match layout {
            Some(layout) => Plan::for_row(direction, row, layout)?,
            None => Plan::for_widths(direction, row[0], order),
        };
        let plan = padding.into_iter().fold(plan, Plan::with_padding);
        let [mut table, state, segment_ends] = std::array::from_fn(|_| Allocation::empty(gpu));
        table.reserve(plan.table().len() as u64)?.upload(plan.table())?;
        let kernel = gpu.load(|loader| loader.load(plan))?;
        let (layout, row) = (layout.cloned(), row.to_vec());
        let coder = Self { gpu, kernel, table, state, segment_ends, layout, order, row, padding };
        Ok(slot.insert(coder))
    }

    /// Runs the kernel, and returns the bit at which it ended. `call` describes the stream, its index
    /// and its segment offsets. `widths` is empty unless the format has a width for each value.
    ///
    /// # Safety
    ///
    /// The addresses in `call` must be valid as for [`Kernel::launch`], and `values` must be aligned.
    /// The caller must be allowed to write whatever the kernel writes.
    pub(super) unsafe fn run(
        &mut self,
        values: Span<'_>,
        widths: Span<'_>,
        segments: Option<&Segments>,
        call: Call,
    ) -> Result<u64> {
        // SAFETY: the caller vouches for its memory, which stays borrowed until the work is done.
        match unsafe { self.enqueue(values, widths, segments, call) } {
            Ok(()) => {
                let status = Bytes::Gpu(self.state.span().slice(0..STATUS_BYTES));
                status.to_vec::<Status>()?[0].end_bit(call.capacity_bits)
            }
            // Some of the work may have been enqueued, and must end before its memory is freed.
            Err(error) => lender::wait(self.gpu).and(Err(error)),
        }
    }

    /// # Safety
    ///
    /// As for [`run`](Self::run). The caller must wait for the work.
    unsafe fn enqueue(
        &mut self,
        values: Span<'_>,
        widths: Span<'_>,
        segments: Option<&Segments>,
        mut call: Call,
    ) -> Result<()> {
        let count = values.len() / row_bytes(&self.row);
        if let Some(segments) = segments {
            segments.check(count)?;
            self.describe_segments(segments, &mut call)?;
        }
        let state_bytes = STATUS_BYTES + 8 * self.kernel.plan().scratch_len(count);
        let state = self.state.reserve(state_bytes as u64)?;
        (call.status, call.scratch) =
            (state.address(), state.slice(STATUS_BYTES..state_bytes).array(8));
        // The kernels leave some of the status unwritten, and all of it is read back.
        state.slice(0..STATUS_BYTES).start_clearing()?;

        let table = if self.layout.is_some() { self.table.span() } else { widths }.array(1);
        // SAFETY: the caller vouches for its memory, and the rest is this coder's own.
        lender::enqueue(self.gpu, |stream| unsafe {
            match self.row[..] {
                [element] => self.kernel.launch(
                    stream.cast(),
                    values.array(element.byte_len()),
                    table,
                    &call,
                ),
                _ => self.kernel.launch_records(stream.cast(), &[values.array(1)], &call),
            }
        })
    }

    fn describe_segments(&mut self, segments: &Segments, call: &mut Call) -> Result<()> {
        call.padding = Some(segments.padding());
        match &segments.bounds {
            Bounds::Equal(len) => call.segment_len = len.get(),
            Bounds::Ends(ends) => {
                // One spare entry gives the table an address even if there are no segments.
                let wide: Vec<u64> = ends.iter().map(|&end| end as u64).chain([0]).collect();
                let copy = self.segment_ends.reserve(8 * wide.len() as u64)?;
                copy.upload(bytemuck::cast_slice(&wide))?;
                call.segment_ends = Array { address: copy.address(), len: ends.len() };
            }
        }
        Ok(())
    }
}
