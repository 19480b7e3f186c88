//! Tests of float fields at their limits: the values at which they stop fitting, and those at which
//! a fast path hands over to a slower one.

use warpbits::{ElementType, Layout, Overflow, reference};

use super::generate_floats::{OVERFLOWS, ROUNDINGS};
use crate::case::{Backend, Case, Fields, Part};
use crate::check::against_reference;
use crate::{Scale, Test};

pub const TESTS: &[(&str, Test)] = &[
    ("the_last_value_that_fits_and_the_next", the_last_value_that_fits_and_the_next),
    ("wrapping_far_outside", wrapping_far_outside),
    ("nans_with_one_bit_of_payload", nans_with_one_bit_of_payload),
];

/// Each element, with the pattern of its infinity.
const ELEMENTS: [(ElementType, u64); 2] =
    [(ElementType::F32, 0xff << 23), (ElementType::F64, 0x7ff << 52)];

/// Whether the reference packs the pattern. The back end must agree, whichever it is.
fn check(backend: &dyn Backend, element: ElementType, layout: &Layout, pattern: u64) -> bool {
    let fields = Fields::Layout(layout.clone());
    let part = Part { element, fields, patterns: vec![pattern], segments: None };
    against_reference(backend, &Case::of(part)).is_ok()
}

fn fits(element: ElementType, layout: &Layout, pattern: u64) -> bool {
    match element {
        ElementType::F32 => reference::pack(&[f32::from_bits(pattern as u32)], layout).is_ok(),
        _ => reference::pack(&[f64::from_bits(pattern)], layout).is_ok(),
    }
}

/// Zero is inside each of these fields, and is also what fills the rest of a thread's items.
fn the_last_value_that_fits_and_the_next(backend: &dyn Backend, _: Scale) {
    let grids = ["q9:-1..3+nan", "u32", "fix32:1e-9@0.3", "ufix3:7"];
    let grids = grids.into_iter().flat_map(|text| ROUNDINGS.map(|rounding| (text, rounding)));
    let small = ["e5m3", "e4m3fn", "e2m1fn", "e5m0", "e7m21", "e7m22", "e7m23", "e8m3", "e5m2fnuz"];
    for (text, rounding) in grids.chain(small.map(|text| (text, ROUNDINGS[0]))) {
        let layout = text.parse::<Layout>().unwrap().with_rounding(rounding);
        let saturating = layout.clone().with_overflow(Overflow::Saturate);
        for (element, infinity) in ELEMENTS {
            for sign in [0, 1 << (element.bits() - 1)] {
                let (mut last, mut next) = (sign, sign | (infinity - 1));
                while last + 1 < next {
                    let middle = last.midpoint(next);
                    *(if fits(element, &layout, middle) { &mut last } else { &mut next }) = middle;
                }
                assert!(check(backend, element, &layout, last));
                assert!(!check(backend, element, &layout, next));
                assert!(check(backend, element, &saturating, last));
                assert!(check(backend, element, &saturating, next));
            }
        }
    }
}

fn wrapping_far_outside(backend: &dyn Backend, _: Scale) {
    let layout = Layout::fixed(32, 0.75, 0.0).unwrap().with_overflow(Overflow::Wrap);
    for exponent in [31, 49, 50, 51, 52, 63, 64, 65] {
        for scale in [0.7499999, 0.75, -0.7499999, -0.7500001] {
            let value = scale * 2f64.powi(exponent);
            assert!(check(backend, ElementType::F64, &layout, value.to_bits()));
            assert!(check(backend, ElementType::F32, &layout, (value as f32).to_bits().into()));
        }
    }
}

fn nans_with_one_bit_of_payload(backend: &dyn Backend, _: Scale) {
    let texts = ["e5m3", "e7m21", "e8m22", "e4m3fn", "e2m1fn", "e5m0", "e4m3fnuz", "e8m0fnu"];
    for (text, overflow) in texts.into_iter().zip(OVERFLOWS.into_iter().cycle()) {
        let layout = text.parse::<Layout>().unwrap().with_overflow(overflow);
        for (element, infinity) in ELEMENTS {
            for place in 0..infinity.trailing_zeros() {
                let packs = check(backend, element, &layout, infinity | 1 << place);
                assert_eq!(packs, !["e2m1fn", "e5m0"].contains(&text));
            }
        }
    }
}
