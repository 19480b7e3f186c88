//! Tests of float fields, against codes worked out from the definition and on every 16-bit pattern.

use warpbits::Order::{Lsb, Msb};
use warpbits::half::{bf16, f16};
use warpbits::{Element, ElementType, Error, Layout, Overflow, Rounding};

use super::generate_floats::{OVERFLOWS, ROUNDINGS, patterns};
use super::vectors::{pack, unpack};
use crate::case::{Backend, Case, Fields, Part, layout, to_patterns};
use crate::check::{against_reference, compare_unpacking};
use crate::host::Host;
use crate::{Scale, Test};

pub const TESTS: &[(&str, Test)] = &[
    ("levels_and_steps", levels_and_steps),
    ("each_rounding", each_rounding),
    ("overflow_is_judged_after_rounding", overflow_is_judged_after_rounding),
    ("integers_saturate_and_wrap", integers_saturate_and_wrap),
    ("wide_fields_end_exactly", wide_fields_end_exactly),
    ("nan_is_an_error_or_its_reserved_code", nan_is_an_error_or_its_reserved_code),
    ("small_floats", small_floats),
    ("rounding_a_mantissa_keeps_nan", rounding_a_mantissa_keeps_nan),
    ("subnormals_are_kept", subnormals_are_kept),
    ("a_value_is_rounded_once_to_its_element", a_value_is_rounded_once_to_its_element),
    ("f64_values_beside_ties", f64_values_beside_ties),
    ("every_16_bit_pattern", every_16_bit_pattern),
    ("the_last_16_bit_patterns_that_fit", the_last_16_bit_patterns_that_fit),
];

fn parse(text: &str) -> Layout {
    text.parse().unwrap()
}

/// The fields' bits, or the index that does not fit.
fn codes<T: Element>(backend: &dyn Backend, values: &[T], layout: Layout) -> Result<Vec<u64>, u64> {
    let plain = Layout::unsigned(layout.bits_per_item().unwrap()).unwrap();
    match pack(backend, values, Fields::Layout(layout)) {
        Ok(bytes) => Ok(warpbits::unpack(&bytes, &plain, values.len()).unwrap()),
        Err(Error::ValueDoesNotFit { index, .. }) => Err(index),
        Err(other) => panic!("{other}"),
    }
}

fn round_trip<T: Element>(backend: &dyn Backend, values: &[T], text: &str) -> Vec<T> {
    let bytes = pack(backend, values, layout(text, Msb)).unwrap();
    unpack(backend, &bytes, layout(text, Msb), values.len()).unwrap()
}

fn levels_and_steps(backend: &dyn Backend, _: Scale) {
    assert_eq!(codes(backend, &[0.0f32, 0.25, 1.0], parse("q9:0..1")), Ok(vec![0, 128, 511]));
    assert_eq!(round_trip(backend, &[-1.0f32, 3.0], "q9:-1..3"), [-1.0, 3.0]);
    assert_eq!(codes(backend, &[251.6f64], parse("ufix12:0.5@250")), Ok(vec![3]));
    assert_eq!(codes(backend, &[-0.0007f32], parse("fix16:0.0001")), Ok(vec![0xfff9]));
    assert_eq!(round_trip(backend, &[-7.0f32, 255.4], "i9"), [-7.0, 255.0]);
    assert_eq!(round_trip(backend, &[0.4f32], "u0"), [0.0]);
    // The zeros that fill a short tile are outside this range, and are not values.
    assert_eq!(codes(backend, &[5.0f32], parse("q2:5..8")), Ok(vec![0]));
}

fn each_rounding(backend: &dyn Backend, _: Scale) {
    let wanted = [[0, 2, 2, -2, -1], [1, 2, 3, -1, -1], [0, 1, 2, -2, -1], [0, 1, 2, -1, 0]];
    for (rounding, wanted) in ROUNDINGS.into_iter().zip(wanted) {
        let layout = parse("i8").with_rounding(rounding);
        let wanted = wanted.map(|code: i8| code.cast_unsigned().into()).to_vec();
        assert_eq!(codes(backend, &[0.5f32, 1.5, 2.5, -1.5, -0.75], layout), Ok(wanted));
    }
    // The quotient is rounded to f64 before it is rounded down: here to -0, and to -2^-1074.
    let floor = parse("fix8:4").with_rounding(Rounding::Floor);
    assert_eq!(codes(backend, &[-5e-324, -1.5e-323], floor), Ok(vec![0, 0xff]));
}

