//! Tests of the compact layouts: that a back end writes the reference's bytes, keeps the bound, reaches the
//! expected sizes, and reports damaged streams.

pub mod generate;

use arbitrary::Unstructured;
use fastrand::Rng;
use warpbits::ElementType::{self, Bf16, F16, F32, F64};
use warpbits::{Error, Layout, Padding, Segments};

use crate::adaptive::check;
use crate::case::{Backend, Case, Fields, Part};
use crate::check::{against_reference, compare_unpacking, packed};
use crate::host::Host;
use crate::{Scale, Test};
use generate::{field, part};

pub const TESTS: &[(&str, Test)] = &[
    ("compact_known_bytes", known_bytes),
    ("compact_takes_any_shape", any_shape),
    ("compact_bounds_at_every_magnitude", bounds_at_every_magnitude),
    ("compact_every_16_bit_pattern_keeps_its_bound", every_16_bit_pattern),
    ("compact_fills_are_exact", fills),
    ("compact_columns_cost_what_their_transpose_does", columns),
    ("compact_noise_barely_grows", noise),
    ("compact_misuse_is_refused", misuse),
    ("compact_damage_is_found", damage),
    ("compact_random_cases", random_cases),
];

fn case_of(values: &[f64], element: ElementType, text: &str, shape: &[u64]) -> Case {
    Case::of(part(values, element, text.parse().unwrap(), shape))
}

fn smooth(shape: &[u64]) -> Vec<f64> {
    field(shape, 0.1, 1e-4, &mut Rng::with_seed(3))
}

/// The examples of `docs/compact.md`.
fn known_bytes(backend: &dyn Backend, _: Scale) {
    let words = |values: &[f64], shape: &[u64]| -> Vec<u32> {
        bytemuck::pod_collect_to_vec(
            &check(backend, &case_of(values, F32, "abs:0.25/compact", shape)).unwrap(),
        )
    };
    assert_eq!(words(&[], &[0]), []);
    assert_eq!(words(&[0.0; 12], &[3, 4]), [0x0003_4000]);
    assert_eq!(words(&[1.0; 12], &[3, 4]), [0x0003_4001, 0x3f80_0000]);
    let slope = [0.0, 1.0, 2.0, 3.0, 1.0, 2.0, 3.0, 4.0, 2.0, 3.0, 4.0, 5.0];
    assert_eq!(words(&slope, &[3, 4]), [0x7f00_8002, 0x6820_7800, 0x00bb_8002]);
}

fn any_shape(backend: &dyn Backend, _: Scale) {
    let shapes: [&[u64]; 12] = [
        &[],
        &[7681],
        &[2, 1, 3],
        &[100, 170],
        &[3, 6000],
        &[5000, 3],
        &[4100, 2, 2],
        &[23, 30, 41],
        &[3, 10, 1, 20, 31],
        &[2, 2, 2, 2, 2, 300],
        &[1500, 10],
        &[300, 5, 7],
    ];
    for (turn, shape) in shapes.into_iter().enumerate() {
        let kinds = [
            (F32, "abs:0.01/compact"),
            (F32, "abs:1e-5/compact"),
            (F64, "abs:1e-13/compact"),
            ([F16, Bf16][turn % 2], "abs:0.1/compact"),
        ];
        for (element, text) in kinds {
            let case = Case {
                indexed: turn % 2 == 0,
                start_bit: 32 * turn as u64,
                ..case_of(&smooth(shape), element, text, shape)
            };
            assert!(check(backend, &case).is_some());
        }
    }
    let (shape, mut case) = ([23, 30, 41], Case::default());
    for (text, most_bits) in [("abs:0.01/compact", 1.0), ("abs:0.001/compact", 2.0)] {
        case.parts = case_of(&smooth(&shape), F32, text, &shape).parts;
        let bits = 8.0 * check(backend, &case).unwrap().len() as f64 / case.parts[0].len() as f64;
        assert!(bits < most_bits, "{text} takes {bits} bits a value");
    }
}

