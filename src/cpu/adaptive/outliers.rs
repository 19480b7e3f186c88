//! Marking the values that have a code within the bound, and are kept exactly all the same: the
//! declared fill, and outliers that may be an undeclared one.
//!
//! Each search takes codes whose holes have been bridged, so that every code is some value's own.

use super::code::{Code, Frame};
use super::mask::Mask;
use crate::cpu::isa::Isa;
use crate::layout::adaptive::Codec;
use crate::layout::adaptive::outliers::{Ends, MAX_ORDINARY_JUMP, MAX_OUTLIERS};
use crate::layout::adaptive::real::Real;

/// A sample keeps the lowest and the highest code at this many places in each of `PARTS` parts.
const PLACES: usize = 8;
const PARTS: usize = 4;

/// A frame's lowest and highest code, and a sample of its codes that includes both.
pub(super) struct Survey<C> {
    sample: [[[C; PLACES]; PARTS]; 2],
    lowest: C,
    highest: C,
}

impl<C: Code> Survey<C> {
    pub(super) fn of(isa: Isa, codes: &Frame<C>) -> Self {
        if let Some((avx2, narrow)) = isa.with_32_bits(codes) {
            let (sample, [lowest, highest]) = avx2.extremes(narrow);
            let [lowest, highest] = [lowest, highest].map(|code| C::of(code as u64));
            return Self { sample: bytemuck::cast(sample), lowest, highest };
        }
        isa.run(
            #[inline(always)]
            || {
                let [mut lows, mut highs] = [[[codes[0]; PLACES]; PARTS]; 2];
                let parts = codes.chunks_exact(codes.len() / PARTS);
                for ((lows, highs), part) in lows.iter_mut().zip(&mut highs).zip(parts) {
                    let blocks = part.as_chunks::<PLACES>().0;
                    (*lows, *highs) = (blocks[0], blocks[0]);
                    for block in blocks {
                        *lows = std::array::from_fn(|place| lows[place].min(block[place]));
                        *highs = std::array::from_fn(|place| highs[place].max(block[place]));
                    }
                }
                let lowest = lows.as_flattened().iter().copied().fold(codes[0], C::min);
                let highest = highs.as_flattened().iter().copied().fold(codes[0], C::max);
                Self { sample: [lows, highs], lowest, highest }
            },
        )
    }

    /// Marks the codes that come back within the bound of the declared fill.
    pub(super) fn near_declared_fill(
        &self,
        codec: Codec,
        scale: u16,
        codes: &Frame<C>,
    ) -> Option<Mask> {
        let (fill, limit) = (C::Real::from_pattern(codec.fill?), C::Real::from_f64(codec.limit));
        let rebuilt = |code: C| C::Real::from_code(code.into()) * C::Real::from_scale(scale);
        let is_in_reach =
            rebuilt(self.lowest) - fill <= limit && fill - rebuilt(self.highest) <= limit;
        is_in_reach.then(|| Mask::marking(codes, |code| (rebuilt(code) - fill).abs() <= limit))
    }

    /// Marks each outlier whose code no other value shares. `coded` marks the values with a code.
    pub(super) fn outliers(
        &self,
        isa: Isa,
        scale: u16,
        patterns: &Frame<C>,
        codes: &Frame<C>,
        coded: &Mask,
    ) -> Option<Mask> {
        let if_one_value = |marks: Mask| {
            let first = patterns[marks.first_marked()?];
            (marks & !Mask::equal(isa, patterns, first)).is_empty().then_some(marks)
        };
        let (lowest, highest): (i64, i64) = (self.lowest.into(), self.highest.into());
        if lowest == highest {
            // A frame with one code may be nothing but a fill.
            let rebuilt = C::Real::from_code(lowest) * C::Real::from_scale(scale);
            let is_exact_already = patterns[coded.first_marked()?].pattern() == rebuilt.pattern();
            return if is_exact_already { None } else { if_one_value(*coded) };
        }
        if lowest.abs_diff(highest) <= MAX_ORDINARY_JUMP {
            return None;
        }
        self.ends(isa, self.sample.as_flattened().as_flattened()).outliers().next()?;
        let owners = |code: i64| Mask::equal(isa, codes, C::of(code as u64)) & *coded;
        let ends = self.ends(isa, codes);
        ends.outliers().filter_map(|code| if_one_value(owners(code))).reduce(|all, one| all | one)
    }

    /// `codes` include the frame's lowest and highest.
    fn ends(&self, isa: Isa, codes: &[C]) -> Ends {
        isa.run(
            #[inline(always)]
            || {
                let (mut low, mut high) = (self.lowest, self.highest);
                let mut ends = Ends { lowest: [low.into(); _], highest: [high.into(); _] };
                for rank in 1..=MAX_OUTLIERS {
                    // Distances wrap, so a code that is not further in counts as the furthest.
                    let (above, below) = (low.plus(C::of(1)), high.minus(C::of(1)));
                    let (mut rise, mut fall) = (C::of(!0), C::of(!0));
                    for &code in codes {
                        rise = rise.unsigned_min(code.minus(above));
                        fall = fall.unsigned_min(below.minus(code));
                    }
                    (low, high) = (low.max(above.plus(rise)), high.min(below.minus(fall)));
                    (ends.lowest[rank], ends.highest[rank]) = (low.into(), high.into());
                }
                ends
            },
        )
    }
}
