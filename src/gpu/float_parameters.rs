//! What the kernels for float fields are told, so that no thread has to work it out.
//!
//! A kernel holds `f64` elements as they are, and all other floats as `f32`.

use bytemuck::{bytes_of, cast_slice};

use super::catalog::Direction;
use crate::Overflow;
use crate::layout::float_format::{FloatFormat, Specials};
use crate::layout::grid::Grid;
use crate::layout::masks::low_mask;
use crate::layout::narrowing::Narrowing;

/// `QuantizedField::Parameters`: the grid, then the least and the greatest value whose code needs
/// no more than rounding. Those are the values inside the field or, where codes may wrap freely,
/// those whose low bits a kernel can find quickly.
pub(super) fn for_grid(grid: &Grid, element: FloatFormat) -> Vec<u8> {
    let is_f64 = element == FloatFormat::F64;
    let (lowest, highest) = if grid.overflow == Overflow::Wrap as u8 && grid.has_nan == 0 {
        let reach = if is_f64 { (u64::MAX as f64).next_down() } else { (1u64 << 50) as f64 };
        (-reach, reach)
    } else {
        (grid.lowest, grid.highest)
    };
    let least = least_value(|value| grid.whole_steps(value) >= lowest);
    let greatest = -least_value(|value| grid.whole_steps(-value) <= highest);
    if is_f64 {
        [bytes_of(grid), bytes_of(&[least, greatest])].concat()
    } else {
        [bytes_of(grid), bytes_of(&[round_up(least), -round_up(-greatest)])].concat()
    }
}

/// The least value that `passes`. So do all above it, and minus infinity does not.
fn least_value(passes: impl Fn(f64) -> bool) -> f64 {
    let value = |rank: i64| f64::from_bits(rank.unsigned_abs()).copysign(rank as f64);
    let mut passing = f64::INFINITY.to_bits().cast_signed();
    let mut failing = -passing;
    while failing + 1 < passing {
        let middle = failing.midpoint(passing);
        *(if passes(value(middle)) { &mut passing } else { &mut failing }) = middle;
    }
    value(passing)
}

fn round_up(value: f64) -> f32 {
    let nearest = value as f32;
    if f64::from(nearest) < value { nearest.next_up() } else { nearest }
}

/// `SmallFloatField::Parameters`.
pub(super) fn for_small_float(narrowing: &Narrowing, direction: Direction) -> Vec<u8> {
    let Narrowing { wide: element, narrow, .. } = *narrowing;
    let is_f64 = element == FloatFormat::F64;
    let shortens = is_f64
        && direction == Direction::Pack
        && narrow.exponent_bits <= 7
        && narrow.mantissa_bits <= 21;
    let wide = if is_f64 && !shortens { element } else { FloatFormat::ieee(8, 23) };
    let format = narrowing_members(Narrowing { wide, ..*narrowing });
    [bytes_of(&[narrow.width(), shortens.into()]), &format].concat()
}

/// Those of the class in `kernels/warpbits/detail/narrowing.cuh`, which explains each.
fn narrowing_members(Narrowing { wide, narrow, saturates }: Narrowing) -> Vec<u8> {
    let is_f64 = wide == FloatFormat::F64;
    let ieee = narrow.specials == Specials::Ieee;
    let has_nan = if ieee { narrow.mantissa_bits > 0 } else { narrow.specials == Specials::OneNan };
    let dropped_bits = wide.mantissa_bits - narrow.mantissa_bits;
    let (mantissa, dropped) = (low_mask(wide.mantissa_bits), low_mask(dropped_bits));

    let rebias = ((wide.bias() - narrow.bias()) as u64) << wide.mantissa_bits;
    let least_normal = if rebias > 0 { rebias + mantissa + 1 } else { 0 };
    let largest = (narrow.largest() << dropped_bits) + rebias;
    let last_number = wide.top_exponent() - u64::from(ieee);
    let last_in_range = largest + (dropped + (!narrow.largest() & 1)) / 2;
    let last_plain = if saturates { last_number } else { last_in_range };
    let special_mask = wide.sign_bit() | if ieee { mantissa - dropped } else { 0 };
    let words = [
        narrow.largest(),
        rebias,
        least_normal,
        largest,
        last_plain,
        last_number,
        special_mask,
        largest + dropped + 1,
    ];

    let key = |pattern: u64| match is_f64 {
        true => (pattern >> 32) as u32 | u32::from(pattern as u32 != 0),
        false => pattern as u32,
    };
    let overflow_key = key(last_plain + 1);
    let overflow_keys =
        if last_plain < last_number { key(last_number) + 1 - overflow_key } else { 0 };
    let odd_nan_keys = match (has_nan, ieee) {
        (false, _) => key(mantissa),
        (true, true) => key(dropped),
        (true, false) => 0,
    };

    let flags = [narrow.width() as u8, dropped_bits as u8, has_nan.into(), saturates.into()];
    let keys = [overflow_key, overflow_keys, odd_nan_keys];
    let halves = words.map(|word| word as u32);
    [&flags[..], cast_slice(&keys), if is_f64 { cast_slice(&words) } else { cast_slice(&halves) }]
        .concat()
}
