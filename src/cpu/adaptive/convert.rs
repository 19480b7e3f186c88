//! Converting elements' bit patterns to a frame's codes, and back.

use half::{bf16, f16};

use super::code::{Code, Frame};
use super::mask::Mask;
use super::outliers::Survey;
use crate::ElementType;
use crate::cpu::shared::simd::isa::Isa;
use crate::cpu::shared::simd::lanes;
use crate::layout::adaptive::Codec;
use crate::layout::adaptive::float::Float;
use crate::layout::adaptive::frame::{GROUP_VALUES, Map};
use crate::layout::adaptive::plan::Plan;
use crate::layout::adaptive::real::Real;

/// Converts a frame's patterns to codes, and returns the mask of misses. A value that equals the
/// plan's fill may go unmarked even if it misses.
pub(super) fn to_codes<C: Code>(
    isa: Isa,
    codec: Codec,
    plan: Plan,
    patterns: &Frame<C>,
    codes: &mut Frame<C>,
) -> Mask {
    let sign_bit = codec.element.bits() - 1;
    let sign = C::of(1 << sign_bit);
    match plan.map {
        Map::Pattern => {
            let sign = if codec.extends_sign() { sign } else { C::default() };
            map(isa, patterns, codes, move |bits| (bits ^ sign).minus(sign));
        }
        Map::SignLow => {
            map(isa, patterns, codes, move |bits| {
                (bits & !sign) << 1 | bits >> sign_bit & C::of(1)
            });
        }
        Map::Steps if codec.element == ElementType::F16 => {
            return count_steps::<C, f16>(isa, codec, plan, patterns, codes);
        }
        Map::Steps if codec.element == ElementType::Bf16 => {
            return count_steps::<C, bf16>(isa, codec, plan, patterns, codes);
        }
        Map::Steps => {
            if let (Some(avx2), Ok(codes)) = (isa.avx2(), bytemuck::try_cast_mut(codes)) {
                let (step, limit) = (f32::from_scale(plan.scale), codec.limit as f32);
                return Mask(avx2.count_steps(bytemuck::cast_ref(patterns), codes, step, limit));
            }
            return count_steps::<C, C::Real>(isa, codec, plan, patterns, codes);
        }
    }
    Mask::NONE
}

/// A fast path of [`to_codes`] for the usual frame, which has `f32` steps, no fill and no misses.
/// It needs AVX2, surveys the codes at no extra cost, and returns [`Survey::is_ordinary`]. For any
/// other frame it returns `None`, and `codes` are unspecified.
pub(super) fn to_codes_without_misses<C: Code>(
    isa: Isa,
    codec: Codec,
    plan: Plan,
    patterns: &Frame<C>,
    codes: &mut Frame<C>,
) -> Option<bool> {
    let is_usual =
        codec.element == ElementType::F32 && plan.map == Map::Steps && plan.fill.is_none();
    let avx2 = isa.avx2().filter(|_| is_usual)?;
    let floats = bytemuck::try_cast_ref(patterns).ok()?;
    let codes: &mut Frame<i32> = bytemuck::try_cast_mut(codes).ok()?;
    let (step, limit) = (f32::from_scale(plan.scale), codec.limit as f32);
    let sample = avx2.count_steps_without_misses(floats, codes, step, limit)?;
    Some(Survey::of_sample(isa, sample).is_ordinary(isa, codec, plan.scale, 0, codes))
}

/// Quantizes each value to a count of steps, and returns the mask of misses.
///
/// Few vector units convert floats to integers as the format requires. So each number is added to a
/// *pivot*, a large float around which floats are exactly 1 apart. That rounds a small number, and
/// leaves it in the sum's low bits. A group with a large number or a miss is done again, one value
/// at a time.
fn count_steps<C: Code, F: Float>(
    isa: Isa,
    codec: Codec,
    plan: Plan,
    patterns: &Frame<C>,
    codes: &mut Frame<C>,
) -> Mask {
    isa.run(
        #[inline(always)]
        || count_steps_in_groups::<C, F>(codec, plan, patterns, codes),
    )
}

