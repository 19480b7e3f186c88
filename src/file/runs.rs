//! The stored form of the index of a chunk of variable-length codes, which is the body of a `runs`
//! section. It holds the length in bits of each run of 64 items, packed in the `lossless` layout.
//! The index's offsets are not stored, since they are sums of those lengths.

use std::ops::Range;

use crate::layout::index::{
    INDEX_SHIFT, RUN_ITEMS, code_index_len, index_len, run_bits, set_run_bits,
};
use crate::{Layout, Result};

/// Returns the lengths of the runs that cover `items`, from the index of all `item_count` items.
/// `items` must start at the start of a run.
pub(super) fn of_index(index: &[u64], item_count: usize, items: Range<usize>) -> Vec<u16> {
    let entries = &index[index_len(item_count)..];
    let runs = items.start / RUN_ITEMS..items.end.div_ceil(RUN_ITEMS);
    runs.map(|run| run_bits(entries, run)).collect()
}

/// Whether every length is exact. An index holds 65,535 for any run of at least that many bits. The
/// runs of such a chunk are not stored, and a reader must build the index itself.
pub(super) fn are_exact(runs: &[u16]) -> bool {
    !runs.contains(&u16::MAX)
}

pub(super) fn to_bytes(runs: &[u16]) -> Result<Vec<u8>> {
    Ok(crate::pack(runs, &Layout::lossless())?.into_bytes())
}

/// Rebuilds a chunk's index from its stored runs. Returns `None` unless they are the runs of
/// `item_count` items, and add up to `bit_len`.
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

#[cfg(test)]
mod tests {
    use super::*;

    /// The lengths of the runs of 130 items: two of 64, and one of 2.
    const RUNS: [u16; 3] = [0x100, 0x0c0, 0x005];
    /// Their index: the offset of item 0, the end, and one entry that holds all three lengths.
    const INDEX: [u64; 3] = [0, 0x1c5, 0x0005_00c0_0100];
    /// A short, plain adaptive frame: its length and flags, its count, and three `u16` values.
    const STORED: [u8; 10] = [0x08, 0x40, 0x03, 0x00, 0x00, 0x01, 0xc0, 0x00, 0x05, 0x00];

    #[test]
    fn only_the_lengths_of_the_runs_are_stored() {
        assert_eq!(of_index(&INDEX, 130, 0..130), RUNS);
        assert_eq!(of_index(&INDEX, 130, 64..130), [0x0c0, 0x005]);
        assert_eq!(to_bytes(&RUNS).unwrap(), STORED);
    }

    #[test]
    fn stored_runs_give_the_index_back_if_they_add_up_to_the_chunk() {
        assert_eq!(parse(&STORED, 130, 0x1c5).unwrap(), INDEX);
        assert_eq!(parse(&STORED, 130, 0x1c6), None);
    }
}