/// Slow slopes, on which values fall at every place between two codes, from near zero to the largest floats.
fn bounds_at_every_magnitude(backend: &dyn Backend, _: Scale) {
    for bound in [5e-324, 1e-45, 1.2e-38, 1e-36, 1e-7, 0.1, 0.25, 1e33, 3e37, 1e39, f64::MAX] {
        for element in [F32, F64] {
            let largest = if element == F32 { f32::MAX.into() } else { f64::MAX };
            let starts = [-3.0, 1e3, 3e5, 8e5, 2e6, 1e9, 4e14, 1e19].map(|steps| steps * bound);
            for start in starts.into_iter().chain([largest - 15.0 * bound, -largest]) {
                let values = Vec::from_iter(
                    (0..600).map(|at| (start + f64::from(at) / 37.0 * bound).min(largest)),
                );
                let layout = Layout::absolute_error(bound).unwrap().compact().unwrap();
                assert!(
                    check(backend, &Case::of(part(&values, element, layout, &[600]))).is_some()
                );
            }
        }
    }
}

fn every_16_bit_pattern(backend: &dyn Backend, _: Scale) {
    for (element, text) in [
        (F16, "abs:0.01/compact"),
        (F16, "abs:300/compact"),
        (Bf16, "abs:0.7/compact"),
        (Bf16, "lossless/compact"),
    ] {
        let mut case = case_of(&[], element, text, &[1 << 16]);
        case.parts[0].patterns = (0..1 << 16).collect();
        assert!(check(backend, &case).is_some());
    }
}

fn fills(backend: &dyn Backend, _: Scale) {
    let shape = [90, 120];
    let (sea, land) = (smooth(&shape), field(&shape, 0.1, 0.0, &mut Rng::with_seed(8)));
    let whole_len = check(backend, &case_of(&sea, F32, "abs:0.001/compact", &shape)).unwrap().len();
    // The last lies among the data, so it must be declared.
    for (fill, is_declared) in [(f64::NAN, false), (1e20, false), (-999.0, false), (0.3, true)] {
        let values = Vec::from_iter(
            sea.iter().zip(&land).map(|(&sea, &land)| if land > 0.4 { fill } else { sea }),
        );
        let layout: Layout = "abs:0.001/compact".parse().unwrap();
        let case = Case::of(part(
            &values,
            F32,
            if is_declared { layout.with_fill(fill).unwrap() } else { layout },
            &shape,
        ));
        let bytes = check(backend, &case).unwrap();
        assert!(bytes.len() < whole_len * 5 / 2, "{fill}: {} bytes, not {whole_len}", bytes.len());
        let back = backend
            .unpack(&case, &bytemuck::pod_collect_to_vec(&bytes), 8 * bytes.len() as u64, &[])
            .unwrap()
            .1
            .concat();
        let fill = u64::from((fill as f32).to_bits());
        assert!(
            case.parts[0]
                .patterns
                .iter()
                .zip(back)
                .all(|(&before, after)| (before == fill) == (after == fill))
        );
    }
}

fn columns(backend: &dyn Backend, _: Scale) {
    let rng = &mut Rng::with_seed(5);
    let rows = [0.0, 40.0, -700.0].map(|offset| {
        Vec::from_iter(field(&[7680], 0.01, 1e-4, rng).into_iter().map(|value| value + offset))
    });
    let points = Vec::from_iter((0..3 * 7680).map(|item| rows[item % 3][item / 3]));
    let len = |values: &[f64], shape| {
        check(backend, &case_of(values, F32, "abs:0.001/compact", shape)).unwrap().len()
    };
    assert!(len(&points, &[7680, 3]) <= len(&rows.concat(), &[3, 7680]));
}

fn noise(backend: &dyn Backend, _: Scale) {
    let rng = &mut Rng::with_seed(6);
    for (element, shape) in [(F32, &[20, 21, 22][..]), (F64, &[90, 101]), (F16, &[9001])] {
        let mut case = case_of(&smooth(shape), element, "abs:0.001/compact", shape);
        case.parts[0].patterns.fill_with(|| rng.u64(..) >> (64 - element.bits()));
        assert!(
            check(backend, &case).unwrap().len() * 100
                <= case.parts[0].len() * element.byte_len() * 101
        );
    }
}