#[inline(always)]
fn count_steps_in_groups<C: Code, F: Float>(
    codec: Codec,
    plan: Plan,
    patterns: &Frame<C>,
    codes: &mut Frame<C>,
) -> Mask {
    let (step, limit) = (F::Real::from_scale(plan.scale), F::Real::from_f64(codec.limit));
    let reciprocal = F::Real::from_f64(1.0) / step;
    let [small, pivot, negated_pivot] = [1.0, 3.0, -3.0]
        .map(|factor| F::Real::from_f64(factor * (1u64 << (F::Real::MANTISSA_BITS - 1)) as f64));
    let (has_fill, fill) = (plan.fill.is_some(), C::of(plan.fill.unwrap_or(0)));
    let real = |bits: C| F::number(bits.pattern());
    // When the decoded value is close to the original, this subtraction is exact.
    let keeps = |whole: F::Real, bits: C| (F::rounded(whole * step) - real(bits)).abs() <= limit;

    let mut misses = Mask::NONE;
    let groups = patterns.as_chunks::<GROUP_VALUES>().0.iter().zip(codes.chunks_mut(GROUP_VALUES));
    for ((patterns, codes), word) in groups.zip(&mut misses.0) {
        let mut valid_count = C::default();
        for (&bits, code) in patterns.iter().zip(&mut *codes) {
            let steps = real(bits) * reciprocal;
            let sum = steps - negated_pivot;
            *code = C::of(sum.pattern()).minus(C::of(pivot.pattern()));
            let is_valid =
                (steps.abs() < small) & keeps(sum - pivot, bits) | has_fill & (bits == fill);
            valid_count = valid_count.plus(C::of(is_valid.into()));
        }
        if valid_count != C::of(GROUP_VALUES as u64) {
            for (at, (&bits, code)) in patterns.iter().zip(codes).enumerate() {
                let whole = (real(bits) * reciprocal).to_code();
                *code = C::of(whole as u64);
                *word |= u32::from(!keeps(F::Real::from_code(whole), bits)) << at;
            }
        }
    }
    misses
}

#[inline(always)]
fn map<C: Code>(isa: Isa, from: &[C], to: &mut [C], convert: impl Fn(C) -> C) {
    lanes::map(isa, from, to, move |from| (convert(from), 0u32));
}

/// Replaces each hole with the code before it, so that it leaves no jump for the predictor. Holes
/// at the start of the frame take the last code of the first group that has one.
pub(super) fn bridge_holes<C: Code>(isa: Isa, codes: &mut Frame<C>, holes: &Mask) {
    if holes.is_empty() {
        return;
    }
    let first_group = holes.0.iter().position(|&word| word != u32::MAX);
    let last_of =
        |group: usize| (group + 1) * GROUP_VALUES - 1 - holes.0[group].leading_ones() as usize;
    let mut last = first_group.map_or(C::default(), |group| codes[last_of(group)]);
    if let (Some(avx2), Ok(codes)) = (isa.avx2(), bytemuck::try_cast_mut(codes)) {
        return avx2.bridge_holes(last.into() as i32, codes, &holes.0);
    }
    for (codes, word) in codes.as_chunks_mut::<GROUP_VALUES>().0.iter_mut().zip(holes.0) {
        match word {
            0 => last = codes[GROUP_VALUES - 1],
            u32::MAX => codes.fill(last),
            _ => {
                for (at, code) in codes.iter_mut().enumerate() {
                    last = std::hint::select_unpredictable(word >> at & 1 == 1, last, *code);
                    *code = last;
                }
            }
        }
    }
}

