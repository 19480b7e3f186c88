//! Dividing an array into tiles. `docs/compact-format.md` gives the rules, on which every stream depends.

use std::ops::Range;

use super::tile::TILE_VALUES;
use crate::layout::shape::checked_product;
use crate::{ElementType, Error, Result};

/// The most items in a band. A file's chunk holds whole bands, so this bounds a reader's memory.
pub(crate) const MAX_BAND_ITEMS: usize = 1 << 24;

/// Views an array as any number of *planes*, each of `rows` by `columns` points with `components` values
/// each. A tile is a box of points, and has one of their components. `kernels/library/compact/tiling.cuh`
/// mirrors this struct.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Tiling {
    pub rows: u32,
    pub columns: u32,
    pub components: u32,
    /// The planes, rows and columns of a whole tile.
    pub tile: [u32; 3],
}

/// Divides `len` into nearly equal parts of at most `most`, and returns their size. Where it can, that is
/// one more than a multiple of four, so that the finest passes of interpolation never extrapolate.
fn part_len(len: u64, most: u64) -> u64 {
    if len <= most || most < 5 {
        return len.min(most);
    }
    let parts = len.div_ceil((most - 1) / 4 * 4 + 1);
    (len.div_ceil(parts) - 1).next_multiple_of(4) + 1
}

/// Like [`part_len`], but where it can, the size is a multiple of eight, so that a GPU moves whole vectors.
fn aligned_part_len(len: u64, most: u64) -> u64 {
    if len <= most || most < 8 {
        return len.min(most);
    }
    len.div_ceil(len.div_ceil(most / 8 * 8)).next_multiple_of(8)
}

impl Tiling {
    /// The tiling of an array with one axis, of any length.
    pub(crate) const FLAT: Self =
        Self { rows: 1, columns: 1, components: 1, tile: [TILE_VALUES as u32, 1, 1] };

    pub(crate) fn of(shape: &[u64], is_lossless: bool) -> Result<Self> {
        let width_of = if is_lossless { aligned_part_len } else { part_len };
        let count = checked_product(shape)?;
        let mut axes = shape.iter().copied().filter(|&len| len > 1 && count > 0).rev().peekable();
        let mut components = 1;
        while let Some(len) = axes
            .next_if(|len| *len <= 4 && components * len <= 16 && count >= 1024 * components * len)
        {
            components *= len;
        }
        let [columns, rows, period] = [(); 3].map(|()| axes.next().unwrap_or(1));
        let (room, max_planes) =
            (TILE_VALUES as u64, MAX_BAND_ITEMS as u64 / (columns * components));
        let all_rows = count / (columns * components);

        let (rows, columns, tile) = if period > 1 && max_planes / rows >= 3 {
            let max_depth = max_planes / rows;
            let depth = part_len(period, max_depth.min(if period <= 21 { 21 } else { 17 }));
            let height = part_len(rows, ((room / depth).isqrt() - 9).max(13));
            let width = width_of(columns, room / (depth * height));
            let height = part_len(rows, room / (depth * width));
            let most = max_depth.min(room / (height * width));
            let periods = (most / period).min(all_rows / rows / period);
            let depth = if periods > 0 { periods * period } else { part_len(period, most) };
            (rows, columns, [depth, height, width])
        } else if all_rows > 1 && max_planes >= 3 {
            let width = width_of(columns, room / part_len(all_rows, max_planes.min(78)));
            (1, columns, [part_len(all_rows, max_planes.min(room / width)), 1, width])
        } else {
            (1, 1, [room, 1, 1])
        };
        let [rows, columns, components] = [rows, columns, components].map(|len| len as u32);
        Ok(Self { rows, columns, components, tile: tile.map(|len| len as u32) })
    }

    pub(crate) fn plane_len(self) -> usize {
        (self.rows * self.columns * self.components) as usize
    }

    pub(crate) fn band_len(self) -> usize {
        self.plane_len() * self.tile[0] as usize
    }

