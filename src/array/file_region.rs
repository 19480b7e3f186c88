//! Reads a box of the array in a `.wb` file.

use std::io::{Read, Seek};
use std::ops::Range;

use super::Device;
use super::buffer::Buffer;
use super::owned::Array;
use super::pipeline::in_order;
use super::region::Region;
use super::view::{Form, ViewMut};
use super::worker::Worker;
use crate::error::expect_len;
use crate::file::{Chunk, Header, Reader, damaged};
use crate::layout::fixed::record::row_bytes;
use crate::{Result, RowsMut};

/// Reads a box of a file's array. `ranges` are for its first axes, and any others are taken whole.
///
/// Only the chunks that hold the box are read. In a compact layout, only the tiles that hold it are unpacked.
///
/// ```
/// use std::io::Cursor;
/// use warpbits::array::{self, View};
///
/// let values = Vec::from_iter((0..12).map(|i| i as f32));
/// let file = array::write(Vec::new(), View::new(&values).with_shape(&[3, 4])?, &"abs:0.25/compact".parse()?)?;
/// let part = array::read_region(Cursor::new(file), &[1..3, 2..4])?;
/// assert_eq!((part.shape(), part.values::<f32>()?), (&[2, 2][..], &[6.0, 7.0, 10.0, 11.0][..]));
/// # Ok::<(), warpbits::Error>(())
/// ```
pub fn read_region(input: impl Read + Seek + Send, ranges: &[Range<u64>]) -> Result<Array> {
    let mut reader = Reader::new(input)?;
    let shape = region_of(&mut reader, ranges)?.shape();
    let mut array = Array::of_form(Device::Cpu, Form::of_items(reader.header(), &shape))?;
    read_region_into(&mut reader, ranges, &mut array).map(|()| array)
}

/// Like [`read_region`], but fills `array`, which may be on any device and must have as many items as the box.
/// The work is done on the CPU. After an error the array's contents are unspecified.
pub fn read_region_into<'a, R: Read + Seek + Send>(
    reader: &mut Reader<R>,
    ranges: &[Range<u64>],
    array: impl Into<ViewMut<'a>>,
) -> Result<()> {
    let (region, header, array) =
        (region_of(reader, ranges)?, reader.header().clone(), array.into());
    expect_len("items", region.len() as usize, array.count_items(&header)?)?;
    let (chunk_len, mut next_item) = (header.chunk_len() as u64, None);
    let mut chunk_with = |item: u64| {
        if next_item != Some(item / chunk_len * chunk_len) {
            reader.seek(item)?;
        }
        let chunk = reader.read_packed()?.filter(|chunk| chunk.items.contains(&item));
        next_item = chunk.as_ref().map(|chunk| chunk.items.end);
        chunk.ok_or_else(|| damaged("index", "it does not match the chunks"))
    };
    // Only this thread may write to a GPU. A binding's CUDA stream is lent to it alone, and a copy from
    // another thread would not wait for the work that is pending on the array's memory.
    array.bytes.fill_on_host(1, &mut Buffer::default(), |values| {
        unpack_chunks(&header, &region, values, &mut chunk_with)
    })
}

fn region_of(reader: &mut Reader<impl Read + Seek>, ranges: &[Range<u64>]) -> Result<Region> {
    let flat = [reader.read_totals()?.item_count];
    Region::new(reader.header().shape().unwrap_or(&flat), ranges)
}

/// Fills `values` with the items of `region`, on several threads. `chunk_with(item)` returns the
/// chunk that holds an item.
fn unpack_chunks(
    header: &Header,
    region: &Region,
    mut values: &mut [u8],
    chunk_with: &mut (dyn FnMut(u64) -> Result<Chunk> + Send),
) -> Result<()> {
    let Some(last) = region.len().checked_sub(1) else { return Ok(()) };
    let [first_chunk, last_chunk] =
        [0, last].map(|number| region.item_at(number) / header.chunk_len() as u64);
    let thread_count = Device::Cpu.worker_count_for((last_chunk - first_chunk + 1) as usize);
    let (row, mut next_item) = (header.elements(), 0);
    let read = |_: &mut _| {
        let chunk = region.next_item(next_item).map(&mut *chunk_with).transpose()?;
        next_item = chunk.as_ref().map_or(next_item, |chunk| chunk.items.end);
        Ok(chunk)
    };
    let unpack = |(worker, rows): &mut (Worker, Buffer), chunk: Chunk| {
        rows.resize((chunk.items.end - chunk.items.start) as usize * row_bytes(row));
        let end_bit = worker.unpack_region(
            (&chunk.stream).into(),
            header.layout(),
            None,
            (region, chunk.items.start),
            RowsMut::new(rows, row),
        );
        chunk.check_end(header, end_bit)?;
        region.crop(chunk.items.start, row_bytes(row), rows);
        header.nan_to_fill(RowsMut::new(rows, row))
    };
    let write = |(_, rows): &mut (Worker, Buffer), ()| {
        values.split_off_mut(..rows.len()).unwrap_or_default().copy_from_slice(rows);
        Ok(())
    };
    let threads = (0..thread_count).map(|_| Ok((Worker::new(Device::Cpu)?, Buffer::default())));
    in_order(threads.collect::<Result<_>>()?, read, unpack, write)
}
