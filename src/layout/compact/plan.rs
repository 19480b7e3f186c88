//! Choosing which of a tile's values get codes, and what those codes stand for.
//!
//! These choices affect the size of the stream, but never its error bound.
//! `kernels/library/compact/plan.cuh` makes the same ones, so that every back end writes the same bytes.

use std::ops::RangeInclusive;

use super::tile::{FRACTION_BITS, MAX_CELL_BITS, Map, pattern_of};
use crate::layout::adaptive::Codec;
use crate::layout::adaptive::float::Float;
use crate::layout::adaptive::outliers::Ends;
use crate::layout::adaptive::real::Real;

/// The values that are sampled for the plan. Sample `i` of a tile of `n` is value `i * n / 32`.
pub(crate) const SAMPLES: usize = 32;
const TOO_MANY_HUGE: usize = 8;
/// A tile is interpolated only if its range is under this many steps, so its residuals have 16 bits.
pub(crate) const MAX_INTERPOLATED_STEPS: i32 = 1 << 14;

/// Returns the keys of the values that get codes, which leaves out the outliers. `ends` are those of the
/// finite values other than the declared fill. If they are all the same, none gets a code.
///
/// An outlier is as in an adaptive frame, but is judged by its value. So here too, if a sample that has
/// both extremes shows no outliers, there are none.
pub(crate) fn coded_keys<F: Float>(codec: Codec, ends: &Ends) -> Option<RangeInclusive<i64>> {
    let value = |key: i64| -> f64 { F::number(pattern_of(key, codec.element.bits())).into() };
    let bulk = value(ends.highest[3]) - value(ends.lowest[3]);
    let longest_jump = (2.0 * bulk).max(32.0 * codec.limit);
    let [low, high] = [ends.lowest, ends.highest].map(|keys| {
        let is_gap = |pair: &[i64]| (value(pair[0]) - value(pair[1])).abs() > longest_jump;
        keys[keys.windows(2).rposition(is_gap).map_or(0, |gap| gap + 1)]
    });
    (ends.lowest[0] != ends.highest[0] && low <= high).then_some(low..=high)
}

/// What a tile's codes stand for, before any zero bits that they share are dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Grid {
    /// Each code is a key, so nothing is lost.
    Keys,
    /// The step is a power of two, so nothing is rounded but the quotient.
    Exact(u16),
    Coarse(u16),
    /// The scale is that of a fraction of the step. The codes are rounded to whole steps later, either
    /// at once or from each one's prediction.
    Fine(u16),
}

impl Grid {
    /// `keys` are those of the values that get codes, and `samples` are the keys of the samples.
    pub(crate) fn choose<F: Float<Real = R>, R: Real>(
        codec: Codec,
        keys: &RangeInclusive<i64>,
        samples: [i64; SAMPLES],
    ) -> Self {
        if codec.limit == 0.0 {
            return Self::Keys;
        }
        let (real, limit) = (R::from_f64, R::from_f64(codec.limit));
        let value = |key: i64| F::number(pattern_of(key, codec.element.bits()));
        let (low, high) = (value(*keys.start()), value(*keys.end()));
        let samples = || samples.into_iter().filter(|key| keys.contains(key)).map(value);
        let exact =
            R::from_pattern((limit * real(2.0)).pattern() >> R::MANTISSA_BITS << R::MANTISSA_BITS);
        let reciprocal = real(1.0) / exact;
        if samples().filter(|&sample| (sample * reciprocal).abs() >= real(F::HUGE)).count()
            >= TOO_MANY_HUGE
        {
            return Self::Keys;
        }

        // The step leaves a margin for the roundings of the arithmetic, and for that to a fine code.
        let sizes = [low.abs(), high.abs(), limit, real(F::LEAST_NORMAL)].map(R::pattern);
        let room = limit - R::from_pattern(sizes.into_iter().fold(0, u64::max)) * real(F::ROUNDING);
        let scale = (room * real(2.0 - 1.0 / 128.0)).to_scale();
        let step = R::from_scale(scale);
        // Data that lies on a coarser binary grid keeps it, since its codes then share zero bits.
        let is_on_grid = |value: R| {
            let code = (value * reciprocal).to_code();
            code % 2 == 0 && R::from_code(code) * exact == value
        };
        if room <= real(0.0)
            || step < exact * real(0.875)
            || samples().chain([low, high]).all(is_on_grid)
        {
            return Self::Exact(exact.to_scale());
        }
        let unit = step * real(1.0 / f64::from(1 << FRACTION_BITS));
        let is_narrow = (high - low) * real(1.0 / f64::from(MAX_INTERPOLATED_STEPS - 2)) < step;
        if is_narrow && unit.is_normal() {
            Self::Fine(unit.to_scale())
        } else {
            Self::Coarse(scale)
        }
    }

    pub(crate) fn map(self) -> Map {
        if self == Self::Keys { Map::Keys } else { Map::Steps }
    }

    /// Whether it is worth looking for low zero bits that all the codes share.
    pub(crate) fn may_share_zeros(self) -> bool {
        matches!(self, Self::Keys | Self::Exact(_))
    }

    pub(crate) fn is_fine(self) -> bool {
        matches!(self, Self::Fine(_))
    }

    /// The scale of the codes once `shift` low bits are dropped from them.
    pub(crate) fn scale<R: Real>(self, shift: u32) -> u16 {
        match self {
            Self::Keys => shift as u16,
            Self::Exact(scale) | Self::Coarse(scale) | Self::Fine(scale) => {
                R::widened(scale, shift)
            }
        }
    }
}

/// Relates codes to *cells*, which are the 32-bit numbers that are predicted. A code is
/// `(origin + (cell << raw_bits) + raw) << shift`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cells {
    pub shift: u32,
    pub origin: i64,
    pub raw_bits: u32,
    /// The cells of the lowest code, of the highest, and of the code between them that is nearest to zero.
    pub lowest: i32,
    pub highest: i32,
    pub nearest_to_zero: i32,
}

impl Cells {
    /// `ends` are the lowest and the highest code, and `shift` counts the zero bits that all share.
    pub(crate) fn new(codec: Codec, grid: Grid, ends: [i64; 2], shift: u32) -> Self {
        let [lowest, highest] = ends.map(|code| code >> shift);
        let origin = if grid.is_fine() { lowest >> FRACTION_BITS << FRACTION_BITS } else { lowest };
        let range_bits = u64::BITS - highest.abs_diff(origin).leading_zeros();
        let raw_bits =
            if codec.code_bits() == 64 { range_bits.saturating_sub(MAX_CELL_BITS) } else { 0 };
        let [lowest, highest, nearest_to_zero] = [lowest, highest, 0.clamp(lowest, highest)]
            .map(|code| (code.abs_diff(origin) >> raw_bits) as i32);
        Self { shift, origin, raw_bits, lowest, highest, nearest_to_zero }
    }
}
