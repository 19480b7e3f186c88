//! Tests that the adaptive layouts keep fill values exactly and cheaply, whether or not they are
//! declared.

use fastrand::Rng;
use warpbits::{Element, Layout, reference};

use super::check;
use crate::case::{Backend, Case, Fields, Part};
use crate::{Scale, Test};

pub const TESTS: &[(&str, Test)] = &[
    ("fills_declared_come_back_anywhere", declared_come_back_anywhere),
    ("fills_declared_are_never_made_of_data", declared_are_never_made_of_data),
    ("fills_undeclared_are_found_however_they_lie", undeclared_are_found_however_they_lie),
    ("fills_of_several_values_are_all_found", several_values_are_all_found),
    ("fills_cost_what_nan_does", cost_what_nan_does),
    ("fills_of_two_values_cost_little_more", two_values_cost_little_more),
    ("trips_do_not_add_up_with_a_power_of_two", trips_do_not_add_up_with_a_power_of_two),
];

/// The values after a trip through `backend`, and the bytes that they took.
fn trip<T: Element>(backend: &dyn Backend, values: &[T], layout: &Layout) -> (Vec<T>, usize) {
    let case = Case::of(Part::new(values, Fields::Layout(layout.clone())));
    let bytes = check(backend, &case).unwrap();
    (reference::unpack(&bytes, layout, values.len()).unwrap(), bytes.len())
}

/// Requires that the values which come back as one of `fills` are those that went in as it.
fn assert_fills_kept(backend: &dyn Backend, values: &[f64], fills: &[f64], layout: &Layout) {
    let narrow: Vec<f32> = values.iter().map(|&value| value as f32).collect();
    let (narrow_back, wide_back) =
        (trip(backend, &narrow, layout).0, trip(backend, values, layout).0);
    for (&fill, index) in fills.iter().flat_map(|fill| (0..values.len()).map(move |at| (fill, at)))
    {
        let found = (narrow_back[index] == fill as f32, wide_back[index] == fill);
        let wanted = (narrow[index] == fill as f32, values[index] == fill);
        assert_eq!(found, wanted, "{fill} at {index} of {}, in {layout:?}", values.len());
    }
}

/// A smooth field that reaches `height` above and below `centre`.
fn field(len: usize, centre: f64, height: f64) -> Vec<f64> {
    let wave = |at: f64| 0.8 * (at / 170.0).sin() + 0.2 * (at / 23.0).cos();
    (0..len).map(|index| centre + height * wave(index as f64)).collect()
}

fn masked(values: &[f64], fill: f64, mut is_masked: impl FnMut(usize) -> bool) -> Vec<f64> {
    let value = |(index, &value)| if is_masked(index) { fill } else { value };
    values.iter().enumerate().map(value).collect()
}

fn declared_come_back_anywhere(backend: &dyn Backend, _: Scale) {
    let ramp: Vec<f64> = (0..64).map(|index| 20.0 + f64::from(index) / 10.0).collect();
    let values = masked(&ramp, -9999.0, |index| [5, 13, 21, 40, 41].contains(&index));
    let range = warpbits::data_range(&values, Some(-9999.0)).unwrap();
    let relative = Layout::relative_error(1e-3).unwrap().with_fill(-9999.0).unwrap();
    assert_fills_kept(backend, &values, &[-9999.0], &relative.with_range(range).unwrap());

    // These fills lie among the data, where nothing but the declaration marks them out.
    for (fill, period) in [(273.15, 1000), (281.003, 7), (-0.0, 32), (1e-40, 33)] {
        let values = masked(&field(2100, 140.0, 150.0), fill, |index| index % period == 5 % period);
        for layout in [Layout::absolute_error(0.3).unwrap(), Layout::lossless()] {
            assert_fills_kept(backend, &values, &[fill], &layout.with_fill(fill).unwrap());
        }
    }
    let integers: Vec<i16> = (0..2000).map(|at| if at % 32 < 3 { -32767 } else { at }).collect();
    let (_, undeclared) = trip(backend, &integers, &Layout::lossless());
    let (_, declared) = trip(backend, &integers, &Layout::lossless().with_fill(-32767.0).unwrap());
    assert!(3 * declared < 2 * undeclared, "{declared} and {undeclared}");
}

