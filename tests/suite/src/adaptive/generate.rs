//! Generates random cases for the adaptive layouts. Their arrays are stretches of different kinds
//! of data, with fill values and outliers among them.

use arbitrary::{Result, Unstructured};
use fastrand::Rng;
use warpbits::half::{bf16, f16};
use warpbits::{ElementType, Layout, Order};

use crate::case::{Case, Fields, Part};

const FILLS: [f64; 7] = [f64::NAN, 1e20, -999.0, 0.0, f64::NEG_INFINITY, -0.0, -32768.0];

pub fn case(choices: &mut Unstructured<'_>, max_len: usize) -> Result<Case> {
    let order = *choices.choose(&[Order::Lsb, Order::Msb])?;
    let part_count = *choices.choose(&[1, 1, 1, 1, 2])?;
    Ok(Case {
        start_bit: if choices.arbitrary()? { choices.int_in_range(0..=140)? } else { 0 },
        skew: *choices.choose(&[0, 0, 0, 1, 3])?,
        spare_words: *choices.choose(&[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 9, -1, -200])?,
        missing_bits: *choices.choose(&[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 5000])?,
        indexed: choices.arbitrary()?,
        parts: (0..part_count).map(|_| part(choices, order, max_len)).collect::<Result<_>>()?,
    })
}

pub(crate) fn part(choices: &mut Unstructured<'_>, order: Order, max_len: usize) -> Result<Part> {
    let lossy = choices.ratio(3, 5)?;
    use ElementType::{Bf16, F16, F32, F64};
    let elements = if lossy { &[F32, F64, F16, Bf16, F32, F64] } else { ElementType::ALL };
    let element = *choices.choose(elements)?;
    let longest = *choices.choose(&[max_len, max_len, max_len, 1100, 40])?;
    let len = choices.int_in_range(0..=longest)?;
    let len = if choices.ratio(1, 5)? { len / 1024 * 1024 } else { len };
    let rng = &mut Rng::with_seed(choices.arbitrary::<u16>()?.into());

    // The data is made in units of the bound, so that the two meet at every magnitude.
    let reach = match element {
        F64 => 1074,
        F16 => 26,
        _ => 149,
    };
    let exponent = match choices.int_in_range(0..=9)? {
        _ if !lossy => 0,
        0 => choices.int_in_range(-reach..=reach.min(1023))?,
        _ => choices.int_in_range(-20..=5)?,
    };
    let mantissa = if choices.arbitrary()? { 1.0 } else { 1.0 + rng.f64() };
    let unit = mantissa * f64::from(exponent).exp2();
    let layout = if lossy { Layout::absolute_error(unit).unwrap() } else { Layout::lossless() };

    let mut patterns = Vec::new();
    let longest_stretch = *choices.choose(&[len, len, len / 3, 300])?;
    while patterns.len() < len {
        let stretch = stretch(rng.usize(..=longest_stretch) + 1, element, rng);
        patterns.extend(stretch.into_iter().map(|value| match value {
            Some(value) => pattern(value * unit, element),
            None => rng.u64(..),
        }));
    }
    patterns.truncate(len);
    let mut part = Part {
        element,
        fields: Fields::Layout(layout.with_order(order)),
        patterns,
        segments: None,
    };
    add_fills(choices, &mut part, unit, rng).map(|()| part)
}

/// Overwrites some values with fills, of which it may declare one, and with random bits. `unit` is the bound.
pub(crate) fn add_fills(
    choices: &mut Unstructured<'_>,
    part: &mut Part,
    unit: f64,
    rng: &mut Rng,
) -> Result<()> {
    let (element, len) = (part.element, part.len());
    let Part { fields: Fields::Layout(layout), patterns, .. } = part else { unreachable!() };
    for _ in 0..*choices.choose(&[0, 0, 1, 1, 2, 3, 10])? {
        // Some fills lie among the data, and some just far enough from it to be outliers.
        let nearby = unit * (rng.f64() * 14.0).exp2() * f64::from(rng.i8(-1..=1));
        let fill = if rng.bool() { *choices.choose(&FILLS)? } else { nearby };
        mask(patterns, pattern(fill, element), rng);
        if rng.u8(..3) == 0 {
            *layout = layout.clone().with_fill(fill).unwrap();
        }
    }
    for _ in 0..*choices.choose(&[0, 0, 0, 1, 3, 9])? * len.min(1) {
        patterns[choices.choose_index(len)?] = choices.arbitrary()?;
    }
    patterns.iter_mut().for_each(|pattern| *pattern &= u64::MAX >> (64 - element.bits()));
    Ok(())
}

/// Values of one kind. `None` stands for random bits.
fn stretch(len: usize, element: ElementType, rng: &mut Rng) -> Vec<Option<f64>> {
    let magnitude = |rng: &mut Rng| {
        let most = if rng.u8(..4) == 0 { element.bits() + 3 } else { element.bits().min(12) };
        (rng.f64() * f64::from(most) - 2.0).exp2()
    };
    let (height, offset) = (magnitude(rng), magnitude(rng) * f64::from(rng.i8(-1..=1)));
    let (style, rate, grid) = (rng.u8(..12), rng.f64().powi(4), rng.u8(..16));
    let mut walked = 0.0;
    let value = |index: usize| {
        let noise = rng.f64() - 0.5;
        walked += noise;
        let shape = match style {
            0 | 1 => walked,
            2..=4 => (index as f64 * rate).sin(),
            5 | 6 => noise,
            7 => 0.0,
            8 => index as f64 * rate / 100.0,
            9 => (index as f64 * rate / 10.0).sin().max(0.9) - 0.9,
            10 => noise * (rng.f64() * -30.0).exp2(),
            _ => return None,
        };
        let (value, spacing) = (offset + height * shape, f64::from(1 << grid));
        // On a grid of 1 every other value is a tie.
        Some(if grid < 5 { (value / spacing).round() * spacing } else { value })
    };
    (0..len).map(value).collect()
}

fn mask(patterns: &mut [u64], fill: u64, rng: &mut Rng) {
    let [gap, run] = [(); 2].map(|()| 1 << rng.u32(..12));
    let mut index = rng.usize(..gap);
    while index < patterns.len() {
        let end = (index + 1 + rng.usize(..run)).min(patterns.len());
        patterns[index..end].fill(fill);
        index = end + rng.usize(..=gap);
    }
}

/// The pattern of the element that is nearest to `value`.
pub fn pattern(value: f64, element: ElementType) -> u64 {
    match element {
        ElementType::F16 => f16::from_f64(value).to_bits().into(),
        ElementType::Bf16 => bf16::from_f64(value).to_bits().into(),
        ElementType::F32 => (value as f32).to_bits().into(),
        ElementType::F64 => value.to_bits(),
        _ => value as i64 as u64,
    }
}
