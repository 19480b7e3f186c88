//! Tests of `FastQuantizer`, the 16-bit floats and the reductions over lanes, through
//! `tests/kernels/scale_probes.cuh`.

use fastrand::Rng;
use warpbits::half::{bf16, f16};
use warpbits::{Element, Layout, reference};

use super::{Launch, Runner};

const DOES_NOT_FIT: u64 = u64::MAX;

/// Runs a probe that replaces the cells of each case.
fn replace<const N: usize>(
    run: Runner<'_>,
    name: &str,
    option: u64,
    cases: &[[u64; N]],
) -> Vec<[u64; N]> {
    let (data, count) = (cases.as_flattened().to_vec(), cases.len() as u64);
    let launch = Launch {
        name: name.into(),
        blocks: 1,
        threads: 32,
        count,
        data,
        option,
        ..Launch::default()
    };
    run(&launch).data.as_chunks().0.to_vec()
}

/// The rule in `fast_quantizer.cuh`, in doubles, where the product is exact.
fn quantized(width: u32, option: u64, [value, step, origin]: [f32; 3]) -> [u64; 3] {
    let (lowest, origin) = if option & 1 == 0 { (-(1 << (width - 1)), 0.0) } else { (0, origin) };
    let levels = f64::from(lowest)..=f64::from(lowest + (1 << width) - 1);
    let reciprocal = if step.abs() < f32::MIN_POSITIVE { 0.0 } else { step.recip() };
    let mut level = (f64::from(value - origin) * f64::from(reciprocal)).round_ties_even();
    if option & 2 != 0 {
        level = level.clamp(*levels.start(), *levels.end());
    }
    if !step.is_finite() || !origin.is_finite() || !levels.contains(&level) {
        return [DOES_NOT_FIT, 0, 0];
    }
    let decoded = (level as i32 as f32).mul_add(step, origin);
    let narrow = bf16::from_f32(decoded);
    [
        (level as i32).cast_unsigned().into(),
        if decoded.is_finite() { decoded.to_bits().into() } else { DOES_NOT_FIT },
        if narrow.is_finite() { narrow.to_bits().into() } else { DOES_NOT_FIT },
    ]
}

pub fn a_fast_quantizer_rounds_as_stated(run: Runner<'_>) {
    let mut rng = Rng::with_seed(23);
    let odd = [0.0, -0.0, 1e-40, f32::MIN_POSITIVE, 1.0, -0.3, f32::MAX, f32::INFINITY, f32::NAN];
    for (width, option) in
        [3, 22].into_iter().flat_map(|width| (0..4).map(move |option| (width, option)))
    {
        let mut case = || {
            let step = [0.25, rng.f32(), f32::from_bits(rng.u32(..))][rng.usize(..3)];
            let origin = (option & 1) as f32 * step * rng.f32();
            // Half of these are ties, and some lie just outside the range.
            let halves = rng.i32(-(1 << width) - 4..(2 << width) + 4) as f32;
            [halves / 2.0 * step + origin, step, origin]
        };
        let corners = odd
            .into_iter()
            .flat_map(|value| odd.map(|step| [value, step, 1e-39]))
            .chain(odd.map(|origin| [1.0, 1.0, origin]));
        let cases: Vec<_> = (0..4000).map(|_| case()).chain(corners).collect();
        assert!(check_quantizer(run, width, option, &cases) > 1000);
    }
}

/// Each case is a value, a step and an origin. Returns how many of them fit.
fn check_quantizer(run: Runner<'_>, width: u32, option: u64, cases: &[[f32; 3]]) -> usize {
    let cells: Vec<_> = cases.iter().map(|case| case.map(|n| n.to_bits().into())).collect();
    let found = replace(run, &format!("quantize_{width}"), option, &cells);
    for (&case, &found) in cases.iter().zip(&found) {
        assert_eq!(found, quantized(width, option, case), "{case:?}, {width} bits, {option}");
    }
    found.iter().filter(|cells| cells[0] != DOES_NOT_FIT).count()
}

/// The three floats of a case are any bit patterns, with exponents that are often close.
pub fn check_random(run: Runner<'_>, rng: &mut Rng) {
    let (width, option) = ([3, 22][rng.usize(..2)], rng.u64(..4));
    let case = |_| {
        let (shared, kept) = (rng.u32(..), 0x7f80_0000 & (u32::MAX << rng.u32(23..32)));
        [(); 3].map(|()| f32::from_bits(shared & kept | rng.u32(..) & !kept))
    };
    check_quantizer(run, width, option, &Vec::from_iter((0..200).map(case)));
}

fn check_every_pattern<T: Element + bytemuck::Pod>(run: Runner<'_>, name: &str) {
    let cases: Vec<_> = (0..1 << 16).map(|pattern| [pattern, 0, 0, 0]).collect();
    let layouts = ["fix12:0.37+nan", "e5m2"].map(|text| text.parse::<Layout>().unwrap());
    for (pattern, found) in (0..=u16::MAX).zip(replace(run, name, 0, &cases)) {
        let wanted = layouts.each_ref().map(|layout| {
            let Ok(stream) = reference::pack(&[bytemuck::cast::<_, T>(pattern)], layout) else {
                return [DOES_NOT_FIT, 0];
            };
            let plain = Layout::unsigned(stream.bit_len() as u32).unwrap();
            let decoded: u16 =
                bytemuck::cast(reference::unpack::<T>(&stream, layout, 1).unwrap()[0]);
            [reference::unpack(&stream, &plain, 1).unwrap()[0], decoded.into()]
        });
        assert_eq!(found, wanted.as_flattened(), "{pattern:04x} in {name}");
    }
}

pub fn half_floats_convert_like_layouts(run: Runner<'_>) {
    check_every_pattern::<f16>(run, "convert_f16");
    check_every_pattern::<bf16>(run, "convert_bf16");
}

pub fn groups_of_lanes_reduce(run: Runner<'_>) {
    let mut rng = Rng::with_seed(24);
    let values: Vec<_> = (0..96).map(|_| rng.i64(-9999..9999)).collect();
    let cases: Vec<_> = values.iter().map(|value| [value.cast_unsigned(), 0, 0, 0]).collect();
    for (lane, found) in replace(run, "reduce", 0, &cases).into_iter().enumerate() {
        let group = |lanes: usize| values[lane / lanes * lanes..][..lanes].iter().copied();
        // The probe makes multiples of five NaN.
        let largest = group(8).filter(|value| value % 5 != 0).max().unwrap();
        let least_half = group(4).map(|value| value & 0x3fff).min().unwrap();
        let wanted = [group(32).sum(), group(2).min().unwrap(), largest, least_half];
        assert_eq!(found, wanted.map(i64::cast_unsigned), "lane {lane}");
    }
}