    /// The tiles across the width of a band, which all have the same planes and rows.
    pub(crate) fn tiles_across(self) -> usize {
        (self.columns.div_ceil(self.tile[2]) * self.components) as usize
    }

    pub(crate) fn band_tiles(self) -> usize {
        self.rows.div_ceil(self.tile[1]) as usize * self.tiles_across()
    }

    /// The tiles of `count` items, if they were made up to whole planes.
    pub(crate) fn max_tile_count(self, count: usize) -> usize {
        count.div_ceil(self.band_len()).saturating_mul(self.band_tiles())
    }

    /// The most bits that `count` elements can take: each tile has a lead, and may end inside a word.
    pub(crate) fn max_bits(self, element: ElementType, count: usize) -> u64 {
        let values = (count as u64).saturating_mul(element.bits().into());
        let overhead = if element.bits() == 8 { 32 + 24 } else { 32 + 16 };
        values.saturating_add((self.max_tile_count(count) as u64).saturating_mul(overhead)) / 32
            * 32
    }

    /// The tiles of `count` items, which must be whole planes.
    pub(crate) fn tiles(self, count: usize) -> Result<Tiles> {
        let plane_len = self.plane_len();
        if !count.is_multiple_of(plane_len) {
            return Err(Error::misuse(format!(
                "{count} items do not have the layout's shape, which needs a multiple of {plane_len}"
            )));
        }
        Ok(Tiles { tiling: self, planes: count / plane_len })
    }
}

/// The tiles of one array.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tiles {
    pub tiling: Tiling,
    pub planes: usize,
}

impl Tiles {
    pub(crate) fn len(self) -> usize {
        self.tiling.max_tile_count(self.planes * self.tiling.plane_len())
    }

    pub(crate) fn iter(self) -> impl ExactSizeIterator<Item = Tile> {
        (0..self.len()).map(move |number| self.get(number))
    }

    pub(crate) fn get(self, number: usize) -> Tile {
        let Tiling { rows, columns, components, tile } = self.tiling;
        let ([rows, columns, components], tile) =
            ([rows, columns, components].map(|len| len as usize), tile.map(|len| len as usize));
        let (band, within) = (number / self.tiling.band_tiles(), number % self.tiling.band_tiles());
        let (down, across) =
            (within / self.tiling.tiles_across(), within % self.tiling.tiles_across());
        let corner = [band * tile[0], down * tile[1], across / components * tile[2]];
        let lens = [self.planes, rows, columns];
        let strides = [self.tiling.plane_len(), columns * components, components];

        let depth = tile[0].min(self.planes - corner[0]);
        let mut own =
            Tile { first_item: across % components, extents: [1; 3], strides: [0; 3], depth };
        let mut place = 3;
        for axis in (0..3).rev() {
            own.first_item += corner[axis] * strides[axis];
            let extent = tile[axis].min(lens[axis] - corner[axis]);
            if extent > 1 {
                place -= 1;
                (own.extents[place], own.strides[place]) = (extent, strides[axis]);
            }
        }
        own
    }

    /// Calls `visit` with the number of each tile that has one of `items`, perhaps several times.
    pub(crate) fn for_each_holding(self, items: Range<usize>, mut visit: impl FnMut(usize)) {
        let Tiling { rows, columns, components, tile } = self.tiling;
        let ([rows, columns, components], tile) =
            ([rows, columns, components].map(|len| len as usize), tile.map(|len| len as usize));
        let mut item = items.start;
        while item < items.end {
            let (row, column) = (item / components / columns, item / components % columns);
            let first = row / rows / tile[0] * self.tiling.band_tiles()
                + row % rows / tile[1] * self.tiling.tiles_across()
                + column / tile[2] * components;
            let end = items.end.min(
                (row * columns + (column + 1).next_multiple_of(tile[2]).min(columns)) * components,
            );
            (item..end).take(components).for_each(|item| visit(first + item % components));
            item = end;
        }
    }
}

