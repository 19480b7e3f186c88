//! Interpolating a tile. The values that are known after each pass are kept together as a small array of
//! their own, so that every loop reads and writes consecutive memory.

use std::array::from_fn;
use std::mem::swap;

use super::{ROOM, fold, unfold};
use crate::cpu::shared::simd::isa::Isa;
use crate::layout::compact::passes::{Pass, passes};
use crate::layout::compact::tile::{FRACTION_BITS, Interpolation};

const LANES: usize = 8;

/// The values of a pass, seen as `blocks` of rows. A row has `row_len` values, and follows the one before it
/// along the pass's axis. In each block, `added` new rows go between and perhaps after `known` ones.
#[derive(Clone, Copy, Default)]
struct Level {
    pass: Pass,
    blocks: usize,
    known: usize,
    added: usize,
    row_len: usize,
}

impl Level {
    fn new(extents: [usize; 3], pass: Pass) -> Self {
        let counts: [usize; 3] = from_fn(|axis| extents[axis].div_ceil(pass.spacings[axis]));
        let (axis, known) = (pass.axis, counts[pass.axis]);
        let added = extents[axis].div_ceil(pass.spacings[axis] / 2) - known;
        Self {
            pass,
            blocks: counts[..axis].iter().product(),
            known,
            added,
            row_len: counts[axis + 1..].iter().product(),
        }
    }

    /// Where the new values' residuals lie among the tile's.
    #[inline(always)]
    fn residuals(&self) -> std::ops::Range<usize> {
        self.blocks * self.known * self.row_len
            ..self.blocks * (self.known + self.added) * self.row_len
    }

    /// Predicts the new values from the known ones.
    #[inline(always)]
    fn predict(&self, known: &[i32], predictions: &mut [i32]) {
        // The weights are the same for all the rows but those at the ends.
        let inner_start = usize::from(self.pass.is_cubic);
        let inner_end = self.known.saturating_sub(1 + inner_start).max(inner_start);
        let bounds = [0, inner_start, inner_end, (self.known - 1).max(inner_end), self.added]
            .map(|row| row.min(self.added));
        let spans: [_; 4] = from_fn(|span| {
            let (first, end) = (bounds[span], bounds[span + 1]);
            let weights = self.pass.weights(first, self.known);
            let taps: [usize; 4] = from_fn(
                |tap| if weights[tap] == 0 { first } else { first + tap - 1 } * self.row_len,
            );
            (
                first * self.row_len,
                ((end - first) * self.row_len).next_multiple_of(LANES),
                taps,
                weights.map(|weight| [weight; LANES]),
            )
        });
        for block in 0..self.blocks {
            let (known, predictions) = (
                &known[block * self.known * self.row_len..],
                &mut predictions[block * self.added * self.row_len..],
            );
            for (first, len, taps, weights) in spans.iter().filter(|span| span.1 > 0) {
                let row = |tap: usize| known[taps[tap]..taps[tap] + len].as_chunks::<LANES>().0;
                let to = predictions[*first..first + len].as_chunks_mut::<LANES>().0;
                for ((((to, a), b), c), d) in
                    to.iter_mut().zip(row(0)).zip(row(1)).zip(row(2)).zip(row(3))
                {
                    let (a, b, c, d) = (*a, *b, *c, *d);
                    for lane in 0..LANES {
                        let outer = a[lane]
                            .wrapping_mul(weights[0][lane])
                            .wrapping_add(d[lane].wrapping_mul(weights[3][lane]));
                        let inner = b[lane]
                            .wrapping_mul(weights[1][lane])
                            .wrapping_add(c[lane].wrapping_mul(weights[2][lane]));
                        to[lane] = outer.wrapping_add(inner) >> 4;
                    }
                }
            }
        }
    }

    /// Puts the new rows between the known ones.
    #[inline(always)]
    fn merge(&self, known: &[i32], added: &[i32], all: &mut [i32]) {
        for block in 0..self.blocks {
            let (known, added) = (
                &known[block * self.known * self.row_len..],
                &added[block * self.added * self.row_len..],
            );
            let all = &mut all[block * (self.known + self.added) * self.row_len..];
            if self.row_len == 1 {
                let len = self.known.next_multiple_of(LANES);
                let pairs = all[..2 * len].as_chunks_mut::<{ 2 * LANES }>().0;
                for ((pairs, known), added) in pairs
                    .iter_mut()
                    .zip(known.as_chunks::<LANES>().0)
                    .zip(added.as_chunks::<LANES>().0)
                {
                    let (known, added) = (*known, *added);
                    for lane in 0..LANES {
                        (pairs[2 * lane], pairs[2 * lane + 1]) = (known[lane], added[lane]);
                    }
                }
                continue;
            }
            for row in 0..self.known + self.added {
                let from = if row % 2 == 0 { known } else { added };
                copy_row(
                    &from[row / 2 * self.row_len..][..self.row_len],
                    &mut all[row * self.row_len..],
                );
            }
        }
    }

