//! Reading a sequence of numbers, in runs of 32. The source reads zeros past its end, so the caller must
//! check where it stopped.

use std::hint::select_unpredictable;

use super::unfold;
use crate::cpu::shared::bits::source::Source;
use crate::cpu::shared::simd::isa::Isa;
use crate::layout::compact::tile::{
    BINOMIALS, FIRST_DENSE, MAX_CLASS, MAX_RUN_UNARY_BITS, MAX_SPARSE, MAX_UNARY_BITS, RUN_LEN,
    SIGNED_ORDER, rank_bits,
};

type Numbers = [u32; RUN_LEN];

/// Sorts ranks into buckets by their five leading bits. Those are so narrow that at most one entry of a row of
/// [`BINOMIALS`] falls inside each.
#[inline(always)]
const fn bucket_of(rank: u32) -> usize {
    let shift = (rank | 16).ilog2() - 4;
    (16 * shift + (rank >> shift)) as usize
}

/// For one to 16 chosen places, and for each bucket, the highest place that its least rank has. Any other
/// rank in the bucket has that place or the next, so there is no search.
static LEAST_PLACES: [[u8; bucket_of(u32::MAX) + 1]; MAX_SPARSE as usize] = {
    let mut table = [[0; bucket_of(u32::MAX) + 1]; _];
    let mut chosen = 0;
    while chosen < table.len() {
        let (mut bucket, mut place) = (0, 0);
        while bucket < table[chosen].len() {
            let rank = if bucket < 32 { bucket } else { (16 + bucket % 16) << (bucket / 16 - 1) };
            while place + 1 < RUN_LEN && BINOMIALS[chosen + 1][place + 1] as usize <= rank {
                place += 1;
            }
            table[chosen][bucket] = place as u8;
            bucket += 1;
        }
        chosen += 1;
    }
    table
};

/// The size of the low part of a run of `class`.
#[inline(always)]
fn low_bits(class: u32, sparse_order: u32) -> u64 {
    match class {
        0 => 0,
        1..=MAX_SPARSE => (1 + rank_bits(class) + class * sparse_order).into(),
        _ => RUN_LEN as u64 * u64::from(class - FIRST_DENSE),
    }
}

/// A place in the unary codes, which may not go past `end_bit`.
struct Unary<'a> {
    source: Source<'a>,
    end_bit: u64,
}

impl Unary<'_> {
    /// Reads a code for each of up to 16 `quotients`.
    #[inline(always)]
    fn read(&mut self, quotients: &mut [u32]) -> Option<()> {
        let mut window = { self.source }.get_short::<false>(56);
        if (window.count_ones() as usize) < quotients.len() {
            self.source.bit_offset = read_long_codes(self.source, self.end_bit, quotients)?;
            return Some(());
        }
        let mut start = 0;
        for quotient in quotients {
            let one = window.trailing_zeros();
            (*quotient, start, window) = (one - start, one + 1, window & (window - 1));
        }
        self.source.bit_offset += u64::from(start);
        Some(())
    }
}

#[cold]
fn read_long_codes(mut source: Source<'_>, end_bit: u64, quotients: &mut [u32]) -> Option<u64> {
    for quotient in quotients {
        let start = source.bit_offset;
        while source.get_short::<false>(1) == 0 {
            (source.bit_offset <= end_bit).then_some(())?;
        }
        *quotient = (source.bit_offset - start - 1) as u32;
    }
    Some(source.bit_offset)
}

/// Appends `width` low bits to each number, reading `JOINED` of those at a time.
#[inline(always)]
fn append_fields<const JOINED: usize>(low: &mut Source<'_>, numbers: &mut Numbers, width: u32) {
    for part in numbers.as_chunks_mut::<JOINED>().0 {
        let mut bits = low.get_short::<false>(JOINED as u32 * width);
        for number in part {
            *number = *number << width | bits as u32 & ((1 << width) - 1);
            bits >>= width;
        }
    }
}

