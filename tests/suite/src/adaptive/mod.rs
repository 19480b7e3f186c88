//! Tests of the adaptive layouts: that a back end writes the reference's bytes, keeps the bound,
//! reaches the expected sizes, and reports damaged streams.

pub(crate) mod fills;
pub mod generate;

use arbitrary::Unstructured;
use fastrand::Rng;
use warpbits::half::{bf16, f16};
use warpbits::{Element, ElementType, Error, Layout, Order, reference};

use crate::case::{Backend, Case, Fields, Part, layout};
use crate::check::{against_reference, compare_unpacking, packed};
use crate::host::Host;
use crate::tally::Tally;
use crate::{Scale, Test};

pub const TESTS: &[(&str, Test)] = &[
    ("adaptive_known_bytes", known_bytes),
    ("adaptive_sizes_on_frame_edges", sizes_on_frame_edges),
    ("adaptive_deltas_wider_than_the_type", deltas_wider_than_the_type),
    ("adaptive_bounds_at_every_magnitude", bounds_at_every_magnitude),
    ("adaptive_codes_at_the_ends_of_their_range", codes_at_the_ends_of_their_range),
    ("adaptive_every_16_bit_pattern_keeps_its_bound", every_16_bit_pattern_keeps_its_bound),
    ("adaptive_a_bound_shrinks_16_bit_floats", a_bound_shrinks_16_bit_floats),
    ("adaptive_masks_cost_little", masks_cost_little),
    ("adaptive_noise_barely_grows", noise_barely_grows),
    ("adaptive_counts_other_than_written", counts_other_than_written),
    ("adaptive_damage_is_found", damage_is_found),
    ("adaptive_random_cases", random_cases),
];

fn case_of<T: Element>(values: &[T], text: &str) -> Case {
    Case::of(Part::new(values, layout(text, Order::Lsb)))
}

fn wave(len: usize) -> Vec<f32> {
    (0..len)
        .map(|index| 280.0 + 9.0 * (index as f32 / 40.0).sin() + (index * index % 7) as f32 / 50.0)
        .collect()
}

/// Requires the reference's bytes, the promised size, and every value within the bound.
pub fn check(backend: &dyn Backend, case: &Case) -> Option<Vec<u8>> {
    let (bytes, bit_len) = against_reference(backend, case).ok()?;
    let skewless = Case { skew: 0, ..case.clone() };
    let (_, decoded) = Host::Reference.unpack(&skewless, &to_words(&bytes), bit_len, &[]).unwrap();
    let mut max_bits = case.start_bit;
    for (part, decoded) in case.parts.iter().zip(decoded) {
        let Fields::Layout(layout) = &part.fields else { unreachable!() };
        max_bits += layout.max_bits(part.element, part.len());
        let bound = layout.max_error(part.element).unwrap();
        for (index, (&before, after)) in part.patterns.iter().zip(decoded).enumerate() {
            let kept =
                before == after || (bound > 0.0 && is_within(part.element, [before, after], bound));
            assert!(kept, "value {index} went from {before:x} to {after:x}: {case:?}");
        }
    }
    assert!(bit_len <= max_bits, "{case:?}");
    Some(bytes)
}

/// The difference is found without rounding, as the sum of two numbers.
fn is_within(element: ElementType, patterns: [u64; 2], bound: f64) -> bool {
    let [left, right] = patterns.map(|pattern| match element {
        ElementType::F16 => f16::from_bits(pattern as u16).into(),
        ElementType::Bf16 => bf16::from_bits(pattern as u16).into(),
        ElementType::F32 => f32::from_bits(pattern as u32).into(),
        _ => f64::from_bits(pattern),
    });
    let (high, low) = if left > right { (left, -right) } else { (right, -left) };
    let sum = high + low;
    let rest = (high - (sum - (sum - high))) + (low - (sum - high));
    sum < bound || (sum == bound && rest <= 0.0)
}

fn to_words(bytes: &[u8]) -> Vec<u32> {
    bytemuck::pod_collect_to_vec(bytes)
}

/// The examples of `docs/adaptive.md`.
fn known_bytes(backend: &dyn Backend, _: Scale) {
    let bytes = |case| check(backend, &case).unwrap();
    assert_eq!(bytes(case_of(&[0.001f32, -0.002].repeat(512), "abs:0.01")), [0, 0]);
    assert_eq!(bytes(case_of(&[f32::NAN; 1024], "abs:0.01")), [4, 0, 0, 0, 0xc0, 0x7f]);
    assert_eq!(bytes(case_of(&[7u8, 200, 9], "lossless")), [5, 0x40, 3, 0, 7, 200, 9]);
    let values = [10.0f32, 10.4, 10.9, 11.6, f32::NAN, 12.1, 11.4, 11.0, 10.6, 10.0, 9.4, 9.0];
    let header = [0x20, 0xc0, 12, 0, 0x56, 1, 2, 0, 0x7e, 20];
    let blocks = [1, 0, 0, 0, 7, 0xfe, 0x5e, 0xf0];
    let fill = [0, 0, 0, 0, 1, 0, 0, 0, 0x10, 0, 0, 0, 0, 0, 0xc0, 0x7f];
    assert_eq!(bytes(case_of(&values, "abs:0.25")), [&header[..], &blocks, &fill].concat());
}

