//! The index beside a stream: offsets and, for a variable-length code, the bits of each run of 64
//! items, four to an entry.

/// An index has an offset for every `1 << INDEX_SHIFT` items.
pub(crate) const INDEX_SHIFT: u32 = 12;

pub(crate) const RUN_ITEMS: usize = 64;
const RUNS_PER_ENTRY: usize = 4;
/// It stands for any length from this up.
const ESCAPE: u64 = 0xffff;

/// How many 64-bit entries the index of `item_count` items has: the bit offset of every 4,096th
/// item, and then the end.
///
/// ```
/// assert_eq!((warpbits::index_len(4096), warpbits::index_len(4097)), (2, 3));
/// ```
pub fn index_len(item_count: usize) -> usize {
    item_count.div_ceil(1 << INDEX_SHIFT) + 1
}

/// The same for a variable-length code, whose index also has the length of each run of 64 items.
/// That makes about 0.27 bit an item.
///
/// ```
/// assert_eq!(warpbits::code_index_len(4096), warpbits::index_len(4096) + 16);
/// ```
pub fn code_index_len(item_count: usize) -> usize {
    index_len(item_count) + item_count.div_ceil(RUN_ITEMS * RUNS_PER_ENTRY)
}

/// Notes the length of a run, among entries that start as zeros and follow the offsets.
pub(crate) fn set_run_bits(entries: &mut [u64], run: usize, bit_count: u64) {
    entries[run / RUNS_PER_ENTRY] |= bit_count.min(ESCAPE) << (16 * (run % RUNS_PER_ENTRY));
}

/// The length that [`set_run_bits`] noted.
pub(crate) fn run_bits(entries: &[u64], run: usize) -> u16 {
    (entries[run / RUNS_PER_ENTRY] >> (16 * (run % RUNS_PER_ENTRY))) as u16
}
