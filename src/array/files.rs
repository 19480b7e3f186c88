//! Writes and reads `.wb` files on several threads, each of which holds one chunk at a time.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::ops::Range;
use std::path::Path;

use super::Device;
use super::buffer::Buffer;
use super::bytes::{Bytes, BytesMut};
use super::fitting::fit_view;
use super::options::Options;
use super::owned::Array;
use super::packed::{fill_to_nan, nan_to_fill};
use super::pipeline::in_order;
use super::view::{Form, View, ViewMut};
use super::worker::Worker;
use crate::cpu::shared::simd::lanes::tiles;
use crate::file::{Chunk, Header, Reader, Writer, chunk_error, damaged, staged};
use crate::layout::fixed::record::row_bytes;
use crate::{Error, Result};

/// [Fits](super::fit) a layout to an array, and saves it as a `.wb` file. An existing file is
/// replaced only once the new one is complete.
pub fn save<'a>(
    path: impl AsRef<Path>,
    array: impl Into<View<'a>>,
    options: impl Into<Options>,
) -> Result<()> {
    let (array, options) = (array.into(), options.into());
    staged::replace(path.as_ref(), &mut |file| write_view(file, &array, &options))
}

/// Writes what [`save`] would to any output, such as a `Vec<u8>`, and returns that output.
///
/// ```
/// use std::io::Cursor;
/// use warpbits::{Layout, array};
///
/// let bytes = array::write(Vec::new(), &vec![5i32, -6, 7], &Layout::lossless())?;
/// assert_eq!(array::read(Cursor::new(&bytes))?.values::<i32>()?, [5, -6, 7]);
/// assert_eq!(array::read_range(Cursor::new(&bytes), 1..2)?.values::<i32>()?, [-6]);
/// # Ok::<(), warpbits::Error>(())
/// ```
pub fn write<'a, W: Write + Send>(
    mut output: W,
    array: impl Into<View<'a>>,
    options: impl Into<Options>,
) -> Result<W> {
    write_view(&mut output, &array.into(), &options.into()).map(|()| output)
}

fn write_view(output: &mut (dyn Write + Send), array: &View<'_>, options: &Options) -> Result<()> {
    let header = fit_view(array, options)?;
    let row_bytes = row_bytes(header.elements());
    let (count, chunk_len) = (array.bytes.len() / row_bytes, header.chunk_len());
    let threads = threads(options.device.unwrap_or(array.device()), count.div_ceil(chunk_len))?;
    let (mut writer, mut chunks) =
        (Writer::new(output, header.clone())?, tiles(0..count, chunk_len));
    let pack = |thread: &mut Thread, items: Range<usize>| {
        let values = array.bytes.slice(items.start * row_bytes..items.end * row_bytes);
        let values = fill_to_nan(&header, values, &mut thread.with_nans)?;
        let packed = thread.worker.pack_chunk_bytes(values, header.elements(), header.layout());
        Ok((packed.map_err(|error| chunk_error(error, items.start as u64))?, items.len()))
    };
    in_order(
        threads,
        |_| Ok(chunks.next()),
        pack,
        |_, ((stream, index), len)| writer.write_packed(&stream, len, index.as_deref()),
    )?;
    writer.finish().map(drop)
}

/// Loads a `.wb` file as an array on the host.
pub fn load(path: impl AsRef<Path>) -> Result<Array> {
    let path = path.as_ref();
    read(File::open(path).map_err(|error| Error::from(error).in_file(path))?)
}

/// Reads a `.wb` file from any input that can seek, such as bytes in a [`Cursor`](std::io::Cursor).
/// A file that is too short for the shape in its header is refused before the array is allocated.
/// For a pipe, use a [`Reader`].
pub fn read(input: impl Read + Seek + Send) -> Result<Array> {
    let mut reader = Reader::new(input)?;
    let count = reader.read_totals()?.item_count;
    let form = Form::of_items(reader.header(), reader.header().shape().unwrap_or(&[count]));
    let mut array = Array::of_form(Device::Cpu, form)?;
    read_range_into(&mut reader, 0, &mut array).map(|()| array)
}

/// Reads a range of a file's items, counted in C order, as a flat array. Only the chunks that hold
/// them are read.
pub fn read_range(input: impl Read + Seek + Send, items: Range<u64>) -> Result<Array> {
    let mut reader = Reader::new(input)?;
    reader.check_range(&items)?;
    let mut array =
        Array::of_form(Device::Cpu, Form::of_items(reader.header(), &[items.end - items.start]))?;
    read_range_into(&mut reader, items.start, &mut array).map(|()| array)
}

