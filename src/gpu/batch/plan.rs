//! Works out the launches of a batch, and lays out their scratch. Nothing here touches CUDA.

use bytemuck::Zeroable;

use crate::gpu::abi::{self, Batch, BatchJob, Regions};
use crate::gpu::call::BatchCall;
use crate::gpu::catalog::batch::{
    ASSIGN_THREADS, ASSIGN_TILES, MAX_ASSIGN_BLOCKS, MAX_FINDER_BLOCKS, MIN_ASSIGN_BLOCK_TILES,
    OUTCOME_THREADS, WRITE_OUTCOMES,
};
use crate::gpu::catalog::{Direction, Entry, Family};
use crate::gpu::plan::Plan;
use crate::layout::fixed::record::row_alignment;
use crate::{ElementType, Error, Format, Layout, Result};

/// The choice of the kernels that pack or unpack batches of one element type in one layout.
#[derive(Clone, Debug)]
pub struct BatchPlan {
    /// The plan for one array, whose kernel runs on each tile.
    pub(crate) single: Plan,
    item_alignment: u32,
    item_bits: Option<u32>,
}

/// The kernels of a batch, in the order of their launches.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    AssignTiles,
    FindFrames,
    Main,
    WriteOutcomes,
}

impl Step {
    /// Returns the size of the kernel's grid. If that is zero, the kernel is not launched.
    pub fn block_count(self, batch: &Batch) -> u32 {
        match self {
            // Even an empty batch has a block, which writes the first stream offset.
            Self::AssignTiles => (batch.max_tiles / MIN_ASSIGN_BLOCK_TILES)
                .min(batch.array_count)
                .clamp(1, MAX_ASSIGN_BLOCKS),
            Self::FindFrames => batch.array_count.min(MAX_FINDER_BLOCKS),
            // This is the fewest tiles that a full batch can have, and at least half of the most.
            Self::Main => batch.array_count.max(batch.max_tiles - batch.array_count),
            Self::WriteOutcomes => batch.array_count.div_ceil(OUTCOME_THREADS),
        }
    }
}

impl BatchPlan {
    /// `elements` has one type for all of the layout's fields, or one for each. A record's fields
    /// lie side by side in each array.
    pub fn new(direction: Direction, elements: &[ElementType], layout: &Layout) -> Result<Self> {
        let (row, _) = Format::from(layout).match_rows(elements, 0)?;
        let (single, item_alignment) =
            (Plan::for_row(direction, row, layout)?, row_alignment(row) as u32);
        Ok(Self { single, item_alignment, item_bits: layout.bits_per_item() })
    }

    /// For a prefix code, the bytes that each launch takes as its table. Otherwise there are none.
    pub fn table(&self) -> &[u8] {
        self.single.table()
    }

    /// Returns the size of the scratch in 64-bit cells, for `count` arrays with up to
    /// `max_value_bytes` in all.
    ///
    /// In bytes that is at most 256, with 264 more for each array, and 96 for each whole tile of values. A
    /// tile is 8 to 64 KiB, depending on the layout, and less for records of a few bytes.
    pub fn scratch_len(&self, count: usize, max_value_bytes: u64) -> usize {
        self.scratch_parts(count, max_value_bytes).into_iter().fold(0, usize::saturating_add)
    }

    /// Returns the size in cells of each part of the scratch, in the order in which `job` names them.
    /// The first two must be aligned to 16 bytes.
    fn scratch_parts(&self, count: usize, max_value_bytes: u64) -> [usize; 5] {
        let tiles = self.max_tiles(count, max_value_bytes);
        [
            Batch::COUNTER_CELLS,
            tiles.saturating_mul(Batch::ASSIGNMENT_CELLS),
            count.saturating_mul(abi::ROOMY_TILE_CELLS),
            count
                .saturating_mul(Batch::STATE_CELLS)
                .saturating_add(tiles.saturating_mul(self.tile_cells())),
            count,
        ]
    }

    /// Returns an upper bound on the number of tiles: each array has at most one that is not full.
    fn max_tiles(&self, count: usize, max_value_bytes: u64) -> usize {
        let full_tiles = max_value_bytes / u64::from(self.tile_bytes());
        usize::try_from(full_tiles)
            .map_or(usize::MAX, |full_tiles| full_tiles.saturating_add(count))
    }

    fn tile_bytes(&self) -> u32 {
        let shape = self.single.shape;
        shape.threads * shape.thread_items * self.single.kernel().element_bytes
    }

    fn tile_cells(&self) -> usize {
        if self.single.kernel().is_chained() {
            abi::ROOMY_TILE_CELLS
        } else {
            abi::FIXED_TILE_CELLS
        }
    }