fn overflow_is_judged_after_rounding(backend: &dyn Backend, _: Scale) {
    let values = [-0.5f32, 15.4, 15.5, -3.0, 1e30];
    let with = |overflow| parse("u4").with_overflow(overflow);
    assert_eq!(codes(backend, &values, with(Overflow::Error)), Err(2));
    assert_eq!(codes(backend, &values, with(Overflow::Saturate)), Ok(vec![0, 15, 15, 0, 15]));
    assert_eq!(codes(backend, &values, with(Overflow::Wrap)), Ok(vec![0, 15, 0, 13, 0]));
    let infinities = [f32::INFINITY, f32::NEG_INFINITY];
    assert_eq!(codes(backend, &infinities, with(Overflow::Saturate)), Ok(vec![15, 0]));
    assert_eq!(codes(backend, &infinities, with(Overflow::Wrap)), Err(0));
}

fn integers_saturate_and_wrap(backend: &dyn Backend, _: Scale) {
    let with = |text, overflow| parse(text).with_overflow(overflow);
    let values = [7i16, -1, 300, -300];
    assert_eq!(codes(backend, &values, with("u4", Overflow::Saturate)), Ok(vec![7, 0, 15, 0]));
    assert_eq!(codes(backend, &values, with("i4", Overflow::Saturate)), Ok(vec![7, 15, 7, 8]));
    assert_eq!(codes(backend, &values, with("u4", Overflow::Wrap)), Ok(vec![7, 15, 12, 4]));
    let top = codes(backend, &[u64::MAX], with("i64", Overflow::Saturate));
    assert_eq!(top, Ok(vec![u64::MAX >> 1]));
}

fn wide_fields_end_exactly(backend: &dyn Backend, _: Scale) {
    let half = (1u64 << 63) as f64;
    assert_eq!(codes(backend, &[-half], parse("i64")), Ok(vec![1 << 63]));
    assert_eq!(codes(backend, &[-half], parse("i64+nan")), Err(0));
    assert_eq!(codes(backend, &[half.next_down(), half], parse("i64")), Err(1));
    let saturating = parse("u64").with_overflow(Overflow::Saturate);
    assert_eq!(codes(backend, &[half, 2.0 * half], saturating), Ok(vec![1 << 63, u64::MAX]));
}

fn nan_is_an_error_or_its_reserved_code(backend: &dyn Backend, _: Scale) {
    let values = [1.0, f32::NAN, 2.0];
    for overflow in OVERFLOWS {
        let with = |text| parse(text).with_overflow(overflow);
        assert_eq!(codes(backend, &values, with("q9:0..2")), Err(1));
        assert_eq!(codes(backend, &values, with("q9:0..2+nan")), Ok(vec![255, 511, 510]));
        assert_eq!(codes(backend, &values, with("i9+nan")), Ok(vec![1, 256, 2]));
    }
    let back = round_trip(backend, &[-f32::NAN, 2.0], "q9:0..2+nan");
    assert_eq!(to_patterns(&back), [0x7fc0_0000, 0x4000_0000]);
    let with = |overflow| parse("u4+nan").with_overflow(overflow);
    assert_eq!(codes(backend, &[15.0f32], with(Overflow::Saturate)), Ok(vec![14]));
    assert_eq!(codes(backend, &[16.0f32, 31.0], with(Overflow::Wrap)), Err(1));
}

