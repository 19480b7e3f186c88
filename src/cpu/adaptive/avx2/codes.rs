//! AVX2 passes over a frame's codes: quantizing, prefix sums, and the searches for extremes.

use std::arch::x86_64::*;

use crate::layout::adaptive::frame::{FRAME_VALUES, GROUPS};

/// Quantizes each float to the nearest count of steps. Returns a mask of the *misses*, which are
/// the floats that their codes would not give back within `limit`.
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
        // The conversion gives `i32::MIN` for anything out of range. Flipping its bits for a large
        // positive value gives `i32::MAX`, so it saturates. A NaN is a miss whatever its code.
        let above = _mm256_castps_si256(_mm256_cmp_ps::<_CMP_GE_OQ>(steps, too_large));
        let wholes = _mm256_xor_si256(_mm256_cvtps_epi32(steps), above);
        let errors = _mm256_sub_ps(_mm256_mul_ps(_mm256_cvtepi32_ps(wholes), step), floats);
        let missed = _mm256_cmp_ps::<_CMP_NLE_UQ>(_mm256_andnot_ps(sign, errors), limit);
        (*codes, *misses) = (bytemuck::cast(wholes), _mm256_movemask_ps(missed) as u8);
    }
    bytemuck::cast(misses)
}

/// Replaces the numbers with their inclusive prefix sums, counted from `start`.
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
        // Each block depends on the one before it only through this one addition.
        carry = _mm256_add_epi32(carry, _mm256_add_epi32(totals, other_totals));
    }
}

/// The lowest code in each of the eight lanes of each quarter of a frame, and then the highest in
/// each.
type Extremes = [i32; 64];

/// A version of [`count_steps`] for frames with no misses, which also finds the [`extremes`] at no
/// extra cost. If there is a miss it returns `None`, and the codes are unspecified.
#[target_feature(enable = "avx2")]
pub(super) fn count_steps_without_misses(
    floats: &[f32; FRAME_VALUES],
    codes: &mut [i32; FRAME_VALUES],
    step: f32,
    limit: f32,
) -> Option<Extremes> {
    let [reciprocal, step, limit, sign] =
        [step.recip(), step, limit, -0.0].map(|number| _mm256_set1_ps(number));
    let (floats, codes) = (floats.as_chunks::<8>().0, codes.as_chunks_mut::<8>().0);
    // As integers, magnitudes sort as they do as floats, with NaN above all others.
    let (limit, mut worst) = (_mm256_castps_si256(limit), _mm256_setzero_si256());
    let extremes = extremes_of(|block| {
        let floats = bytemuck::cast(floats[block]);
        let wholes = _mm256_cvtps_epi32(_mm256_mul_ps(floats, reciprocal));
        let errors = _mm256_sub_ps(_mm256_mul_ps(_mm256_cvtepi32_ps(wholes), step), floats);
        worst = _mm256_max_epi32(worst, _mm256_castps_si256(_mm256_andnot_ps(sign, errors)));
        codes[block] = bytemuck::cast(wholes);
        wholes
    });
    (_mm256_movemask_epi8(_mm256_cmpgt_epi32(worst, limit)) == 0).then_some(extremes)
}

#[target_feature(enable = "avx2")]
pub(super) fn extremes(codes: &[i32; FRAME_VALUES]) -> Extremes {
    let blocks = codes.as_chunks::<8>().0;
    extremes_of(|block| bytemuck::cast(blocks[block]))
}

/// Finds a frame's [`Extremes`]. It calls `codes(block)` once for each block of eight, in order.
#[target_feature(enable = "avx2")]
#[inline]
fn extremes_of(mut codes: impl FnMut(usize) -> __m256i) -> Extremes {
    const QUARTER_BLOCKS: usize = FRAME_VALUES / 32;
    let [mut lows, mut highs] = [[_mm256_setzero_si256(); 4]; 2];
    for quarter in 0..4 {
        let (mut low, mut high) = (_mm256_set1_epi32(i32::MAX), _mm256_set1_epi32(i32::MIN));
        for four in 0..QUARTER_BLOCKS / 4 {
            for block in 0..4 {
                let codes = codes(quarter * QUARTER_BLOCKS + 4 * four + block);
                (low, high) = (_mm256_min_epi32(low, codes), _mm256_max_epi32(high, codes));
            }
        }
        (lows[quarter], highs[quarter]) = (low, high);
    }
    bytemuck::cast([lows, highs])
}

/// Returns the minimum of `code - above` and the minimum of `below - code`, in wrapping unsigned
/// arithmetic. The number of codes must be a multiple of eight.
#[target_feature(enable = "avx2")]
pub(super) fn least_distances(codes: &[i32], above: i32, below: i32) -> [i32; 2] {
    let [above, below, mut rises, mut falls] = [above, below, -1, -1].map(|n| _mm256_set1_epi32(n));
    for &block in codes.as_chunks::<8>().0 {
        let codes = bytemuck::cast(block);
        rises = _mm256_min_epu32(rises, _mm256_sub_epi32(codes, above));
        falls = _mm256_min_epu32(falls, _mm256_sub_epi32(below, codes));
    }
    // Both are reduced together, with the rises in the even lanes.
    let both =
        _mm256_min_epu32(_mm256_unpacklo_epi32(rises, falls), _mm256_unpackhi_epi32(rises, falls));
    let half = _mm_min_epu32(_mm256_castsi256_si128(both), _mm256_extracti128_si256::<1>(both));
    bytemuck::cast(_mm_cvtsi128_si64(_mm_min_epu32(half, _mm_unpackhi_epi64(half, half))))
}
