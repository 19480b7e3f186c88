//! Making and applying a frame's masks with AVX2. A mask has a word for each 32 values, with a bit
//! for each value.

use std::arch::x86_64::*;

use crate::cpu::shared::simd::vector::{ramp, splat, spread};
use crate::layout::adaptive::frame::{FRAME_VALUES, GROUPS};

/// Sets `words` to a mask of the items that equal `wanted`.
#[target_feature(enable = "avx2")]
pub(super) fn mark_equal(items: &[i32], wanted: i32, words: &mut [u32]) {
    for (word, group) in words.iter_mut().zip(items.as_chunks::<32>().0) {
        let blocks: [__m256i; 4] = bytemuck::cast(*group);
        let equal = |at: usize| _mm256_cmpeq_epi32(blocks[at], _mm256_set1_epi32(wanted));
        let pair = |at| _mm256_packs_epi32(equal(at), equal(at + 1));
        // The pack instructions work within each half of a vector, so the groups of four must be
        // put back in order.
        let order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
        let bytes = _mm256_permutevar8x32_epi32(_mm256_packs_epi16(pair(0), pair(2)), order);
        *word = _mm256_movemask_epi8(bytes).cast_unsigned();
    }
}

/// Sets the marked items to `fill`. It handles only whole groups of 32, and returns how many there
/// were.
#[target_feature(enable = "avx2")]
pub(super) fn fill_marked(items: &mut [i32], fill: i32, words: &[u32]) -> usize {
    let bits = _mm256_sllv_epi32(splat(1), ramp(0, 1));
    for (group, word) in items.as_chunks_mut::<32>().0.iter_mut().zip(words) {
        for (block, marks) in group.as_chunks_mut::<8>().0.iter_mut().zip(word.to_le_bytes()) {
            // This uses XOR, because the compiler would turn a blend into a masked store, which is
            // slow on AMD.
            let items = bytemuck::cast(*block);
            let changes = _mm256_xor_si256(items, _mm256_set1_epi32(fill));
            let marks = _mm256_and_si256(_mm256_set1_epi8(marks.cast_signed()), bits);
            *block = bytemuck::cast(_mm256_xor_si256(items, _mm256_sign_epi32(changes, marks)));
        }
    }
    items.len() / 32
}

/// The permutations that bridge the holes in a block, indexed by the block's mask of holes. Each
/// lane's byte is the nearest lane at or before it that is not a hole, or `0x80` if there is none.
static BRIDGES: [[u8; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut entry = 0;
    while entry < 256 * 8 {
        let (holes, lane) = (entry / 8, entry % 8);
        let before = if lane == 0 { 0x80 } else { table[holes][lane - 1] };
        table[holes][lane] = if holes >> lane & 1 == 1 { before } else { lane as u8 };
        entry += 1;
    }
    table
};

/// Replaces each hole with the code before it. Holes at the start of the frame take `leading`.
#[target_feature(enable = "avx2")]
pub(super) fn bridge_holes(leading: i32, codes: &mut [i32; FRAME_VALUES], holes: &[u32; GROUPS]) {
    let mut last = leading;
    for (group, word) in codes.as_chunks_mut::<32>().0.iter_mut().zip(holes) {
        match *word {
            0 => last = group[31],
            u32::MAX => group.fill(last),
            _ => last = bridge_group(last, group, *word),
        }
    }
}

/// Bridges the holes in one group, and returns its last code.
#[target_feature(enable = "avx2")]
#[inline]
fn bridge_group(mut last: i32, group: &mut [i32; 32], word: u32) -> i32 {
    for (block, holes) in group.as_chunks_mut::<8>().0.iter_mut().zip(word.to_le_bytes()) {
        let sources = BRIDGES[usize::from(holes)];
        let lanes = spread(u64::from_le_bytes(sources));
        let within = _mm256_permutevar8x32_epi32(bytemuck::cast(*block), lanes);
        let bridged = _mm256_blendv_epi8(
            within,
            _mm256_set1_epi32(last),
            _mm256_cmpgt_epi32(lanes, splat(7)),
        );
        // `last` is read from the block before it is bridged, so that the next block need not wait
        // for the shuffle.
        last =
            std::hint::select_unpredictable(holes == !0, last, block[usize::from(sources[7] % 8)]);
        *block = bytemuck::cast(bridged);
    }
    last
}
