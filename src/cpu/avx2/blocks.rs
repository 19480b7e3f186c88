//! The blocks of an adaptive frame: eight fields that start on a byte, with a width of their own.

use std::arch::x86_64::*;

use super::given::Pairs;
use super::put_fixed::Placer;
use super::vector::{funnel, load_halves, splat};
use crate::cpu::sink::Sink;
use crate::cpu::source::Source;
use crate::layout::adaptive::frame::{BLOCK_VALUES, BlockClass, FRAME_VALUES};

const BLOCKS: usize = FRAME_VALUES / BLOCK_VALUES;

/// What is known of a block from its class. Looking it up is quicker than working it out.
#[derive(Clone, Copy)]
#[repr(C, align(32))]
struct Shape {
    /// Gives each lane the 4 bytes where its field starts.
    shuffle: [u8; 32],
    /// The bits of those that come before the field.
    skips: [u32; 8],
    width: u32,
    mask: u32,
    bias: u32,
}

/// For the classes of up to 32 bits. The rest, up to a power of two, spare a bounds check.
static SHAPES: [Shape; 64] = {
    let mut shapes = [Shape { shuffle: [0; 32], skips: [0; 8], width: 0, mask: 0, bias: 0 }; 64];
    let mut class = 1;
    while class <= 33 {
        let (shape, width) = (&mut shapes[class], BlockClass(class as u8).width());
        (shape.width, shape.bias) = (width, BlockClass(class as u8).bias() as u32);
        shape.mask = u32::MAX >> (32 - width);
        let mut byte = 0;
        while byte < 32 {
            let (lane, half_start) = (byte / 4, byte / 16 * (width / 2));
            shape.shuffle[byte as usize] = (lane * width / 8 - half_start + byte % 4) as u8;
            shape.skips[lane as usize] = lane * width % 8;
            byte += 1;
        }
        class += 1;
    }
    shapes
};

/// Gives the number of blocks that it wrote.
#[target_feature(enable = "avx2,bmi1,bmi2")]
pub(super) fn put(
    sink: &mut Sink<'_>,
    residuals: &[i32; FRAME_VALUES],
    classes: &[u8; BLOCKS],
    widest: u32,
) -> usize {
    // Both ways do widths of 8 to 16 bits. Each frame leans to one, so the branch is predictable.
    let least_wide = if widest <= 16 { 17 } else { 8 };
    let bytes = sink.bytes.get_mut(sink.byte_offset..).unwrap_or_default();
    let (mut done, mut byte_len) = (0, 0);
    for (&block, &class) in residuals.as_chunks::<BLOCK_VALUES>().0.iter().zip(classes) {
        let Some(window) = bytes.get_mut(byte_len..byte_len + 32) else { break };
        let Shape { width, bias, .. } = SHAPES[usize::from(class % 64)];
        let fields = _mm256_add_epi32(bytemuck::cast(block), splat(bias));
        if width < least_wide {
            put_narrow(window, fields, width);
        } else {
            Placer::<false>::new(width, 0, 0).place(fields, window);
        }
        (done, byte_len) = (done + 1, byte_len + width as usize);
    }
    sink.skip(byte_len, 0);
    done
}

/// With up to 16 bits a field, each half of the block is one word.
#[inline]
#[target_feature(enable = "avx2,bmi1,bmi2")]
fn put_narrow(window: &mut [u8], fields: __m256i, width: u32) {
    let [low, high] = Pairs::<false>::new(fields, splat(width)).fours();
    let (whole_bytes, shared_bits) = (width / 2 % 16, width % 2 * 4);
    let shared = low >> (8 * whole_bytes % 64) & !(!0 << shared_bits);
    window[..8].copy_from_slice(&low.to_le_bytes());
    window[whole_bytes as usize..][..8]
        .copy_from_slice(&(high << shared_bits | shared).to_le_bytes());
}

/// Gives the number of blocks that it read.
#[target_feature(enable = "avx2,bmi1,bmi2")]
pub(super) fn get(
    source: &mut Source<'_>,
    residuals: &mut [i32; FRAME_VALUES],
    classes: &[u8; BLOCKS],
    widest: u32,
) -> usize {
    let (bytes, mut done, mut byte_len) = (source.rest().0, 0, 0);
    for (block, &class) in residuals.as_chunks_mut::<BLOCK_VALUES>().0.iter_mut().zip(classes) {
        let Some(window) = bytes.get(byte_len..byte_len + 48) else { break };
        let shape = &SHAPES[usize::from(class % 64)];
        let (high_offset, skips) = ((shape.width / 2 % 32) as usize, bytemuck::cast(shape.skips));
        let words = |at| {
            let halves = load_halves(&window[at..], &window[at + high_offset..]);
            _mm256_shuffle_epi8(halves, bytemuck::cast(shape.shuffle))
        };
        // Up to 26 bits no field reaches into a fifth byte.
        let bits = match widest <= 26 {
            true => _mm256_srlv_epi32(words(0), skips),
            false => funnel::<false>(words(0), words(1), skips),
        };
        let fields = _mm256_and_si256(bits, splat(shape.mask));
        *block = bytemuck::cast(_mm256_sub_epi32(fields, splat(shape.bias)));
        (done, byte_len) = (done + 1, byte_len + shape.width as usize);
    }
    source.bit_offset += 8 * byte_len as u64;
    done
}
