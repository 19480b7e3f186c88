//! Choosing a frame's map, step and first fill from a sample of its values.
//!
//! These choices affect the size of the stream, but never its error bound.
//! `kernels/library/adaptive/plan.cuh` makes the same ones, so that every back end writes the same
//! bytes.

use super::Codec;
use super::float::{Float, with_float};
use super::frame::{BLOCK_VALUES, GROUP_VALUES, GROUPS, Map};
use super::real::Real;

/// A sample is *huge* if it is too large to count in steps. With this many, nearly every block
/// would be as wide as the elements, so the frame is stored losslessly instead.
const TOO_MANY_HUGE: usize = 8;
/// With this many changes of sign among the samples, the sign is moved to the lowest bit. Left at
/// the top, a change of sign costs its block about six bits a value. Moving the sign costs every
/// block one bit a value. The samples see about half of the changes.
const MANY_SIGN_CHANGES: usize = 4;
/// A repeated value becomes a fill only if it lies at least this many codes from the other values.
/// Any nearer, the jumps to it and back cost less than its mask would.
const MIN_FILL_GAP: u64 = 256;

/// The choices for one frame.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Plan {
    pub map: Map,
    /// For [`Map::Steps`], the step as a frame stores it. Otherwise it is zero.
    pub scale: u16,
    /// The bit pattern of the first fill. Values that equal it are marked in a mask, and are left
    /// out of the prediction.
    pub fill: Option<u64>,
}

/// The bit patterns of the first and the last value in each group's first block.
struct Samples {
    first: [u64; GROUPS],
    last: [u64; GROUPS],
    /// The declared fill, if it is the first value of some group.
    declared: Option<u64>,
}

impl Plan {
    /// Plans one frame. `pattern(index)` returns the bit pattern of a value, or zero past the end
    /// of a short frame.
    #[inline(always)]
    pub(crate) fn new(codec: Codec, pattern: impl Fn(usize) -> u64) -> Self {
        let mut samples = Samples { first: [0; GROUPS], last: [0; GROUPS], declared: None };
        for group in 0..GROUPS {
            samples.first[group] = pattern(group * GROUP_VALUES);
            samples.last[group] = pattern(group * GROUP_VALUES + BLOCK_VALUES - 1);
        }
        samples.declared = codec.fill.filter(|fill| samples.first.contains(fill));
        samples.plan(codec)
    }
}

impl Samples {
    #[inline(always)]
    fn plan(&self, codec: Codec) -> Plan {
        let in_steps = match codec.limit {
            0.0 => None,
            limit => with_float!(codec.element, F => self.in_steps::<F, _>(limit)),
        };
        in_steps.unwrap_or_else(|| self.exact(codec))
    }

    /// The plan for a lossless frame.
    #[inline(always)]
    fn exact(&self, codec: Codec) -> Plan {
        let sign = 1 << (codec.element.bits() - 1);
        let (kept, extended) = match codec.element.bits() {
            _ if codec.is_float() => (!sign, 0),
            8 | 16 if !codec.extends_sign() => (!0, 0),
            _ => (!0, sign),
        };
        let key = |pattern: u64| (pattern & kept ^ extended).wrapping_sub(extended) as i64;
        let fill = self.declared.or_else(|| self.outlying_repeat(key));
        let changes = self.first.iter().zip(&self.last).filter(|&(&first, &last)| {
            (first ^ last) & sign != 0 && fill != Some(first) && fill != Some(last)
        });
        let sign_low = codec.is_float() && changes.count() >= MANY_SIGN_CHANGES;
        Plan { map: if sign_low { Map::SignLow } else { Map::Pattern }, scale: 0, fill }
    }

