//! The extra parameters of the kernels that convert f16 and bf16 elements two at a time. They follow
//! the parameters of the field class. `kernels/library/fields/halves.cuh` mirrors the structs.

use bytemuck::{Pod, Zeroable};

use crate::gpu::catalog::Direction;
use crate::layout::bits::low_mask;
use crate::layout::fields::float_format::{FloatFormat, Specials};
use crate::layout::fields::grid::Grid;
use crate::layout::fields::narrowing::{Narrowing, to_f64};
use crate::{Overflow, Rounding};

/// Two patterns that bound the *plain* values, which a kernel packs quickly. A value `x` is plain if
/// `falling - x` and `rising + x` are both negative, so with two zeros none is. For a grid that has a
/// code for NaN, it is instead plain if neither is negative, which lets NaN pass.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Fences {
    pub falling: u16,
    pub rising: u16,
}

/// The constants for a grid.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct HalfGrid {
    pub fences: Fences,
    /// For packing, rounding `x * reciprocal + offset` in `f32` gives the code of every plain value.
    /// It is NaN if no offset does, and the kernel then works in `f64`. For unpacking, it is NaN
    /// unless the element type holds the value of every code.
    pub offset: f32,
}

/// The constants for an `eXmY` field. Those from `largest` to `sign_carry` have the same number in both
/// halves.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct HalfNarrowing {
    pub fences: Fences,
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

/// A 16-bit float type, whose values are numbered in order by their *rank*. Zero has rank 0.
#[derive(Clone, Copy)]
struct Ranks(FloatFormat);

impl Ranks {
    fn pattern(self, rank: i32) -> u16 {
        rank.unsigned_abs() as u16 | u16::from(rank < 0) << 15
    }

    fn value(self, rank: i32) -> f64 {
        to_f64(self.0, self.pattern(rank).into())
    }

    /// The least rank whose value `passes`, which must be true of every greater value too. If no
    /// finite value passes, it is the rank of infinity.
    fn least(self, passes: impl Fn(f64) -> bool) -> i32 {
        let mut passing = self.0.top_exponent() as i32;
        let mut failing = -passing;
        while failing + 1 < passing {
            let middle = failing.midpoint(passing);
            *(if passes(self.value(middle)) { &mut passing } else { &mut failing }) = middle;
        }
        passing
    }
}

pub(crate) fn for_grid(grid: &Grid, element: FloatFormat, direction: Direction) -> HalfGrid {
    if direction == Direction::Unpack {
        let largest = to_f64(element, element.largest());
        let is_held = |code: f64| (grid.origin + code * grid.step).abs() <= largest;
        let offset = if is_held(grid.lowest) && is_held(grid.highest) { 0.0 } else { f32::NAN };
        return HalfGrid { fences: Fences::default(), offset };
    }
    // The kernel saturates and wraps codes as integers, and can round those up to this size in `f32`.
    const REACH: f64 = (1 << 21) as f64;
    let wraps = grid.overflow == Overflow::Wrap as u8 && grid.has_nan == 0;
    let (lowest, highest) = if wraps || grid.overflow == Overflow::Saturate as u8 {
        (-REACH, REACH)
    } else {
        (grid.lowest, grid.highest)
    };
    let ranks = Ranks(element);
    let first = ranks.least(|value| grid.whole_steps(value) >= lowest);
    let last = -ranks.least(|value| grid.whole_steps(-value) <= highest);
    let [falling, rising] = if grid.has_nan == 0 { [first - 1, -last - 1] } else { [last, -first] };
    let fences = Fences { falling: ranks.pattern(falling), rising: ranks.pattern(rising) };
    let is_worth_a_search = !wraps && grid.width <= 10 && first <= last;
    let offset = is_worth_a_search.then(|| find_offset(grid, ranks, first, last)).flatten();
    HalfGrid { fences, offset: offset.unwrap_or(f32::NAN) }
}

/// Looks for an offset with which `f32` arithmetic gives the codes of the ranks from `first` to `last`.
/// It tries the true offset, and then nudges it each way to settle ties as the definition does. None
/// will do for bf16 if zero is a tie, as in `q4:-1..1`, since only `f64` tells its tiny values apart.
fn find_offset(grid: &Grid, ranks: Ranks, first: i32, last: i32) -> Option<f32> {
    let rounds_down = grid.rounding == Rounding::Floor as u8
        || (grid.rounding == Rounding::TowardZero as u8 && grid.lowest == 0.0);
    let offset = -grid.origin * grid.reciprocal - if rounds_down { 0.5 } else { 0.0 };
    let nudge = (offset.abs() + grid.highest + 1.0) * f64::from(f32::EPSILON);
    [offset, offset + nudge, offset - nudge].map(|offset| offset as f32).into_iter().find(
        |&offset| {
            let quick = |rank| {
                (ranks.value(rank) as f32).mul_add(grid.reciprocal as f32, offset).round_ties_even()
            };
            let saturates = grid.overflow == Overflow::Saturate as u8;
            let limited =
                |code: f64| if saturates { code.clamp(grid.lowest, grid.highest) } else { code };
            let agreed = |rank| {
                let code = limited(grid.whole_steps(ranks.value(rank)));
                (limited(quick(rank).into()) == code).then_some(code)
            };
            // Past this size, adding the kernel's pivot no longer leaves the number in the low bits.
            [first, last].into_iter().all(|rank| quick(rank).abs() < (1 << 22) as f32)
                && agree_between(&agreed, (first, agreed(first)), (last, agreed(last)))
        },
    )
}

