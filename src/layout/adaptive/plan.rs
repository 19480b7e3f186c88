//! The choices that an encoder makes from a few of a frame's values, before it looks at the rest.
//!
//! They change the size, and never what the stream guarantees. `kernels/adaptive/plan.cuh` makes the
//! same ones, so that every back end writes the same bytes.

use super::Codec;
use super::frame::{BLOCK_VALUES, GROUP_VALUES, GROUPS, Map};
use super::real::Real;
use crate::ElementType;

/// With this many samples too large for their step, nearly every block would be as wide as the
/// elements.
const TOO_MANY_HUGE: usize = 8;
/// A change of sign costs a block of patterns about six bits a value, and moving the sign costs
/// every block one. The samples see about half of the changes.
const MANY_SIGN_CHANGES: usize = 4;
/// Nearer than this many codes, the edges of a repeated value cost less than its mask.
const MIN_FILL_GAP: u64 = 256;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Plan {
    pub map: Map,
    /// For [`Map::Steps`], the step.
    pub scale: u16,
    /// A pattern to leave out of the prediction, and to mark in a mask.
    pub fill: Option<u64>,
}

/// The patterns at the two ends of each group's first block.
struct Samples {
    first: [u64; GROUPS],
    last: [u64; GROUPS],
}

impl Plan {
    /// `pattern(index)` is zero past the end of a short frame.
    #[inline(always)]
    pub(crate) fn new(codec: Codec, pattern: impl Fn(usize) -> u64) -> Self {
        let mut samples = Samples { first: [0; GROUPS], last: [0; GROUPS] };
        for group in 0..GROUPS {
            samples.first[group] = pattern(group * GROUP_VALUES);
            samples.last[group] = pattern(group * GROUP_VALUES + BLOCK_VALUES - 1);
        }
        samples.plan(codec)
    }
}

impl Samples {
    #[inline(always)]
    fn plan(&self, codec: Codec) -> Plan {
        let in_steps = match codec.element {
            _ if codec.limit == 0.0 => None,
            ElementType::F32 => self.in_steps(f32::from_f64(codec.limit)),
            _ => self.in_steps(codec.limit),
        };
        in_steps.unwrap_or_else(|| self.exact(codec))
    }

    #[inline(always)]
    fn exact(&self, codec: Codec) -> Plan {
        let sign = 1 << (codec.element.bits() - 1);
        let (kept, extended) = match codec.element.bits() {
            _ if codec.is_float() => (!sign, 0),
            8 | 16 if !codec.extends_sign() => (!0, 0),
            _ => (!0, sign),
        };
        let keys =
            self.first.map(|pattern| (pattern & kept ^ extended).wrapping_sub(extended) as i64);
        let fill = self.outlying_repeat(&keys);
        let changes = self.first.iter().zip(&self.last).filter(|&(&first, &last)| {
            (first ^ last) & sign != 0 && fill != Some(first) && fill != Some(last)
        });
        let sign_low = codec.is_float() && changes.count() >= MANY_SIGN_CHANGES;
        Plan { map: if sign_low { Map::SignLow } else { Map::Pattern }, scale: 0, fill }
    }

    #[inline(always)]
    fn in_steps<R: Real>(&self, limit: R) -> Option<Plan> {
        let real = |number: u64| R::from_f64(number as f64);
        // The longest power of two that keeps the bound. With it, all arithmetic is exact.
        let exact_step =
            R::from_pattern((limit * real(2)).pattern() >> R::MANTISSA_BITS << R::MANTISSA_BITS);
        let reciprocal = real(1) / exact_step;
        // A loop, unlike `map`, is sure to be compiled for the caller's instruction set.
        let (mut ordinary, mut codes) = ([false; GROUPS], [0; GROUPS]);
        for group in 0..GROUPS {
            let quotient = R::from_pattern(self.first[group]) * reciprocal;
            ordinary[group] = quotient.abs() < real(2 << R::MANTISSA_BITS);
            codes[group] = quotient.to_code();
        }

        let mut huge = (0..GROUPS).filter(|&group| !ordinary[group]).map(|group| self.first[group]);
        let fill = match huge.next() {
            None => self.outlying_repeat(&codes),
            first_huge => first_huge,
        };
        if huge.filter(|&pattern| fill != Some(pattern)).count() >= TOO_MANY_HUGE {
            return None;
        }

        // Data that already lies on a coarser binary grid would lose its shared zero bits to any
        // other step.
        let (mut on_grid, mut largest) = (true, 0);
        for group in (0..GROUPS).filter(|&group| ordinary[group] && fill != Some(self.first[group]))
        {
            let value = R::from_pattern(self.first[group]);
            on_grid &= codes[group] % 2 == 0 && R::from_code(codes[group]) * exact_step == value;
            largest = largest.max(value.abs().pattern());
        }
        let mut scale = exact_step.to_scale();
        if !on_grid || largest == 0 {
            // Three roundings can each move a value by half a unit in its last place.
            let reach = R::from_scale(R::from_pattern(largest.max(limit.pattern())).to_scale());
            let room = limit - reach * (real(2) / real(1 << R::MANTISSA_BITS));
            if room > real(0) {
                scale = scale.max((room * real(2)).to_scale());
            }
        }
        Some(Plan { map: Map::Steps, scale, fill })
    }

    /// The first pattern that a block repeats, if its key lies far outside those of the others.
    #[inline(always)]
    fn outlying_repeat(&self, keys: &[i64; GROUPS]) -> Option<u64> {
        let repeat = (0..GROUPS).find(|&group| self.first[group] == self.last[group])?;
        let (pattern, key) = (self.first[repeat], keys[repeat]);
        let (mut lowest, mut highest) = (i64::MAX, i64::MIN);
        for (&other, &key) in self.first.iter().zip(keys) {
            lowest = lowest.min(if other == pattern { i64::MAX } else { key });
            highest = highest.max(if other == pattern { i64::MIN } else { key });
        }
        if lowest > highest {
            return None;
        }
        let gap = key.abs_diff(key.clamp(lowest, highest));
        (gap >= MIN_FILL_GAP && gap / 2 > highest.abs_diff(lowest)).then_some(pattern)
    }
}