/// Drops the low zero bits that all the codes share, and returns how many there were.
pub(super) fn drop_zero_bits<C: Code>(isa: Isa, map: Map, codes: &mut Frame<C>) -> u32 {
    let signs = u32::from(map == Map::SignLow);
    isa.run(
        #[inline(always)]
        move || {
            let union = |codes: &[C]| {
                codes.iter().fold(C::default(), |union, &code| union | code).pattern() >> signs
            };
            // In most frames the first group has an odd code, so the rest need not be read.
            let union = if union(&codes[..GROUP_VALUES]) & 1 == 1 { 1 } else { union(codes) };
            let shift = if union == 0 { 0 } else { union.trailing_zeros() };
            if shift != 0 {
                codes
                    .iter_mut()
                    .for_each(|code| *code = *code >> shift | *code & C::of(signs.into()));
            }
            shift
        },
    )
}

/// Sets `offsets` to each code minus the first, so that a 64-bit frame can use the 32-bit passes.
/// Returns whether the offsets are so small that no predictor's arithmetic can overflow 32 bits. If
/// so, every predictor gives the same residuals for the offsets as for the codes.
pub(super) fn narrow_offsets<C: Code>(
    isa: Isa,
    codes: &Frame<C>,
    offsets: &mut Frame<i32>,
) -> bool {
    const REACH_BITS: u32 = 28;
    let first = codes[0];
    lanes::map(isa, codes, offsets, move |code| {
        let offset = code.minus(first).pattern();
        (offset as i32, offset.wrapping_add(1 << REACH_BITS) >> (REACH_BITS + 1))
    })
}

/// Converts codes to elements' patterns, which may have stray bits above the element's size.
/// Returns `None` if the map or the scale is invalid for the element type.
pub(super) fn to_patterns<C: Code>(
    isa: Isa,
    codec: Codec,
    kind: Map,
    scale: u16,
    codes: &[C],
    patterns: &mut [C],
) -> Option<()> {
    let (sign_bit, shift) = (codec.element.bits() - 1, u32::from(scale));
    let (sign, step) = (C::of(1 << sign_bit), C::Real::from_scale(scale));
    match kind {
        Map::Pattern if shift <= sign_bit => map(isa, codes, patterns, move |code| code << shift),
        Map::SignLow if shift <= sign_bit => map(isa, codes, patterns, move |code| {
            code >> 1 << shift & !sign | code << sign_bit & sign
        }),
        Map::Steps if codec.is_float() && step.is_normal() => match codec.element {
            ElementType::F16 => multiply_steps::<C, f16>(isa, scale, codes, patterns),
            ElementType::Bf16 => multiply_steps::<C, bf16>(isa, scale, codes, patterns),
            _ => multiply_steps::<C, C::Real>(isa, scale, codes, patterns),
        },
        _ => return None,
    }
    Some(())
}

fn multiply_steps<C: Code, F: Float>(isa: Isa, scale: u16, codes: &[C], patterns: &mut [C]) {
    let step = F::Real::from_scale(scale);
    map(isa, codes, patterns, move |code| {
        C::of(F::nearest(F::Real::from_code(code.into()) * step))
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cpu::shared::overrides::Overrides;

    /// Bridges the holes in the codes 100, 101, 102 and so on.
    fn bridged(portable: bool, holes: &Mask) -> Frame<i32> {
        let isa = Overrides { portable, task_items: None }.apply(Isa::detect);
        let mut codes = std::array::from_fn(|index| 100 + index as i32);
        bridge_holes(isa, &mut codes, holes);
        codes
    }

    #[test]
    fn a_hole_repeats_the_code_before_it() {
        let mut holes = Mask::NONE;
        holes.0[0] = 1 << 7 | 1 << 8;
        for portable in [false, true] {
            assert_eq!(bridged(portable, &holes)[5..10], [105, 106, 106, 106, 109]);
        }
    }

    #[test]
    fn leading_holes_take_the_last_code_of_the_first_group_that_has_one() {
        // Values 0 to 33 are holes, so that is the code of value 63.
        let holes = Mask::first(34);
        for portable in [false, true] {
            let codes = bridged(portable, &holes);
            assert_eq!([codes[0], codes[33], codes[34]], [163, 163, 134]);
        }
    }
}
