//! Writing a file from front to back.

use std::io::Write;
use std::mem;

use super::bit_slice::slice_bits;
use super::chunk_packing::pack_chunk;
use super::progress::Progress;
use super::section::{Head, Tag, preamble};
use super::splitter::{ChunkSpan, ChunkSplitter};
use super::{Header, code_table, runs};
use crate::cpu::shared::simd::lanes::tiles;
use crate::layout::shape::MAX_ITEMS;
use crate::{Element, Error, Result, Stream};

/// Writes a `.wb` file. The file is complete only after [`finish`](Self::finish), and readers
/// refuse it if the writer was dropped before that. After an error, every call returns the same
/// error.
///
/// ```
/// use warpbits::ElementType;
/// use warpbits::file::{Header, Reader, Writer};
///
/// let mut writer = Writer::new(Vec::new(), Header::new("i5".parse()?, &[ElementType::I8])?)?;
/// writer.write(&[-16i8, 0])?;
/// writer.write(&[15i8])?;
/// let file = writer.finish()?;
/// assert_eq!(Reader::new(&file[..])?.read_to_end::<i8>()?, [-16, 0, 15]);
/// # Ok::<(), warpbits::Error>(())
/// ```
#[derive(Debug)]
pub struct Writer<W> {
    output: W,
    header: Header,
    /// The CRC from which that of every head after the header's continues.
    crc_seed: u32,
    progress: Progress,
    /// The bytes of the values that do not yet fill a chunk.
    pending: Vec<u8>,
    failure: Option<Error>,
}

impl<W: Write> Writer<W> {
    /// Writes the header to `output`. Each later write is of a section's head or of a whole chunk,
    /// so `output` needs no buffering.
    pub fn new(mut output: W, header: Header) -> Result<Self> {
        let (preamble, text) = (preamble(), header.to_text());
        let head = Head::of(Tag::HEADER, 0, text.as_bytes());
        let preamble_check = crc32fast::hash(&preamble);
        output.write_all(
            &[&preamble, &head.to_bytes(preamble_check)[..], text.as_bytes()].concat(),
        )?;
        let (crc_seed, progress) = (head.check(preamble_check), Progress::new(&[head]));
        let table = header.layout().prefix_code().map(code_table::to_bytes).transpose()?;
        let mut writer =
            Self { output, header, crc_seed, progress, pending: Vec::new(), failure: None };
        table.iter().try_for_each(|table| writer.append_section(Tag::CODE, table))?;
        Ok(writer)
    }

    /// Returns the header that it was given.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Appends any number of values, and packs each chunk on the CPU as it fills. The fields of a
    /// record are given as consecutive values. If they have several types, use
    /// [`write_packed`](Self::write_packed).
    ///
    /// If a value does not fit, the error gives its item's index in the file. It may come from a
    /// later call, since a value is not packed until its chunk is complete.
    pub fn write<T: Element>(&mut self, values: &[T]) -> Result<()> {
        self.with_sticky_error(|writer| {
            let item_bytes = writer.header.values_per_item::<T>()? * size_of::<T>();
            writer
                .append_values(bytemuck::cast_slice(values), writer.header.chunk_len() * item_bytes)
        })
    }

    /// Appends any number of items that are packed already, on any device, and cuts them into
    /// chunks. The file is the one that [`write`](Self::write) makes of the same values.
    ///
    /// `stream` must hold only the items, from bit 0 to its end, in the header's layout and bit
    /// order, and with no segments. Earlier calls must have written a multiple of
    /// [`Header::chunk_len`] items. An adaptive stream can be cut only if the chunk length is a
    /// multiple of 1,024, as the default is.
    ///
    /// `index` is the stream's index, from a GPU's write or from
    /// [`build_index`](crate::build_index). It may have more entries than it needs. With it, a
    /// variable-length code can be cut without being decoded, provided that the chunk length is a
    /// multiple of 64. Other layouts gain nothing by it.
    ///
    /// ```
    /// use warpbits::ElementType;
    /// use warpbits::file::{Header, Reader, Writer};
    ///
    /// let (values, layout): (Vec<u32>, _) = ((0..10_000).collect(), "u32/eg4".parse()?);
    /// let stream = warpbits::pack(&values, &layout)?;
    /// let index = warpbits::build_index::<u32>(&stream, &layout, values.len())?;
    ///
    /// let header = Header::new(layout, &[ElementType::U32])?.with_chunk_len(4096)?;
    /// let mut writer = Writer::new(Vec::new(), header)?;
    /// writer.write_packed(&stream, values.len(), Some(&index))?;
    /// assert_eq!(Reader::new(&writer.finish()?[..])?.read_to_end::<u32>()?, values);
    /// # Ok::<(), warpbits::Error>(())
    /// ```
    ///
    /// # What is checked
    ///
    /// The items must end where the stream does, and so must an index.
    ///
    /// | layout | also checked | not noticed |
    /// | --- | --- | --- |
    /// | fixed widths, groups | | the other bit order, or other fields of the same width |
    /// | a code, decoded | every code | other bits that are as many codes |
    /// | a code, by its index | that runs add up to offsets; up to 17 runs a chunk are decoded | a fault within the other runs |
    /// | adaptive | each frame's length and count; a chunk's first frame is decoded | a fault within the other frames, or another bound |
    /// | compact | each tile's length, and its check of the shape | a fault within a tile, or another bound |
    ///
    /// So a code in the wrong order is refused unless the lengths come out the same, as when all
    /// its codewords are equally long. `warpbits verify` decodes all of a file.
    pub fn write_packed(
        &mut self,
        stream: &Stream,
        item_count: usize,
        index: Option<&[u64]>,
    ) -> Result<()> {
        self.with_sticky_error(|writer| writer.append_stream(stream, item_count, index))
    }

