//! The structure of an index, which is kept beside a stream so that readers can start in the
//! middle.
//!
//! An index is an array of 64-bit entries, which starts with bit offsets. For a variable-length
//! code, the length in bits of each run of 64 items follows, as four 16-bit numbers in each entry.

/// An index has an offset for every `1 << INDEX_SHIFT` items.
pub(crate) const INDEX_SHIFT: u32 = 12;

pub(crate) const RUN_ITEMS: usize = 64;
const RUNS_PER_ENTRY: usize = 4;
/// The stored length of any run that has this many bits or more.
const ESCAPE: u64 = 0xffff;

/// The number of 64-bit entries in the index of `item_count` items. They are the bit offset of
/// every 4,096th item, and then the end.
///
/// ```
/// assert_eq!((warpbits::index_len(4096), warpbits::index_len(4097)), (2, 3));
/// ```
pub fn index_len(item_count: usize) -> usize {
    item_count.div_ceil(1 << INDEX_SHIFT) + 1
}

/// Like [`index_len`], but for a variable-length code, whose index also has the length of each run
/// of 64 items. In all, it takes about 0.27 bit for each item.
///
/// ```
/// assert_eq!(warpbits::code_index_len(4096), warpbits::index_len(4096) + 16);
/// ```
pub fn code_index_len(item_count: usize) -> usize {
    index_len(item_count) + item_count.div_ceil(RUN_ITEMS * RUNS_PER_ENTRY)
}

/// Stores the length of a run. `entries` is the part of the index after the offsets, and must start
/// as zeros.
pub(crate) fn set_run_bits(entries: &mut [u64], run: usize, bit_count: u64) {
    entries[run / RUNS_PER_ENTRY] |= bit_count.min(ESCAPE) << (16 * (run % RUNS_PER_ENTRY));
}

/// The length that [`set_run_bits`] stored.
pub(crate) fn run_bits(entries: &[u64], run: usize) -> u16 {
    (entries[run / RUNS_PER_ENTRY] >> (16 * (run % RUNS_PER_ENTRY))) as u16
}