fn small_floats(backend: &dyn Backend, _: Scale) {
    assert_eq!(round_trip(backend, &[464.0f32, -0.3], "e4m3fn"), [448.0, -0.3125]);
    assert_eq!(codes(backend, &[464.0f32, 465.0], parse("e4m3fn")), Err(1));
    let values = [465.0, f32::NEG_INFINITY, f32::NAN];
    let saturating = |text| parse(text).with_overflow(Overflow::Saturate);
    assert_eq!(codes(backend, &values, saturating("e4m3fn")), Ok(vec![0x7e, 0xfe, 0x7f]));
    assert_eq!(codes(backend, &values, saturating("e3m2")), Ok(vec![0x1b, 0x3c, 0x1e]));
    for text in ["e3m2fn", "e2m3fn", "e2m1fn", "e5m0"] {
        assert_eq!(codes(backend, &values, saturating(text)), Err(2));
    }
    assert_eq!(codes(backend, &values, saturating("e4m3fnuz")), Ok(vec![0x7f, 0xff, 0x80]));
    assert_eq!(codes(backend, &[-0.0f64, -1e-9, 1.0], parse("e5m2fnuz")), Ok(vec![0, 0, 0x40]));
    assert_eq!(codes(backend, &values, saturating("e8m0fnu")), Ok(vec![0x88, 0, 0xff]));
    let powers = codes(backend, &[1.0f64, 1.49, 1.5, 3.0, 1e-300], parse("e8m0fnu"));
    assert_eq!(powers, Ok(vec![0x7f, 0x7f, 0x80, 0x81, 0]));
    for misfit in [0.0f32, -1.0, f32::MAX] {
        assert_eq!(codes(backend, &[1.0, misfit], parse("e8m0fnu")), Err(1));
    }
    let ties = [0.25f64, 0.75, 1.25, 1.75, 2.5, 3.5, 5.0];
    assert_eq!(round_trip(backend, &ties, "e2m1fn"), [0.0, 1.0, 1.0, 2.0, 2.0, 4.0, 4.0]);
}

fn rounding_a_mantissa_keeps_nan(backend: &dyn Backend, _: Scale) {
    let patterns = [0x7fff_ffff, 0x7f80_0001, 0xffa0_0000];
    let values = patterns.map(f32::from_bits);
    assert_eq!(codes(backend, &values, parse("e8m7")), Ok(vec![0x7fff, 0x7fc0, 0xffa0]));
    assert!(round_trip(backend, &values, "e8m7").iter().all(|value| value.is_nan()));
    assert_eq!(to_patterns(&round_trip(backend, &values, "e8m23")), patterns.map(u64::from));
}

fn subnormals_are_kept(backend: &dyn Backend, _: Scale) {
    let values = [f32::from_bits(0x1_0000), f32::from_bits(0x807f_0000)];
    assert_eq!(round_trip(backend, &values, "e8m7"), values);
    assert_eq!(round_trip(backend, &values, &format!("fix32:{:e}", (-149f64).exp2())), values);
}

fn a_value_is_rounded_once_to_its_element(backend: &dyn Backend, _: Scale) {
    // This is just over a tie of f16's, and as an f32 it is the tie.
    let over_tie = layout("ufix8:1@1.00048828125001", Lsb);
    assert_eq!(unpack::<f16>(backend, &[0], over_tie, 1).unwrap(), [f16::from_bits(0x3c01)]);
    let over_tie = layout("ufix8:1@1.00390625000001", Lsb);
    assert_eq!(unpack::<bf16>(backend, &[0], over_tie, 1).unwrap(), [bf16::from_bits(0x3f81)]);
    let too_large = unpack::<f16>(backend, &[0xef, 0xff, 0xf0, 0xff], layout("u16", Lsb), 2);
    assert!(matches!(too_large, Err(Error::ValueDoesNotFit { index: 1, .. })));
}

/// A quotient that is wrong in its last place shows only here, and most of all in wide fields.
fn f64_values_beside_ties(backend: &dyn Backend, _: Scale) {
    let mut rng = fastrand::Rng::with_seed(5);
    for turn in 0..48 {
        let step = if turn < 4 { 2f64.next_down() } else { rng.f64() * 1.1 };
        let layout = Layout::fixed([54, 52, 31][turn % 3], step, 0.0).unwrap();
        let layout = layout.with_rounding(ROUNDINGS[turn % 4]);
        let patterns = patterns(ElementType::F64, &layout, 2000, &mut rng);
        let part = Part { patterns, ..Part::new::<f64>(&[], Fields::Layout(layout)) };
        against_reference(backend, &Case::of(part)).unwrap();
    }
}

