//! Copying a tile's values out of an array, and into one.

use bytemuck::Pod;

use crate::cpu::shared::simd::prefetch::prefetch_around;
use crate::layout::compact::tiling::Tile;

/// Prefetches the line of the next tile that continues `line`. A tile has too many short lines for the
/// processor's own prefetcher to follow.
#[inline(always)]
fn prefetch_next<T: Pod>(line: &[T]) {
    let bytes: &[u8] = bytemuck::cast_slice(line);
    let reach = bytes.len().min(512) / 2;
    prefetch_around(bytes, bytes.len() + reach + 32, reach);
}

pub(super) fn gather<T: Pod>(tile: &Tile, array: &[T], values: &mut [T]) {
    for (first, to) in tile.lines().zip(values.chunks_exact_mut(tile.extents[2])) {
        if tile.strides[2] <= 1 {
            let line = &array[first..][..to.len()];
            prefetch_next(line);
            to.copy_from_slice(line);
        } else {
            to.iter_mut()
                .zip(array[first..].iter().step_by(tile.strides[2]))
                .for_each(|(to, from)| *to = *from);
        }
    }
}

/// The part of an array that one task fills: either a stretch of it, or the same rows of several planes.
pub(super) struct Part<'a> {
    pub first_item: usize,
    /// The items from the start of a piece to that of the next.
    pub spacing: usize,
    pub pieces: Vec<&'a mut [u8]>,
}

impl Part<'_> {
    pub(super) fn scatter<T: Pod>(&mut self, tile: &Tile, values: &[T]) {
        let (mut piece, mut start) = (0, self.first_item);
        let mut place = |item: usize| {
            while item - start >= self.spacing {
                (piece, start) = (piece + 1, start + self.spacing);
            }
            (piece, item - start)
        };
        for (first, from) in tile.lines().zip(values.chunks_exact(tile.extents[2])) {
            if tile.strides[2] <= 1 {
                let (piece, at) = place(first);
                let line = &mut bytemuck::cast_slice_mut(self.pieces[piece])[at..][..from.len()];
                prefetch_next(line);
                line.copy_from_slice(from);
                continue;
            }
            for (step, value) in from.iter().enumerate() {
                let (piece, at) = place(first + step * tile.strides[2]);
                self.pieces[piece][at * size_of::<T>()..][..size_of::<T>()]
                    .copy_from_slice(bytemuck::bytes_of(value));
            }
        }
    }
}
