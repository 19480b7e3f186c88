//! AVX2 versions of the conversions that the compiler vectorises poorly.

#[cfg(target_arch = "x86_64")]
mod grid;

use super::quick_grid::QuickGrid;
use crate::cpu::shared::simd::avx2::methods;

methods! {
    /// Quantizes whole groups of eight floats. Returns how many codes it made, and whether all of
    /// them are known to be right.
    fn encode_grid(grid: &QuickGrid, floats: &[u32], codes: &mut [u32]) -> (usize, bool)
        = grid::encode;
}