    /// The plan for a frame of steps, or `None` if too many samples are huge.
    #[inline(always)]
    fn in_steps<F: Float<Real = R>, R: Real>(&self, limit: f64) -> Option<Plan> {
        let (real, limit) = (|number: u64| R::from_f64(number as f64), R::from_f64(limit));
        // The largest power of two that keeps the bound. With that step, all arithmetic is exact.
        let exact_step =
            R::from_pattern((limit * real(2)).pattern() >> R::MANTISSA_BITS << R::MANTISSA_BITS);
        let reciprocal = real(1) / exact_step;
        let quotient = |pattern: u64| F::number(pattern) * reciprocal;
        let code = |pattern: u64| quotient(pattern).to_code();
        let is_ordinary = |pattern: u64| quotient(pattern).abs() < R::from_f64(F::HUGE);

        let mut huge = self.first.iter().copied().filter(|&pattern| !is_ordinary(pattern));
        // `or_else` would not be inlined, and so would lose the caller's vector instructions.
        let fill = match self.declared.or_else(|| huge.next()) {
            None => self.outlying_repeat(code),
            found => found,
        };
        let is_fill = |pattern: u64| fill.is_some() & (pattern == fill.unwrap_or(0));
        let counts = |pattern: u64| is_ordinary(pattern) & !is_fill(pattern);
        // This loop has no branch, so that the compiler vectorises it.
        let (mut huge_count, mut largest) = (0, 0);
        for &pattern in &self.first {
            huge_count += usize::from(!is_ordinary(pattern) & !is_fill(pattern));
            let magnitude = F::number(pattern).abs().pattern();
            largest = largest.max(magnitude * u64::from(counts(pattern)));
        }
        if huge_count >= TOO_MANY_HUGE {
            // The next huge value may be a second fill, as when data has both NaN and 1e20.
            let mut others = huge.filter(|&pattern| !is_fill(pattern));
            let second_fill = others.next();
            if others.filter(|&pattern| Some(pattern) != second_fill).count() >= TOO_MANY_HUGE {
                return None;
            }
        }

        // If the data already lies on a coarser binary grid, the power of two is kept. The codes
        // then share low zero bits, which any other step would destroy.
        let mut on_grid = true;
        for &pattern in &self.first {
            let (value, code) = (F::number(pattern), code(pattern));
            if counts(pattern) && (code % 2 != 0 || R::from_code(code) * exact_step != value) {
                on_grid = false;
                break;
            }
        }
        let mut scale = exact_step.to_scale();
        if !on_grid || largest == 0 {
            // Make the step as large as the bound allows, less a margin for rounding.
            let least = limit.pattern().max(R::from_f64(F::LEAST_NORMAL).pattern());
            let reach = R::from_scale(R::from_pattern(largest.max(least)).to_scale());
            let room = limit - reach * R::from_f64(F::ROUNDING);
            if room > real(0) {
                scale = scale.max((room * real(2)).to_scale());
            }
        }
        Some(Plan { map: Map::Steps, scale, fill })
    }

    /// Looks for an undeclared fill. The candidate is the first pattern found at both ends of a
    /// sampled block, and it is returned if it lies far from all the other samples. `key` gives the
    /// number by which patterns are compared.
    #[inline(always)]
    fn outlying_repeat(&self, key: impl Fn(u64) -> i64) -> Option<u64> {
        let repeat = (0..GROUPS).find(|&group| self.first[group] == self.last[group])?;
        let (pattern, mut lowest, mut highest) = (self.first[repeat], i64::MAX, i64::MIN);
        let own = key(pattern);
        for &other in &self.first {
            if other != pattern {
                (lowest, highest) = (lowest.min(key(other)), highest.max(key(other)));
            }
            // Most repeated values lie among the others, and a few samples are enough to show that.
            if (lowest..=highest).contains(&own) {
                return None;
            }
        }
        if lowest > highest {
            return None;
        }
        let gap = own.abs_diff(own.clamp(lowest, highest));
        (gap >= MIN_FILL_GAP && gap / 2 > highest.abs_diff(lowest)).then_some(pattern)
    }
}
