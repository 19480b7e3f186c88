//! Reading a `.wb` file as a [`Packed`] array, by joining its chunks' streams.

use std::io::{Read, Seek};

use super::Device;
use super::files::read_range_into;
use super::owned::Array;
use super::packed::Packed;
use super::storage::Storage;
use super::view::{Form, View};
use crate::cpu::index::index_of;
use crate::file::{Chunk, Header, Reader, append_bits};
use crate::layout::adaptive::frame::FRAME_VALUES;
use crate::{Format, Layout, LayoutKind, Result, Stream};

impl Packed {
    /// Reads a `.wb` file into host memory without unpacking it, which reverses
    /// [`write`](Self::write).
    ///
    /// ```
    /// use warpbits::array::{self, Packed};
    ///
    /// let file = array::pack(&vec![3u16, 500], &"u9".parse()?)?.write(Vec::new())?;
    /// assert_eq!(Packed::read(std::io::Cursor::new(file))?.bit_len(), 18);
    /// # Ok::<(), warpbits::Error>(())
    /// ```
    pub fn read(input: impl Read + Seek + Send) -> Result<Self> {
        let mut reader = Reader::new(input)?;
        let count = reader.read_totals()?.item_count;
        let header = reader.header().clone();
        let header = if header.shape().is_some() { header } else { header.with_shape(&[count])? };
        if header.layout().kind() == LayoutKind::Adaptive
            && !header.chunk_len().is_multiple_of(FRAME_VALUES)
        {
            let mut values = Array::of_form(Device::Cpu, Form::of_items(&header, &[count]))?;
            read_range_into(&mut reader, 0, &mut values)?;
            return repack(header, (&values).into());
        }
        if let Some(grouping) = header.layout().grouping() {
            let (mut codes, mut scales) = (Vec::new(), Vec::new());
            while let Some(Chunk { stream, items, .. }) = reader.read_packed()? {
                let own = grouping.split(&stream, (items.end - items.start) as usize)?;
                codes.extend_from_slice(own.0);
                scales.extend_from_slice(own.1);
            }
            let storage = Storage::Host(grouping.join(&codes, &scales, count as usize)?);
            return Ok(Self { header, storage });
        }
        let (mut bytes, mut bit_len) = (Vec::new(), 0);
        while let Some(chunk) = reader.read_packed()? {
            check_length(&header, &chunk)?;
            append_bits(&mut bytes, bit_len, &chunk.stream, header.layout().order());
            bit_len += chunk.stream.bit_len();
        }
        bytes.shrink_to_fit();
        Ok(Self { header, storage: Storage::Host(Stream::new(bytes, bit_len)?) })
    }
}

/// Checks that a chunk's items end where its stream does. If they did not, the items of the next
/// chunk would be looked for in the wrong place.
fn check_length(header: &Header, chunk: &Chunk) -> Result<()> {
    let count = (chunk.items.end - chunk.items.start) as usize;
    let index = index_of((&chunk.stream).into(), header.layout(), header.elements()[0], count);
    chunk.check_end(header, index.map(|index| index[header.layout().index_entry(count)]))
}

/// Makes a single stream for a file whose chunks end in short frames, which cannot be joined. A
/// lossless stream is valid under any bound, and does not move the values a second time.
fn repack(header: Header, values: View<'_>) -> Result<Packed> {
    let (lossless, chunk_len) =
        (Layout::lossless(), header.chunk_len().next_multiple_of(FRAME_VALUES));
    let format = Format::from(&lossless).into();
    let (storage, _) = Storage::pack(Device::Cpu, values.bytes, header.elements(), format, None)?;
    Ok(Packed { header: header.with_chunk_len(chunk_len)?, storage })
}
