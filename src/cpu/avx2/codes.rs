//! Passes over the codes of an adaptive frame.

use std::arch::x86_64::*;

use crate::layout::adaptive::frame::{FRAME_VALUES, GROUPS};

/// Sets each code to the nearest count of steps, and marks the floats that it misses by more than
/// `limit`.
#[target_feature(enable = "avx2")]
pub(super) fn count_steps(
    floats: &[f32; FRAME_VALUES],
    codes: &mut [i32; FRAME_VALUES],
    step: f32,
    limit: f32,
) -> [u32; GROUPS] {
    let [reciprocal, step, limit, too_large, sign] =
        [step.recip(), step, limit, -(i32::MIN as f32), -0.0].map(|number| _mm256_set1_ps(number));
    let mut misses = [0u8; FRAME_VALUES / 8];
    let blocks = floats.as_chunks::<8>().0.iter().zip(codes.as_chunks_mut::<8>().0);
    for ((&floats, codes), misses) in blocks.zip(&mut misses) {
        let floats = bytemuck::cast(floats);
        let steps = _mm256_mul_ps(floats, reciprocal);
        // All that is out of range converts to the lowest integer, whose complement is the highest.
        // A NaN is a miss with any code.
        let above = _mm256_castps_si256(_mm256_cmp_ps::<_CMP_GE_OQ>(steps, too_large));
        let wholes = _mm256_xor_si256(_mm256_cvtps_epi32(steps), above);
        let errors = _mm256_sub_ps(_mm256_mul_ps(_mm256_cvtepi32_ps(wholes), step), floats);
        let missed = _mm256_cmp_ps::<_CMP_NLE_UQ>(_mm256_andnot_ps(sign, errors), limit);
        (*codes, *misses) = (bytemuck::cast(wholes), _mm256_movemask_ps(missed) as u8);
    }
    bytemuck::cast(misses)
}

/// Replaces each number with the sum of `start` and all up to itself.
#[target_feature(enable = "avx2")]
pub(super) fn accumulate(start: i32, numbers: &mut [i32; FRAME_VALUES]) {
    let mut carry = _mm256_set1_epi32(start);
    for block in numbers.as_chunks_mut::<8>().0 {
        let numbers = bytemuck::cast(*block);
        let pairs = _mm256_add_epi32(numbers, _mm256_bslli_epi128::<4>(numbers));
        let halves = _mm256_add_epi32(pairs, _mm256_bslli_epi128::<8>(pairs));
        let totals = _mm256_shuffle_epi32::<0xff>(halves);
        let other_totals = _mm256_permute2x128_si256::<0x01>(totals, totals);
        let lower_total = _mm256_blend_epi32::<0xf0>(_mm256_setzero_si256(), other_totals);
        *block = bytemuck::cast(_mm256_add_epi32(_mm256_add_epi32(halves, lower_total), carry));
        // One addition is all that links a block to the next.
        carry = _mm256_add_epi32(carry, _mm256_add_epi32(totals, other_totals));
    }
}

/// The lowest and then the highest code in each of the eight lanes of each quarter of a frame, and
/// the lowest and highest of all.
#[target_feature(enable = "avx2")]
pub(super) fn extremes(codes: &[i32; FRAME_VALUES]) -> ([i32; 64], [i32; 2]) {
    let quarters: &[[[i32; 8]; FRAME_VALUES / 32]; 4] = bytemuck::cast_ref(codes);
    let [mut lows, mut highs] =
        [[_mm256_set1_epi32(i32::MAX); 4], [_mm256_set1_epi32(i32::MIN); 4]];
    for block in 0..FRAME_VALUES / 32 {
        for (quarter, blocks) in quarters.iter().enumerate() {
            lows[quarter] = _mm256_min_epi32(lows[quarter], bytemuck::cast(blocks[block]));
            highs[quarter] = _mm256_max_epi32(highs[quarter], bytemuck::cast(blocks[block]));
        }
    }
    let lowest = bytemuck::cast::<_, [i32; 32]>(lows).into_iter().fold(i32::MAX, i32::min);
    let highest = bytemuck::cast::<_, [i32; 32]>(highs).into_iter().fold(i32::MIN, i32::max);
    (bytemuck::cast([lows, highs]), [lowest, highest])
}