/// A box of an array's values. Its values are numbered in C order.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tile {
    pub first_item: usize,
    /// Any extents of 1 are moved to the front.
    pub extents: [usize; 3],
    /// The items from a value to the next along each axis.
    pub strides: [usize; 3],
    /// The number of its planes.
    pub depth: usize,
}

impl Tile {
    pub(crate) fn len(&self) -> usize {
        self.extents.iter().product()
    }

    /// The first item of each line of values along the last axis.
    #[inline(always)]
    pub(crate) fn lines(&self) -> impl Iterator<Item = usize> + use<> {
        let Self { first_item, extents, strides, .. } = *self;
        (0..extents[0]).flat_map(move |outer| {
            (0..extents[1]).map(move |inner| first_item + outer * strides[0] + inner * strides[1])
        })
    }

    pub(crate) fn damaged(&self) -> Error {
        Error::DamagedFrame { index: self.first_item as u64 }
    }
}

/// The distance between the numbers of neighbouring values along each of a tile's axes.
#[inline(always)]
pub(crate) fn distances(extents: [usize; 3]) -> [usize; 3] {
    [extents[1] * extents[2], extents[2], 1]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn described(shape: &[u64]) -> ([u32; 3], [u32; 3]) {
        let Tiling { rows, columns, components, tile } = Tiling::of(shape, false).unwrap();
        ([rows, columns, components], tile)
    }

    #[test]
    fn the_manuals_examples_hold() {
        assert_eq!(described(&[1_000_000]), ([1, 1, 1], [7680, 1, 1]));
        assert_eq!(described(&[1_000_000, 3]), ([1, 1, 3], [7680, 1, 1]));
        assert_eq!(described(&[1800, 3600]), ([1, 3600, 1], [77, 1, 97]));
        assert_eq!(described(&[512, 512, 512]), ([512, 512, 1], [17, 13, 33]));
        assert_eq!(described(&[24, 10, 1, 180, 360]), ([180, 360, 1], [10, 17, 45]));
        assert_eq!(described(&[100, 4096, 4096]), ([1, 4096, 1], [77, 1, 97]));
        let lossless = |shape: &[u64]| Tiling::of(shape, true).unwrap().tile;
        assert_eq!(lossless(&[1800, 3600]), [77, 1, 96]);
        assert_eq!(lossless(&[512, 512, 512]), [17, 13, 32]);
    }

    #[test]
    fn the_worst_case_allows_for_three_bytes_of_padding() {
        assert_eq!(Tiling::FLAT.max_bits(ElementType::U8, 5), 32 + 64);
    }

    #[test]
    fn every_item_is_in_one_tile_and_that_tile_is_found() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let rank = rng.usize(..6);
            let shape =
                Vec::from_iter((0..rank).map(|_| 1 + rng.u64(..=1 << (16 / rank)) / rng.u64(1..5)));
            let count = shape.iter().product::<u64>() as usize;
            let (tiles, mut owners) =
                (Tiling::of(&shape, rng.bool()).unwrap().tiles(count).unwrap(), vec![None; count]);
            for (number, tile) in tiles.iter().enumerate() {
                assert!(tile.len() <= TILE_VALUES, "{shape:?}");
                for line in tile.lines() {
                    for at in 0..tile.extents[2] {
                        assert_eq!(
                            owners[line + at * tile.strides[2]].replace(number),
                            None,
                            "{shape:?}"
                        );
                    }
                }
            }
            let start = rng.usize(..count);
            let (items, mut found) =
                (start..rng.usize(start..=count), std::collections::BTreeSet::new());
            tiles.for_each_holding(items.clone(), |number| _ = found.insert(Some(number)));
            assert_eq!(found, owners[items].iter().copied().collect(), "{shape:?}");
            assert!(!owners.contains(&None), "{shape:?}");
        }
    }
}
