//! Writing fields of one width of up to 32 bits, with AVX2.
//!
//! In this file a *code* is the bits that one 32-bit lane of a vector writes: either one field, or
//! several consecutive fields joined together.
//!
//! Eight codes of `W` bits fill exactly `W` bytes, so every group of eight starts at the same bit
//! within a byte. One set of shifts and one byte shuffle therefore serve all the groups of a call,
//! for any width and any start.
//!
//! Each lane builds the output bytes whose last bit lies in its code. They hold the *tail* of the
//! previous code, which shares a byte with this one, and then this code's *head*. That is at most 4
//! bytes, and no third code is in them as long as `W` is at least 8. The shuffle then closes the
//! gaps between the lanes.
//!
//! To reach that width, narrow fields are first joined in pairs, up to three times, into codes of 8
//! to 28 bits.

use std::arch::x86_64::*;

use crate::cpu::shared::bits::sink::{Sink, with_order};
use crate::cpu::shared::simd::prefetch::prefetch_after;
use crate::cpu::shared::simd::vector::{
    earlier, has_none, later, load_halves, ramp, splat, store_halves,
};
use crate::layout::bits::low_mask;
use crate::layout::fields::masks::Masks;

/// The shuffles that move the finished bytes of each half of a vector to the front of that half,
/// indexed by `width - 8` and by the first code's bit within its byte. They are for `lsb` order, in
/// which the finished bytes are the low bytes of each lane.
static GATHERS: [[[u8; 32]; 8]; 25] = {
    let mut table = [[[0; 32]; 8]; 25];
    let mut entry = 0;
    while entry < 25 * 8 {
        let (width, used_bits) = (entry / 8 + 8, entry % 8);
        let mut byte = 0;
        while byte < width {
            let lane = (8 * byte + 7 - used_bits) / width;
            let (half, lane_start) = (lane / 4, (used_bits + lane * width) / 8);
            let half_start = (used_bits + 4 * half * width) / 8;
            table[width - 8][used_bits][16 * half + byte - half_start] =
                (lane % 4 * 4 + byte - lane_start) as u8;
            byte += 1;
        }
        entry += 1;
    }
    table
};

/// Writes as many whole groups as `patterns` holds. Returns how many values it wrote, and whether
/// they all fit.
#[target_feature(enable = "avx2,bmi1,bmi2")]
pub(crate) fn put(sink: &mut Sink<'_>, patterns: &[u32], masks: &Masks) -> (usize, bool) {
    with_order!(sink.order, MSB => put_in_order::<MSB>(sink, patterns, masks))
}

#[target_feature(enable = "avx2,bmi1,bmi2")]
fn put_in_order<const MSB: bool>(
    sink: &mut Sink<'_>,
    patterns: &[u32],
    masks: &Masks,
) -> (usize, bool) {
    // A join multiplies by `2^width` as an `i16`, so it takes codes of up to 14 bits.
    match masks.width {
        0 => (0, true),
        1..=3 if patterns.len() >= 64 => put_groups::<MSB, 64>(sink, patterns, masks),
        2..=7 if patterns.len() >= 32 => put_groups::<MSB, 32>(sink, patterns, masks),
        4..=14 if patterns.len() >= 16 => put_groups::<MSB, 16>(sink, patterns, masks),
        8.. if patterns.len() >= 8 => put_groups::<MSB, 8>(sink, patterns, masks),
        _ => (0, true),
    }
}

/// Writes groups of `LEN` values. Each group is joined into eight codes, which fill one vector.
#[target_feature(enable = "avx2,bmi1,bmi2")]
fn put_groups<const MSB: bool, const LEN: usize>(
    sink: &mut Sink<'_>,
    patterns: &[u32],
    masks: &Masks,
) -> (usize, bool) {
    let width = (masks.width * (LEN / 8) as u32).clamp(8, 32);
    let mut joiner = FieldJoiner::<MSB>::new(masks);
    let mut packer = BytePacker::<MSB>::new(width, sink.used_bits, sink.unfinished_byte());
    let bytes = sink.bytes.get_mut(sink.byte_offset..).unwrap_or_default();
    let mut put = |group: &[u32; LEN], window: &mut [u8]| packer.pack(joiner.codes(group), window);

    // The main loop does at least 32 values for each bounds check. The last few groups have one
    // each.
    let (mut groups, mut byte_len, step) = (patterns.as_chunks::<LEN>().0, 0, width as usize);
    let unroll_len = const { 32usize.div_ceil(LEN) };
    while let Some((unrolled, later_groups)) = groups.split_at_checked(unroll_len)
        && let Some(window) = bytes.get_mut(byte_len..byte_len + 32 * unroll_len)
    {
        prefetch_after(unrolled);
        prefetch_after(&window[..1]);
        for (at, group) in unrolled.iter().enumerate() {
            put(group, &mut window[at * step..][..32]);
        }
        (groups, byte_len) = (later_groups, byte_len + unroll_len * step);
    }
    // A store reaches past its group, so the stream's last bytes are built in a spare buffer and
    // then copied.
    for group in groups {
        let (rest, mut spare) = (&mut bytes[byte_len..], [0; 32]);
        let is_last = rest.len() < 32;
        put(group, if is_last { &mut spare } else { &mut rest[..32] });
        if is_last {
            rest[..step].copy_from_slice(&spare[..step]);
        }
        byte_len += step;
    }
    sink.skip(byte_len, packer.unfinished_byte());
    (patterns.len() / LEN * LEN, has_none(joiner.seen, masks.misfit))
}