fn misuse(backend: &dyn Backend, _: Scale) {
    let good = case_of(&smooth(&[30, 40]), F32, "abs:0.01/compact", &[30, 40]);
    let changed = |change: &dyn Fn(&mut Part)| {
        let mut case = good.clone();
        change(&mut case.parts[0]);
        case
    };
    for (case, advice) in [
        (Case { start_bit: 8, ..good.clone() }, "multiple of 32 bits"),
        (changed(&|part| part.patterns.truncate(1199)), "multiple of 40"),
        (
            changed(&|part| part.fields = Fields::Layout("abs:0.01/compact".parse().unwrap())),
            "with_shape",
        ),
        (changed(&|part| part.element = ElementType::U32), "for floats"),
        (
            changed(&|part| part.segments = Some(Segments::equal(40, Padding::BYTE).unwrap())),
            "segments",
        ),
    ] {
        let error = against_reference(backend, &case).unwrap_err();
        assert!(error.to_string().contains(advice), "{error}");
    }
    // A tile states its planes, so fewer are not mistaken for a part of it.
    let (words, places) = packed(backend, &good);
    let error = backend
        .unpack(&changed(&|part| part.patterns.truncate(29 * 40)), &words, places.end_bit, &[])
        .unwrap_err();
    assert!(matches!(error, Error::DamagedFrame { index: 0, .. }), "{error}");
}

/// Flips bits of `case`'s stream, and requires the reference's values or its error. Each flip is a tile's
/// number and a bit after its start. Returns whether the reference finds the damage.
pub fn check_damaged(backend: &dyn Backend, case: &Case, flips: &[(usize, u64)]) -> bool {
    let case = Case { skew: 0, start_bit: 0, parts: case.parts[..1].to_vec(), ..case.clone() };
    let (mut words, places) = packed(backend, &case);
    let Fields::Layout(layout) = &case.parts[0].fields else { unreachable!() };
    let starts = warpbits::array::build_index(
        bytemuck::cast_slice::<u32, u8>(&words),
        layout,
        case.parts[0].element,
        case.parts[0].len(),
    )
    .unwrap();
    for &(tile, bit) in flips.iter().filter(|_| places.end_bit > 0) {
        let bit = (starts[tile % starts.len()] + bit) % places.end_bit;
        words[bit as usize / 32] ^= 1 << (bit % 32);
    }
    compare_unpacking(backend, &case, &words, places.end_bit, &places.indexes);
    Host::Reference.unpack(&case, &words, places.end_bit, &[]).is_err()
}

fn any_case(rng: &mut Rng, max_len: usize) -> Case {
    let choices: Vec<u8> = (0..200).map(|_| rng.u8(..)).collect();
    generate::case(&mut Unstructured::new(&choices), max_len).unwrap()
}

fn damage(backend: &dyn Backend, scale: Scale) {
    let (rng, mut found) = (&mut Rng::with_seed(7), 0);
    for turn in 0..2 * scale.codec_cases {
        let case = any_case(rng, if turn % 8 == 0 { 17_000 } else { 1500 });
        let flips = Vec::from_iter(
            (0..rng.usize(1..3)).map(|_| (rng.usize(..), rng.u64(..1 << 20) >> rng.u32(..15))),
        );
        found += u32::from(check_damaged(backend, &case, &flips));
    }
    assert!(found > scale.codec_cases / 3, "only {found} were found to be damaged");
}

fn random_cases(backend: &dyn Backend, scale: Scale) {
    let rng = &mut Rng::with_seed(21);
    let valid =
        (0..scale.codec_cases).filter(|_| check(backend, &any_case(rng, 20_000)).is_some()).count();
    assert!(valid > scale.codec_cases as usize / 2, "only {valid} cases were valid");
}
