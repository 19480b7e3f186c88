//! AVX2 versions of the conversions that the compiler vectorises poorly.

#[cfg(target_arch = "x86_64")]
mod grid;

use super::quick_grid::QuickGrid;
use crate::cpu::shared::simd::avx2::methods;

methods! {
    /// Returns how many codes it made, and whether it is sure of them all.
    fn encode_grid(grid: &QuickGrid, floats: &[u32], codes: &mut [u32]) -> (usize, bool)
        = grid::encode;
}