    /// The kernels of a call in the order of their launches, each with its block size.
    pub(crate) fn kernels(&self) -> Vec<(Entry, u32, Step)> {
        let helper =
            |entry: Entry<&str>| Entry { name: entry.name.into(), class: entry.class.into() };
        let (kernel, shape) = (self.single.kernel(), self.single.shape);
        let finder = kernel.frame_finder().map(|finder| {
            (finder.batch_entry(finder.shape()), finder.shape().threads, Step::FindFrames)
        });
        [(helper(ASSIGN_TILES), ASSIGN_THREADS, Step::AssignTiles)]
            .into_iter()
            .chain(finder)
            .chain([
                (kernel.batch_entry(shape), shape.threads, Step::Main),
                (helper(WRITE_OUTCOMES), OUTCOME_THREADS, Step::WriteOutcomes),
            ])
            .collect()
    }

    /// The argument of all those kernels. `table` is the address of a copy of [`Self::table`].
    pub(crate) fn job(&self, table: u64, call: &BatchCall) -> Result<BatchJob> {
        let kernel = self.single.kernel();
        let index_source = match kernel.family {
            Family::Codes(_) if call.indexes != Regions::default() => Batch::CALLERS_INDEX,
            _ if kernel.frame_finder().is_some() => Batch::OWN_INDEX,
            _ => Batch::NO_INDEX,
        };
        let max_tiles = self.max_tiles(call.count, call.max_value_bytes);
        self.check(table, call, index_source, max_tiles).map_err(Error::misuse)?;

        let mut end = call.scratch.address;
        let [counters, assignments, array_cells, states, first_tiles] =
            self.scratch_parts(call.count, call.max_value_bytes).map(|len| {
                let start = end;
                end = end.wrapping_add(8 * len as u64);
                start
            });
        let batch = Batch {
            values: call.values,
            streams: call.streams,
            indexes: call.indexes,
            stream_offsets: call.stream_offsets,
            stream_byte_lens: call.stream_byte_lens,
            outcomes: call.outcomes,
            counters,
            first_tiles,
            array_cells,
            assignments,
            states,
            max_value_bytes: call.max_value_bytes,
            array_count: call.count as u32,
            max_tiles: if call.count == 0 { 0 } else { max_tiles as u32 },
            item_bytes: kernel.element_bytes,
            item_alignment: self.item_alignment,
            item_bits: self.item_bits.unwrap_or(Batch::VARIABLE_BITS),
            tile_bytes: self.tile_bytes(),
            tile_cells: self.tile_cells() as u32,
            is_read: (kernel.direction == Direction::Unpack).into(),
            index_source,
            reserved: 0,
        };
        // The kernels describe each array's stream themselves.
        Ok(BatchJob { batch, job: self.single.job_without_values(Zeroable::zeroed(), table) })
    }

    /// Says what is wrong with a call, as far as the host can see.
    fn check(
        &self,
        table: u64,
        call: &BatchCall,
        index_source: u32,
        max_tiles: usize,
    ) -> Result<(), &'static str> {
        let kernel = self.single.kernel();
        let (is_read, is_end_to_end) =
            (kernel.direction == Direction::Unpack, call.stream_offsets != 0);
        let tables = |regions: Regions| [regions.byte_offsets, regions.byte_lens];
        let needed = [
            (!is_end_to_end).then_some(tables(call.streams)),
            (index_source == Batch::CALLERS_INDEX).then_some(tables(call.indexes)),
            Some(tables(call.values)),
            Some([call.outcomes; 2]),
        ];
        let needed = || needed.iter().flatten().flatten().copied();
        if i32::try_from(max_tiles).is_err() {
            Err("one batch takes fewer than 2^31 tiles")
        } else if call.scratch.len < self.scratch_len(call.count, call.max_value_bytes) {
            Err("the scratch is too small for this batch")
        } else if call.scratch.address == 0 || !call.scratch.address.is_multiple_of(16) {
            Err("the scratch must be aligned to 16 bytes, and not null")
        } else if !self.table().is_empty() && (table == 0 || !table.is_multiple_of(16)) {
            Err("the table must be aligned to 16 bytes, and not null")
        } else if is_end_to_end && is_read {
            Err("only a write puts streams end to end")
        } else if is_end_to_end
            && (!call.streams.base.is_multiple_of(4)
                || call.streams.base == 0 && call.streams.byte_len > 0)
        {
            Err("the buffer of the streams must be aligned to 4 bytes, and not null")
        } else if call.count == 0 {
            Ok(())
        } else if is_read
            && matches!(kernel.family, Family::Codes(_))
            && index_source == Batch::NO_INDEX
        {
            Err("a GPU reads a code by its index: keep those that the write filled")
        } else if needed().any(|address| address == 0) {
            Err("a table of the batch is null")
        } else if needed()
            .chain([call.stream_offsets, call.stream_byte_lens])
            .any(|address| !address.is_multiple_of(8))
        {
            Err("the tables of a batch must be aligned to 8 bytes")
        } else {
            Ok(())
        }
    }
}