    /// Writes the last chunk, the index and the trailer. Then it flushes the output, and returns
    /// it.
    pub fn finish(mut self) -> Result<W> {
        self.with_sticky_error(Self::append_pending)?;
        let found = self.progress.item_count;
        if let Some(expected) = self.header.item_count().filter(|&expected| expected != found) {
            return Err(Error::LengthMismatch { what: "items", expected, found });
        }
        const WHOLE: &str = "a writer records every section";
        let index = self.progress.whole.as_ref().expect(WHOLE).chunk_index.as_bytes().to_vec();
        self.append_section(Tag::INDEX, &index)?;
        let trailer = self.progress.trailer().expect(WHOLE).to_bytes();
        self.append_section(Tag::TRAILER, &trailer)?;
        self.output.flush()?;
        Ok(self.output)
    }

    /// Runs `work`, unless an earlier call has failed. Any error is kept, and returned by later
    /// calls.
    fn with_sticky_error(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if self.failure.is_none() {
            self.failure = work(self).err();
        }
        self.failure.clone().map_or(Ok(()), Err)
    }

    /// Packs and writes every chunk that `values` complete, and keeps the rest in `pending`.
    fn append_values(&mut self, mut values: &[u8], chunk_bytes: usize) -> Result<()> {
        while !values.is_empty() {
            let room = chunk_bytes - self.pending.len();
            let part;
            (part, values) = values.split_at(room.min(values.len()));
            if part.len() == chunk_bytes {
                self.append_unpacked(part)?;
                continue;
            }
            self.pending.extend_from_slice(part);
            if part.len() == room {
                self.append_pending()?;
            }
        }
        Ok(())
    }

    fn append_pending(&mut self) -> Result<()> {
        let values = mem::take(&mut self.pending);
        if values.is_empty() { Ok(()) } else { self.append_unpacked(&values) }
    }

    fn append_unpacked(&mut self, values: &[u8]) -> Result<()> {
        let (stream, count) = pack_chunk(&self.header, values, self.progress.item_count)?;
        self.append_stream(&stream, count, None)
    }

    fn append_stream(
        &mut self,
        stream: &Stream,
        item_count: usize,
        index: Option<&[u64]>,
    ) -> Result<()> {
        let (before, chunk_len) = (self.progress.item_count, self.header.chunk_len() as u64);
        let limit = self.header.item_count().unwrap_or(MAX_ITEMS);
        if item_count as u64 > limit - before {
            return Err(Error::misuse(format!(
                "{item_count} items cannot follow {before}, since the header allows {limit} in all"
            )));
        }
        if item_count > 0 && !(self.pending.is_empty() && before.is_multiple_of(chunk_len)) {
            return Err(Error::misuse(format!(
                "a packed stream starts a chunk, and only the last chunk can be short: write \
                 multiples of {chunk_len} items until then"
            )));
        }
        let mut splitter = ChunkSplitter::new(&self.header, stream, item_count, index)?;
        if let Some(grouping) = self.header.layout().grouping()
            && item_count as u64 > chunk_len
        {
            // Each chunk has its own scales after its own codes.
            return tiles(0..item_count, chunk_len as usize).try_for_each(|items| {
                let [codes, scales] =
                    grouping.ranges_of(item_count, items.clone()).map(|at| &stream.as_bytes()[at]);
                self.append_stream(&grouping.join(codes, scales, items.len())?, items.len(), None)
            });
        }
        while let Some(span) = splitter.next(&self.header)? {
            self.append_chunk(stream, span)?;
        }
        Ok(())
    }

    /// Writes one chunk of `stream`, after the `runs` or `FILS` section that it may need.
    fn append_chunk(&mut self, stream: &Stream, span: ChunkSpan) -> Result<()> {
        let ChunkSpan { item_count, bits, runs, has_several_fills } = span;
        let (chunk, bit_len) = (self.progress.position.chunk, bits.end - bits.start);
        let too_long =
            || (bit_len > self.header.max_section_bits()).then(|| "it is over 64 MiB".to_owned());
        let fault = self.header.chunk_fault(self.progress.item_count, item_count as u64, bit_len);
        if let Some(fault) = fault.or_else(too_long) {
            return Err(Error::misuse(format!("chunk {chunk} cannot be written: {fault}")));
        }
        if let Some(runs) = runs.filter(|runs| runs::are_exact(runs)) {
            self.append_section(Tag::RUNS, &runs::to_bytes(&runs)?)?;
        }
        if has_several_fills {
            self.append_section(Tag::SEVERAL_FILLS, &[])?;
        }
        let body = slice_bits(stream.as_bytes(), bits, self.header.layout().order());
        let head = Head::of(Tag::CHUNK, chunk, &body);
        self.append(Head { item_count: item_count as u32, bit_len, ..head }, &body)
    }

    fn append_section(&mut self, tag: Tag, body: &[u8]) -> Result<()> {
        self.append(Head::of(tag, self.progress.position.chunk, body), body)
    }

    fn append(&mut self, head: Head, body: &[u8]) -> Result<()> {
        self.output.write_all(&head.to_bytes(self.crc_seed))?;
        self.output.write_all(body)?;
        self.progress.record(head);
        Ok(())
    }
}
