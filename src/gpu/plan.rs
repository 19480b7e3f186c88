//! Choosing the kernel for a layout, and building the arguments of its launches. Nothing here calls
//! CUDA, so it can be tested without a GPU.

use bytemuck::Zeroable;

use super::call::{Array, Call};
use super::catalog::{Direction, Family, FieldClass, Kernel, Shape};
use super::choice::Choice;
use super::{abi, adaptive, codes, fixed};
use crate::error::expect_len;
use crate::float_mode::in_default_mode;
use crate::layout::Encoding;
use crate::layout::adaptive::refuse_segments;
use crate::layout::fixed::record::{count_rows, flat_row};
use crate::{ElementType, Error, Layout, Order, Result};

/// Says which of the library's kernels does a job, and holds the arguments that are the same for
/// every call. Making one needs no GPU.
#[derive(Clone, Debug)]
pub struct Plan {
    choice: Choice,
    pub(crate) shape: Shape,
    /// The element type and the layout, kept so that `with_segments` can choose again. Calls with
    /// segments may need a different kernel and table.
    origin: Option<(ElementType, Layout)>,
}

/// The arguments of the launches that make up one call: `begin`, perhaps a frame finder, and then
/// the main kernel.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "only `internals` shows it")]
pub struct Launches<Job = abi::Job> {
    pub beginning: abi::Beginning,
    pub job: Job,
    pub tile_count: u32,
    /// Whether one block of the frame finder must run first, with the same job, to build an index.
    pub finds_frames: bool,
}

impl Plan {
    /// Plans to pack or unpack elements of type `element` in `layout`. If the layout is a record of
    /// several fields, the result is a plan [for records](Self::for_records) in one array.
    pub fn for_layout(direction: Direction, element: ElementType, layout: &Layout) -> Result<Self> {
        let choice = choose(direction, element, layout, false)?;
        Ok(Self { origin: Some((element, layout.clone())), ..Self::new(choice) })
    }

    /// Plans to count the symbols of `layout`, and also returns how many symbols there are. The
    /// kernel's output is a 64-bit count for each.
    pub(super) fn for_histogram(element: ElementType, layout: &Layout) -> Result<(Self, usize)> {
        in_default_mode(|| {
            let symbols = layout.symbols(element)?;
            Ok((Self::new(codes::choose_histogram(symbols)), 1 << symbols.field.width()))
        })
    }

    /// Plans to pack or unpack records. `rows` has the element types in a row of each array.
    pub fn for_records(
        direction: Direction,
        rows: &[&[ElementType]],
        layout: &Layout,
    ) -> Result<Self> {
        in_default_mode(|| fixed::choose_for_records(direction, rows, layout)).map(Self::new)
    }

    /// For one array whose items have these element types, one for each field.
    pub(crate) fn for_row(
        direction: Direction,
        row: &[ElementType],
        layout: &Layout,
    ) -> Result<Self> {
        match *row {
            [element] => Self::for_layout(direction, element, layout),
            _ => Self::for_records(direction, &[row], layout),
        }
    }

    /// Plans to pack or unpack with widths that are given value by value.
    pub fn for_widths(direction: Direction, element: ElementType, order: Order) -> Self {
        Self::new(fixed::choose_for_widths(direction, element, order))
    }

    fn new(choice: Choice) -> Self {
        Self { shape: choice.kernel.shape(), choice, origin: None }
    }

    /// Returns the plan for the same work in calls that may have segments. If no kernel can do
    /// that, the plan is unchanged, and a call with segments fails.
    #[must_use]
    pub fn with_segments(self) -> Self {
        if self.check_segments().is_err() {
            return self;
        }
        let direction = self.kernel().direction;
        let again = |(element, layout): (_, Layout)| choose(direction, element, &layout, true).ok();
        let mut choice = self.origin.and_then(again).unwrap_or(self.choice);
        choice.kernel.segmented = true;
        Self::new(choice)
    }

    /// Fails if no kernel can do this work with segments.
    fn check_segments(&self) -> Result<()> {
        match (&self.kernel().family, self.kernel().direction) {
            (Family::Fixed(_) | Family::Records(_), _) | (Family::Codes(_), Direction::Pack) => {
                Ok(())
            }
            (Family::Codes(_), Direction::Unpack) => {
                Err(Error::misuse("a GPU cannot read a code in segments: read it on the CPU"))
            }
            (Family::Adaptive { .. } | Family::FrameFinder, _) => refuse_segments(true),
        }
    }

