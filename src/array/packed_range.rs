//! Unpacking some of a [`Packed`] array's items.

use std::ops::Range;

use super::buffer::Buffer;
use super::bytes::{Bytes, Memory, StreamBytes};
use super::packed::Packed;
use super::region::Region;
use super::storage::Storage;
use super::view::ViewMut;
use crate::cpu::index::index_of;
use crate::error::expect_len;
use crate::float_mode::in_default_mode;
use crate::layout::Encoding;
use crate::layout::fixed::record::row_bytes;
use crate::layout::index::INDEX_SHIFT;
use crate::{Error, Input, Result, code_index_len, index_len};

/// The items from one offset of an index to the next.
const STRIDE: usize = 1 << INDEX_SHIFT;

/// The least run of items that can be read by itself and holds those that are wanted.
struct Window {
    items: Range<usize>,
    bit_offset: u64,
    /// The index that a GPU reads these items by. It may be empty.
    index: Vec<u64>,
}

impl Packed {
    /// Fills `array` with the items from `first_item` on, counted in C order. With fixed widths it
    /// reads only those, and with groups only theirs. Otherwise it starts at a multiple of 4,096
    /// items or at a [band](crate::Layout::band_len), which the CPU finds by passing over the
    /// stream before it.
    ///
    /// ```
    /// let packed = warpbits::array::pack(&vec![5u8, 6, 7, 8], &"u4/rice2".parse()?)?;
    /// let mut values = vec![0u8; 2];
    /// packed.unpack_range_into(1, &mut values)?;
    /// assert_eq!(values, [6, 7]);
    /// # Ok::<(), warpbits::Error>(())
    /// ```
    pub fn unpack_range_into<'a>(
        &self,
        first_item: u64,
        array: impl Into<ViewMut<'a>>,
    ) -> Result<()> {
        self.unpack_range(first_item, array.into())
    }

    /// Fills `array` with a box of the items. `ranges` are for the first axes, and any others are taken whole.
    /// In a compact layout on the CPU, only the tiles that hold the box are unpacked.
    ///
    /// ```
    /// use warpbits::array::{self, View};
    ///
    /// let packed = array::pack(View::new(&[1u8, 2, 3, 4, 5, 6]).with_shape(&[2, 3])?, &"u3".parse()?)?;
    /// let mut column = vec![0u8; 2];
    /// packed.unpack_region_into(&[0..2, 1..2], &mut column)?;
    /// assert_eq!(column, [2, 5]);
    /// # Ok::<(), warpbits::Error>(())
    /// ```
    pub fn unpack_region_into<'a>(
        &self,
        ranges: &[Range<u64>],
        array: impl Into<ViewMut<'a>>,
    ) -> Result<()> {
        self.unpack_region(
            &Region::new(self.header.shape().unwrap_or_default(), ranges)?,
            array.into(),
        )
    }

    /// Goes through the box in up to 16 pieces, which limits the memory. More would cost time, since each is found
    /// by passing over the stream before it. A stream that must be unpacked from its start is taken as one piece.
    fn unpack_region(&self, region: &Region, mut array: ViewMut<'_>) -> Result<()> {
        expect_len("items", region.len() as usize, array.count_items(&self.header)?)?;
        let Some(last) = region.len().checked_sub(1) else { return Ok(()) };
        let (end, mut next_item) = (region.item_at(last) + 1, 0);
        let piece_count = if self.is_read_from_start() { 1 } else { 16 };
        let piece_len = (end - region.item_at(0)).div_ceil(piece_count).max(1 << 16);
        while let Some(first) = region.next_item(next_item) {
            let window = self.window(first as usize..end.min(first + piece_len) as usize)?;
            next_item = window.items.end as u64;
            let rows = self.region_within(region, window)?;
            Bytes::Host(&rows).copy_to(array.bytes.take_front(rows.len()))?;
        }
        Ok(())
    }

    /// Returns those of the region's items that are in `window`.
    fn region_within(
        &self,
        region: &Region,
        Window { items, bit_offset, .. }: Window,
    ) -> Result<Buffer> {
        let (row, first) = (self.header.elements(), items.start as u64);
        let mut rows = Buffer::zeros((items.len() * row_bytes(row)) as u64)?;
        if let (Storage::Host(stream), Encoding::Compact(own)) =
            (&self.storage, self.header.layout().encoding())
        {
            let (codec, input) =
                (in_default_mode(|| own.for_element(row[0]))?, Input::from(stream).at(bit_offset));
            region
                .unpack_tiles(codec, input, first, &mut rows)
                .map_err(|error| error.counted_from(first))?;
        } else {
            self.unpack_range(first, ViewMut::from_bytes(&mut rows, row)?)?;
        }
        region.crop(first, row_bytes(row), &mut rows);
        Ok(rows)
    }

    fn unpack_range(&self, first: u64, array: ViewMut<'_>) -> Result<()> {
        let (wanted, count) = (
            first..first.saturating_add(array.count_items(&self.header)? as u64),
            self.item_count(),
        );
        if wanted.end > count as u64 {
            return Err(Error::misuse(format!("{wanted:?} is not a range of {count} items")));
        } else if wanted.is_empty() {
            return Ok(());
        }
        let wanted = wanted.start as usize..wanted.end as usize;
        let Window { items, bit_offset, index } = self.window(wanted.clone())?;
        let (index, own) = (Bytes::Host(bytemuck::cast_slice(&index)), self.groups_of(&items)?);
        let stream = StreamBytes { index, ..own.as_ref().unwrap_or(&self.storage).bytes() };
        let unpack = |values| {
            self.unpack_from(stream, bit_offset, values)
                .map_err(|error| error.counted_from(items.start as u64))
        };
        if items == wanted {
            return unpack(array.bytes);
        }
        let row_bytes = row_bytes(self.header.elements());
        let mut whole = Memory::to_fill(self.device(), (items.len() * row_bytes) as u64)?;
        unpack(whole.bytes_mut())?;
        let skipped = (wanted.start - items.start) * row_bytes;
        whole.bytes().slice(skipped..skipped + wanted.len() * row_bytes).copy_to(array.bytes)
    }

    /// Whether a part can be reached only by unpacking all that comes before it. That is so for an adaptive
    /// or compact stream that a batch packed on a GPU, since it has no index.
    fn is_read_from_start(&self) -> bool {
        self.header.layout().is_adaptive()
            && matches!(&self.storage, Storage::Gpu { index, .. } if index.bytes().len() == 0)
    }

    fn window(&self, wanted: Range<usize>) -> Result<Window> {
        let (layout, count) = (self.header.layout(), self.item_count());
        if let Some(item_bits) = layout.bits_per_item() {
            let bit_offset = wanted.start as u64 * u64::from(item_bits);
            return Ok(Window { items: wanted, bit_offset, index: Vec::new() });
        }
        if let Some(len) = layout.grouping().map(|grouping| grouping.group_len()) {
            let items = wanted.start / len * len..wanted.end.next_multiple_of(len).min(count);
            return Ok(Window { items, bit_offset: 0, index: Vec::new() });
        }
        let stride = layout.band_len().unwrap_or(STRIDE);
        let items = wanted.start / stride * stride..wanted.end.next_multiple_of(stride).min(count);
        let own_index = match &self.storage {
            Storage::Host(stream) => {
                let before =
                    index_of(stream.into(), layout, self.header.elements()[0], items.start)?;
                return Ok(Window {
                    bit_offset: before[layout.index_entry(items.start)],
                    items,
                    index: Vec::new(),
                });
            }
            Storage::Gpu { index, .. } => index.bytes(),
        };
        if self.is_read_from_start() {
            return Ok(Window { items: 0..items.end, bit_offset: 0, index: Vec::new() });
        }
        let entries =
            |first: usize, len: usize| own_index.slice(8 * first..8 * (first + len)).to_vec();
        let mut index: Vec<u64> =
            entries(layout.index_entry(items.start), layout.index_entry(items.len()) + 1)?;
        if layout.has_code() {
            let run_entries = |count| code_index_len(count) - index_len(count);
            index.extend(entries(
                index_len(count) + run_entries(items.start),
                run_entries(items.len()),
            )?);
        }
        Ok(Window { bit_offset: index[0], items, index })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::array::{self, Device, View};

    #[test]
    fn a_large_region_is_read_from_a_stream_that_has_no_index() -> Result<()> {
        let values = Vec::from_iter(0..300_000u32);
        let view = View::new(&values).with_shape(&[3000, 100])?;
        for text in ["lossless", "lossless/compact"] {
            // This is how a batch on a GPU stores a stream, except that the memory is the host's.
            let Packed { header, storage } = array::pack(view.clone(), &text.parse()?)?;
            let packed = Packed { header, storage: Storage::on_gpu(storage.bytes(), Device::Cpu)? };
            let mut column = vec![0u32; 2990];
            packed.unpack_region_into(&[10..3000, 7..8], &mut column)?;
            assert!(column.into_iter().eq((1007..300_000).step_by(100)), "{text}");
        }
        Ok(())
    }
}
