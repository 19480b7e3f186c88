//! Choosing the kernel for a layout, and building the arguments of its launches. Nothing here calls
//! CUDA, so it can be tested without a GPU.

use bytemuck::Zeroable;

use super::call::{Array, Call};
use super::catalog::{
    BEGIN, Direction, Entry, Family, FieldClass, Kernel, Segments, Shape, Shapes,
};
use super::choice::Choice;
use super::{abi, adaptive, codes, compact, fixed, groups};
use crate::error::expect_len;
use crate::float_mode::in_default_mode;
use crate::layout::Encoding;
use crate::layout::adaptive::refuse_segments;
use crate::layout::compact::tiling::Tiling;
use crate::layout::fixed::record::{count_rows, flat_row};
use crate::layout::groups::grouping;
use crate::layout::index::INDEX_SHIFT;
use crate::{ElementType, Error, Layout, Order, Padding, Result, code_index_len, index_len};

/// Says which of the library's kernels does a job, and holds the arguments that are the same for
/// every call. Making one needs no GPU.
#[derive(Clone, Debug)]
pub struct Plan {
    choice: Choice,
    pub(crate) shape: Shape,
    /// The other shape that loading may give the plan. Once it is loaded, this equals `shape`.
    pub(crate) other_shape: Shape,
    /// The items for each block of the kernel that builds an index.
    pub(crate) finder_items: usize,
    /// The element type and the layout, kept so that `with_segments` can choose again. Calls with
    /// segments may need a different kernel and table.
    origin: Option<(ElementType, Layout)>,
}

