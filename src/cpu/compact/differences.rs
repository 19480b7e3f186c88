//! Taking differences along a tile's axes, and adding them up again.

use std::mem::swap;

use crate::layout::compact::tiling::distances;

/// The distances at which differences are taken, leaving out any that no two values have.
#[inline(always)]
fn chosen(extents: [usize; 3], axes: [bool; 3]) -> impl Iterator<Item = usize> {
    let distances = distances(extents);
    (0..3)
        .filter(move |&axis| axes[axis] && distances[axis] < extents[0] * distances[0])
        .map(move |axis| distances[axis])
}

/// The result is in `cells`, though the two arrays may have changed places.
#[inline(always)]
pub(super) fn take_differences(
    cells: &mut Vec<i32>,
    spare: &mut Vec<i32>,
    extents: [usize; 3],
    axes: [bool; 3],
) {
    let len = extents.iter().product();
    for distance in chosen(extents, axes) {
        spare[..distance].copy_from_slice(&cells[..distance]);
        for (to, (own, before)) in
            spare[distance..len].iter_mut().zip(cells[distance..].iter().zip(&*cells))
        {
            *to = own.wrapping_sub(*before);
        }
        swap(cells, spare);
    }
}

#[inline(always)]
pub(super) fn add_differences(cells: &mut [i32], extents: [usize; 3], axes: [bool; 3]) {
    let cells = &mut cells[..extents.iter().product()];
    for distance in chosen(extents, axes) {
        if distance == 1 {
            let mut sum = 0i32;
            for cell in cells.iter_mut() {
                sum = sum.wrapping_add(*cell);
                *cell = sum;
            }
            continue;
        }
        let (mut before, rest) = cells.split_at_mut(distance);
        for line in rest.chunks_mut(distance) {
            line.iter_mut()
                .zip(&*before)
                .for_each(|(cell, before)| *cell = cell.wrapping_add(*before));
            before = line;
        }
    }
}
