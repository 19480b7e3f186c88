//! Choosing a tile's predictor from a sample of its cells. `kernels/library/compact/choice.cuh` makes the
//! same choice.
//!
//! The cost of an error is about its logarithm, which the top bits of a float give. The constants were
//! tuned on real fields.

use std::array::from_fn;

use super::plan::{Cells, Grid, MAX_INTERPOLATED_STEPS};
use super::tile::{FRACTION_BITS, Interpolation, Predictor};
use super::tiling::distances;

/// The sample is this many stretches of consecutive cells.
const STRETCHES: usize = 32;
pub(crate) const STRETCH_LEN: usize = 8;
/// A cost is summed over the sample, so that this much is one bit for each value.
const BIT: i32 = 1 << 16;
/// What a difference along one more axis, or a cubic, must save.
const MIN_SAVING: i32 = BIT / 50;
/// Under this cost most residuals are zero, and interpolation is better than the samples show.
const LOW_COST: i32 = BIT * 13 / 10;
const STEP: i32 = 1 << FRACTION_BITS;

type Stretch = [i32; STRETCH_LEN];

/// Adds to `sums` the logarithm of `floor + 4 * |error|`, over `floor`.
#[inline(always)]
fn add_costs(sums: &mut Stretch, errors: Stretch, floor: f32) {
    let logarithm = |number: f32| (number.to_bits() >> 15).cast_signed();
    for (sum, error) in sums.iter_mut().zip(errors) {
        *sum += logarithm((error as f32).abs() * 4.0 + floor) - logarithm(floor);
    }
}

#[inline(always)]
fn minus(left: Stretch, right: Stretch) -> Stretch {
    from_fn(|at| left[at].wrapping_sub(right[at]))
}

/// Rounds a fine cell to whole steps.
#[inline(always)]
pub(crate) fn coarsened(cell: i32) -> i32 {
    cell.wrapping_add(STEP / 2) >> FRACTION_BITS
}

/// Returns the predictor, and its *seed*, which is subtracted from every cell before the prediction.
/// For differences of fine cells, it is subtracted after they are coarsened.
///
/// `cells` must have [`STRETCH_LEN`] zeros after the tile's own.
#[inline(always)]
pub(crate) fn choose(
    cells: &[i32],
    extents: [usize; 3],
    grid: Grid,
    range: &Cells,
) -> (Predictor, i32) {
    let is_fine = grid.is_fine();
    if is_fine && range.highest - range.lowest < STEP {
        // One step holds every value, so all the residuals can be zero.
        return (
            Predictor::Interpolation(Interpolation::default()),
            (range.lowest + range.highest + 1) / 2,
        );
    }
    let coarse = |cell: i32| if is_fine { coarsened(cell) } else { cell };
    let costs = Costs::measure(cells, extents, is_fine, coarse(range.nearest_to_zero));
    let (cost, axes) = costs.best_differences(extents);
    if is_fine {
        let (own_cost, how) = costs.interpolation(extents);
        if own_cost < LOW_COST.max(cost + BIT / 10) {
            let has_room = range.highest - range.lowest < MAX_INTERPOLATED_STEPS / 4 * STEP;
            let is_tapered = own_cost < LOW_COST && has_room;
            return (Predictor::Interpolation(Interpolation { is_tapered, ..how }), cells[0]);
        }
    }
    let seed = if axes == 0 { range.nearest_to_zero } else { cells[0] };
    (Predictor::Differences(from_fn(|axis| axes >> (2 - axis) & 1 == 1)), coarse(seed))
}

struct Costs {
    /// For each set of axes, with the last axis in the lowest bit.
    differences: [i32; 8],
    /// For each axis, those of interpolating from the neighbours.
    linear: [i32; 3],
    cubic: [i32; 3],
    /// Like `linear`, but it also tells apart errors that are far smaller than a step.
    detailed: [i32; 3],
}