/// Fills `array` with a file's items, starting at `first_item`. The work is done on the array's
/// device. After an error the array's contents are unspecified.
///
/// ```
/// use std::io::Cursor;
/// use warpbits::{array, file::Reader};
///
/// let bytes = array::write(Vec::new(), &vec![1u8, 2, 3, 4], &"u3".parse()?)?;
/// let mut values = vec![0u8; 2];
/// array::read_range_into(&mut Reader::new(Cursor::new(bytes))?, 1, &mut values)?;
/// assert_eq!(values, [2, 3]);
/// # Ok::<(), warpbits::Error>(())
/// ```
pub fn read_range_into<'a, R: Read + Seek + Send>(
    reader: &mut Reader<R>,
    first_item: u64,
    array: impl Into<ViewMut<'a>>,
) -> Result<()> {
    let (array, header) = (array.into(), reader.header().clone());
    let items = first_item..first_item.saturating_add(array.count_items(&header)? as u64);
    let is_to_end = reader.check_range(&items)? == items.end;
    reader.seek(first_item)?;
    unpack_chunks(&header, items, array, &mut || reader.read_packed())?;
    // If the range reaches the end of the file, one more read validates what follows the last
    // chunk.
    if is_to_end { reader.read_packed().map(drop) } else { Ok(()) }
}

/// Unpacks the range `items` of a file into `array`, on several threads. `next_chunk` must return
/// the file's chunks in order, starting with the one that holds `items.start`.
fn unpack_chunks(
    header: &Header,
    mut items: Range<u64>,
    mut array: ViewMut<'_>,
    next_chunk: &mut (dyn FnMut() -> Result<Option<Chunk>> + Send),
) -> Result<()> {
    let row_bytes = row_bytes(header.elements());
    let chunk_count = (items.end - items.start).div_ceil(header.chunk_len() as u64);
    let threads = threads(array.device(), chunk_count as usize)?;
    let read = |_: &mut Thread| {
        if items.is_empty() {
            return Ok(None);
        }
        let chunk = next_chunk()?.filter(|chunk| chunk.items.contains(&items.start));
        let chunk = chunk.ok_or_else(|| damaged("index", "it does not match the chunks"))?;
        let (skipped, len) =
            (items.start - chunk.items.start, chunk.items.end.min(items.end) - items.start);
        items.start += len;
        Ok(Some((
            chunk,
            skipped as usize * row_bytes,
            array.bytes.take_front(len as usize * row_bytes),
        )))
    };
    let unpack = |thread: &mut Thread,
                  (chunk, byte_offset, values): (Chunk, usize, BytesMut<'_>)| {
        let (chunk_bytes, byte_len) =
            ((chunk.items.end - chunk.items.start) as usize * row_bytes, values.as_bytes().len());
        if byte_len == chunk_bytes {
            return thread.unpack(header, &chunk, values);
        }
        // Only part of this chunk is wanted, so unpack all of it to a temporary buffer.
        let mut whole = Buffer::zeros(chunk_bytes as u64)?;
        thread.unpack(header, &chunk, BytesMut::Host(&mut whole))?;
        Bytes::Host(&whole[byte_offset..][..byte_len]).copy_to(values)
    };
    in_order(threads, read, unpack, |_, ()| Ok(()))
}

/// The state that one thread reuses from chunk to chunk.
struct Thread {
    worker: Worker,
    /// Holds a chunk's values while a fill is converted to or from NaN.
    with_nans: Buffer,
}

/// Creates the state for each thread that is worth running on `chunk_count` chunks.
fn threads(device: Device, chunk_count: usize) -> Result<Vec<Thread>> {
    (0..device.worker_count_for(chunk_count))
        .map(|_| Ok(Thread { worker: Worker::new(device)?, with_nans: Buffer::default() }))
        .collect()
}

impl Thread {
    fn unpack(&mut self, header: &Header, chunk: &Chunk, values: BytesMut<'_>) -> Result<()> {
        let (input, format) = ((&chunk.stream).into(), header.layout().into());
        nan_to_fill(header, values, &mut self.with_nans, |values| {
            let end_bit = self.worker.unpack_bytes(
                input,
                format,
                chunk.index.as_deref(),
                values,
                header.elements(),
            );
            chunk.check_end(header, end_bit)
        })
    }
}
