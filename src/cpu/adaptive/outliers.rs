//! Finding the values that must be kept exactly even though their codes meet the error bound. They
//! are those near the declared fill, and outliers, which may be an undeclared fill.
//!
//! The codes' holes must already be bridged, so that every code belongs to some value.

use std::array::from_fn;

use half::{bf16, f16};

use super::code::{Code, Frame};
use super::mask::Mask;
use crate::ElementType;
use crate::cpu::shared::simd::isa::Isa;
use crate::layout::adaptive::Codec;
use crate::layout::adaptive::float::Float;
use crate::layout::adaptive::frame::FRAME_VALUES;
use crate::layout::adaptive::outliers::{Ends, MAX_ORDINARY_JUMP, MAX_OUTLIERS};
use crate::layout::adaptive::real::Real;

/// A sample divides the frame into `PARTS` parts, and keeps `PLACES` low codes and `PLACES` high
/// codes from each. With AVX2 they are the extremes of each lane.
const PLACES: usize = 8;
const PARTS: usize = 4;
const SAMPLE_LEN: usize = 2 * PARTS * PLACES;
type Sample<C> = [C; SAMPLE_LEN];

/// A frame's lowest and highest code, and a sample of its codes that includes both.
pub(super) struct Survey<C> {
    sample: Sample<C>,
    lowest: C,
    highest: C,
}

impl<C: Code> Survey<C> {
    pub(super) fn of(isa: Isa, codes: &Frame<C>) -> Self {
        if let Some((avx2, narrow)) = isa.with_32_bits(codes) {
            return Self::of_sample(isa, bytemuck::cast(avx2.extremes(narrow)));
        }
        let sample = isa.run(
            #[inline(always)]
            || {
                let (mut sample, parts) = ([codes[0]; _], codes.chunks_exact(codes.len() / PARTS));
                let (lows, highs) = sample.split_at_mut(PARTS * PLACES);
                for ((lows, highs), part) in
                    lows.chunks_mut(PLACES).zip(highs.chunks_mut(PLACES)).zip(parts)
                {
                    // The sample needs only each part's extremes, and any codes will do for the
                    // rest. This way is fast even without vectors.
                    let include = |(low, high): (C, C), &code: &C| (low.min(code), high.max(code));
                    let (low, high) = part.iter().fold((part[0], part[0]), include);
                    lows.copy_from_slice(&part[..PLACES]);
                    highs.copy_from_slice(&part[part.len() - PLACES..]);
                    (lows[0], highs[0]) = (low, high);
                }
                sample
            },
        );
        Self::of_sample(isa, sample)
    }

    /// Makes a survey from a sample. The sample's first half must contain the frame's lowest code,
    /// and its second half the highest.
    #[inline(always)]
    pub(super) fn of_sample(isa: Isa, sample: Sample<C>) -> Self {
        let (lows, highs) = sample.split_at(sample.len() / 2);
        let (lowest, highest) = isa.run(
            #[inline(always)]
            || {
                let lowest = lows.iter().copied().fold(lows[0], C::min);
                (lowest, highs.iter().copied().fold(lowest, C::max))
            },
        );
        Self { sample, lowest, highest }
    }

    /// A quick test that is true only if no code is an outlier or lies near the declared fill. The
    /// codes are `origin` plus the `numbers` that were surveyed. The answer still holds after their
    /// shared low zero bits are dropped.
    pub(super) fn is_ordinary<W: Code>(
        &self,
        isa: Isa,
        codec: Codec,
        scale: u16,
        origin: W,
        numbers: &Frame<C>,
    ) -> bool {
        !self.reaches_fill(codec, scale, origin) && !self.may_have_outliers(isa, numbers)
    }

    /// Whether some code may decode to a value within the error bound of the declared fill. The
    /// codes are `origin` plus the numbers that were surveyed.
    pub(super) fn reaches_fill<W: Code>(&self, codec: Codec, scale: u16, origin: W) -> bool {
        let Some(fill) = codec.fill.map(|fill| number::<W>(codec, fill)) else { return false };
        let [lowest, highest] =
            [self.lowest, self.highest].map(|end| origin.plus(W::of(end.into() as u64)));
        let limit = W::Real::from_f64(codec.limit);
        rebuilt(codec, lowest, scale) - fill <= limit
            && fill - rebuilt(codec, highest, scale) <= limit
    }

    /// A quick test that reads only a small part of `codes`. If it returns `false`, as it does for
    /// most frames, there are no outliers.
    pub(super) fn may_have_outliers(&self, isa: Isa, codes: &Frame<C>) -> bool {
        let span = self.lowest.into().abs_diff(self.highest.into());
        if span <= MAX_ORDINARY_JUMP {
            return span == 0;
        }
        if self.is_evenly_spread(isa, span) {
            return false;
        }
        let shows_outliers = |sample: &[C]| self.ends(isa, sample).outliers().next().is_some();
        shows_outliers(&self.sample) && {
            let spaced = from_fn(|place| codes[place * (FRAME_VALUES / SAMPLE_LEN)]);
            shows_outliers([self.sample, spaced].as_flattened())
        }
    }

