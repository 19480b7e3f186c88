//! Prefetching memory before a loop needs it.
//!
//! The processor's own prefetcher is not enough. It stops at the end of each page, and it is idle
//! while a loop works on data that is already in the cache.

use super::avx2::prefetch;
use crate::cpu::shared::tuning::PREFETCH_BYTES;

const LINE_BYTES: usize = 64;

/// Prefetches as many bytes as `items` take, starting [`PREFETCH_BYTES`] past their start.
#[inline(always)]
pub(crate) fn prefetch_after<T>(items: &[T]) {
    lines(items.as_ptr().addr().wrapping_add(PREFETCH_BYTES), size_of_val(items));
}

/// Like [`prefetch_after`], but one tile further ahead. A slow loop calls it as it goes, which
/// spreads the requests out. The prefetch at the start of the next tile then finds its memory in
/// the cache, and does not stall by requesting all of it at once.
#[inline(always)]
#[cfg(target_arch = "x86_64")]
pub(crate) fn prefetch_tile_after<T>(items: &[T]) {
    let byte_distance = PREFETCH_BYTES + crate::cpu::shared::tuning::TILE_ITEMS * size_of::<T>();
    lines(items.as_ptr().addr().wrapping_add(byte_distance), size_of_val(items));
}

/// Prefetches the memory within `byte_reach` of `byte_offset`, which may lie past the end of
/// `bytes`.
#[inline(always)]
pub(crate) fn prefetch_around(bytes: &[u8], byte_offset: usize, byte_reach: usize) {
    let middle = bytes.as_ptr().addr().wrapping_add(byte_offset);
    lines(middle.wrapping_sub(byte_reach), 2 * byte_reach + 1);
}

#[inline(always)]
fn lines(address: usize, byte_len: usize) {
    for line in 0..byte_len.div_ceil(LINE_BYTES) {
        prefetch(address.wrapping_add(line * LINE_BYTES));
    }
}

/// Prefetches the memory that follows a slice and is as long, a quarter at a time. All of it at
/// once would be more requests than the processor can have in flight, so each of four passes over
/// the slice requests one part.
pub(crate) struct Prefetcher {
    address: usize,
    quarter_bytes: usize,
}

impl Prefetcher {
    pub(crate) fn after(bytes: &[u8]) -> Self {
        Self { address: bytes.as_ptr_range().end.addr(), quarter_bytes: bytes.len() / 4 }
    }

    #[inline]
    pub(crate) fn fetch_quarter(&mut self) {
        lines(self.address, self.quarter_bytes);
        self.address = self.address.wrapping_add(self.quarter_bytes);
    }
}