/// Whether two rising functions agree at every rank between two ends. `agreed` gives their value at
/// a rank if they agree there. Where both ends have the same value, so has all that lies between.
fn agree_between(
    agreed: &impl Fn(i32) -> Option<f64>,
    low: (i32, Option<f64>),
    high: (i32, Option<f64>),
) -> bool {
    if low.1.is_none() || high.1.is_none() {
        return false;
    }
    let rank = low.0.midpoint(high.0);
    low.1 == high.1 || low.0 + 1 == high.0 || {
        let middle = (rank, agreed(rank));
        agree_between(agreed, low, middle) && agree_between(agreed, middle, high)
    }
}

pub(crate) fn for_small_float(narrowing: &Narrowing, direction: Direction) -> HalfNarrowing {
    let Narrowing { wide: element, narrow, saturates } = *narrowing;
    if narrow.specials == Specials::PowersOfTwo {
        return for_powers_of_two(saturates, direction);
    }
    let dropped_bits = element.mantissa_bits - narrow.mantissa_bits;
    let (dropped, rebias) = (low_mask(dropped_bits), element.bias() - narrow.bias());
    let power_of_two = |biased_exponent: i32| (biased_exponent as u64) << element.mantissa_bits;

    let largest_value = narrowing.decode(narrow.largest());
    let last_in_range = largest_value + (dropped + (!narrow.largest() & 1)) / 2;
    let last_plain = if saturates { element.largest() } else { last_in_range };
    let fence = ((last_plain + 1) | element.sign_bit()) as u16;
    let (largest, anchor_or_factor) = match direction {
        Direction::Pack => (largest_value, power_of_two(1 + rebias + dropped_bits as i32)),
        Direction::Unpack => (
            narrow.largest().min(element.largest() >> dropped_bits),
            power_of_two(element.bias() + rebias),
        ),
    };
    let has_minus_zero = narrow.specials != Specials::UnsignedZero;
    HalfNarrowing {
        fences: Fences { falling: fence, rising: fence },
        largest: in_both_halves(largest),
        threshold: in_both_halves(power_of_two(1 + rebias.max(0))),
        anchor_or_factor: in_both_halves(anchor_or_factor),
        under_half: in_both_halves(dropped / 2),
        parity: in_both_halves((dropped_bits > 0).into()),
        sign: in_both_halves(narrow.sign_bit()),
        sign_carry: in_both_halves(narrow.sign_bit() - u64::from(!has_minus_zero)),
        dropped_bits,
    }
}

/// The constants of `e8m0fnu`, which only bf16 holds. The code of a positive normal value is its
/// exponent, after half of the lowest bit of that is added. No other value is plain.
fn for_powers_of_two(saturates: bool, direction: Direction) -> HalfNarrowing {
    if direction == Direction::Unpack {
        return HalfNarrowing::default();
    }
    let (least_normal, largest, half, infinity) = (0x80, 0x7f00, 0x40, 0x7f80);
    let first_too_large = if saturates { infinity } else { largest + half };
    HalfNarrowing {
        fences: Fences { falling: least_normal - 1, rising: first_too_large | 0x8000 },
        largest: in_both_halves(largest.into()),
        under_half: in_both_halves(half.into()),
        dropped_bits: 7,
        ..HalfNarrowing::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::layout::fields::conversion::Conversion;
    use crate::{ElementType, Layout};

    #[test]
    fn the_usual_grids_need_no_f64() {
        for element in [ElementType::F16, ElementType::Bf16] {
            for text in
                ["q2:0..1", "q4:-1..1.25", "q8:-0.37109375..0.5", "q6:0..1+nan", "i8", "fix4:0.3"]
            {
                let layout: Layout = text.parse().unwrap();
                let conversion = Conversion::new(layout.field_list()[0], element, layout.options());
                let Conversion::Grid(grid, format) = conversion else {
                    panic!("{text} is no grid")
                };
                let offset = for_grid(&grid, format, Direction::Pack).offset;
                assert!(offset.is_finite(), "{text} on {element}");
            }
        }
    }
}
