//! Finding the classes of a frame's blocks, and the cost of each predictor, with AVX2.
//!
//! A block is one vector, which must be reduced to one number. Blocks are reduced eight at a time,
//! because that takes seven steps in all, whereas each block alone would take three.

use std::arch::x86_64::*;

use crate::cpu::shared::simd::vector::splat;
use crate::layout::adaptive::frame::{BLOCK_VALUES, FRAME_VALUES, GROUP_VALUES, GROUPS, Predictor};

/// The class of each block.
#[target_feature(enable = "avx2")]
pub(super) fn classify(residuals: &[i32; FRAME_VALUES]) -> [u8; FRAME_VALUES / BLOCK_VALUES] {
    let mut all = [[0u8; 8]; FRAME_VALUES / BLOCK_VALUES / 8];
    for (bytes, blocks) in all.iter_mut().zip(residuals.as_chunks::<64>().0) {
        let classes = classes(folded_unions(|block| load(blocks, BLOCK_VALUES * block)));
        let halves = _mm_packus_epi32(
            _mm256_castsi256_si128(classes),
            _mm256_extracti128_si256::<1>(classes),
        );
        *bytes = _mm_cvtsi128_si64(_mm_packus_epi16(halves, halves)).to_le_bytes();
    }
    bytemuck::cast(all)
}

/// Estimates the predictors' costs from the sampled blocks. Returns the sum of those blocks' widths
/// under the constant, delta and second delta predictors, and then the constant predictor's seed
/// minus the first code.
#[target_feature(enable = "avx2")]
pub(super) fn sample(codes: &[i32; FRAME_VALUES]) -> ([u32; 3], i32) {
    let zero = _mm256_setzero_si256();
    let (mut delta, mut second_delta, mut extremes) = (zero, zero, [[zero; 2]; GROUPS / 8]);
    for (ends, groups) in extremes.iter_mut().zip(codes.as_chunks::<{ 8 * GROUP_VALUES }>().0) {
        let block = |group: usize, back: usize| {
            load(groups, group * GROUP_VALUES + Predictor::SAMPLED_BLOCK * BLOCK_VALUES - back)
        };
        let deltas = |group, back| _mm256_sub_epi32(block(group, back), block(group, back + 1));
        delta = add_widths(delta, folded_unions(|group| deltas(group, 0)));
        let seconds = |group| _mm256_sub_epi32(deltas(group, 0), deltas(group, 1));
        second_delta = add_widths(second_delta, folded_unions(seconds));
        let offsets = |group| _mm256_sub_epi32(block(group, 0), _mm256_set1_epi32(codes[0]));
        *ends = [
            reduce(offsets, |left, right| _mm256_min_epi32(left, right)),
            reduce(offsets, |left, right| _mm256_max_epi32(left, right)),
        ];
    }

    let sum =
        |lanes| bytemuck::cast::<__m256i, [i32; 8]>(lanes).into_iter().map(i64::from).sum::<i64>();
    // Each midpoint is the mean of `low` and `high`, rounded up, in a form that cannot overflow.
    let midpoints = |&[low, high]: &[__m256i; 2]| {
        let half_difference = _mm256_srai_epi32::<1>(_mm256_xor_si256(low, high));
        sum(_mm256_sub_epi32(_mm256_or_si256(low, high), half_difference))
    };
    let midpoints: i64 = extremes.iter().map(midpoints).sum();
    let centre = ((midpoints + GROUPS as i64 / 2) >> GROUPS.ilog2()) as i32;
    let mut constant = zero;
    for [low, high] in extremes {
        let folded = |end| fold(_mm256_sub_epi32(end, _mm256_set1_epi32(centre)));
        constant = add_widths(constant, _mm256_or_si256(folded(low), folded(high)));
    }
    ([sum(constant) as u32, sum(delta) as u32, sum(second_delta) as u32], centre)
}

#[inline]
#[target_feature(enable = "avx2")]
fn load(numbers: &[i32], at: usize) -> __m256i {
    bytemuck::pod_read_unaligned(bytemuck::cast_slice(&numbers[at..at + 8]))
}

/// The zigzag fold: 0, -1, 1, -2 and so on become 0, 1, 2, 3.
#[inline]
#[target_feature(enable = "avx2")]
fn fold(residuals: __m256i) -> __m256i {
    _mm256_xor_si256(_mm256_add_epi32(residuals, residuals), _mm256_srai_epi32::<31>(residuals))
}

/// Returns the *union* of each of eight blocks, which is the OR of its folded residuals.
#[inline]
#[target_feature(enable = "avx2")]
fn folded_unions(block: impl Fn(usize) -> __m256i) -> __m256i {
    reduce(|at| fold(block(at)), |left, right| _mm256_or_si256(left, right))
}

/// Reduces each of eight vectors with `combine`. Lane `i` of the result comes from `block(i)`.
#[inline]
#[target_feature(enable = "avx2")]
fn reduce(
    block: impl Fn(usize) -> __m256i,
    combine: impl Fn(__m256i, __m256i) -> __m256i,
) -> __m256i {
    let two = |at: usize| {
        let (left, right) = (block(at), block(at + 1));
        combine(_mm256_unpacklo_epi32(left, right), _mm256_unpackhi_epi32(left, right))
    };
    let four = |at: usize| {
        let (left, right) = (two(at), two(at + 2));
        combine(_mm256_unpacklo_epi64(left, right), _mm256_unpackhi_epi64(left, right))
    };
    let (left, right) = (four(0), four(4));
    combine(_mm256_blend_epi32::<0xf0>(left, right), _mm256_permute2x128_si256::<0x21>(left, right))
}

/// The class of each union. Up to 3 it is the union itself, and above that it is the union's bit
/// length plus one.
#[inline]
#[target_feature(enable = "avx2")]
fn classes(unions: __m256i) -> __m256i {
    // Converting to a float puts the bit length in the exponent. The bit below the leading one is
    // cleared first, so that rounding cannot raise the exponent. If bit 31 is set the float is
    // negative, and the cap of 33 gives the class.
    let sparse = _mm256_andnot_si256(_mm256_srli_epi32::<1>(unions), unions);
    let exponents = _mm256_srli_epi32::<23>(_mm256_castps_si256(_mm256_cvtepi32_ps(sparse)));
    let classes = _mm256_min_epu32(_mm256_sub_epi32(exponents, splat(125)), splat(33));
    _mm256_min_epu32(classes, unions)
}

/// Adds the field width for each union to `sums`.
#[inline]
#[target_feature(enable = "avx2")]
fn add_widths(sums: __m256i, unions: __m256i) -> __m256i {
    let classes = classes(unions);
    _mm256_add_epi32(_mm256_add_epi32(sums, classes), _mm256_cmpgt_epi32(classes, splat(1)))
}
