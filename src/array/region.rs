//! [`Region`], a box of an array's items, and where those lie among all the items in C order.

use std::ops::Range;

use super::buffer::Buffer;
use crate::cpu::compact;
use crate::float_mode::in_default_mode;
use crate::layout::compact::Codec;
use crate::layout::shape::product;
use crate::{Error, Input, Result};

/// A box of an array: a range along each of its axes.
///
/// ```
/// use warpbits::array::streaming::{Buffer, Region};
///
/// let region = Region::new(&[3, 4], &[1..3, 0..2])?;
/// assert_eq!((region.shape(), region.next_item(6)), (vec![2, 2], Some(8)));
///
/// // Items 3 to 8 are one byte each, and three of them are in the box.
/// let mut piece = Buffer::from(&[3, 4, 5, 6, 7, 8][..]);
/// region.crop(3, 1, &mut piece);
/// assert_eq!(piece[..], [4, 5, 8]);
/// # Ok::<(), warpbits::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Region {
    /// The length of each of the array's axes, and the range along it.
    axes: Vec<(u64, Range<u64>)>,
}

impl Region {
    /// `ranges` are for the first axes of `shape`, and any others are taken whole.
    pub fn new(shape: &[u64], ranges: &[Range<u64>]) -> Result<Self> {
        let is_inside =
            |(range, &len): (&Range<u64>, &u64)| range.start <= range.end && range.end <= len;
        if ranges.len() > shape.len()
            || !ranges.iter().zip(shape).all(is_inside)
            || product(shape) == u64::MAX
        {
            return Err(Error::misuse(format!(
                "{ranges:?} is not a region of the shape {shape:?}"
            )));
        }
        let axes = shape
            .iter()
            .enumerate()
            .map(|(axis, &len)| (len, ranges.get(axis).cloned().unwrap_or(0..len)));
        Ok(Self { axes: axes.collect() })
    }

    /// Returns the length of each range.
    pub fn shape(&self) -> Vec<u64> {
        self.axes.iter().map(|(_, range)| range.end - range.start).collect()
    }

    /// Returns the number of the box's items that come before item `item` of the array.
    pub fn count_before(&self, mut item: u64) -> u64 {
        if self.axes.iter().any(|(_, range)| range.is_empty()) {
            return 0;
        }
        let (mut before, mut inner) = (0, 1);
        for (len, range) in self.axes.iter().rev() {
            let place = item % len;
            before = (place.clamp(range.start, range.end) - range.start) * inner
                + if range.contains(&place) { before } else { 0 };
            (item, inner) = (item / len, inner * (range.end - range.start));
        }
        if item > 0 { inner } else { before }
    }

    /// Returns the first item of the array, from `item` on, that is in the box.
    pub fn next_item(&self, item: u64) -> Option<u64> {
        Some(self.count_before(item))
            .filter(|&number| number < self.len())
            .map(|number| self.item_at(number))
    }

    /// Keeps only the box's items in `piece`, which holds the array's items from `first` on, of
    /// `item_bytes` each.
    pub fn crop(&self, first: u64, item_bytes: usize, piece: &mut Buffer) {
        let mut kept = 0;
        for run in self.runs(first, piece.len().checked_div(item_bytes).unwrap_or(0)) {
            piece.copy_within(run.start * item_bytes..run.end * item_bytes, kept);
            kept += run.len() * item_bytes;
        }
        piece.resize(kept);
    }

    pub(super) fn len(&self) -> u64 {
        self.count_before(u64::MAX)
    }

    /// The array's index of the box's item `number`.
    pub(super) fn item_at(&self, mut number: u64) -> u64 {
        let (mut item, mut stride) = (0, 1);
        for (len, range) in self.axes.iter().rev() {
            let own_len = range.end - range.start;
            item += (range.start + number % own_len) * stride;
            (number, stride) = (number / own_len, stride * len);
        }
        item
    }

    /// Lists the box's stretches of consecutive items among the `count` from `first` on, counted from there.
    fn runs(&self, first: u64, count: usize) -> impl Iterator<Item = Range<usize>> {
        let is_cut = |(len, range): &(u64, Range<u64>)| *range != (0..*len);
        let inner = &self.axes[self.axes.iter().rposition(is_cut).unwrap_or(0)..];
        let run_len =
            inner.iter().fold(1u64, |len, (_, range)| len.saturating_mul(range.end - range.start));
        let (mut number, end) =
            (self.count_before(first), self.count_before(first.saturating_add(count as u64)));
        std::iter::from_fn(move || {
            (number < end).then(|| {
                let (start, len) = (
                    (self.item_at(number) - first) as usize,
                    (run_len - number % run_len).min(end - number),
                );
                number += len;
                start..start + len as usize
            })
        })
    }

    /// Unpacks only those tiles that have items of the box. `values` are the array's items from `first` on.
    pub(super) fn unpack_tiles(
        &self,
        codec: Codec,
        input: Input<'_>,
        first: u64,
        values: &mut [u8],
    ) -> Result<u64> {
        let count = values.len() / codec.values.element_bytes();
        let tiles = codec.tiling.tiles(count)?;
        let mut is_wanted = vec![false; tiles.len()];
        for run in self.runs(first, count) {
            tiles.for_each_holding(run, |number| is_wanted[number] = true);
        }
        in_default_mode(|| compact::unpack_into(codec, input, values, &|number| is_wanted[number]))
    }
}
