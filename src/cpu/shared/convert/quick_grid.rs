//! The quick way from floats to the codes of a grid, which serves nearly all values.

use crate::Rounding;
use crate::cpu::shared::simd::isa::Isa;
use crate::cpu::shared::simd::lanes::{self, Lane};
use crate::layout::bits::low_mask;
use crate::layout::fields::grid::Grid;

/// Adding this to a small `f64` rounds it to a whole number, which is left in the sum's low bits.
pub(super) const MAGIC: f64 = (3u64 << 51) as f64;

/// A quick route that multiplies where the definition divides, and keeps 16 bits of the fraction.
///
/// Up to 2^32 steps the two differ by under 2^-18, and the fraction is rounded by 2^-17 at most. So
/// unless the fraction is zero, both have the same whole part. Values on a boundary, outside the
/// field or NaN leave it unsure.
pub(crate) struct QuickGrid {
    pub origin: f64,
    pub reciprocal: f64,
    /// The pivot, and a half if rounding is to the nearest.
    pub offset: f64,
    pub lowest: f64,
    pub highest: f64,
    pub mask: u64,
}

impl QuickGrid {
    pub(crate) const FRACTION_BITS: u32 = 16;
    /// As [`MAGIC`], for a number with that fraction.
    pub(crate) const PIVOT: f64 = MAGIC / (1 << Self::FRACTION_BITS) as f64;

    pub(super) fn new(grid: &Grid) -> Option<Self> {
        let &Grid { origin, step, lowest, highest, width, rounding, .. } = grid;
        let nearest = [Rounding::Even as u8, Rounding::HalfUp as u8].contains(&rounding);
        let (reciprocal, offset) = (step.recip(), Self::PIVOT + if nearest { 0.5 } else { 0.0 });
        let rounds_both_ways = rounding == Rounding::TowardZero as u8 && lowest < 0.0;
        (width <= 32 && reciprocal.is_normal() && !rounds_both_ways).then(|| Self {
            origin,
            reciprocal,
            offset,
            lowest,
            highest,
            mask: low_mask(width),
        })
    }

    /// Tells whether it is sure of every code.
    pub(super) fn encode<L: Lane>(&self, isa: Isa, floats: &[L], codes: &mut [L]) -> bool {
        let (done, all_valid) = match (isa.avx2(), size_of::<L>()) {
            (Some(avx2), 4) => avx2.encode_grid(
                self,
                bytemuck::cast_slice(floats),
                bytemuck::cast_slice_mut(codes),
            ),
            _ => (0, true),
        };
        let &Self { origin, reciprocal, offset, lowest, highest, mask } = self;
        let [first, last] =
            [Self::PIVOT + lowest, (Self::PIVOT + highest + 1.0).next_down()].map(f64::to_bits);
        all_valid
            && lanes::map(isa, &floats[done..], &mut codes[done..], move |float| {
                let bits = ((float.float().into() - origin) * reciprocal + offset).to_bits();
                let on_boundary = (bits & low_mask(Self::FRACTION_BITS)).wrapping_sub(1);
                let borrows = on_boundary | bits.wrapping_sub(first) | last.wrapping_sub(bits);
                (L::truncate(bits >> Self::FRACTION_BITS) & L::truncate(mask), borrows & 1 << 63)
            })
    }
}
