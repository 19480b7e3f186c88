//! Writing and reading the blocks of an adaptive frame with AVX2. A block is eight fields that
//! start on a byte and share one width.

use std::arch::x86_64::*;

use crate::cpu::shared::bits::avx2::put_narrow::BytePacker;
use crate::cpu::shared::bits::sink::Sink;
use crate::cpu::shared::bits::source::Source;
use crate::cpu::shared::simd::vector::{funnel, load_halves, splat};
use crate::layout::adaptive::frame::{BLOCK_VALUES, BlockClass, FRAME_VALUES};

const BLOCKS: usize = FRAME_VALUES / BLOCK_VALUES;

/// The constants for blocks of one class. Looking them up is quicker than computing them for each
/// block.
#[derive(Clone, Copy)]
#[repr(C, align(128))]
struct ClassConstants {
    /// Gives each lane the 4 bytes where its field starts.
    shuffle: [u8; 32],
    /// For each lane, how many bits of those bytes come before its field.
    skips: [u32; 8],
    width: u32,
    mask: u32,
    bias: u32,
}

/// The constants of each class of up to 32 bits. The table is padded to a power of two, so that
/// masking an index takes the place of a bounds check.
static CLASS_CONSTANTS: [ClassConstants; 64] = {
    let mut table =
        [ClassConstants { shuffle: [0; 32], skips: [0; 8], width: 0, mask: 0, bias: 0 }; 64];
    let mut class = 1;
    while class <= 33 {
        let (constants, width) = (&mut table[class], BlockClass(class as u8).width());
        (constants.width, constants.bias) = (width, BlockClass(class as u8).bias() as u32);
        constants.mask = u32::MAX >> (32 - width);
        let mut byte = 0;
        while byte < 32 {
            let (lane, half_start) = (byte / 4, byte / 16 * (width / 2));
            constants.shuffle[byte as usize] = (lane * width / 8 - half_start + byte % 4) as u8;
            constants.skips[lane as usize] = lane * width % 8;
            byte += 1;
        }
        class += 1;
    }
    table
};

/// The widest field that [`put_narrow`] can write, because it multiplies by `2^width` as an `i16`.
const NARROW_BITS: u32 = 14;

/// The operands of each step of [`put_narrow`], for one class.
#[derive(Clone, Copy)]
#[repr(C, align(128))]
struct JoinConstants {
    biases: [u16; 8],
    pair_factors: [[u16; 2]; 4],
    four_shifts: [u64; 2],
    /// The shift that moves the last four fields to their bit offset within a byte.
    skips: [u64; 2],
    /// The shuffle that moves the last four fields to their byte offset, and zeroes all else.
    shuffle: [u8; 16],
    width: u32,
}

/// The constants of each class of up to [`NARROW_BITS`] bits.
static JOIN_CONSTANTS: [JoinConstants; NARROW_BITS as usize + 2] = {
    let mut table = [JoinConstants::new(BlockClass(0)); _];
    let mut class = 1;
    while class < table.len() {
        table[class] = JoinConstants::new(BlockClass(class as u8));
        class += 1;
    }
    table
};

impl JoinConstants {
    const fn new(class: BlockClass) -> Self {
        let (width, mut shuffle, mut byte) = (class.width(), [0x80; 16], 0);
        while byte < 8 {
            shuffle[width as usize / 2 + byte] = 8 + byte as u8;
            byte += 1;
        }
        Self {
            biases: [class.bias() as u16; 8],
            pair_factors: [[1, 1 << width]; 4],
            four_shifts: [2 * width as u64; 2],
            skips: [0, 4 * width as u64 % 8],
            shuffle,
            width,
        }
    }
}

