//! The two ways to predict a tile's cells. All the arithmetic wraps at 32 bits.

use crate::layout::compact::passes::passes;
use crate::layout::compact::tile::{FRACTION_BITS, Interpolation};
use crate::layout::compact::tiling::distances;

/// Maps 0, -1, 1, -2 and so on to 0, 1, 2, 3.
pub(super) fn fold(residual: i32) -> u32 {
    if residual < 0 { 2 * !residual.cast_unsigned() + 1 } else { 2 * residual.cast_unsigned() }
}

pub(super) fn unfold(number: u32) -> i32 {
    if number % 2 == 1 { !(number / 2).cast_signed() } else { (number / 2).cast_signed() }
}

fn chosen(extents: [usize; 3], axes: [bool; 3]) -> impl Iterator<Item = usize> {
    distances(extents)
        .into_iter()
        .zip(axes)
        .filter_map(|(distance, is_chosen)| is_chosen.then_some(distance))
}

pub(super) fn take_differences(cells: &mut [i32], extents: [usize; 3], axes: [bool; 3]) {
    for distance in chosen(extents, axes) {
        for at in (distance..cells.len()).rev() {
            cells[at] = cells[at].wrapping_sub(cells[at - distance]);
        }
    }
}

pub(super) fn add_differences(cells: &mut [i32], extents: [usize; 3], axes: [bool; 3]) {
    for distance in chosen(extents, axes) {
        for at in distance..cells.len() {
            cells[at] = cells[at].wrapping_add(cells[at - distance]);
        }
    }
}

/// Rebuilds a tile's cells, in the order of their residuals. `residual(at, prediction, shift)` returns
/// that of cell `at`.
pub(super) fn interpolate(
    extents: [usize; 3],
    how: Interpolation,
    mut residual: impl FnMut(usize, i32, u32) -> i32,
) -> Vec<i32> {
    let (mut cells, distances) = (vec![0; extents.iter().product()], distances(extents));
    cells[0] = residual(0, 0, FRACTION_BITS) << FRACTION_BITS;
    for pass in passes(extents, how) {
        let (axis, spacing) = (pass.axis, pass.spacings[pass.axis]);
        for at in 0..cells.len() {
            let place = |axis: usize| at / distances[axis] % extents[axis];
            let offset = |own: usize| if own == axis { spacing / 2 } else { 0 };
            if (0..3).any(|own| place(own) % pass.spacings[own] != offset(own)) {
                continue;
            }
            let weights = pass.weights(place(axis) / spacing, extents[axis].div_ceil(spacing));
            let terms = [-3, -1, 1, 3].into_iter().zip(weights).filter(|&(_, weight)| weight != 0);
            let sum = terms.fold(0i32, |sum, (halves, weight)| {
                let neighbour =
                    at.wrapping_add_signed(halves * (spacing / 2 * distances[axis]) as isize);
                sum.wrapping_add(cells[neighbour].wrapping_mul(weight))
            });
            cells[at] = (sum >> 4).wrapping_add(residual(at, sum >> 4, pass.shift) << pass.shift);
        }
    }
    cells
}
