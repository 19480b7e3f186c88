//! Tests of the group layouts.

pub mod generate;

use warpbits::half::f16;
use warpbits::{ElementType, Error, Layout, Padding, Segments};

use crate::case::{Backend, Case, Part};
use crate::check::{against_reference, compare_unpacking};
use crate::{Scale, Test};
use generate::{SAMPLES, part};

pub const TESTS: &[(&str, Test)] = &[
    ("groups_have_known_bytes", known_bytes),
    ("groups_match_the_reference", random_cases),
    ("groups_keep_their_bound", bounds),
    ("groups_name_what_has_no_code", specials),
    ("groups_are_read_whole", read_whole),
];

/// A case in the sample layout whose text starts with `name`.
fn sample(name: &str, values: &[f32]) -> Case {
    let (text, element, order) = SAMPLES.into_iter().find(|own| own.0.starts_with(name)).unwrap();
    Case::of(part(values, element, text.parse::<Layout>().unwrap().with_order(order)))
}

fn round_trip(backend: &dyn Backend, case: &Case) -> Vec<f32> {
    let (bytes, bit_len) = against_reference(backend, case).unwrap();
    let words = bytemuck::pod_collect_to_vec(&bytes);
    let patterns = backend.unpack(case, &words, bit_len, &[]).unwrap().1.concat();
    let value = |&pattern: &u64| match case.parts[0].element {
        ElementType::F16 => f16::from_bits(pattern as u16).to_f32(),
        ElementType::Bf16 => f32::from_bits((pattern as u32) << 16),
        _ => f32::from_bits(pattern as u32),
    };
    patterns.iter().map(value).collect()
}

fn known_bytes(backend: &dyn Backend, _: Scale) {
    let bytes = |name, values: &[f32]| against_reference(backend, &sample(name, values)).unwrap().0;
    // The scale is 2^(3 - 2). So 15 saturates at 6, 5 is a tie that goes to 2, and -1 is -0.5.
    assert_eq!(bytes("mxfp4", &[15.0, 5.0, -1.0]), [0x47, 0x09, 0, 0, 128]);
    assert_eq!(bytes("mxfp4", &[0.0, -0.0]), [0x80, 0, 0, 0, 0]);
    // The scale is 2.0, and the codes are 011, 111 and 000, high bits first.
    assert_eq!(bytes("group128", &[6.0, -2.9, 1.0]), [0x7c, 0, 0, 0, 0, 0, 0, 0x40]);
    // The scale is 0.5 and the minimum is -1, both as f16. The codes are 0, 31 and 4.
    assert_eq!(bytes("group16", &[-1.0, 14.5, 1.0]), [0xe0, 0x13, 0, 0, 0, 0x38, 0, 0xbc]);
    // 2.25 / 6 / 0.003 is 125, and the nearest e4m3fn is 128.
    assert_eq!(bytes("nvfp4", &[2.25, -0.375]), [0xa7, 0, 0, 0, 0x70]);
    assert_eq!(bytes("mxfp8", &[]), []);
}

fn random_cases(backend: &dyn Backend, scale: Scale) {
    let (mut rng, mut succeeded) = (fastrand::Rng::with_seed(20), 0);
    for _ in 0..scale.codec_cases {
        let choices: Vec<u8> = (0..64).map(|_| rng.u8(..)).collect();
        let choices = &mut arbitrary::Unstructured::new(&choices);
        let max_len = scale.random_len.clamp(3000, 10_000);
        let case = generate::case(choices, max_len, scale.has_index).unwrap();
        succeeded += u32::from(against_reference(backend, &case).is_ok());
    }
    assert!(succeeded > scale.codec_cases / 3, "only {succeeded} cases were valid");
}

/// Each value is within a share of its group's largest magnitude, as `docs/groups.md` states.
fn bounds(backend: &dyn Backend, _: Scale) {
    let values = generate::values(9000, -6..3, &mut fastrand::Rng::with_seed(1));
    for (name, len, share) in
        [("mxfp8", 32, 0.125), ("group128", 128, 1.0 / 6.0), ("group1024", 1024, 6e-7)]
    {
        let back = round_trip(backend, &sample(name, &values));
        for (group, back) in values.chunks(len).zip(back.chunks(len)) {
            let bound = 1.000_001 * share * group.iter().fold(0.0, |all, one| one.abs().max(all));
            assert!(group.iter().zip(back).all(|(x, y)| (x - y).abs() <= bound), "{name}");
        }
    }
    // The scale is rounded up, so the top code is a little more than an f16 can hold.
    assert_eq!(round_trip(backend, &sample("group64", &[65504.0, -65504.0])), [65504.0, -65504.0]);
}

fn specials(backend: &dyn Backend, _: Scale) {
    let with = |value: f32| [&[1.0; 4200][..], &[value, 0.5]].concat();
    for (name, value) in [
        ("mxfp4", f32::NAN),
        ("mxfp8", f32::INFINITY),
        ("nvfp4", f32::NEG_INFINITY),
        ("group128", 1e38),
        ("group16", -33_000.0),
    ] {
        let error = against_reference(backend, &sample(name, &with(value))).unwrap_err();
        assert!(matches!(error, Error::ValueDoesNotFit { index: 4200, .. }), "{name}: {error}");
    }
    let back = round_trip(backend, &sample("mxfp8", &with(f32::NAN)));
    assert!(back[4200].is_nan() && [back[4199], back[4201]] == [1.0, 0.5]);
    let back = round_trip(backend, &sample("group64", &with(f32::NEG_INFINITY)));
    assert!(back[4200] == f32::NEG_INFINITY && (back[4201] - 0.5).abs() < 0.01);
    let mask = [0.0, f32::NEG_INFINITY, f32::INFINITY, 0.0];
    assert_eq!(round_trip(backend, &sample("group64", &mask)), mask);
}

fn read_whole(backend: &dyn Backend, _: Scale) {
    let (bytes, bit_len) = against_reference(backend, &sample("mxfp4", &[1.5; 128])).unwrap();
    let (words, fewer) = (bytemuck::pod_collect_to_vec(&bytes), sample("mxfp4", &[1.5; 120]));
    compare_unpacking(backend, &fewer, &words, bit_len, &[]);
    let error = backend.unpack(&fewer, &words, bit_len, &[]).unwrap_err();
    assert!(error.to_string().contains("longer than these groups"), "{error}");

    let segments = Some(Segments::equal(40, Padding::BYTE).unwrap());
    let in_rows = Case::of(Part { segments, ..fewer.parts[0].clone() });
    let error = against_reference(backend, &in_rows).unwrap_err();
    assert!(error.to_string().contains("cannot have segments"), "{error}");
}
