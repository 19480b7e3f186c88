//! The extra parameters of the kernels that convert f16 and bf16 elements two at a time. They follow
//! the parameters of the field class. `kernels/library/fields/halves.cuh` mirrors both structs.

use bytemuck::{Pod, Zeroable};

use crate::gpu::catalog::Direction;
use crate::layout::bits::low_mask;
use crate::layout::fields::float_format::{FloatFormat, Specials};
use crate::layout::fields::grid::Grid;
use crate::layout::fields::narrowing::{Narrowing, to_f64};
use crate::{Overflow, Rounding};

/// The values that a kernel packs quickly lie strictly between two fences. Each member has the
/// pattern of an element in both halves. If both are zero, no value lies between them.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Fences {
    pub below: u32,
    pub negated_above: u32,
}

/// The constants for an `eXmY` field. All but the last have the same number in both halves.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct HalfNarrowing {
    /// For packing, the pattern of the field's largest value. For unpacking, the largest code that
    /// is a finite number when it is moved to an element's place.
    pub largest: u32,
    /// The pattern of the least value that is normal in both formats.
    pub threshold: u32,
    /// For packing, the power of two whose last place is the field's least subnormal. For
    /// unpacking, two to the difference of the biases, or zero if no code unpacks quickly.
    pub anchor_or_factor: u32,
    /// One less than half of the last place that is kept.
    pub under_half: u32,
    /// 1, or 0 if no bits are dropped and so there are no ties.
    pub parity: u32,
    /// The code's sign bit.
    pub sign: u32,
    /// Adding this to a code's magnitude sets the sign bit if that magnitude can be negative, which
    /// zero cannot in a `fnuz` format.
    pub sign_carry: u32,
    pub dropped_bits: u32,
}

fn in_both_halves(number: u64) -> u32 {
    number as u32 * 0x1_0001
}

/// Returns the pattern of the greatest element that fails `passes`, which must be true of every
/// greater element too, and false of minus infinity. Zero is returned as plus zero.
fn greatest_failing(element: FloatFormat, passes: impl Fn(f64) -> bool) -> u64 {
    let pattern = |rank: i64| rank.unsigned_abs() | if rank < 0 { element.sign_bit() } else { 0 };
    let mut passing = element.top_exponent().cast_signed();
    let mut failing = -passing;
    while failing + 1 < passing {
        let middle = failing.midpoint(passing);
        let has_passed = passes(to_f64(element, pattern(middle)));
        *(if has_passed { &mut passing } else { &mut failing }) = middle;
    }
    pattern(failing)
}

/// Returns the fences of a grid. Those for unpacking are zeros unless the element type holds the
/// value of every code.
pub(crate) fn for_grid(grid: &Grid, element: FloatFormat, direction: Direction) -> Fences {
    if direction == Direction::Unpack {
        let largest = to_f64(element, element.largest());
        let is_held = |code: f64| (grid.origin + code * grid.step).abs() <= largest;
        let below = u32::from(is_held(grid.lowest) && is_held(grid.highest));
        return Fences { below, negated_above: 0 };
    }
    if grid.rounding != Rounding::Even as u8 {
        return Fences::default();
    }
    // The kernel saturates and wraps codes as 32-bit integers.
    let wraps = grid.overflow == Overflow::Wrap as u8 && grid.has_nan == 0;
    let (lowest, highest) = if wraps || grid.overflow == Overflow::Saturate as u8 {
        (i32::MIN.into(), i32::MAX.into())
    } else {
        (grid.lowest, grid.highest)
    };
    let below = greatest_failing(element, |value| grid.whole_steps(value) >= lowest);
    let negated_above = greatest_failing(element, |value| grid.whole_steps(-value) <= highest);
    Fences { below: in_both_halves(below), negated_above: in_both_halves(negated_above) }
}

/// Returns the fences and the constants of an `eXmY` field.
pub(crate) fn for_small_float(
    narrowing: &Narrowing,
    direction: Direction,
) -> (Fences, HalfNarrowing) {
    let Narrowing { wide: element, narrow, saturates } = *narrowing;
    if narrow.specials == Specials::PowersOfTwo {
        return Default::default();
    }
    let dropped_bits = element.mantissa_bits - narrow.mantissa_bits;
    let (dropped, rebias) = (low_mask(dropped_bits), element.bias() - narrow.bias());
    let power_of_two = |biased_exponent: i32| (biased_exponent as u64) << element.mantissa_bits;

    let largest_value = narrowing.decode(narrow.largest());
    let last_in_range = largest_value + (dropped + (!narrow.largest() & 1)) / 2;
    let last_plain = if saturates { element.largest() } else { last_in_range };
    let fence = in_both_halves((last_plain + 1) | element.sign_bit());
    let (largest, anchor_or_factor) = match direction {
        Direction::Pack => (largest_value, power_of_two(1 + rebias + dropped_bits as i32)),
        Direction::Unpack => (
            narrow.largest().min(element.largest() >> dropped_bits),
            power_of_two(element.bias() + rebias),
        ),
    };
    let has_minus_zero = narrow.specials != Specials::UnsignedZero;
    let format = HalfNarrowing {
        largest: in_both_halves(largest),
        threshold: in_both_halves(power_of_two(1 + rebias.max(0))),
        anchor_or_factor: in_both_halves(anchor_or_factor),
        under_half: in_both_halves(dropped / 2),
        parity: in_both_halves((dropped_bits > 0).into()),
        sign: in_both_halves(narrow.sign_bit()),
        sign_carry: in_both_halves(narrow.sign_bit() - u64::from(!has_minus_zero)),
        dropped_bits,
    };
    (Fences { below: fence, negated_above: fence }, format)
}