fn sizes_on_frame_edges(backend: &dyn Backend, _: Scale) {
    let lens = [0, 1, 2, 7, 33, 1023, 1024, 1025, 4095, 4096, 4097, 8192, 8193, 17_000];
    for (turn, len) in lens.into_iter().enumerate() {
        let values = wave(len);
        let wide: Vec<f64> = values.iter().map(|&value| value.into()).collect();
        let narrow: Vec<u8> = values.iter().map(|&value| (value * 4.0 - 1000.0) as u8).collect();
        for case in
            [case_of(&values, "abs:0.01"), case_of(&wide, "abs:1e-7"), case_of(&narrow, "lossless")]
        {
            let case = Case { indexed: turn % 2 == 0, start_bit: turn as u64 * 5, ..case };
            assert!(check(backend, &case).is_some());
        }
    }
}

fn deltas_wider_than_the_type(backend: &dyn Backend, _: Scale) {
    assert!(check(backend, &case_of(&[0, i32::MAX, i32::MIN, 5], "lossless")).is_some());
    // Among zeros these are coded, in blocks of the full width.
    let (mut narrow, mut wide) = (vec![0; 1024], vec![0; 1024]);
    narrow[40..44].copy_from_slice(&[0, i32::MAX, i32::MIN, 5]);
    wide[40..44].copy_from_slice(&[0, i64::MAX, i64::MIN, 5]);
    for case in [case_of(&narrow, "lossless"), case_of(&wide, "lossless")] {
        assert!(check(backend, &case).unwrap().len() < 100);
    }
}

/// Values on, and one unit either side of, the ties between codes from 1 to past the largest.
fn bounds_at_every_magnitude(backend: &dyn Backend, _: Scale) {
    for bound in [5e-324, 1e-45, 1.2e-38, 1e-7, 0.1, 0.25, 0.75, 3e37, 1e39, f64::MAX] {
        let ties =
            (0..1320).map(|turn| bound * ((f64::from(turn) / 20.0).exp2() as u128 | 1) as f64);
        let wide: Vec<f64> =
            ties.clone().flat_map(|tie| [tie.next_down(), tie, -tie.next_up()]).collect();
        let narrow = ties.take(700).map(|tie| tie as f32);
        let narrow: Vec<f32> =
            narrow.flat_map(|tie| [tie.next_down(), tie, -tie.next_up()]).collect();
        let text = format!("abs:{bound:e}");
        for case in [case_of(&wide, &text), case_of(&narrow, &text)] {
            assert!(check(backend, &case).is_some());
        }
    }
}

/// With a step that is a power of two, a GPU judges a value by its code's size alone. The last bound of
/// each type is so large that the largest values round up to infinity.
fn codes_at_the_ends_of_their_range(backend: &dyn Backend, _: Scale) {
    macro_rules! check_type {
        ($float:ty, $exponents:expr) => {
            for bound in $exponents.map(|exponent| (2.0 as $float).powi(exponent)) {
                let end = bound * (2.0 as $float).powi(8 * size_of::<$float>() as i32);
                let edges = [end.next_down(), end, end.next_up(), <$float>::MAX, 1e-44];
                let mut values = Vec::from_iter((0..1024).map(|index| index as $float * bound));
                // These places are not among the samples from which the step is chosen.
                for (place, edge) in (1..).step_by(32).zip(edges) {
                    (values[place], values[place + 1]) = (edge, -edge);
                }
                let text = format!("abs:{:e}", f64::from(bound));
                assert!(check(backend, &case_of(&values, &text)).is_some());
            }
        };
    }
    check_type!(f32, [-120, -1, 93, 94, 95, 110]);
    check_type!(f64, [-1000, -1, 957, 958, 959, 1000]);
}

/// In order, a frame's values are alike, and it has steps unless they are huge. Hidden among small
/// samples, every pattern also meets a step that was chosen for other values.
fn every_16_bit_pattern_keeps_its_bound(backend: &dyn Backend, _: Scale) {
    let bounds = [
        (ElementType::F16, [1e-7, 0.003, 0.25, 24.0, 1e4]),
        (ElementType::Bf16, [2e-38, 0.003, 0.25, 1e20, 1e37]),
    ];
    for (element, bounds) in bounds {
        let in_order = Vec::from_iter(0..=0xffff);
        let hidden =
            in_order.chunks(31).flat_map(|group| [1].iter().chain(group)).copied().collect();
        for (turn, bound) in bounds.into_iter().enumerate() {
            for patterns in [&in_order, &hidden].into_iter().take(1 + turn % 2) {
                let fields = layout(&format!("abs:{bound:e}"), Order::Lsb);
                let part = Part { element, fields, patterns: patterns.clone(), segments: None };
                assert!(check(backend, &Case::of(part)).is_some());
            }
        }
    }
}