/// Without the declaration, every value within 0.1 of zero would come back as zero.
fn declared_are_never_made_of_data(backend: &dyn Backend, _: Scale) {
    let layout = Layout::absolute_error(0.1).unwrap().with_fill(0.0).unwrap();
    for height in [0.01, 0.5, 20.0] {
        let values = field(2100, 0.0, height);
        assert_fills_kept(backend, &values, &[0.0], &layout);
        assert_fills_kept(backend, &masked(&values, 0.0, |index| index % 9 == 0), &[0.0], &layout);
    }
}

fn undeclared_are_found_however_they_lie(backend: &dyn Backend, _: Scale) {
    let (rng, len) = (&mut Rng::with_seed(15), 3 * 1024 + 2);
    let smooth = field(len, 100_000.0, 900.0);
    let noisy: Vec<f64> = smooth.iter().map(|value| value + 3000.0 * rng.f64()).collect();
    let (few, most): (Vec<_>, Vec<_>) =
        (0..len).map(|_| (rng.f64() < 0.03, rng.f64() < 0.99)).unzip();
    let scatters: [&dyn Fn(usize) -> bool; 6] = [
        &|index| few[index],
        &|index| most[index],
        // An encoder samples the first of every 32 values.
        &|index| index % 32 == 0,
        &|index| index % 32 == 19,
        // This run takes one value of a frame, all of the next, and all but one of the third.
        &|index| (1023..3071).contains(&index),
        &|index| index < 100 || index == len - 1,
    ];
    for (turn, scatter) in scatters.into_iter().enumerate() {
        for (number, fill) in [-9999.0, -999.9, 0.0, 1e20, 1e-30, 999_999.9].into_iter().enumerate()
        {
            let data = if (turn + number) % 2 == 0 { &smooth } else { &noisy };
            let layout = Layout::absolute_error([0.01, 0.7, 1100.0][(turn + number) % 3]).unwrap();
            assert_fills_kept(backend, &masked(data, fill, scatter), &[fill], &layout);
        }
    }
}

fn several_values_are_all_found(backend: &dyn Backend, _: Scale) {
    let (rng, fills) = (&mut Rng::with_seed(16), [-9999.0, -999.9, 0.0, 1e20, 999_999.9]);
    let pick = |value| fills.get(rng.usize(..33)).copied().unwrap_or(value);
    let values: Vec<f64> = field(3000, 100_000.0, 900.0).into_iter().map(pick).collect();
    for bound in [0.03, 7.0] {
        assert_fills_kept(backend, &values, &fills, &Layout::absolute_error(bound).unwrap());
    }
}

fn size_as_f32(backend: &dyn Backend, values: &[f64]) -> usize {
    let narrow: Vec<f32> = values.iter().map(|&value| value as f32).collect();
    trip(backend, &narrow, &Layout::absolute_error(0.01).unwrap()).1
}

fn cost_what_nan_does(backend: &dyn Backend, _: Scale) {
    let size = |fill| {
        let mut rng = Rng::with_seed(17);
        size_as_f32(backend, &masked(&field(8192, 280.0, 15.0), fill, |_| rng.f64() < 0.05))
    };
    let with_nan = size(f64::NAN);
    for fill in [-9999.0, -999.9, 0.0] {
        assert!(size(fill) * 10 <= with_nan * 12, "{fill}: {} and {with_nan}", size(fill));
    }
}

/// The land is 1e20, and a fifth of the sea is missing in runs of 20.
fn two_values_cost_little_more(backend: &dyn Backend, _: Scale) {
    let size = |missing| {
        let sea = masked(&field(8192, 15.0, 14.0), missing, |index| index / 20 % 5 == 2);
        size_as_f32(backend, &masked(&sea, 1e20, |index| index % 360 < 160))
    };
    let (one, two) = (size(1e20), size(f64::NAN));
    assert!(two * 10 <= one * 12, "{two} and {one}");
}

/// Each trip drops some values from the front, so that the frames fall differently.
fn trips_do_not_add_up_with_a_power_of_two(backend: &dyn Backend, _: Scale) {
    let original: Vec<f32> = (0..8192).map(|index| index as f32 * 4000.0 / 8191.0).collect();
    let (bound, mut values) = (1.0 / 128.0, original.clone());
    for _ in 0..6 {
        values = trip(backend, &values, &Layout::absolute_error(bound).unwrap()).0.split_off(300);
    }
    for (&before, after) in original[6 * 300..].iter().zip(values) {
        assert!((f64::from(before) - f64::from(after)).abs() <= bound, "{before} and {after}");
    }
}
