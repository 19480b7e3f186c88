//! The index of a stream of variable-length codes: the usual offsets, and then the bits of each run
//! of 64 items, four to an entry.

use crate::layout::INDEX_SHIFT;

pub(crate) const RUN_ITEMS: usize = 64;
const RUNS_PER_ENTRY: usize = 4;
/// It stands for any length from this up.
const ESCAPE: u64 = 0xffff;

/// The entries that hold offsets.
pub(crate) fn offset_count(item_count: usize) -> usize {
    item_count.div_ceil(1 << INDEX_SHIFT) + 1
}

/// How many 64-bit entries the index of `item_count` items in a variable-length code has: about
/// 0.27 bit an item.
pub fn code_index_len(item_count: usize) -> usize {
    offset_count(item_count) + item_count.div_ceil(RUN_ITEMS * RUNS_PER_ENTRY)
}

/// Notes the length of a run, among entries that start as zeros and follow the offsets.
pub(crate) fn set_run_bits(entries: &mut [u64], run: usize, bit_count: u64) {
    entries[run / RUNS_PER_ENTRY] |= bit_count.min(ESCAPE) << (16 * (run % RUNS_PER_ENTRY));
}