    /// The inverse of [`merge`](Self::merge).
    #[inline(always)]
    fn split(&self, all: &[i32], known: &mut [i32], added: &mut [i32]) {
        for block in 0..self.blocks {
            let (known, added) = (
                &mut known[block * self.known * self.row_len..],
                &mut added[block * self.added * self.row_len..],
            );
            let all = &all[block * (self.known + self.added) * self.row_len..];
            if self.row_len == 1 {
                known[self.known - 1] = all[2 * (self.known - 1)];
                for ((pair, known), added) in
                    all.as_chunks::<2>().0.iter().zip(known).zip(&mut added[..self.added])
                {
                    [*known, *added] = *pair;
                }
                continue;
            }
            for row in 0..self.known + self.added {
                let to = if row % 2 == 0 { &mut *known } else { &mut *added };
                copy_row(
                    &all[row * self.row_len..][..self.row_len],
                    &mut to[row / 2 * self.row_len..],
                );
            }
        }
    }
}

/// Copies `row` to the start of `to`. Most rows are so short that a call of `memcpy` would take longer.
#[inline(always)]
fn copy_row(row: &[i32], to: &mut [i32]) {
    #[inline(always)]
    fn both_ends<const LEN: usize>(row: &[i32], to: &mut [i32]) {
        to[..LEN].copy_from_slice(&row[..LEN]);
        to[row.len() - LEN..].copy_from_slice(&row[row.len() - LEN..]);
    }
    let to = &mut to[..row.len()];
    match row.len() {
        2..4 => both_ends::<2>(row, to),
        4..8 => both_ends::<4>(row, to),
        8..16 => both_ends::<8>(row, to),
        16..=32 => both_ends::<16>(row, to),
        _ => to.copy_from_slice(row),
    }
}

/// The working memory of interpolation.
pub(super) struct Interpolator {
    isa: Isa,
    levels: Vec<Level>,
    predictions: Vec<i32>,
    spare: Vec<i32>,
}

impl Interpolator {
    pub(super) fn new(isa: Isa) -> Self {
        Self { isa, levels: Vec::new(), predictions: vec![0; ROOM], spare: vec![0; ROOM] }
    }

    fn plan(&mut self, extents: [usize; 3], how: Interpolation) {
        self.levels.clear();
        self.levels.extend(passes(extents, how).map(|pass| Level::new(extents, pass)));
    }

    /// Turns `cells` into folded residuals in `numbers`, and leaves `cells` unspecified.
    pub(super) fn encode(
        &mut self,
        extents: [usize; 3],
        how: Interpolation,
        cells: &mut Vec<i32>,
        numbers: &mut [i32],
    ) {
        self.plan(extents, how);
        self.isa.run(
            #[inline(always)]
            || {
                for level in self.levels.iter().rev() {
                    level.split(cells, &mut self.spare, &mut numbers[level.residuals()]);
                    swap(cells, &mut self.spare);
                }
                numbers[0] = cells[0];
                self.run(
                    cells,
                    numbers,
                    false,
                    #[inline(always)]
                    |number, prediction, shift| {
                        let residual =
                            number.wrapping_sub(prediction).wrapping_add(1 << (shift - 1)) >> shift;
                        *number = fold(residual);
                        residual
                    },
                );
            },
        );
    }

    pub(super) fn decode(
        &mut self,
        extents: [usize; 3],
        how: Interpolation,
        numbers: &mut [i32],
        cells: &mut Vec<i32>,
    ) {
        self.plan(extents, how);
        self.isa.run(
            #[inline(always)]
            || {
                self.run(
                    cells,
                    numbers,
                    true,
                    #[inline(always)]
                    |number, _, _| unfold(*number & 0xffff),
                )
            },
        );
    }

    /// Runs the passes. `residual(number, prediction, shift)` gives each value's residual. The last pass's
    /// values are put in `cells` only if `keeps_all`.
    #[inline(always)]
    fn run(
        &mut self,
        cells: &mut Vec<i32>,
        numbers: &mut [i32],
        keeps_all: bool,
        residual: impl Fn(&mut i32, i32, u32) -> i32,
    ) {
        cells[0] = residual(&mut numbers[0], 0, FRACTION_BITS) << FRACTION_BITS;
        for (pass, level) in self.levels.iter().enumerate() {
            level.predict(cells, &mut self.predictions);
            let shift = level.pass.shift;
            for (value, number) in self.predictions.iter_mut().zip(&mut numbers[level.residuals()])
            {
                *value = value.wrapping_add(residual(number, *value, shift) << shift);
            }
            if keeps_all || pass + 1 < self.levels.len() {
                level.merge(cells, &self.predictions, &mut self.spare);
                swap(cells, &mut self.spare);
            }
        }
    }
}
