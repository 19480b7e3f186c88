//! Asking for memory before it is needed. The processor's own prefetcher stops at the end of each
//! page, and rests while a loop works on what is already in the cache.

use super::avx2::prefetch;
use crate::cpu::shared::tuning::PREFETCH_BYTES;

const LINE_BYTES: usize = 64;

/// Asks for as much memory as `items` take, some way past their start.
#[inline(always)]
pub(crate) fn prefetch_after<T>(items: &[T]) {
    lines(items.as_ptr().addr().wrapping_add(PREFETCH_BYTES), size_of_val(items));
}

/// The same, a chunk further on. A slow loop over a chunk calls it as it goes, so that the next
/// chunk's own request finds its memory there, and does not stall by asking for it all at once.
#[inline(always)]
#[cfg(target_arch = "x86_64")]
pub(crate) fn prefetch_tile_after<T>(items: &[T]) {
    let byte_distance = PREFETCH_BYTES + crate::cpu::shared::tuning::TILE_ITEMS * size_of::<T>();
    lines(items.as_ptr().addr().wrapping_add(byte_distance), size_of_val(items));
}

/// Asks for the memory within `byte_reach` of a place, which may lie past the end of `bytes`.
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

/// The memory that follows a slice and is as long. Asked for at once it would be more than the
/// processor can wait for, so each of four passes over the slice asks for a part.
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
