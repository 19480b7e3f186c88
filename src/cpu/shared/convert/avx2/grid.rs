//! The AVX2 version of the fast path from `f32` to a grid's codes, which `quick_grid.rs` explains.
//!
//! Some of its steps are on `f64`, so the compiler would use only four lanes throughout. This
//! version gathers the high and the low 32 bits of eight `f64` sums into two vectors, and does all
//! the remaining steps on eight lanes.

use std::arch::x86_64::*;

use crate::cpu::shared::convert::quick_grid::QuickGrid;
use crate::cpu::shared::simd::prefetch::prefetch_tile_after;
use crate::cpu::shared::simd::vector::{has_none, splat};

/// Converts whole groups of eight floats. Returns how many codes it made, and whether all of them
/// are known to be right.
#[target_feature(enable = "avx2")]
pub(crate) fn encode(grid: &QuickGrid, floats: &[u32], codes: &mut [u32]) -> (usize, bool) {
    const { assert!(QuickGrid::FRACTION_BITS == 16) };
    // Codes are counted from the lowest, so that each is one unsigned word.
    let [origin, reciprocal, offset] = [grid.origin, grid.reciprocal, grid.offset - grid.lowest]
        .map(|number| _mm256_set1_pd(number));
    let pivot = splat((QuickGrid::PIVOT.to_bits() >> 32) as u32);
    let (mut pivot_changes, mut highest, mut least_fractions) = (splat(0), splat(0), splat(!0));
    let blocks = floats.as_chunks::<8>().0;
    for (block, codes) in blocks.iter().zip(codes.as_chunks_mut::<8>().0) {
        prefetch_tile_after(block);
        let sums = |half: __m128| {
            let steps = _mm256_mul_pd(_mm256_sub_pd(_mm256_cvtps_pd(half), origin), reciprocal);
            _mm256_castpd_ps(_mm256_add_pd(steps, offset))
        };
        let [first, second] = bytemuck::cast::<_, [__m128; 2]>(*block);
        let (first, second) = (sums(first), sums(second));
        let lows = _mm256_castps_si256(_mm256_shuffle_ps::<0x88>(first, second));
        let highs = _mm256_castps_si256(_mm256_shuffle_ps::<0xdd>(first, second));
        let counts = _mm256_or_si256(_mm256_slli_epi32::<16>(highs), _mm256_srli_epi32::<16>(lows));
        pivot_changes = _mm256_or_si256(pivot_changes, _mm256_xor_si256(highs, pivot));
        highest = _mm256_max_epu32(highest, counts);
        least_fractions = _mm256_min_epu16(least_fractions, lows);
        let wholes = _mm256_add_epi32(counts, splat(grid.lowest as i64 as u32));
        let fields = _mm256_and_si256(wholes, splat(grid.mask as u32));
        *codes = bytemuck::cast(_mm256_permute4x64_epi64::<0b11_01_10_00>(fields));
    }
    let span = splat((grid.highest - grid.lowest) as u32);
    let all_valid = has_none(pivot_changes, 0xffff_0000)
        && has_none(_mm256_xor_si256(_mm256_max_epu32(highest, span), span), !0)
        && has_none(_mm256_cmpeq_epi16(least_fractions, splat(0)), 0xffff);
    (8 * blocks.len(), all_valid)
}