    pub(crate) fn kernel(&self) -> &Kernel {
        &self.choice.kernel
    }

    /// Returns a prefix code's table, which the caller copies to the device and passes to each
    /// launch. For any other plan it is empty.
    pub fn table(&self) -> &[u8] {
        bytemuck::cast_slice(&self.choice.table)
    }

    /// Returns how many 64-bit cells of scratch a call of up to `item_count` items needs.
    pub fn scratch_len(&self, item_count: usize) -> usize {
        let Shape { threads, thread_items, .. } = self.shape;
        let tile_bytes = (threads * thread_items * self.kernel().element_bytes) as usize;
        // Tiles that look back are faster with roomy cells. They get them if that keeps the scratch
        // within 0.1% of the size of the values.
        let cells = if !self.kernel().is_chained() {
            abi::FIXED_TILE_CELLS
        } else if abi::ROOMY_TILE_CELLS * 8 * 1000 <= tile_bytes {
            abi::ROOMY_TILE_CELLS
        } else {
            abi::DENSE_TILE_CELLS
        };
        // The frame finder builds its index in the scratch, with one entry more than there are
        // tiles.
        let end_entry = usize::from(self.kernel().frame_finder().is_some());
        abi::TICKET_CELLS + cells * self.shape.tile_count(item_count) + end_entry
    }

    /// Returns the class and the element size of each field, array by array. It is empty unless
    /// this is a plan for records.
    pub(crate) fn arrays(&self) -> &[Vec<(FieldClass, u32)>] {
        if let Family::Records(arrays) = &self.kernel().family { arrays } else { &[] }
    }

    /// Returns the number of records in arrays of these sizes in bytes. It fails unless they all
    /// hold the same number of whole rows.
    pub(crate) fn count_rows(
        &self,
        byte_lens: impl ExactSizeIterator<Item = usize>,
    ) -> Result<usize> {
        expect_len("arrays", self.arrays().len(), byte_lens.len())?;
        let row_bytes = |row: &Vec<(_, u32)>| row.iter().map(|&(_, bytes)| bytes as usize).sum();
        count_rows(self.arrays().iter().map(row_bytes).zip(byte_lens))
    }

    /// Checks a call whose items are single values, and builds the arguments of its launches.
    pub(crate) fn launches(&self, values: Array, table: Array, call: &Call) -> Result<Launches> {
        if !self.arrays().is_empty() {
            return Err(Error::misuse("a plan for records is run by `launch_records`"));
        }
        if self.kernel().takes_widths() {
            expect_len("widths", values.len, table.len)?;
        }
        if let Family::Codes(_) = self.kernel().family {
            self.check_for_code(table, call)?;
        }
        self.launches_of(values.len, call, |stream| abi::Job {
            item_count: values.len as u64,
            values: values.address,
            ..self.job(stream, table.address)
        })
    }

    /// The kernel's argument, with no values.
    fn job(&self, stream: abi::Stream, table: u64) -> abi::Job {
        let (code, parameters) = (self.choice.code_parameter, self.choice.parameters[0]);
        abi::Job { stream, table, code, parameters, ..Zeroable::zeroed() }
    }

    /// The argument of a kernel for records, with no values.
    fn record_job(&self, stream: abi::Stream) -> abi::RecordJob {
        let mut job =
            abi::RecordJob { stream, item_bits: self.choice.item_bits, ..Zeroable::zeroed() };
        for (slot, &parameters) in job.slots.iter_mut().zip(&self.choice.parameters) {
            slot.parameters = parameters;
        }
        job
    }

    /// Whichever of those two the kernel takes, in the memory of the larger.
    pub(super) fn job_without_values(&self, stream: abi::Stream, table: u64) -> abi::RecordJob {
        let mut job = self.record_job(stream);
        if self.arrays().is_empty() {
            let start = &mut bytemuck::bytes_of_mut(&mut job)[..size_of::<abi::Job>()];
            start.copy_from_slice(bytemuck::bytes_of(&self.job(stream, table)));
        }
        job
    }