/// A GPU packs 16-bit floats by a quick route if all of a thread's values lie between two fences. This
/// puts the last patterns that fit, and the first that does not, among zeros.
fn the_last_16_bit_patterns_that_fit(backend: &dyn Backend, _: Scale) {
    let numbers = ["u8", "i3+nan", "q4:-1..1", "q11:0..1e-6", "fix16:0.0001", "fix2:40000"];
    let small = ["e5m2", "e4m7", "e2m0", "e4m3fn", "e2m1fn", "e4m3fnuz", "e5m2fnuz"];
    for (turn, text) in numbers.into_iter().chain(small).enumerate() {
        for element in [ElementType::F16, ElementType::Bf16] {
            let layout = parse(text).with_order([Lsb, Msb][turn % 2]);
            let case = |patterns| {
                let fields = Fields::Layout(layout.clone());
                Case::of(Part { element, fields, patterns, segments: None })
            };
            let fits = |patterns| against_reference(backend, &case(patterns)).is_ok();
            let infinity = if element == ElementType::F16 { 0x7c00 } else { 0x7f80 };
            for sign in [0, 0x8000] {
                let finite = Vec::from_iter(sign..sign + infinity);
                let end = finite.partition_point(|&pattern| {
                    Host::Reference.pack(&case(vec![pattern]), &mut [0], 1).is_ok()
                });
                assert!(fits(finite[end.saturating_sub(600)..end].to_vec()), "{text}");
                if let Some(&beyond) = finite.get(end) {
                    assert!(!fits([vec![0; 75], vec![beyond], vec![0; 200]].concat()), "{text}");
                }
            }
        }
    }

    // `e8m0fnu` has no zero, and 1.5 * 2^127 is the first bf16 that is too large.
    for (last, fits) in [(0x7f3f, true), (0x7f40, false), (0, false)] {
        let (fields, patterns) =
            (Fields::Layout(parse("e8m0fnu")), [vec![0x3f80; 127], vec![last]].concat());
        let part = Part { element: ElementType::Bf16, fields, patterns, segments: None };
        assert_eq!(against_reference(backend, &Case::of(part)).is_ok(), fits);
    }
}

/// Packs each f16 and bf16 that fits, and unpacks every code.
fn every_16_bit_pattern(backend: &dyn Backend, _: Scale) {
    let numbers = ["u8+nan", "i15+nan", "q9:-1..3+nan", "fix16:0.0001+nan", "ufix12:0.5@250+nan"];
    let small = ["e5m2", "e4m7", "e4m3fn", "e3m2fn", "e2m3fn", "e2m1fn", "e4m3fnuz", "e5m2fnuz"];
    let counting: Vec<u16> = (0..=u16::MAX).collect();
    for (element, own) in
        [(ElementType::F16, &["e5m10"][..]), (ElementType::Bf16, &["e8m7", "e8m0fnu"])]
    {
        let texts = numbers.iter().chain(&small).chain(own);
        // On a GPU, narrow grids that round to even have a quick route of their own.
        let also_even =
            numbers[1..].iter().chain(&["q4:0..1", "fix7:0.3"]).map(|text| (text, Rounding::Even));
        for (text, rounding) in texts.zip(ROUNDINGS.into_iter().cycle()).chain(also_even) {
            let layout = parse(text).with_rounding(rounding).with_overflow(Overflow::Saturate);
            let infinity = if element == ElementType::F16 { 0x7c00 } else { 0x7f80 };
            let has_nan = warpbits::pack(&[f32::NAN], &layout).is_ok();
            let fitting = (0..=0xffff).filter(|pattern| has_nan || pattern & 0x7fff <= infinity);
            let plain = Layout::unsigned(layout.bits_per_item().unwrap()).unwrap();
            let fields = Fields::Layout(layout);
            let part = Part { element, fields, patterns: fitting.collect(), segments: None };
            let case = Case::of(part);
            against_reference(backend, &case).unwrap();

            let all = warpbits::pack(&counting, &plain.with_overflow(Overflow::Wrap)).unwrap();
            let words = bytemuck::pod_collect_to_vec(all.as_bytes());
            compare_unpacking(backend, &case, &words, all.bit_len(), &[]);
        }
    }
}
