//! The fast path from floats to a grid's codes, which handles nearly all values.

use crate::Rounding;
use crate::cpu::shared::simd::isa::Isa;
use crate::cpu::shared::simd::lanes::{self, Lane};
use crate::layout::bits::low_mask;
use crate::layout::fields::grid::Grid;

/// Adding this to a small `f64` rounds it to a whole number, which is left in the sum's low bits.
pub(super) const MAGIC: f64 = (3u64 << 51) as f64;

/// Quantizes by multiplying by the step's reciprocal, where the definition divides by the step.
///
/// The number of steps is computed in fixed point, with 16 bits of fraction. For up to 2^32 steps,
/// the product differs from the quotient by less than 2^-18, and rounding to fixed point adds at
/// most 2^-17. So the two have the same integer part unless the fraction is zero. A value with a
/// zero fraction, a value outside the field and a NaN are reported, and need a slower path.
pub(crate) struct QuickGrid {
    pub origin: f64,
    pub reciprocal: f64,
    /// [`PIVOT`](Self::PIVOT), plus 0.5 if the rounding is to nearest.
    pub offset: f64,
    pub lowest: f64,
    pub highest: f64,
    pub mask: u64,
}

impl QuickGrid {
    pub(crate) const FRACTION_BITS: u32 = 16;
    /// Like [`MAGIC`], but the sum's low bits hold a fixed-point number with 16 bits of fraction.
    pub(crate) const PIVOT: f64 = MAGIC / (1 << Self::FRACTION_BITS) as f64;

    /// Returns `None` if the fast path cannot serve this grid.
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

    /// Quantizes each float. Returns `false` if some code may be wrong.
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
