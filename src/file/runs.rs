//! The index of a chunk of variable-length codes, as it is stored: the bits of each run of 64 items,
//! in the `lossless` layout. The index's offsets are their sums.

use crate::layout::index::INDEX_SHIFT;
use crate::layout::index::{RUN_ITEMS, code_index_len, index_len, set_run_bits};
use crate::{Error, Layout, Result};

/// `None` if some run is too long for its 16 bits. A reader must then build the index itself.
pub(super) fn to_bytes(index: &[u64], item_count: usize, bit_len: u64) -> Result<Option<Vec<u8>>> {
    let entries = index.get(index_len(item_count)..).unwrap_or_default();
    let runs =
        entries.iter().flat_map(|&entry| [0, 16, 32, 48].map(|shift| (entry >> shift) as u16));
    let runs: Vec<_> = runs.take(item_count.div_ceil(RUN_ITEMS)).collect();
    if runs.contains(&u16::MAX) {
        return Ok(None);
    }
    if to_index(&runs, item_count, bit_len).is_none_or(|rebuilt| rebuilt != index) {
        return Err(Error::misuse("the index is not that of the chunk's stream"));
    }
    Ok(Some(crate::pack(&runs, &Layout::lossless())?.into_bytes()))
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
