//! Generates random layouts for float elements, and values at the edges of their fields.

use arbitrary::{Result, Unstructured};
use fastrand::Rng;
use warpbits::half::{bf16, f16};
use warpbits::{ElementType, Layout, Overflow, Rounding, reference};

use crate::case::{Fields, Part};
use crate::with_element;

pub const ROUNDINGS: [Rounding; 4] =
    [Rounding::Even, Rounding::HalfUp, Rounding::Floor, Rounding::TowardZero];
pub const OVERFLOWS: [Overflow; 3] = [Overflow::Error, Overflow::Saturate, Overflow::Wrap];

/// The element's exponent and mantissa bits.
fn shape(element: ElementType) -> (u32, u32) {
    match element {
        ElementType::F16 => (5, 10),
        ElementType::Bf16 => (8, 7),
        ElementType::F32 => (8, 23),
        _ => (11, 52),
    }
}

/// Any field but `bits`.
pub fn layout(choices: &mut Unstructured<'_>, element: ElementType) -> Result<Layout> {
    let width = choices.int_in_range(0..=element.bits())?;
    let step = *choices.choose(&[1.0, 0.5, 1e-4, 0.1, 3.0, 1e7, 1e-41, 1e-300, 1e290, 5e-324])?;
    let origin = *choices.choose(&[0.0, 0.0, 1.0, -250.0, 0.3, -7e9])? * step;
    let (exponent_bits, mantissa_bits) = shape(element);
    let layout = match choices.int_in_range(0..=8)? {
        0 => Layout::unsigned(width),
        1 => Layout::signed(width),
        2 => Layout::fixed(width, step, origin),
        3 => Layout::unsigned_fixed(width, step, origin),
        4 | 5 => Layout::quantized(width.clamp(1, 32), origin..=origin + step.max(1e-290)),
        6 | 7 => Layout::small_float(
            choices.int_in_range(2..=exponent_bits)?,
            choices.int_in_range(0..=mantissa_bits)?,
        ),
        _ => {
            let named = ["e4m3fn", "e3m2fn", "e2m3fn", "e2m1fn", "e4m3fnuz", "e5m2fnuz", "e8m0fnu"];
            // The exponent of the last is too wide for an f16.
            Ok(choices.choose(&named[..6 + usize::from(exponent_bits >= 8)])?.parse().unwrap())
        }
    };
    let layout = layout.unwrap().with_rounding(*choices.choose(&ROUNDINGS)?);
    Ok(if choices.arbitrary()? { layout.clone().with_nan().unwrap_or(layout) } else { layout })
}

fn pattern_near(element: ElementType, value: f64) -> u64 {
    match element {
        ElementType::F16 => f16::from_f64(value).to_bits().into(),
        ElementType::Bf16 => bf16::from_f64(value).to_bits().into(),
        ElementType::F32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

/// A pattern on or beside a code, a tie between two, an end of the range or a special value.
pub fn edgy_pattern(element: ElementType, layout: &Layout, rng: &mut Rng) -> u64 {
    let (low, high) = layout.range().unwrap().into_inner();
    let reserved = if layout.to_string().ends_with("+nan") { 2.0 } else { 1.0 };
    let intervals = f64::from(layout.bits_per_item().unwrap()).exp2() - reserved;
    let half_steps = (rng.f64() * (2.0 * intervals + 4.0)).floor() - 2.0;
    let pattern = match rng.u8(..8) {
        0 => rng.u64(..),
        1 => rng.u64(..) >> rng.u32(..64) | rng.u64(..) << (element.bits() - 1),
        2 => {
            let values = [0.0, -0.0, low, high, f64::NAN, f64::INFINITY, f64::NEG_INFINITY];
            pattern_near(element, values[rng.usize(..values.len())])
        }
        _ if layout.max_relative_error().is_some() => {
            let value = (rng.f64() - 0.5) * high * 2.0 / rng.f64().mul_add(40.0, -1.0).exp2();
            pattern_near(element, value) & u64::MAX << rng.u32(..=shape(element).1)
        }
        _ => pattern_near(element, low + half_steps * ((high - low) / intervals / 2.0)),
    };
    pattern.wrapping_add_signed(rng.i64(-1..=1)) & u64::MAX >> (64 - element.bits())
}

/// Values that fit `layout`, if it has any.
pub fn patterns(element: ElementType, layout: &Layout, len: usize, rng: &mut Rng) -> Vec<u64> {
    let candidates: Vec<_> =
        (0..=len.min(2000)).map(|_| edgy_pattern(element, layout, rng)).collect();
    let fields = Fields::Layout(layout.clone());
    let part = Part { element, fields, patterns: candidates, segments: None };
    let fits: Vec<_> = with_element!(element, T => {
        part.values::<T>().iter().map(|&value| reference::pack(&[value], layout).is_ok()).collect()
    });
    let pool =
        part.patterns.iter().zip(fits).filter_map(|(&pattern, fits)| fits.then_some(pattern));
    let pool: Vec<_> = pool.collect();
    (0..len).map(|_| rng.choice(&pool).copied().unwrap_or(0)).collect()
}