/// Reads a run whose class is at most [`MAX_CLASS`].
#[inline(always)]
fn read_run(
    low: &mut Source<'_>,
    unary: &mut Unary<'_>,
    class: u32,
    sparse_order: u32,
    numbers: &mut Numbers,
) -> Option<()> {
    if let Some(order) = class.checked_sub(FIRST_DENSE) {
        for half in numbers.as_chunks_mut::<16>().0 {
            unary.read(half)?;
        }
        match order {
            0 => {}
            1..8 => append_fields::<8>(low, numbers, order),
            8..15 => append_fields::<4>(low, numbers, order),
            _ => append_fields::<1>(low, numbers, order),
        }
        return Some(());
    }
    *numbers = [0; _];
    if class == 0 {
        return Some(());
    }
    let (count, mut quotients) = (class as usize, [0; MAX_SPARSE as usize]);
    let head = low.get_short::<false>(1 + rank_bits(class)) as u32;
    let (mut rank, lows) = (head >> 1, low.get_short::<false>(class * sparse_order) as u32);
    (rank < BINOMIALS[count][RUN_LEN]).then_some(())?;
    if head & 1 == 1 {
        unary.read(&mut quotients[..count])?;
    }
    for chosen in (0..count).rev() {
        let row = &BINOMIALS[chosen + 1];
        let guess = usize::from(LEAST_PLACES[chosen][bucket_of(rank)]) % RUN_LEN;
        let (place, ways) = select_unpredictable(
            row[guess + 1] <= rank,
            (guess + 1, row[guess + 1]),
            (guess, row[guess]),
        );
        rank -= ways;
        numbers[place % RUN_LEN] =
            (quotients[chosen] << sparse_order | lows >> chosen & sparse_order) + 1;
    }
    Some(())
}

/// Reads the runs of `classes`, whose low parts all come before their unary parts.
#[inline(always)]
fn read_runs(
    source: &mut Source<'_>,
    classes: &[u32],
    sparse_order: u32,
    max_unary_bits: u64,
    runs: &mut [Numbers],
) -> Option<()> {
    classes.iter().all(|&class| class <= MAX_CLASS).then_some(())?;
    let bit_offset =
        source.bit_offset + classes.iter().map(|&class| low_bits(class, sparse_order)).sum::<u64>();
    let mut unary =
        Unary { source: Source { bit_offset, ..*source }, end_bit: bit_offset + max_unary_bits };
    for (&class, numbers) in classes.iter().zip(runs) {
        read_run(source, &mut unary, class, sparse_order, numbers)?;
    }
    *source = unary.source;
    (source.bit_offset <= unary.end_bit).then_some(())
}

#[inline(always)]
fn read_classes(source: &mut Source<'_>, classes: &mut Numbers) -> Option<()> {
    if source.get_short::<false>(1) == 0 {
        return Some(());
    }
    let (class, has_deltas) =
        (source.get_short::<false>(6) as u32, source.get_short::<false>(1) == 1);
    let mut last = source.get_short::<false>(if has_deltas { 6 } else { 0 }) as u32;
    read_runs(
        source,
        &[class],
        SIGNED_ORDER,
        MAX_RUN_UNARY_BITS.into(),
        std::slice::from_mut(classes),
    )?;
    for class in classes.iter_mut().filter(|_| has_deltas) {
        last = last.wrapping_add_signed(unfold(class.cast_signed()));
        *class = last;
    }
    Some(())
}

/// Reads `len` numbers, and the rest of their last run. Returns `None` if they are damaged. `sparse_order`
/// is 0 or 1.
pub(super) fn read(
    isa: Isa,
    source: &mut Source<'_>,
    numbers: &mut [i32],
    len: usize,
    sparse_order: u32,
) -> Option<()> {
    let runs: &mut [Numbers] =
        bytemuck::cast_slice_mut(&mut numbers[..len.next_multiple_of(RUN_LEN)]);
    isa.run(
        #[inline(always)]
        || {
            let (mut local, mut classes) = (*source, [[0; RUN_LEN]; 8]);
            for group in &mut classes[..runs.len().div_ceil(RUN_LEN)] {
                read_classes(&mut local, group)?;
            }
            read_runs(
                &mut local,
                &classes.as_flattened()[..runs.len()],
                sparse_order,
                MAX_UNARY_BITS as u64,
                runs,
            )?;
            *source = local;
            Some(())
        },
    )
}