impl Costs {
    #[inline(always)]
    fn measure(cells: &[i32], extents: [usize; 3], is_fine: bool, zero: i32) -> Self {
        let (len, distances) = (extents.iter().product::<usize>(), distances(extents));
        let reaches = extents.map(|extent| ((extent - 1) / 2).min(3));
        let mut spans: [usize; 3] = from_fn(|axis| extents[axis] - 2 * reaches[axis]);
        spans[2] = spans[2].saturating_sub(STRETCH_LEN - 1).max(1);

        let mut differences = [[0; STRETCH_LEN]; 8];
        let [mut linear, mut cubic, mut detailed] = [[[0; STRETCH_LEN]; 3]; 3];
        for stretch in 0..STRETCHES {
            // These fractions of 256 spread the stretches evenly over the tile.
            let shares = [8 * stretch, 157 * stretch + 64, 105 * stretch + 128];
            let place = |axis: usize| reaches[axis] + shares[axis] % 256 * spans[axis] / 256;
            let first = place(0) * distances[0] + place(1) * distances[1] + place(2);
            let at = |after: usize, before: usize| -> Stretch {
                let start = (first + after).saturating_sub(before).min(len - 1);
                cells[start..].first_chunk().copied().unwrap_or_default()
            };

            let mut corners = [[0; STRETCH_LEN]; 8];
            for (axes, corner) in corners.iter_mut().enumerate() {
                let own =
                    at(0, (axes >> 2) * distances[0] + (axes >> 1 & 1) * distances[1] + (axes & 1));
                *corner = minus(if is_fine { own.map(coarsened) } else { own }, [zero; _]);
            }
            for bit in [1, 2, 4] {
                for axes in (0..8).filter(|axes| axes & bit != 0) {
                    corners[axes] = minus(corners[axes - bit], corners[axes]);
                }
            }
            for (sums, errors) in differences.iter_mut().zip(corners) {
                add_costs(sums, errors, 1.0);
            }

            for axis in (0..3).filter(|&axis| is_fine && reaches[axis] > 0) {
                let (own, near, far) = (at(0, 0), distances[axis], 3 * distances[axis]);
                let [a, b, c, d] = [at(0, far), at(0, near), at(near, 0), at(far, 0)];
                let errors = minus(own, from_fn(|at| b[at].wrapping_add(c[at]) >> 1));
                let curve = |at: usize| {
                    b[at]
                        .wrapping_add(c[at])
                        .wrapping_mul(9)
                        .wrapping_sub(a[at].wrapping_add(d[at]))
                        >> 4
                };
                add_costs(&mut linear[axis], errors, STEP as f32);
                add_costs(&mut detailed[axis], errors, STEP as f32 / 8.0);
                let errors = if reaches[axis] < 3 { errors } else { minus(own, from_fn(curve)) };
                add_costs(&mut cubic[axis], errors, STEP as f32);
            }
        }
        let total = |sums: Stretch| sums.into_iter().sum();
        Self {
            differences: differences.map(total),
            linear: linear.map(total),
            cubic: cubic.map(total),
            detailed: detailed.map(total),
        }
    }

    /// Returns the least cost of differences, and their set of axes.
    fn best_differences(&self, extents: [usize; 3]) -> (i32, usize) {
        let set_count = 1 << extents.iter().filter(|&&extent| extent > 1).count();
        let cost =
            |axes: usize| self.differences[axes] + MIN_SAVING * axes.count_ones().cast_signed();
        (1..set_count).map(|axes| (cost(axes), axes)).fold((cost(0), 0), Ord::min)
    }

    /// Returns the estimated cost of interpolation, and the best way to do it.
    fn interpolation(&self, extents: [usize; 3]) -> (i32, Interpolation) {
        const UNMEASURED: i32 = 20 * BIT;
        let measured = |costs: [i32; 3]| {
            from_fn(|axis| if extents[axis] > 2 { costs[axis] } else { UNMEASURED })
        };
        let detailed: [i32; 3] = measured(self.detailed);
        let least = detailed.into_iter().fold(i32::MAX, i32::min);
        let how = Interpolation {
            is_cubic: from_fn(|axis| self.cubic[axis] + MIN_SAVING < self.linear[axis]),
            roughness: detailed
                .map(|cost| ((cost - least + BIT / 4) / (BIT / 2)).min(15).cast_unsigned()),
            is_tapered: false,
        };

        // The last pass has half of the values, the one before it a quarter, and so on. Each takes the
        // cheapest axis, whose next pass is twice as coarse and costs about a bit more.
        let mut costs: [i32; 3] = measured(from_fn(|axis| self.linear[axis].min(self.cubic[axis])));
        let (mut spacings, mut total) = ([1; 3], 0);
        for halvings in [1, 2, 3, 4, 5, 5] {
            let axis = (0..3).min_by_key(|&axis| costs[axis]).unwrap_or(0);
            total += costs[axis].min(UNMEASURED) >> halvings;
            spacings[axis] *= 2;
            costs[axis] =
                if spacings[axis] < extents[axis] { costs[axis] + BIT } else { UNMEASURED };
        }
        (total, how)
    }
}