/// Packs codes of one width into consecutive bytes, eight codes at a time.
pub(crate) struct BytePacker<const MSB: bool> {
    head_shifts: __m256i,
    tail_shifts: __m256i,
    gather: __m256i,
    /// How many bytes the first four codes finish, and so where the vector's high half is stored.
    high_offset: usize,
    /// For each of the previous eight codes, its bits in the byte that it left unfinished.
    tails: __m256i,
}

impl<const MSB: bool> BytePacker<MSB> {
    const BYTE_SHIFT: u32 = if MSB { 24 } else { 0 };

    /// Prepares to pack codes of 8 to 32 bits. They follow the first `used_bits` bits of
    /// `unfinished_byte`.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub(crate) fn new(width: u32, used_bits: u32, unfinished_byte: u8) -> Self {
        let starts = ramp(used_bits, width);
        let next_head_shifts = _mm256_and_si256(_mm256_add_epi32(starts, splat(width)), splat(7));
        let gather = bytemuck::cast(GATHERS[width as usize - 8][used_bits as usize % 8]);
        Self {
            head_shifts: _mm256_and_si256(starts, splat(7)),
            tail_shifts: _mm256_sub_epi32(splat(width), next_head_shifts),
            gather: if MSB { _mm256_xor_si256(gather, _mm256_set1_epi8(3)) } else { gather },
            high_offset: ((used_bits % 8 + 4 * width) / 8) as usize,
            tails: splat(u32::from(unfinished_byte) << Self::BYTE_SHIFT),
        }
    }

    /// Stores the bytes that eight codes finish at the start of `window`. It may overwrite all of
    /// the window's first 32 bytes.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub(crate) fn pack(&mut self, codes: __m256i, window: &mut [u8]) {
        let tails = earlier::<MSB>(codes, self.tail_shifts);
        let straddling = _mm256_permute2x128_si256::<0x21>(self.tails, tails);
        let tails_before = _mm256_alignr_epi8::<12>(tails, straddling);
        let finished = _mm256_or_si256(tails_before, later::<MSB>(codes, self.head_shifts));
        store_halves(window, self.high_offset.min(16), _mm256_shuffle_epi8(finished, self.gather));
        self.tails = tails;
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    fn unfinished_byte(&self) -> u8 {
        (_mm256_extract_epi32::<7>(self.tails) >> Self::BYTE_SHIFT) as u8
    }
}

/// Converts patterns to fields and joins those into codes, while checking that the values fit.
struct FieldJoiner<'a, const MSB: bool> {
    masks: &'a Masks,
    /// The OR of every pattern so far, each plus the bias. It is tested for misfits once, at the
    /// end.
    seen: __m256i,
}

impl<'a, const MSB: bool> FieldJoiner<'a, MSB> {
    #[inline]
    #[target_feature(enable = "avx2")]
    fn new(masks: &'a Masks) -> Self {
        Self { masks, seen: _mm256_setzero_si256() }
    }

    /// Joins a group's fields into eight codes. Each lies at the end of its lane that comes first
    /// in the stream: the top in `msb` order, and the bottom in `lsb`.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn codes<const LEN: usize>(&mut self, group: &[u32; LEN]) -> __m256i {
        let Masks { width, shift, .. } = *self.masks;
        // AVX2's pack instruction works within each 128-bit half of a vector. To keep the fields in
        // order, each load takes four patterns from the first half of the group for its low half,
        // and the matching four from the second half for its high half.
        let load_eight = |at: usize| load_halves(&group[4 * at..], &group[LEN / 2 + 4 * at..]);
        if LEN == 8 && MSB {
            let top =
                _mm256_sllv_epi32(self.track_misfits(load_eight(0)), splat(32 - width - shift));
            return _mm256_and_si256(top, splat(!low_mask(32 - width) as u32));
        }
        let mut fields = |at| {
            let low = _mm256_srlv_epi32(self.track_misfits(load_eight(at)), splat(shift));
            _mm256_and_si256(low, splat(low_mask(width) as u32))
        };
        if LEN == 8 {
            return fields(0);
        }
        let mut pairs = |at| Self::join(fields(at), fields(at + 1), width);
        let codes = match LEN {
            16 => pairs(0),
            32 => Self::join(pairs(0), pairs(2), 2 * width),
            _ => {
                let first = Self::join(pairs(0), pairs(2), 2 * width);
                Self::join(first, Self::join(pairs(4), pairs(6), 2 * width), 4 * width)
            }
        };
        if MSB { _mm256_sllv_epi32(codes, splat(32 - width * (LEN / 8) as u32)) } else { codes }
    }

    /// Adds `patterns` to `seen`, so that a value that does not fit its field is detected at the
    /// end. Returns them unchanged.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn track_misfits(&mut self, patterns: __m256i) -> __m256i {
        let biased = _mm256_add_epi32(patterns, splat(self.masks.bias as u32));
        self.seen = _mm256_or_si256(self.seen, biased);
        patterns
    }

    /// Joins neighbouring codes in pairs. Each half of the result has the two pairs from that half
    /// of `first`, and then the two from `second`.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn join(first: __m256i, second: __m256i, width: u32) -> __m256i {
        let factors = if MSB { 1 << 16 | 1 << width } else { 1 << 16 << width | 1 };
        _mm256_madd_epi16(_mm256_packus_epi32(first, second), splat(factors))
    }
}
