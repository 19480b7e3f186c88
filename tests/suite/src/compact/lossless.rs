//! Tests of `lossless/compact`: that every type keeps every bit in every mode, and that each kind of data
//! shrinks about as far as it should.

use fastrand::Rng;
use warpbits::ElementType::{self, Bf16, F16, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64};

use super::data::{Data, Holes};
use super::format::Sizes;
use super::generate::part_of_patterns;
use super::{LOSSLESS, SHAPES};
use crate::adaptive::check;
use crate::case::{Backend, Case};
use crate::{Scale, Test};

pub const TESTS: &[(&str, Test)] = &[
    ("compact_lossless_takes_any_shape", any_shape),
    ("compact_lossless_takes_any_alignment", any_alignment),
    ("compact_lossless_keeps_every_16_bit_pattern", every_16_bit_pattern),
    ("compact_lossless_keeps_the_extremes_of_every_type", extremes),
    ("compact_lossless_lists_a_few_values_that_are_not_predicted", few_values),
    ("compact_lossless_shrinks_each_kind_of_data", ratios),
];

fn case_of(patterns: Vec<u64>, element: ElementType, shape: &[u64]) -> Case {
    Case::of(part_of_patterns(patterns, element, LOSSLESS.parse().unwrap(), shape))
}

/// Once the outliers are set apart, one small negative value is left, and its map is of exponents.
fn few_values(backend: &dyn Backend, _: Scale) {
    let mut patterns = vec![
        0x7c01, 0xc146, 0x99de, 0x7c01, 0x85af, 0x5392, 0x7c01, 0x99de, 0xf02d, 0x7c01, 0xd167,
        0x7b01, 0x7c01, 0x7b01, 0xf02d, 0x7c01, 0x99de,
    ];
    patterns.resize(24, 0x7c01);
    check(backend, &case_of(patterns, F16, &[4, 2, 3]));
}

fn any_shape(backend: &dyn Backend, _: Scale) {
    let rng = &mut Rng::with_seed(1);
    let kinds = [
        (F32, Data::Signed),
        (Bf16, Data::Weights),
        (U8, Data::Rough),
        (F64, Data::Decimal(2)),
        (I16, Data::Smooth),
        (I64, Data::Wide),
        (U32, Data::Patches(5)),
    ];
    for (turn, shape) in SHAPES.repeat(2).into_iter().enumerate() {
        let (element, data) = kinds[turn % kinds.len()];
        let mut patterns = data.patterns(element, shape, rng);
        [Holes::None, Holes::Land(30), Holes::Strays][turn / 2 % 3].punch(
            &mut patterns,
            element,
            shape,
            rng,
        );
        let case = case_of(patterns, element, shape);
        let case = Case { indexed: turn % 2 == 0, start_bit: 32 * turn as u64, ..case };
        assert!(check(backend, &case).is_some());
    }
}

/// A back end may move 16 bytes at a time where an array's start and its rows allow that.
fn any_alignment(backend: &dyn Backend, _: Scale) {
    let rng = &mut Rng::with_seed(2);
    let layouts: [(&[u64], usize); 6] = [
        (&[7680], 0),
        (&[7680], 1),
        (&[80, 112], 0),
        (&[80, 104], 2),
        (&[80, 100], 0),
        (&[13, 20, 40], 0),
    ];
    for (element, data) in
        [(U8, Data::Rough), (Bf16, Data::Weights), (F32, Data::Smooth), (U64, Data::Wide)]
    {
        for (shape, skew) in layouts {
            let case = Case { skew, ..case_of(data.patterns(element, shape, rng), element, shape) };
            assert!(check(backend, &case).is_some());
        }
    }
}

/// They include the subnormals, both zeros and every NaN.
fn every_16_bit_pattern(backend: &dyn Backend, _: Scale) {
    for element in [F16, Bf16, I16] {
        let case = case_of((0..1 << 16).collect(), element, &[1 << 16]);
        assert!(check(backend, &case).is_some());
    }
}

/// Each end of a type is met alone, beside the others, and as a stray among smooth values.
fn extremes(backend: &dyn Backend, _: Scale) {
    let rng = &mut Rng::with_seed(3);
    for &element in ElementType::ALL {
        let sizes = Sizes::of(element);
        let (sign, infinity) = (sizes.sign_bit(), sizes.infinity());
        let ends = [0, 1, sign - 1, infinity, infinity + 1, infinity.wrapping_sub(1) & (sign - 1)];
        let ends = [ends, ends.map(|end| end | sign)].concat();
        let mut strays = Data::Signed.patterns(element, &[500], rng);
        ends.iter().for_each(|&end| strays[rng.usize(..500)] = end);
        let seesaw =
            (0..500).map(|at| ([0, sign - 1, sign, sizes.mask()][at % 4]) ^ (at as u64 / 40));
        for patterns in
            [vec![ends[rng.usize(..ends.len())]; 70], ends.repeat(9), strays, seesaw.collect()]
        {
            let shape = [patterns.len() as u64];
            assert!(check(backend, &case_of(patterns, element, &shape)).is_some());
        }
    }
}

/// The bounds are loose. Each fails if the mode for its data is lost, and not if that is tuned.
fn ratios(backend: &dyn Backend, _: Scale) {
    let shape = [60, 64];
    for (element, data, most_bits) in [
        (F32, Data::Smooth, 10.5),
        (F32, Data::Signed, 14.0),
        (F64, Data::Smooth, 40.0),
        (U8, Data::Rough, 2.5),
        (I16, Data::Signed, 3.2),
        (U32, Data::Rough, 10.5),
        (I64, Data::Walk(3), 3.0),
        (U16, Data::Counts, 4.6),
        (I32, Data::Stairs(1), 0.6),
        (Bf16, Data::Weights, 11.0),
        (Bf16, Data::Magnitudes, 10.0),
        (F16, Data::Weights, 14.0),
        (F32, Data::Weights, 27.0),
        (F32, Data::Binary(0), 9.5),
        (F64, Data::Binary(-3), 9.5),
        (F32, Data::Decimal(2), 9.5),
        (F64, Data::Decimal(2), 9.5),
        (F64, Data::Hundredths, 9.5),
        (F32, Data::Sparse(1), 0.8),
        (F32, Data::Sparse(10), 3.6),
        (U8, Data::Mask(0), 0.3),
        (I8, Data::Patches(3), 0.7),
        (F64, Data::Palette(16), 5.0),
    ] {
        let patterns = data.patterns(element, &shape, &mut Rng::with_seed(4));
        let bits = 8.0 * check(backend, &case_of(patterns, element, &shape)).unwrap().len() as f64;
        let bits = bits / shape.iter().product::<u64>() as f64;
        assert!(bits < most_bits, "{data:?} in {element} takes {bits} bits a value");
    }
}
