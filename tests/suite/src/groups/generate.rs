//! Random cases of the group layouts, from a string of choices that a seeded generator or a fuzzer
//! supplies.

use arbitrary::{Result, Unstructured};
use fastrand::Rng;
use warpbits::ElementType::{self, Bf16, F16, F32};
use warpbits::half::{bf16, f16};
use warpbits::{Layout, Order};

use crate::case::{Case, Fields, Part};

/// The layouts whose kernels `Kernel::sample_groups` lists.
pub const SAMPLES: [(&str, ElementType, Order); 7] = [
    ("mxfp4", Bf16, Order::Lsb),
    ("mxfp8", F32, Order::Lsb),
    ("nvfp4:0.003", F16, Order::Lsb),
    ("group64:e5m2@bf16", F16, Order::Msb),
    ("group128:i3", F32, Order::Msb),
    ("group16:u5@f16", Bf16, Order::Lsb),
    ("group1024:u24", F32, Order::Lsb),
];

/// A case in any group layout or, for a back end that compiles a kernel for each, in a sample one.
pub fn case(choices: &mut Unstructured<'_>, max_len: usize, only_samples: bool) -> Result<Case> {
    let (sample, element, order) = *choices.choose(&SAMPLES)?;
    let (text, element) = match only_samples || choices.ratio(1, 4)? {
        true => (sample.into(), element),
        false => (any_layout(choices)?, *choices.choose(&[F16, Bf16, F32])?),
    };
    let element = if text == "nvfp4:4e34" { F32 } else { element };
    let layout = text.parse::<Layout>().unwrap().with_order(order);
    let len = match choices.int_in_range(0..=3)? {
        0 => choices.int_in_range(0..=70)?,
        1 => (1 << choices.int_in_range(4..=13)?) + choices.int_in_range(0..=2)? - 1usize,
        _ => choices.int_in_range(0..=max_len)?,
    };
    let (mut rng, trouble) = (Rng::with_seed(choices.arbitrary()?), choices.int_in_range(0..=15)?);
    let reach = if element == F16 || text.ends_with("@f16") { -30..13 } else { -150..124 };
    let mut values = values(len.min(max_len), reach, &mut rng);
    if trouble < 3 && !values.is_empty() {
        for _ in 0..rng.u32(1..4) {
            let odd = [f32::NAN, -f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 3e38, -65504.0];
            values[rng.usize(..len.min(max_len))] = odd[rng.usize(..odd.len())];
        }
    }
    Ok(Case {
        start_bit: if trouble == 3 { 8 } else { 32 * choices.int_in_range(0..=5)? },
        skew: choices.int_in_range(0..=7u8)?.saturating_sub(4).into(),
        spare_words: -isize::from(trouble == 4),
        missing_bits: u64::from(trouble == 5),
        ..Case::of(part(&values, element, layout))
    })
}

pub fn part(values: &[f32], element: ElementType, layout: Layout) -> Part {
    let pattern = |&value: &f32| match element {
        F16 => f16::from_f32(value).to_bits().into(),
        Bf16 => bf16::from_f32(value).to_bits().into(),
        _ => u64::from(value.to_bits()),
    };
    let patterns = values.iter().map(pattern).collect();
    Part { element, fields: Fields::Layout(layout), patterns, segments: None }
}

fn any_layout(choices: &mut Unstructured<'_>) -> Result<String> {
    let (len, scale) =
        (16 << choices.int_in_range(0..=6)?, choices.choose(&["f32", "f16", "bf16"])?);
    let float_scale = *choices.choose(&[scale, "e8m0"])?;
    Ok(match choices.int_in_range(0..=4)? {
        0 => format!("group{len}:i{}@{scale}", choices.int_in_range(2..=24)?),
        1 => format!("group{len}:u{}@{scale}", choices.int_in_range(1..=24)?),
        2 => {
            let (exponent, mantissa) =
                (choices.int_in_range(2..=8)?, choices.int_in_range(0..=15)?);
            format!("group{len}:e{exponent}m{mantissa}@{float_scale}")
        }
        3 => {
            let field = choices.choose(&["e4m3fn", "e3m2fn", "e2m3fn", "e2m1fn"])?;
            format!("group{len}:{field}@{float_scale}")
        }
        _ => format!("nvfp4:{}", choices.choose(&["1", "0.0007", "1e-36", "4e34"])?),
    })
}

/// Stretches of noise, ties, constants and zeros, each with a magnitude of its own. The magnitudes'
/// exponents are in `reach`.
pub fn values(len: usize, reach: std::ops::Range<i32>, rng: &mut Rng) -> Vec<f32> {
    let mut values = Vec::new();
    while values.len() < len {
        let exponent = if rng.bool() { rng.i32(-6..3) } else { rng.i32(reach.clone()) };
        let (size, kind, constant) = (2f64.powi(exponent), rng.u32(..8), rng.f64() - 0.5);
        values.extend((0..rng.usize(1..600)).map(|_| {
            let unit = match kind {
                0 => [0.0, -0.0][rng.usize(..2)],
                1 => constant,
                2 | 3 => f64::from(rng.i32(-24..=24)) / 16.0,
                4 => 1.0 + rng.f64() / 64.0,
                _ => 2.0 * rng.f64() - 1.0,
            };
            (unit * size) as f32
        }));
    }
    values.truncate(len);
    values
}