/// A bound of several units in the last place costs a 16-bit float little more than it does an f32.
fn a_bound_shrinks_16_bit_floats(backend: &dyn Backend, _: Scale) {
    let rng = &mut Rng::with_seed(2);
    let values = Vec::from_iter((0..8192).map(|_| rng.f32() + rng.f32() - 1.0));
    let size = |case| check(backend, &case).unwrap().len();
    let wide = size(case_of(&values, "abs:0.03"));
    for case in [
        case_of(&Vec::from_iter(values.iter().copied().map(f16::from_f32)), "abs:0.03"),
        case_of(&Vec::from_iter(values.iter().copied().map(bf16::from_f32)), "abs:0.03"),
    ] {
        let narrow = size(case);
        assert!(narrow < wide * 11 / 10, "{narrow} bytes, and {wide} as f32");
    }
}

/// Masking half of an array saves over a third of its size, whatever the fill.
fn masks_cost_little(backend: &dyn Backend, _: Scale) {
    let values = wave(8192);
    for text in ["abs:0.001", "lossless"] {
        let whole = check(backend, &case_of(&values, text)).unwrap().len();
        for fill in [f32::NAN, 1e20, f32::NEG_INFINITY, -999.0, 0.0] {
            let masked = |(index, &value)| if index / 301 % 2 == 0 { fill } else { value };
            let masked: Vec<f32> = values.iter().enumerate().map(masked).collect();
            let size = check(backend, &case_of(&masked, text)).unwrap().len();
            assert!(size * 3 < whole * 2, "{text} with {fill}: {size} of {whole}");
        }
    }
}

fn noise_barely_grows(backend: &dyn Backend, _: Scale) {
    let rng = &mut Rng::with_seed(1);
    for &element in ElementType::ALL {
        let patterns = (0..3000).map(|_| rng.u64(..) >> (64 - element.bits())).collect();
        let fields = layout(if element.is_float() { "abs:1e-30" } else { "lossless" }, Order::Msb);
        let case = Case::of(Part { element, fields, patterns, segments: None });
        let size = check(backend, &case).unwrap().len();
        assert!(size <= 3000 * element.bits() as usize / 8 + 8, "{element}: {size}");
    }
}

/// Fewer values may be read than were written, and never more.
fn counts_other_than_written(backend: &dyn Backend, _: Scale) {
    let (values, layout) = (wave(5000), Layout::lossless());
    let stream = reference::pack(&values, &layout).unwrap();
    let read = |count: usize| {
        let case = case_of(&vec![0f32; count], "lossless");
        backend.unpack(&case, &to_words(stream.as_bytes()), stream.bit_len(), &[])
    };
    for count in [3, 1500, 4999] {
        assert_eq!(
            read(count).unwrap().1[0],
            case_of(&values[..count], "lossless").parts[0].patterns
        );
    }
    assert!(matches!(read(5001), Err(Error::TooFewValues { present: 5000, .. })));
    assert!(matches!(read(6000), Err(Error::StreamTooShort { .. })));
}

/// Flips bits in some bytes of a case's stream, and requires the reference's values or error.
pub fn check_damaged(backend: &dyn Backend, case: &Case, changes: &[(usize, u8)]) {
    let case = &Case { skew: 0, ..case.clone() };
    let (mut words, places) = packed(backend, case);
    let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut words);
    for &(place, change) in changes.iter().take(bytes.len()) {
        bytes[place % bytes.len()] ^= change;
    }
    compare_unpacking(backend, case, &words, places.end_bit, &places.indexes);
}

/// Every bit of a small frame with both masks, and then bytes of larger streams.
fn damage_is_found(backend: &dyn Backend, scale: Scale) {
    let mut values = wave(40);
    values[3..6].copy_from_slice(&[f32::NAN, f32::INFINITY, f32::NAN]);
    let small = case_of(&values, "abs:0.1");
    for bit in 0..check(backend, &small).unwrap().len() * 8 {
        check_damaged(
            backend,
            &Case { indexed: bit % 3 == 0, ..small.clone() },
            &[(bit / 8, 1 << (bit % 8))],
        );
    }
    for_random_cases(scale, |case, rng| {
        let place =
            if rng.bool() { case.start_bit as usize / 8 + rng.usize(..30) } else { rng.usize(..) };
        check_damaged(backend, &case, &[(place, 1 << rng.u8(..8))]);
    });
}

fn random_cases(backend: &dyn Backend, scale: Scale) {
    let mut tally = Tally::default();
    for_random_cases(scale, |case, _| tally.note_case(&case, check(backend, &case).is_some()));
    tally.assert_enough_succeeded(&["bounded", "lossless"]);
}

fn for_random_cases(scale: Scale, mut test: impl FnMut(Case, &mut Rng)) {
    let rng = &mut Rng::with_seed(6);
    for _ in 0..scale.codec_cases {
        let mut choices = [0; 256];
        rng.fill(&mut choices);
        let case = crate::adaptive::generate::case(
            &mut Unstructured::new(&choices),
            scale.random_len.clamp(3000, 10_000),
        );
        test(case.unwrap(), rng);
    }
}