/// Writes a frame's blocks, and returns how many it wrote. It stops early near the end of the sink.
/// `widest` is the width of the widest block.
#[target_feature(enable = "avx2,bmi1,bmi2")]
pub(super) fn put(
    sink: &mut Sink<'_>,
    residuals: &[i32; FRAME_VALUES],
    classes: &[u8; BLOCKS],
    widest: u32,
) -> usize {
    let bytes = sink.bytes.get_mut(sink.byte_offset..).unwrap_or_default();
    let blocks = residuals.as_chunks::<BLOCK_VALUES>().0.iter().zip(classes);
    let (mut done, mut byte_len) = (0, 0u32);
    for (&block, &class) in blocks {
        let Some(window) = bytes.get_mut(byte_len as usize..byte_len as usize + 32) else { break };
        // `put_narrow` handles widths up to 14, and `BytePacker` those from 8. Where both could
        // serve, the frame's widest block decides. Most blocks of a frame then go the same way, so
        // the branch is predictable.
        byte_len += if widest <= NARROW_BITS || BlockClass(class).width() < 8 {
            put_narrow(window, block, &JOIN_CONSTANTS[usize::from(class) % JOIN_CONSTANTS.len()])
        } else {
            let ClassConstants { width, bias, .. } =
                CLASS_CONSTANTS[usize::from(class) % CLASS_CONSTANTS.len()];
            let fields = _mm256_add_epi32(bytemuck::cast(block), splat(bias));
            BytePacker::<false>::new(width, 0, 0).pack(fields, window);
            width
        };
        done += 1;
    }
    sink.skip(byte_len as usize, 0);
    done
}

/// Writes one block of narrow fields at the start of `window`, and returns its size in bytes. It
/// joins the fields into pairs, the pairs into fours, and the two fours into one.
#[inline]
#[target_feature(enable = "avx2")]
fn put_narrow(window: &mut [u8], residuals: [i32; BLOCK_VALUES], joins: &JoinConstants) -> u32 {
    let [low, high]: [__m128i; 2] = bytemuck::cast(residuals);
    let fields = _mm_add_epi16(_mm_packs_epi32(low, high), bytemuck::cast(joins.biases));
    let pairs = _mm_madd_epi16(fields, bytemuck::cast(joins.pair_factors));
    let seconds = _mm_sllv_epi64(_mm_srli_epi64::<32>(pairs), bytemuck::cast(joins.four_shifts));
    let fours = _mm_or_si128(_mm_blend_epi32::<0b1010>(pairs, _mm_setzero_si128()), seconds);
    let skipped = _mm_sllv_epi64(fours, bytemuck::cast(joins.skips));
    let second = _mm_shuffle_epi8(skipped, bytemuck::cast(joins.shuffle));
    window[..16].copy_from_slice(bytemuck::bytes_of(&_mm_or_si128(_mm_move_epi64(fours), second)));
    joins.width
}

/// Reads a frame's blocks, and returns how many it read. It stops early near the end of the stream.
/// `widest` is the width of the widest block.
#[target_feature(enable = "avx2,bmi1,bmi2")]
pub(super) fn get(
    source: &mut Source<'_>,
    residuals: &mut [i32; FRAME_VALUES],
    classes: &[u8; BLOCKS],
    widest: u32,
) -> usize {
    let (bytes, mut done, mut byte_len) = (source.rest().0, 0, 0u32);
    for (block, &class) in residuals.as_chunks_mut::<BLOCK_VALUES>().0.iter_mut().zip(classes) {
        let Some(window) = bytes.get(byte_len as usize..byte_len as usize + 48) else { break };
        let constants = &CLASS_CONSTANTS[usize::from(class) % CLASS_CONSTANTS.len()];
        let (high_offset, skips) =
            ((constants.width / 2 % 32) as usize, bytemuck::cast(constants.skips));
        let words = |at| {
            let halves = load_halves(&window[at..], &window[at + high_offset..]);
            _mm256_shuffle_epi8(halves, bytemuck::cast(constants.shuffle))
        };
        // Up to 26 bits no field reaches into a fifth byte.
        let bits = match widest <= 26 {
            true => _mm256_srlv_epi32(words(0), skips),
            false => funnel::<false>(words(0), words(1), skips),
        };
        let fields = _mm256_and_si256(bits, splat(constants.mask));
        *block = bytemuck::cast(_mm256_sub_epi32(fields, splat(constants.bias)));
        (done, byte_len) = (done + 1, byte_len + constants.width);
    }
    source.bit_offset += 8 * u64::from(byte_len);
    done
}