    /// Checks the table and the index of a call that writes or reads a variable-length code.
    fn check_for_code(&self, table: Array, call: &Call) -> Result<()> {
        expect_len("bytes of the table", self.table().len(), table.len)?;
        let reason = match (self.kernel().direction, call.index.address, call.padding) {
            _ if table.len != 0 && !table.address.is_multiple_of(16) => {
                "the table must be aligned to 16 bytes"
            }
            (Direction::Unpack, 0, None) => {
                "a GPU reads a code by its index: keep the one that the write filled, or make one with `build_index`"
            }
            (Direction::Pack, 1.., Some(_)) => {
                "a code in segments has no index: use the segments' offsets"
            }
            _ => return Ok(()),
        };
        Err(Error::misuse(reason))
    }

    /// Checks a call for records, and builds the arguments of its launches. The arrays' lengths are
    /// in bytes.
    pub(crate) fn record_launches(
        &self,
        arrays: &[Array],
        call: &Call,
    ) -> Result<Launches<abi::RecordJob>> {
        if self.arrays().is_empty() {
            return Err(Error::misuse("only a plan for records is run by `launch_records`"));
        }
        let count = self.count_rows(arrays.iter().map(|array| array.len))?;
        let mut job =
            abi::RecordJob { item_count: count as u64, ..self.record_job(Zeroable::zeroed()) };
        let mut first = 0;
        for (array, row) in arrays.iter().zip(self.arrays()) {
            if row.iter().all(|&(_, bytes)| array.address % u64::from(bytes) != 0) {
                return Err(Error::misuse(
                    "an array must be aligned to its rows' smallest element",
                ));
            }
            job.slots[first].array = array.address;
            first += row.len();
        }
        self.launches_of(count, call, move |stream| {
            job.stream = stream;
            job
        })
    }

    /// Does the work that is common to both kinds of call. `job` builds the main kernel's argument
    /// around the description of the stream.
    fn launches_of<Job>(
        &self,
        item_count: usize,
        call: &Call,
        job: impl FnOnce(abi::Stream) -> Job,
    ) -> Result<Launches<Job>> {
        let misuse = |reason: &str| Err(Error::misuse(reason));
        call.padding.map_or(Ok(()), |_| self.check_segments())?;
        if call.padding.is_some() && !self.kernel().segmented {
            return misuse("segments need their own kernel: call `with_segments` at set-up");
        }
        let len = self.scratch_len(item_count);
        if call.scratch.len < len {
            return misuse("the scratch is shorter than `scratch_len`");
        }
        let Ok(tile_count) = i32::try_from(self.shape.tile_count(item_count)) else {
            return misuse("one call takes fewer than 2^31 tiles");
        };
        // `begin` clears all the scratch that it is given, so give it only what this call uses.
        let (mut beginning, mut stream) =
            Call { scratch: Array { len, ..call.scratch }, ..*call }.arguments();
        if self.kernel().starts_on_byte() {
            (beginning.to_byte, beginning.msb) = (1, (self.choice.order == Order::Msb).into());
            beginning.bytes =
                if self.kernel().direction == Direction::Pack { call.words } else { 0 };
        }
        let finds_frames = stream.index == 0 && self.kernel().frame_finder().is_some();
        if finds_frames {
            stream.index = stream.scratch + (abi::TICKET_CELLS * size_of::<u64>()) as u64;
            stream.index_len = stream.tile_cells;
        }
        Ok(Launches {
            beginning,
            job: job(stream),
            tile_count: tile_count.cast_unsigned(),
            finds_frames,
        })
    }
}

/// Passes the choice of a kernel to the layout's format.
fn choose(
    direction: Direction,
    element: ElementType,
    layout: &Layout,
    segmented: bool,
) -> Result<Choice> {
    let options = layout.options();
    in_default_mode(|| match layout.encoding() {
        Encoding::Fixed(fields) => match fields[..] {
            [field] => fixed::choose(direction, element, field, options),
            _ => fixed::choose_for_records(direction, &[flat_row(element, fields.len())], layout),
        },
        Encoding::Codes(field) => {
            Ok(codes::choose(direction, field.for_element(element, options)?, segmented))
        }
        Encoding::Adaptive(bound) => {
            Ok(adaptive::choose(direction, bound.for_element(element)?, options.order))
        }
    })
}
