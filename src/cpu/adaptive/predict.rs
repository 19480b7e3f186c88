//! Codes to residuals, and back.

use std::array::from_fn;

use super::code::Code;
use super::convert::Frame;
use crate::layout::adaptive::frame::{BLOCK_VALUES, FRAME_VALUES, GROUP_VALUES, GROUPS, Predictor};

/// A predictor, the code before the first, and the difference before the first.
#[derive(Clone, Copy)]
pub(super) struct Prediction<C> {
    pub predictor: Predictor,
    pub seeds: [C; 2],
}

impl<C: Code> Prediction<C> {
    /// The one that gives the sampled blocks the fewest bits.
    pub(super) fn choose(codes: &Frame<C>) -> Self {
        let (mut delta_cost, mut second_cost) = (0, 0);
        let extremes: [[C; 2]; GROUPS] = from_fn(|group| {
            let first = group * GROUP_VALUES + Predictor::SAMPLED_BLOCK * BLOCK_VALUES;
            let deltas: [C; BLOCK_VALUES + 1] =
                from_fn(|i| codes[first + i - 1].minus(codes[first + i - 2]));
            let seconds: [C; BLOCK_VALUES] = from_fn(|i| deltas[i + 1].minus(deltas[i]));
            delta_cost += C::class_of(&deltas[1..]).width();
            second_cost += C::class_of(&seconds).width();
            let offsets: [C; BLOCK_VALUES] = from_fn(|i| codes[first + i].minus(codes[0]));
            [Ord::min, Ord::max].map(|extreme| offsets.into_iter().fold(offsets[0], extreme))
        });
        let midpoint =
            |ends: &[C; 2]| (ends.iter().map(|&end| i128::from(end.into())).sum::<i128>() + 1) >> 1;
        let midpoints: i128 = extremes.iter().map(midpoint).sum();
        let centre = C::of(((midpoints + GROUPS as i128 / 2) >> GROUPS.ilog2()) as u64);
        let width = |ends: &[C; 2]| C::class_of(&ends.map(|end| end.minus(centre))).width();
        let constant_cost = extremes.iter().map(width).sum();

        let (slope, zero) = (codes[1].minus(codes[0]), C::default());
        let (predictor, seeds) = if second_cost < delta_cost.min(constant_cost) {
            (Predictor::SecondDelta, [codes[0].minus(slope), slope])
        } else if constant_cost < delta_cost {
            (Predictor::Constant, [codes[0].plus(centre), zero])
        } else {
            (Predictor::Delta, [codes[0], zero])
        };
        Self { predictor, seeds }
    }

    /// Replaces codes with residuals.
    pub(super) fn subtract(self, codes: &mut Frame<C>) {
        let mut differences = |before: C| {
            for index in (1..FRAME_VALUES).rev() {
                codes[index] = codes[index].minus(codes[index - 1]);
            }
            codes[0] = codes[0].minus(before);
        };
        match self.predictor {
            Predictor::Constant => {
                codes.iter_mut().for_each(|code| *code = code.minus(self.seeds[0]))
            }
            Predictor::Delta => differences(self.seeds[0]),
            Predictor::SecondDelta => self.seeds.into_iter().for_each(differences),
        }
    }

    /// Replaces residuals with codes.
    pub(super) fn add(self, residuals: &mut Frame<C>) {
        let mut sums = |mut sum: C| {
            for residual in residuals.iter_mut() {
                sum = sum.plus(*residual);
                *residual = sum;
            }
        };
        match self.predictor {
            Predictor::Constant => {
                residuals.iter_mut().for_each(|code| *code = code.plus(self.seeds[0]))
            }
            Predictor::Delta => sums(self.seeds[0]),
            Predictor::SecondDelta => self.seeds.into_iter().rev().for_each(sums),
        }
    }

    /// The fewest bytes that hold each seed in two's complement.
    pub(super) fn seed_bytes(self) -> u32 {
        let [first, second] = self.seeds.map(|seed| (seed ^ seed << 1).pattern());
        (u64::BITS - (first | second).leading_zeros()).div_ceil(8)
    }
}
