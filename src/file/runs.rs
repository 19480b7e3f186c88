//! The index of a chunk of variable-length codes, as it is stored: the bits of each run of 64
//! items, in the `lossless` layout. The index's offsets are their sums.

use std::ops::Range;

use crate::layout::index::{
    INDEX_SHIFT, RUN_ITEMS, code_index_len, index_len, run_bits, set_run_bits,
};
use crate::{Layout, Result};

/// The runs of `items`, which start one, from the whole index of `item_count` items.
pub(super) fn of_index(index: &[u64], item_count: usize, items: Range<usize>) -> Vec<u16> {
    let entries = &index[index_len(item_count)..];
    let runs = items.start / RUN_ITEMS..items.end.div_ceil(RUN_ITEMS);
    runs.map(|run| run_bits(entries, run)).collect()
}

/// Whether none is too long for its 16 bits. Otherwise they are not stored, and a reader must build
/// the index itself.
pub(super) fn are_exact(runs: &[u16]) -> bool {
    !runs.contains(&u16::MAX)
}

pub(super) fn to_bytes(runs: &[u16]) -> Result<Vec<u8>> {
    Ok(crate::pack(runs, &Layout::lossless())?.into_bytes())
}

/// The index, if the runs are those of so many items in so many bits.
pub(super) fn parse(bytes: &[u8], item_count: usize, bit_len: u64) -> Option<Vec<u64>> {
    let mut runs = vec![0u16; item_count.div_ceil(RUN_ITEMS)];
    let end_bit = crate::unpack_into(bytes, &Layout::lossless(), &mut runs).ok()?;
    to_index(&runs, item_count, bit_len).filter(|_| end_bit == 8 * bytes.len() as u64)
}

fn to_index(runs: &[u16], item_count: usize, bit_len: u64) -> Option<Vec<u64>> {
    const RUNS_PER_OFFSET: usize = (1 << INDEX_SHIFT) / RUN_ITEMS;
    let mut index = vec![0; code_index_len(item_count)];
    let (offsets, entries) = index.split_at_mut(index_len(item_count));
    let mut bit_offset = 0;
    for (run, &bit_count) in runs.iter().enumerate() {
        if run.is_multiple_of(RUNS_PER_OFFSET) {
            offsets[run / RUNS_PER_OFFSET] = bit_offset;
        }
        set_run_bits(entries, run, bit_count.into());
        bit_offset += u64::from(bit_count);
    }
    *offsets.last_mut()? = bit_offset;
    (bit_offset == bit_len).then_some(index)
}
