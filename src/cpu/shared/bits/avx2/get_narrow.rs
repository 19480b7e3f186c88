//! Reading fields of one width of up to 32 bits, eight at a time, with AVX2.
//!
//! A group of eight `W`-bit fields takes exactly `W` bytes, so every group starts at the same bit
//! within a byte. One byte shuffle therefore serves all the groups of a call: it gives each lane
//! the 4 bytes in which its field starts. A left shift then moves the field to the top of its lane,
//! and an arithmetic right shift brings it down with its sign. A *plain* field, which needs no sign
//! extension, no check and no place other than bit 0, takes only one shift.

use std::arch::x86_64::*;

use crate::cpu::shared::bits::sink::with_order;
use crate::cpu::shared::bits::source::{Source, zero_extend};
use crate::cpu::shared::simd::prefetch::prefetch_after;
use crate::cpu::shared::simd::vector::{funnel, has_none, load_halves, ramp, splat, word_shuffle};
use crate::layout::bits::low_mask;
use crate::layout::fields::masks::Masks;

/// Reads as many whole groups of eight as `patterns` holds. Returns how many values it read, and
/// whether the element can hold them all.
#[target_feature(enable = "avx2,bmi1,bmi2")]
pub(crate) fn get(source: &mut Source<'_>, patterns: &mut [u32], masks: &Masks) -> (usize, bool) {
    let (width, skip) = (masks.width, source.rest().1);
    // Find the latest bit of a byte at which a field can start. Counted from `skip`, fields start
    // on multiples of the largest power of two, up to 8, that divides the width.
    let spacing = (width | 8) & (width | 8).wrapping_neg();
    let latest_start = 8 - spacing + skip % spacing;
    let is_plain = masks.shift == 0 && masks.sign | masks.unrepresentable == 0;
    let loads = if skip + 8 * width <= 128 {
        1
    } else if latest_start + width <= 32 {
        2
    } else {
        4
    };
    with_order!(source.order, MSB => match (loads, is_plain) {
        _ if width == 0 || patterns.len() < 8 => (0, true),
        (1, false) => get_groups::<MSB, 1, false>(source, patterns, masks),
        (1, true) => get_groups::<MSB, 1, true>(source, patterns, masks),
        (2, false) => get_groups::<MSB, 2, false>(source, patterns, masks),
        (2, true) => get_groups::<MSB, 2, true>(source, patterns, masks),
        (_, false) => get_groups::<MSB, 4, false>(source, patterns, masks),
        (_, true) => get_groups::<MSB, 4, true>(source, patterns, masks),
    })
}

/// The loop of [`get`]. `LOADS` is the number of 16-byte loads for each group. It is 1 if one load
/// holds the whole group, 2 if each half of the vector needs its own, and 4 if a field may also
/// reach into a fifth byte.
#[target_feature(enable = "avx2,bmi1,bmi2")]
fn get_groups<const MSB: bool, const LOADS: usize, const PLAIN: bool>(
    source: &mut Source<'_>,
    patterns: &mut [u32],
    masks: &Masks,
) -> (usize, bool) {
    let (&Masks { width, shift, sign, .. }, (bytes, skip)) = (masks, source.rest());
    let high_offset = if LOADS == 1 { 0 } else { ((skip + 4 * width) / 8).min(16) };
    let half_starts = _mm256_set_m128i(_mm_set1_epi32(8 * high_offset as i32), _mm_setzero_si128());
    let bit_offsets = _mm256_sub_epi32(ramp(skip, width), half_starts);
    let (shuffle, skips) =
        (word_shuffle::<MSB>(bit_offsets), _mm256_and_si256(bit_offsets, splat(7)));
    // Count the bits above and below the field in each lane.
    let skipped = if LOADS == 4 { splat(0) } else { skips };
    let unused = _mm256_sub_epi32(splat(32 - width), skipped);
    let (above, below) = if MSB { (skipped, unused) } else { (unused, skipped) };
    let drop = splat(32 - width - shift);
    let keep = splat((if sign == 0 { low_mask(width) << shift } else { !0 }) as u32);
    let high_offset = high_offset as usize;

    let mut seen = _mm256_setzero_si256();
    let mut get = |window: &[u8]| {
        let words = |at| {
            _mm256_shuffle_epi8(load_halves(&window[at..], &window[at + high_offset..]), shuffle)
        };
        let lanes = if LOADS == 4 { funnel::<MSB>(words(0), words(1), skips) } else { words(0) };
        let placed = match PLAIN {
            true => _mm256_srlv_epi32(lanes, below),
            false => _mm256_srav_epi32(_mm256_sllv_epi32(lanes, above), drop),
        };
        let patterns = _mm256_and_si256(placed, keep);
        if !PLAIN {
            seen = _mm256_or_si256(seen, patterns);
        }
        bytemuck::cast::<__m256i, [u32; 8]>(patterns)
    };

    // The main loop does four groups for each bounds check. The last few groups have one each.
    let (step, count) = (width.min(32) as usize, patterns.len());
    let (mut rest, mut unfilled) = (bytes, patterns.as_chunks_mut::<8>().0);
    while let Some(window) = rest.first_chunk::<{ 4 * 32 + 1 }>()
        && unfilled.len() >= 4
    {
        let groups;
        (groups, unfilled) = unfilled.split_at_mut(4);
        prefetch_after(groups);
        prefetch_after(&window[..1]);
        for (at, group) in groups.iter_mut().enumerate() {
            *group = get(&window[at * step..][..33]);
        }
        rest = &rest[4 * step..];
    }
    let mut byte_len = bytes.len() - rest.len();
    // A load reaches past its group, so the stream's last bytes are read from a zero-padded copy.
    let copy_start = bytes.len().saturating_sub(32).max(byte_len);
    let mut copy = None;
    for group in unfilled {
        let window = match byte_len.checked_sub(copy_start) {
            None => &bytes[byte_len..],
            Some(at) => &copy.get_or_insert_with(|| zero_extend::<65>(&bytes[copy_start..]))[at..],
        };
        *group = get(&window[..33]);
        byte_len += step;
    }
    source.bit_offset += 8 * byte_len as u64;
    (count / 8 * 8, has_none(seen, masks.unrepresentable))
}
