//! Quantizing slices of floats to a grid's codes and back, with the same `f64` arithmetic as the
//! definition.
//!
//! Vector units have few instructions that convert between `f64` and integers, so these loops avoid
//! them. Between 2^52 and 2^53, consecutive `f64` values are exactly 1 apart. Adding [`MAGIC`],
//! which lies midway, therefore rounds a small number to an integer, with ties to even. That
//! integer is left in the low bits of the sum, in two's complement.

use super::quick_grid::{MAGIC, QuickGrid};
use crate::cpu::shared::simd::isa::Isa;
use crate::cpu::shared::simd::lanes::{self, Lane};
use crate::layout::bits::low_mask;
use crate::layout::fields::grid::Grid;
use crate::{Overflow, Rounding};

/// A number of up to this many bits is small enough to be rounded by adding [`MAGIC`].
const SMALL_BITS: u32 = 50;
const SMALL: f64 = (1u64 << SMALL_BITS) as f64;

/// Quantizes each float. Returns `false` if some code may be wrong, so that the caller must use the
/// slow path.
pub(crate) fn encode<L: Lane>(isa: Isa, grid: &Grid, floats: &[L], codes: &mut [L]) -> bool {
    if QuickGrid::new(grid).is_some_and(|quick| quick.encode(isa, floats, codes)) {
        return true;
    }
    // Each of the rounding closures returns `MAGIC` plus the rounded number.
    let floor = |steps: f64| {
        let nearest = steps + MAGIC;
        nearest - if nearest - MAGIC > steps { 1.0 } else { 0.0 }
    };
    match grid.rounding {
        rounding if rounding == Rounding::Even as u8 => {
            encode_with(isa, grid, floats, codes, |steps| steps + MAGIC)
        }
        rounding if rounding == Rounding::TowardZero as u8 => {
            let round = move |steps: f64| (floor(steps.abs()) - MAGIC).copysign(steps) + MAGIC;
            encode_with(isa, grid, floats, codes, round)
        }
        rounding => {
            let offset = if rounding == Rounding::HalfUp as u8 { 0.5 } else { 0.0 };
            encode_with(isa, grid, floats, codes, move |steps| floor(steps + offset))
        }
    }
}

#[inline(always)]
fn encode_with<L: Lane>(
    isa: Isa,
    grid: &Grid,
    floats: &[L],
    codes: &mut [L],
    round: impl Fn(f64) -> f64,
) -> bool {
    let &Grid { origin, step, .. } = grid;
    let lacks_nan = u64::flag(grid.has_nan == 0);
    // The ends are whole numbers, so clamping before rounding is as good as after.
    let (floor, ceiling) = match grid.overflow == Overflow::Saturate as u8 {
        true => (grid.lowest, grid.highest),
        false => (f64::NEG_INFINITY, f64::INFINITY),
    };
    let (lowest, highest) = match grid.overflow == Overflow::Wrap as u8 && grid.has_nan == 0 {
        true => (MAGIC - SMALL, MAGIC + SMALL),
        false => (MAGIC + grid.lowest.max(-SMALL), MAGIC + grid.highest.min(SMALL)),
    };
    let (mask, nan_bits) =
        (L::truncate(low_mask(grid.width)), MAGIC.to_bits().wrapping_add(grid.nan_code));
    // All but the last step stay on 64-bit lanes, because comparison results are slow to narrow.
    lanes::map(isa, floats, codes, move |float| {
        let steps = (float.float().into() - origin) / step;
        // Written this way, each clamp compiles to one instruction, and a NaN comes out as `floor`.
        let clamped = if steps > floor { steps } else { floor };
        let whole = round(if clamped < ceiling { clamped } else { ceiling });
        let outside = u64::flag((whole < lowest) | (whole > highest));
        let (bits, flags) =
            if steps.is_nan() { (nan_bits, lacks_nan) } else { (whole.to_bits(), outside) };
        (L::truncate(bits.wrapping_sub(MAGIC.to_bits())) & mask, flags)
    })
}

/// Turns each code back into a float. Returns `false` if some float overflowed, so that the caller
/// must use the slow path.
///
/// Set `rounds_again` if the floats will then be rounded to a narrower format. They are then
/// rounded to odd, so that the second rounding cannot mistake an inexact result for a tie.
pub(crate) fn decode<L: Lane>(
    isa: Isa,
    grid: &Grid,
    rounds_again: bool,
    codes: &[L],
    floats: &mut [L],
) -> bool {
    if size_of::<L>() == 8 && grid.width > SMALL_BITS {
        return decode_with(isa, grid, codes, floats, L::from_f64, |code| {
            let signed = (code ^ grid.sign).wrapping_sub(grid.sign).cast_signed();
            if grid.sign == 0 { code as f64 } else { signed as f64 }
        });
    }
    let (flip, zero) = (MAGIC.to_bits() | grid.sign, MAGIC + grid.sign as f64);
    let number = move |code| f64::from_bits(code ^ flip) - zero;
    if size_of::<L>() == 8 || !rounds_again {
        return decode_with(isa, grid, codes, floats, L::from_f64, number);
    }
    let round_to_odd = |value: f64| {
        let nearest = L::from_f64(value);
        let back: f64 = nearest.float().into();
        let toward_zero = nearest.wrapping_add(L::flag(back.abs() > value.abs()));
        toward_zero | L::flag(back != value) & L::truncate(1)
    };
    decode_with(isa, grid, codes, floats, round_to_odd, number)
}

#[inline(always)]
fn decode_with<L: Lane>(
    isa: Isa,
    grid: &Grid,
    codes: &[L],
    floats: &mut [L],
    round: impl Fn(f64) -> L,
    number: impl Fn(u64) -> f64,
) -> bool {
    let (&Grid { origin, step, .. }, has_nan) = (grid, grid.has_nan != 0);
    let [nan_code, infinity, quiet] =
        [grid.nan_code, L::FORMAT.top_exponent(), L::FORMAT.quiet_bit()].map(L::truncate);
    let sign = L::truncate(L::FORMAT.sign_bit());
    lanes::map(isa, codes, floats, move |code| {
        let float = round(origin + number(code.into()) * step);
        // Flag an infinity or a NaN: adding 1 to the exponent carries into the sign only for those.
        let flags = (float & infinity).wrapping_add(quiet << 1) & sign;
        if has_nan & (code == nan_code) { (infinity | quiet, L::ZERO) } else { (float, flags) }
    })
}