/// The arguments of the launches that make up one call: `begin`, perhaps a finder that builds an
/// index, and then the main kernel.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "only `internals` shows it")]
pub struct Launches<Job = abi::Job> {
    pub beginning: abi::Beginning,
    pub job: Job,
    /// The blocks of the main kernel, or zero if the call only builds an index.
    pub tile_count: u32,
    /// The blocks of the finder, which takes the same job, or zero if it need not run.
    pub finder_blocks: u32,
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
        let finder = choice.kernel.finder().map(|finder| finder.shape());
        let finder_items = finder.map_or(0, |shape| (shape.threads * shape.thread_items) as usize);
        let [shape, other_shape] =
            [Shapes::Full, Shapes::Reduced].map(|shapes| choice.kernel.shape_in(shapes));
        Self { shape, other_shape, finder_items, choice, origin: None }
    }

    /// Settles the plan's shape, for a GPU that runs `shapes`.
    pub(crate) fn with_shapes(self, shapes: Shapes) -> Self {
        let shape = self.kernel().shape_in(shapes);
        Self { shape, other_shape: shape, ..self }
    }

    /// Lists the kernels that are likely to be loaded soon after this plan's, and says whether each
    /// is an everyday one. They are `begin`, the kernel that unpacks what this one packs, and the
    /// finder.
    pub(crate) fn companions(&self, shape_of: impl Fn(&Kernel) -> Shape) -> Vec<(Entry, bool)> {
        let is_packer = self.kernel().direction == Direction::Pack;
        let origin = self.origin.as_ref().filter(|_| is_packer);
        let unpacker = origin.and_then(|(element, layout)| {
            Some(choose(Direction::Unpack, *element, layout, false).ok()?.kernel)
        });
        let finder = unpacker.as_ref().unwrap_or(self.kernel()).finder();
        let kernels = unpacker.into_iter().chain(finder);
        let begin = Entry { name: BEGIN.name.into(), class: BEGIN.class.into() };
        let entries = kernels.map(|kernel| (kernel.entry(shape_of(&kernel)), kernel.is_everyday()));
        entries.chain([(begin, true)]).collect()
    }

    /// Returns the plan for the same work in calls that may have segments, padded to a unit of up
    /// to 32 bits. If no kernel can do that, the plan is unchanged, and a call with segments fails.
    #[must_use]
    pub fn with_segments(self) -> Self {
        self.with_padding(Padding::WORD)
    }

    /// Does what [`with_segments`](Self::with_segments) does, for units up to that of `padding`.
    #[must_use]
    pub fn with_padding(self, padding: Padding) -> Self {
        if self.check_segments().is_err() {
            return self;
        }
        let direction = self.kernel().direction;
        let again = |(element, layout): (_, Layout)| choose(direction, element, &layout, true).ok();
        let mut choice = self.origin.and_then(again).unwrap_or(self.choice);
        // One kernel reads a code with any padding.
        let reads_code =
            direction == Direction::Unpack && matches!(choice.kernel.family, Family::Codes(_));
        choice.kernel.segments = if reads_code { Segments::Wide } else { segments_for(padding) };
        Self::new(choice)
    }

    /// Fails if no kernel can do this work with segments.
    fn check_segments(&self) -> Result<()> {
        match self.kernel().family {
            Family::Fixed(_) | Family::Records(_) | Family::Codes(_) | Family::CodeFinder(_) => {
                Ok(())
            }
            Family::Adaptive { .. }
            | Family::FrameFinder
            | Family::Compact { .. }
            | Family::TileFinder => refuse_segments(true),
            Family::Groups(_) => grouping::refuse_segments(true),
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

    /// Returns how many 64-bit cells of scratch a call of up to `item_count` items needs. That is
    /// enough for any GPU. The plan of a loaded kernel may ask for less.
    pub fn scratch_len(&self, item_count: usize) -> usize {
        let item_count = self.kernel_items(item_count);
        let cleared_len = |shape| self.cleared_len(shape, item_count);
        cleared_len(self.shape).max(cleared_len(self.other_shape)) + self.own_index_len(item_count)
    }

    /// The number of items that the kernel is told of, which sizes its grid, its scratch and its index. It is
    /// `item_count`, except that each tile of a compact layout counts as one entry's worth of an index.
    pub(crate) fn kernel_items(&self, item_count: usize) -> usize {
        self.tiling().map_or(item_count, |tiling| {
            tiling.max_tile_count(item_count).saturating_mul(1 << INDEX_SHIFT)
        })
    }

    pub(super) fn tiling(&self) -> Option<Tiling> {
        self.choice.tiling
    }

    /// The cells at the start of the scratch, which `begin` clears.
    fn cleared_len(&self, shape: Shape, item_count: usize) -> usize {
        if let Some(blocks) = self.finder_blocks(item_count) {
            return abi::TICKET_CELLS + abi::ROOMY_TILE_CELLS * blocks;
        }
        let Shape { threads, thread_items, .. } = shape;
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
        abi::TICKET_CELLS + cells * shape.tile_count(item_count)
    }

    /// The size of the finder's grid, if the plan has a finder.
    fn finder_blocks(&self, item_count: usize) -> Option<usize> {
        (self.finder_items != 0).then(|| item_count.div_ceil(self.finder_items).max(1))
    }

    /// The rest of the scratch, where the finder builds an index for a read that has none.
    pub(super) fn own_index_len(&self, item_count: usize) -> usize {
        match self.kernel().family {
            _ if self.finder_items == 0 => 0,
            Family::Codes(_) => code_index_len(item_count),
            _ => index_len(item_count),
        }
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
        self.tiling().map(|tiling| tiling.tiles(values.len)).transpose()?;
        self.launches_of(values.len, call, |stream| {
            let item_count = self.kernel_items(values.len) as u64;
            let mut job =
                abi::Job { item_count, values: values.address, ..self.job(stream, table.address) };
            if self.tiling().is_some() {
                job.parameters[0] = values.len as u64;
            }
            job
        })
    }

    /// Checks a call that only fills its index, and builds the arguments of its launches.
    pub(crate) fn index_launches(
        &self,
        item_count: usize,
        table: Array,
        call: &Call,
    ) -> Result<Launches> {
        let kernel_items = self.kernel_items(item_count);
        let Some(blocks) = self.finder_blocks(kernel_items).filter(|_| call.padding.is_none())
        else {
            return Err(Error::misuse(
                "a GPU builds an index only to read a code or an adaptive layout, with no segments",
            ));
        };
        if call.index.len < self.own_index_len(kernel_items) {
            expect_len("index entries", self.own_index_len(kernel_items), call.index.len)?;
        }
        let launches = self.launches(Array { address: 0, len: item_count }, table, call)?;
        Ok(Launches { tile_count: 0, finder_blocks: blocks as u32, ..launches })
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
        for (slot, parameters) in job.slots.iter_mut().zip(&self.choice.parameters) {
            slot.parameters = std::array::from_fn(|word| parameters[word]);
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
        let lacks_index = self.kernel().direction == Direction::Unpack && call.index.address == 0;
        let reason = if table.len != 0 && !table.address.is_multiple_of(16) {
            "the table must be aligned to 16 bytes"
        } else if lacks_index && (call.padding.is_some() || self.kernel().is_segmented()) {
            "a GPU reads a code in segments by its index: keep the one that the write filled, or make one with `build_index`"
        } else {
            return Ok(());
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
        match call.padding.map(segments_for).filter(|&needed| needed > self.kernel().segments) {
            Some(Segments::Wide) => {
                return misuse(
                    "padding to over 32 bits needs its own kernel: call `with_padding` at set-up",
                );
            }
            Some(_) => {
                return misuse("segments need their own kernel: call `with_segments` at set-up");
            }
            None => {}
        }
        if call.scratch.len < self.scratch_len(item_count) {
            return misuse("the scratch is shorter than `scratch_len`");
        }
        let item_count = self.kernel_items(item_count);
        let len = self.cleared_len(self.shape, item_count);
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
        let finder_blocks = self.finder_blocks(item_count).filter(|_| stream.index == 0);
        if finder_blocks.is_some() {
            stream.index = stream.scratch.wrapping_add((len * size_of::<u64>()) as u64);
            stream.index_len = self.own_index_len(item_count) as u64;
        }
        Ok(Launches {
            beginning,
            job: job(stream),
            tile_count: tile_count.cast_unsigned(),
            finder_blocks: finder_blocks.unwrap_or(0) as u32,
        })
    }
}

/// The kind of kernel that `padding` needs.
fn segments_for(padding: Padding) -> Segments {
    if padding.is_wide() { Segments::Wide } else { Segments::Narrow }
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
        Encoding::Compact(own) => Ok(compact::choose(direction, own.for_element(element)?)),
        Encoding::Groups(own) => {
            Ok(groups::choose(direction, own.for_element(element)?, element, options.order))
        }
    })
}
