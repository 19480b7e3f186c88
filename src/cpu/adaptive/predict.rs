//! Choosing a frame's predictor, and turning codes into residuals and back.

use std::array::from_fn;

use super::code::{Code, Frame, class_of};
use crate::cpu::shared::simd::isa::Isa;
use crate::layout::adaptive::frame::{BLOCK_VALUES, FRAME_VALUES, GROUP_VALUES, GROUPS, Predictor};

/// A predictor and its starting state.
#[derive(Clone, Copy)]
pub(super) struct Prediction {
    pub predictor: Predictor,
    /// The frame's `seed` and `slope`: the code and the difference that precede the first value.
    /// Only second delta uses the slope.
    pub seeds: [i64; 2],
}

/// For each predictor, the sum of the sampled blocks' widths.
struct Costs<C> {
    constant: u32,
    delta: u32,
    second_delta: u32,
    /// The constant predictor's seed, minus the first code.
    centre: C,
}

impl Prediction {
    /// Chooses the predictor that gives the sampled blocks the fewest bits.
    pub(super) fn choose<C: Code>(isa: Isa, codes: &Frame<C>) -> Self {
        let costs = match isa.with_32_bits(codes) {
            Some((avx2, codes)) => {
                let ([constant, delta, second_delta], centre) = avx2.sample(codes);
                Costs { constant, delta, second_delta, centre: C::of(centre as u64) }
            }
            None => isa.run(
                #[inline(always)]
                || sample(codes),
            ),
        };
        let (slope, zero) = (codes[1].minus(codes[0]), C::default());
        let (predictor, seeds) = if costs.second_delta < costs.delta.min(costs.constant) {
            (Predictor::SecondDelta, [codes[0].minus(slope), slope])
        } else if costs.constant < costs.delta {
            (Predictor::Constant, [codes[0].plus(costs.centre), zero])
        } else {
            (Predictor::Delta, [codes[0], zero])
        };
        Self { predictor, seeds: seeds.map(C::into) }
    }

    /// Sets each residual to its code minus the prediction.
    pub(super) fn subtract<C: Code>(self, isa: Isa, codes: &Frame<C>, residuals: &mut Frame<C>) {
        let [seed, slope] = self.seeds.map(|seed| C::of(seed as u64));
        let earlier = [seed.minus(slope), seed];
        match self.predictor {
            Predictor::Constant => {
                map_triples(isa, earlier, codes, residuals, move |_, _, code| code.minus(seed))
            }
            Predictor::Delta => {
                map_triples(isa, earlier, codes, residuals, |_, last, code| code.minus(last))
            }
            Predictor::SecondDelta => {
                map_triples(isa, earlier, codes, residuals, |before, last, code| {
                    code.minus(last).minus(last.minus(before))
                })
            }
        }
    }

    /// Undoes [`subtract`](Self::subtract), replacing the residuals with their codes.
    pub(super) fn add<C: Code>(self, isa: Isa, residuals: &mut Frame<C>) {
        let [seed, slope] = self.seeds.map(|seed| C::of(seed as u64));
        match self.predictor {
            Predictor::Constant => isa.run(
                #[inline(always)]
                move || residuals.iter_mut().for_each(|code| *code = code.plus(seed)),
            ),
            Predictor::Delta => accumulate(isa, seed, residuals),
            Predictor::SecondDelta => {
                accumulate(isa, slope, residuals);
                accumulate(isa, seed, residuals);
            }
        }
    }

    /// The fewest bytes that hold each seed in two's complement.
    pub(super) fn seed_bytes(self) -> u32 {
        let [first, second] = self.seeds.map(|seed| seed ^ seed << 1);
        (i64::BITS - (first | second).leading_zeros()).div_ceil(8)
    }
}

/// Estimates each predictor's cost from one block of each group.
#[inline(always)]
fn sample<C: Code>(codes: &Frame<C>) -> Costs<C> {
    let (mut delta, mut second_delta, mut midpoints) = (0, 0, 0);
    let mut extremes = [[C::default(); 2]; GROUPS];
    for (ends, group) in extremes.iter_mut().zip(codes.as_chunks::<GROUP_VALUES>().0) {
        let at = |back: usize| Predictor::SAMPLED_BLOCK * BLOCK_VALUES - back;
        let deltas = |back| from_fn(|i| group[at(back) + i].minus(group[at(back + 1) + i]));
        let [deltas, earlier]: [[C; BLOCK_VALUES]; 2] = [deltas(0), deltas(1)];
        delta += class_of(&deltas).width();
        second_delta +=
            class_of::<C, BLOCK_VALUES>(&from_fn(|i| deltas[i].minus(earlier[i]))).width();
        let offsets: [C; BLOCK_VALUES] = from_fn(|i| group[at(0) + i].minus(codes[0]));
        let include = |[low, high]: [C; 2], offset| [low.min(offset), high.max(offset)];
        *ends = offsets.into_iter().fold([offsets[0]; 2], include);
        midpoints += (i128::from(ends[0].into()) + i128::from(ends[1].into()) + 1) >> 1;
    }
    let centre = C::of(((midpoints + GROUPS as i128 / 2) >> GROUPS.ilog2()) as u64);
    let width = |ends: &[C; 2]| class_of(&ends.map(|end| end.minus(centre))).width();
    Costs { constant: extremes.iter().map(width).sum(), delta, second_delta, centre }
}

/// Sets each residual to `residual(codes[i - 2], codes[i - 1], codes[i])`. `earlier` stands in for
/// the two codes before the first.
#[inline(always)]
fn map_triples<C: Code>(
    isa: Isa,
    earlier: [C; 2],
    codes: &Frame<C>,
    residuals: &mut Frame<C>,
    residual: impl Fn(C, C, C) -> C,
) {
    isa.run(
        #[inline(always)]
        move || {
            // The whole first block is done apart, so that the main loop's vectors are aligned.
            let (residual, [mut before, mut last]) = (residual, earlier);
            for index in 0..BLOCK_VALUES {
                residuals[index] = residual(before, last, codes[index]);
                (before, last) = (last, codes[index]);
            }
            for index in BLOCK_VALUES..FRAME_VALUES {
                residuals[index] = residual(codes[index - 2], codes[index - 1], codes[index]);
            }
        },
    );
}

/// Replaces the numbers with their inclusive prefix sums, counted from `sum`.
fn accumulate<C: Code>(isa: Isa, mut sum: C, numbers: &mut Frame<C>) {
    if let (Some(avx2), Ok(numbers)) = (isa.avx2(), bytemuck::try_cast_mut(numbers)) {
        return avx2.accumulate(sum.into() as i32, numbers);
    }
    for number in numbers {
        sum = sum.plus(*number);
        *number = sum;
    }
}