    /// Whether the sample covers its `span` too evenly for any jump to be a gap.
    ///
    /// The span is cut into 17 to 32 buckets of equal width. If `filled` of them hold a sample, the
    /// bulk is wider than `filled - 8` buckets, and any jump is shorter than the empty ones plus two.
    #[inline(always)]
    fn is_evenly_spread(&self, isa: Isa, span: u64) -> bool {
        let shift = span.ilog2() - 4;
        let filled = isa.run(
            #[inline(always)]
            || {
                let bucket = |&code: &C| (code.minus(self.lowest) >> shift).pattern() as u32 % 32;
                self.sample.iter().fold(0u32, |all, code| all | 1 << bucket(code)).count_ones()
            },
        );
        let empty = (span >> shift) as u32 + 1 - filled;
        empty + 2 + 2 * 8 <= 2 * filled
    }

    /// Marks the outliers, except where different values share an outlier's code. Returns `None` if
    /// that leaves none. `coded` marks the values that have a code.
    pub(super) fn outliers(
        &self,
        isa: Isa,
        codec: Codec,
        scale: u16,
        patterns: &Frame<C>,
        codes: &Frame<C>,
        coded: &Mask,
    ) -> Option<Mask> {
        let if_one_value = |marks: Mask| {
            let first = patterns[marks.first_marked()?];
            (marks & !Mask::equal(isa, patterns, first)).is_empty().then_some(marks)
        };
        if self.lowest == self.highest {
            // If all the codes are equal, their value may be a fill, so it is kept exactly too.
            let first = patterns[coded.first_marked()?];
            let is_exact_already = first.pattern() == decoded(codec, self.lowest, scale);
            return if is_exact_already { None } else { if_one_value(*coded) };
        }
        let owners = |code: i64| Mask::equal(isa, codes, C::of(code as u64)) & *coded;
        let ends = self.ends(isa, codes);
        ends.outliers().filter_map(|code| if_one_value(owners(code))).reduce(|all, one| all | one)
    }

    /// Finds the few lowest and highest distinct values in `codes`, which must include the frame's
    /// lowest and highest.
    fn ends(&self, isa: Isa, codes: &[C]) -> Ends {
        let (mut low, mut high) = (self.lowest, self.highest);
        let mut ends = Ends { lowest: [low.into(); _], highest: [high.into(); _] };
        for rank in 1..=MAX_OUTLIERS {
            // Find the next code inward at each end. The distances are unsigned and wrap, so codes
            // that were already found look the furthest away.
            let (above, below) = (low.plus(C::of(1)), high.minus(C::of(1)));
            let [rise, fall] = least_distances(isa, codes, above, below);
            (low, high) = (low.max(above.plus(rise)), high.min(below.minus(fall)));
            (ends.lowest[rank], ends.highest[rank]) = (low.into(), high.into());
        }
        ends
    }
}

/// Marks the codes that decode to a value within the error bound of the declared fill.
pub(super) fn near_declared_fill<C: Code>(codec: Codec, scale: u16, codes: &Frame<C>) -> Mask {
    let limit = C::Real::from_f64(codec.limit);
    codec.fill.map(|fill| number::<C>(codec, fill)).map_or(Mask::NONE, |fill| {
        Mask::marking(codes, |code| (rebuilt(codec, code, scale) - fill).abs() <= limit)
    })
}

/// The pattern of the element that a count of steps decodes to.
#[inline(always)]
fn decoded<C: Code>(codec: Codec, code: C, scale: u16) -> u64 {
    let product = (C::Real::from_code(code.into()) * C::Real::from_scale(scale)).pattern();
    match codec.element {
        ElementType::F16 if C::BITS == 32 => <f16 as Float>::nearest(f32::from_pattern(product)),
        ElementType::Bf16 if C::BITS == 32 => <bf16 as Float>::nearest(f32::from_pattern(product)),
        _ => product,
    }
}

/// The value of an element.
#[inline(always)]
fn number<C: Code>(codec: Codec, pattern: u64) -> C::Real {
    C::Real::from_pattern(match codec.element {
        ElementType::F16 if C::BITS == 32 => f16::number(pattern).pattern(),
        ElementType::Bf16 if C::BITS == 32 => bf16::number(pattern).pattern(),
        _ => pattern,
    })
}

/// The value that a count of steps decodes to.
#[inline(always)]
fn rebuilt<C: Code>(codec: Codec, code: C, scale: u16) -> C::Real {
    number::<C>(codec, decoded(codec, code, scale))
}

/// Returns the minimum of `code - above` and the minimum of `below - code`, in wrapping unsigned
/// arithmetic.
#[inline(always)]
fn least_distances<C: Code>(isa: Isa, codes: &[C], above: C, below: C) -> [C; 2] {
    if let (Some(avx2), 32) = (isa.avx2(), C::BITS) {
        let (above, below) = (above.into() as i32, below.into() as i32);
        let distances = avx2.least_distances(bytemuck::cast_slice(codes), above, below);
        return distances.map(|distance| C::of(distance as u64));
    }
    isa.run(
        #[inline(always)]
        move || {
            codes.iter().fold([C::of(!0); 2], |[rise, fall], &code| {
                [rise.unsigned_min(code.minus(above)), fall.unsigned_min(below.minus(code))]
            })
        },
    )
}
