//! Arithmetic on bits that every part of the crate needs.

/// A word whose low `width` bits are set. `width` is at most 64.
#[inline(always)]
pub(crate) fn low_mask(width: u32) -> u64 {
    !u64::MAX.unbounded_shl(width)
}
