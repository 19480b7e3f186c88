//! Bit patterns to a frame's codes, and back.

use super::code::Code;
use super::mask::Mask;
use crate::layout::adaptive::Codec;
use crate::layout::adaptive::frame::{FRAME_VALUES, GROUP_VALUES, Map};
use crate::layout::adaptive::plan::Plan;
use crate::layout::adaptive::real::Real;

pub(super) type Frame<C> = [C; FRAME_VALUES];

/// Fills `codes`, and marks the values that their codes would not give back within the bound.
pub(super) fn to_codes<C: Code>(codec: Codec, plan: Plan, patterns: &[C], codes: &mut [C]) -> Mask {
    let sign_bit = codec.element.bits() - 1;
    let sign = C::of(1 << sign_bit);
    match plan.map {
        Map::Pattern if codec.extends_sign() => {
            map(patterns, codes, |bits| (bits ^ sign).minus(sign))
        }
        Map::Pattern => map(patterns, codes, |bits| bits),
        Map::SignLow => {
            map(patterns, codes, |bits| (bits & !sign) << 1 | bits >> sign_bit & C::of(1))
        }
        Map::Steps => {
            let (step, limit) = (C::Real::from_scale(plan.scale), C::Real::from_f64(codec.limit));
            let reciprocal = C::Real::from_f64(1.0) / step;
            let real = |bits: C| C::Real::from_pattern(bits.pattern());
            let code = |bits: C| (real(bits) * reciprocal).to_code();
            map(patterns, codes, |bits| C::of(code(bits) as u64));
            // A value near its rebuilt self is subtracted from it exactly.
            let keeps =
                |bits: C| (C::Real::from_code(code(bits)) * step - real(bits)).abs() <= limit;
            return Mask::of(patterns, |bits| !keeps(bits));
        }
    }
    Mask::default()
}

#[inline]
fn map<C: Code>(from: &[C], to: &mut [C], convert: impl Fn(C) -> C) {
    from.iter().zip(to).for_each(|(&from, to)| *to = convert(from));
}

/// Gives each hole the code before it. Those at the start take the last code of the first group
/// that has any.
pub(super) fn bridge_holes<C: Code>(codes: &mut Frame<C>, holes: &Mask) {
    let first_group = holes.0.iter().position(|&word| word != u32::MAX);
    let last_of =
        |group: usize| (group + 1) * GROUP_VALUES - 1 - holes.0[group].leading_ones() as usize;
    let leading = first_group.map_or(C::default(), |group| codes[last_of(group)]);
    for index in holes.marked() {
        codes[index] = index.checked_sub(1).map_or(leading, |before| codes[before]);
    }
}

/// Drops the low zero bits that all the codes share, and returns the frame's scale.
pub(super) fn drop_zero_bits<C: Code>(plan: Plan, codes: &mut Frame<C>) -> u16 {
    let signs = u32::from(plan.map == Map::SignLow);
    let union = codes.iter().fold(C::default(), |union, &code| union | code).pattern() >> signs;
    let shift = if union == 0 { 0 } else { union.trailing_zeros() };
    if shift != 0 {
        codes.iter_mut().for_each(|code| *code = *code >> shift | *code & C::of(signs.into()));
    }
    if plan.map == Map::Steps { C::Real::widened(plan.scale, shift) } else { shift as u16 }
}

/// Turns codes into patterns, with any bits above the element's. `None` if the scale is invalid.
pub(super) fn to_patterns<C: Code>(
    codec: Codec,
    map: Map,
    scale: u16,
    codes: &mut [C],
) -> Option<()> {
    let (sign_bit, shift) = (codec.element.bits() - 1, u32::from(scale));
    let (sign, step) = (C::of(1 << sign_bit), C::Real::from_scale(scale));
    let codes = codes.iter_mut();
    match map {
        Map::Pattern if shift <= sign_bit => codes.for_each(|code| *code = *code << shift),
        Map::SignLow if shift <= sign_bit => {
            codes.for_each(|code| *code = *code >> 1 << shift & !sign | *code << sign_bit & sign);
        }
        Map::Steps if codec.has_steps() && step.is_normal() => {
            codes.for_each(|code| {
                *code = C::of((C::Real::from_code((*code).into()) * step).pattern())
            });
        }
        _ => return None,
    }
    Some(())
}
