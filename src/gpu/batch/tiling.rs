//! Divides the arrays of a batch into tiles, and lays out the scratch that describes them. It serves
//! the library's kernels and an author's alike. Nothing here touches CUDA.

use crate::gpu::abi::{self, Batch, Regions};
use crate::gpu::call::BatchCall;
use crate::gpu::catalog::batch::{
    MAX_ASSIGN_BLOCKS, MAX_FINDER_BLOCKS, MIN_ASSIGN_BLOCK_TILES, OUTCOME_THREADS,
};
use crate::layout::compact;
use crate::{Error, Grouping, Result};

/// The kernels of a batch, in the order of their launches.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    AssignTiles,
    FindIndexes,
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
            Self::FindIndexes if batch.index_source != Batch::OWN_INDEX => 0,
            Self::FindIndexes => batch.array_count.min(MAX_FINDER_BLOCKS),
            // This is the fewest tiles that a full batch can have, and at least half of the most.
            Self::Main => batch.array_count.max(batch.max_tiles - batch.array_count),
            Self::WriteOutcomes => batch.array_count.div_ceil(OUTCOME_THREADS),
        }
    }
}

/// What the main kernel's tiles are like.
#[derive(Clone, Copy, Debug)]
pub struct Tiling {
    pub item_bytes: u32,
    pub item_alignment: u32,
    /// The bits of each item in a stream, if all take the same.
    pub item_bits: Option<u32>,
    /// If the items are in groups, whose scales follow their codes, the sizes of both.
    pub grouping: Option<Grouping>,
    pub tile_bytes: u32,
    /// The scratch cells of each tile.
    pub tile_cells: usize,
    /// How a compact layout divides an array, in place of `tile_bytes`.
    pub(crate) compact: Option<compact::tiling::Tiling>,
}

impl Tiling {
    /// The tiles of a kernel of the caller's own, which may look back. Its items are of type `T`.
    pub fn for_own_kernel<T>(tile_items: u32) -> Result<Self> {
        let tile_bytes = size_of::<T>().saturating_mul(tile_items as usize);
        let Ok(tile_bytes @ 1..) = i32::try_from(tile_bytes) else {
            return Err(Error::misuse("the items of a tile must take from 1 byte to 2 GiB"));
        };
        Ok(Self {
            item_bytes: size_of::<T>() as u32,
            item_alignment: align_of::<T>() as u32,
            item_bits: None,
            grouping: None,
            tile_bytes: tile_bytes.cast_unsigned(),
            tile_cells: abi::ROOMY_TILE_CELLS,
            compact: None,
        })
    }

    /// Returns the size of the scratch in 64-bit cells.
    pub fn scratch_len(&self, count: usize, max_value_bytes: u64) -> usize {
        self.scratch_parts(count, max_value_bytes).into_iter().fold(0, usize::saturating_add)
    }

    /// Returns the size in cells of each part of the scratch, in the order in which `batch` names them.
    /// The first two must be aligned to 16 bytes.
    fn scratch_parts(&self, count: usize, max_value_bytes: u64) -> [usize; 5] {
        let tiles = self.max_tiles(count, max_value_bytes);
        [
            Batch::COUNTER_CELLS,
            tiles.saturating_mul(Batch::ASSIGNMENT_CELLS),
            count.saturating_mul(abi::ROOMY_TILE_CELLS),
            count
                .saturating_mul(Batch::STATE_CELLS)
                .saturating_add(tiles.saturating_mul(self.tile_cells)),
            count,
        ]
    }

    /// Returns an upper bound on the number of tiles: each array has at most one band that is not full. Except in
    /// a compact layout, a band is one tile.
    fn max_tiles(&self, count: usize, max_value_bytes: u64) -> usize {
        let band_bytes = self
            .compact
            .map_or(self.tile_bytes as usize, |own| own.band_len() * self.item_bytes as usize);
        let bands = usize::try_from(max_value_bytes / band_bytes as u64)
            .map_or(usize::MAX, |full| full.saturating_add(count));
        bands.saturating_mul(self.compact.map_or(1, |own| own.band_tiles()))
    }

    /// Checks a call, and describes it to the kernels. It uses any indexes that the call gives.
    pub fn batch(&self, call: &BatchCall, is_read: bool) -> Result<Batch> {
        let has_indexes = call.indexes != Regions::default();
        let max_tiles = self.max_tiles(call.count, call.max_value_bytes);
        self.check(call, is_read, has_indexes, max_tiles).map_err(Error::misuse)?;

        let mut end = call.scratch.address;
        let [counters, assignments, array_cells, states, first_tiles] =
            self.scratch_parts(call.count, call.max_value_bytes).map(|len| {
                let start = end;
                end = end.wrapping_add(8 * len as u64);
                start
            });
        Ok(Batch {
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
            item_bytes: self.item_bytes,
            item_alignment: self.item_alignment,
            item_bits: self.item_bits.unwrap_or(Batch::VARIABLE_BITS),
            tile_bytes: self.tile_bytes,
            tile_cells: self.tile_cells as u32,
            is_read: is_read.into(),
            index_source: if has_indexes { Batch::CALLERS_INDEX } else { Batch::NO_INDEX },
            indexes_codes: 0,
            group_len: self.grouping.map_or(1, |grouping| grouping.group_len() as u32),
            group_bytes: self.grouping.map_or(0, |grouping| grouping.group_bytes() as u32),
            plane_len: self.compact.map_or(0, |own| own.plane_len() as u32),
            band_len: self.compact.map_or(0, |own| own.band_len() as u32),
            band_tiles: self.compact.map_or(0, |own| own.band_tiles() as u64),
        })
    }

    /// Says what is wrong with a call, as far as the host can see.
    fn check(
        &self,
        call: &BatchCall,
        is_read: bool,
        has_indexes: bool,
        max_tiles: usize,
    ) -> Result<(), &'static str> {
        let is_end_to_end = call.stream_offsets != 0;
        let tables = |regions: Regions| [regions.byte_offsets, regions.byte_lens];
        let needed = [
            (!is_end_to_end).then_some(tables(call.streams)),
            has_indexes.then_some(tables(call.indexes)),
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
        } else if is_end_to_end && is_read {
            Err("only a write puts streams end to end")
        } else if is_end_to_end
            && (!call.streams.base.is_multiple_of(4)
                || call.streams.base == 0 && call.streams.byte_len > 0)
        {
            Err("the buffer of the streams must be aligned to 4 bytes, and not null")
        } else if call.count == 0 {
            Ok(())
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
