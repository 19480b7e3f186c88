//! Writing a sequence of numbers, in runs of 32.

use std::array::from_fn;

use super::fold;
use crate::cpu::shared::bits::sink::Sink;
use crate::cpu::shared::simd::isa::Isa;
use crate::layout::compact::tile::{
    BINOMIALS, FIRST_DENSE, MAX_RUN_UNARY_BITS, MAX_SPARSE, RUN_LEN, SIGNED_ORDER, SPARSE_PENALTY,
    rank_bits, rice_order,
};

type Numbers = [u32; RUN_LEN];

/// How a run is to be written.
#[derive(Clone, Copy, Default)]
struct Run {
    class: u32,
    /// A bit for each number that is not zero.
    mask: u32,
    has_unary: bool,
}

impl Run {
    #[inline(always)]
    fn plan(numbers: &Numbers, sparse_order: u32) -> Self {
        // The halves are summed apart, so that the lanes need not be widened.
        let (mut mask, mut lows, mut highs) = (0u32, 0, 0);
        for (at, &number) in numbers.iter().enumerate() {
            mask |= if number == 0 { 0 } else { 1 << at };
            (lows, highs) = (lows + (number & 0xffff), highs + (number >> 16));
        }
        if mask == 0 {
            return Self::default();
        }
        let sum = u64::from(lows) + (u64::from(highs) << 16);
        let (count, order) = (mask.count_ones(), rice_order(sum));
        let dense = Self { class: FIRST_DENSE + order, mask, has_unary: true };
        // A larger sum has more unary bits than a sparse run may.
        if count > MAX_SPARSE || sum > 4 * u64::from(MAX_RUN_UNARY_BITS) {
            return dense;
        }
        let (mut quotients, mut excess) = (0, 0);
        for &number in numbers {
            quotients += number >> order;
            excess += number.saturating_sub(1) >> sparse_order;
        }
        let unary_bits = if excess > 0 { excess + count } else { 0 };
        let sparse_bits = 1 + rank_bits(count) + count * sparse_order + unary_bits;
        let is_sparse = unary_bits <= MAX_RUN_UNARY_BITS
            && sparse_bits + SPARSE_PENALTY < RUN_LEN as u32 * (order + 1) + quotients;
        if is_sparse { Self { class: count, mask, has_unary: excess > 0 } } else { dense }
    }

    #[inline(always)]
    fn put_low(self, sink: &mut Sink<'_>, numbers: &Numbers, sparse_order: u32) {
        match self.class.checked_sub(FIRST_DENSE) {
            Some(0) => {}
            Some(order @ ..8) => put_fields::<8>(sink, numbers, order),
            Some(order @ ..15) => put_fields::<4>(sink, numbers, order),
            Some(order) => put_fields::<1>(sink, numbers, order),
            None if self.class == 0 => {}
            None => {
                let (mut rank, mut lows, mut mask) = (0, 0, self.mask);
                for (chosen, row) in (0..self.class).zip(&BINOMIALS[1..]) {
                    let at = mask.trailing_zeros() as usize % RUN_LEN;
                    rank += row[at];
                    lows |= (!numbers[at] & sparse_order) << chosen;
                    mask &= mask - 1;
                }
                let head_bits = 1 + rank_bits(self.class);
                let head = u64::from(rank) << 1 | u64::from(self.has_unary);
                sink.put_short::<false>(
                    u64::from(lows) << head_bits | head,
                    head_bits + self.class * sparse_order,
                );
            }
        }
    }

    #[inline(always)]
    fn put_unary(self, sink: &mut Sink<'_>, numbers: &Numbers, sparse_order: u32) {
        if let Some(order) = self.class.checked_sub(FIRST_DENSE) {
            // A dense run's quotients add up to at most 56, so eight codes fit in 64 bits.
            for eight in numbers.as_chunks::<8>().0 {
                let bits =
                    eight.iter().rfold(0u64, |bits, number| (bits << 1 | 1) << (number >> order));
                sink.put::<false>(bits, u64::BITS - bits.leading_zeros());
            }
        } else if self.has_unary {
            let (mut bits, mut len, mut mask) = (0u128, 0, self.mask);
            while mask != 0 {
                len += ((numbers[mask.trailing_zeros() as usize] - 1) >> sparse_order) + 1;
                bits |= 1 << (len - 1);
                mask &= mask - 1;
            }
            sink.put::<false>(bits as u64, len.min(64));
            sink.put_short::<false>((bits >> 64) as u64, len.saturating_sub(64));
        }
    }
}

/// Writes the low `width` bits of each number, `JOINED` of them at a time.
#[inline(always)]
fn put_fields<const JOINED: usize>(sink: &mut Sink<'_>, numbers: &Numbers, width: u32) {
    let lows = numbers.map(|number| number & ((1 << width) - 1));
    for part in lows.as_chunks::<JOINED>().0 {
        let bits = part.iter().rfold(0, |bits, &low| bits << width | u64::from(low));
        sink.put_short::<false>(bits, JOINED as u32 * width);
    }
}

#[inline(always)]
fn put_classes(sink: &mut Sink<'_>, group: &[Run]) {
    let classes: Numbers = from_fn(|at| group.get(at).map_or(0, |run| run.class));
    let delta =
        |at: usize| fold(classes[at].wrapping_sub(classes[at.saturating_sub(1)]).cast_signed());
    let deltas: Numbers =
        from_fn(|at| if at < group.len() { delta(at).cast_unsigned() } else { 0 });
    let [class_sum, delta_sum] = [classes, deltas].map(|numbers| numbers.iter().sum::<u32>());
    if class_sum == 0 {
        return sink.put_short::<false>(0, 1);
    }
    let has_deltas = delta_sum + 4 < class_sum;
    let numbers = if has_deltas { &deltas } else { &classes };
    let run = Run::plan(numbers, SIGNED_ORDER);
    sink.put_short::<false>((1 | run.class << 1 | u32::from(has_deltas) << 7).into(), 8);
    if has_deltas {
        sink.put_short::<false>(classes[0].into(), 6);
    }
    run.put_low(sink, numbers, SIGNED_ORDER);
    run.put_unary(sink, numbers, SIGNED_ORDER);
}

/// Writes the first `len` of `numbers`, after clearing the rest of their last run. `sparse_order` is 0 or 1.
pub(super) fn write(
    isa: Isa,
    sink: &mut Sink<'_>,
    numbers: &mut [i32],
    len: usize,
    sparse_order: u32,
) {
    let numbers = &mut numbers[..len.next_multiple_of(RUN_LEN)];
    numbers[len..].fill(0);
    let numbers: &[Numbers] = bytemuck::cast_slice(numbers);
    let mut runs = [Run::default(); 8 * RUN_LEN];
    let runs = &mut runs[..numbers.len()];
    sink.with_isa(
        isa,
        #[inline(always)]
        |sink| {
            for (run, numbers) in runs.iter_mut().zip(numbers) {
                *run = Run::plan(numbers, sparse_order);
            }
            for group in runs.chunks(RUN_LEN) {
                put_classes(sink, group);
            }
            for (run, numbers) in runs.iter().zip(numbers) {
                run.put_low(sink, numbers, sparse_order);
            }
            for (run, numbers) in runs.iter().zip(numbers) {
                run.put_unary(sink, numbers, sparse_order);
            }
        },
    );
}
