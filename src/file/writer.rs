//! Writing a file from front to back.

use std::io::Write;
use std::mem;

use super::chunk_packing::pack_chunk;
use super::cutting::{Cut, Cutter};
use super::excerpt::excerpt;
use super::header::MAX_ITEMS;
use super::ledger::Ledger;
use super::section::{Head, MAX_CHUNK_BITS, Tag, preamble};
use super::{Header, code_table, runs};
use crate::{Element, Error, Result, Stream};

/// Writes a `.wb` file. It is complete only after [`finish`](Self::finish): readers refuse one
/// that was dropped before that. After an error every call gives the same error.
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
    key: u32,
    ledger: Ledger,
    /// Values that do not yet make a chunk.
    pending: Vec<u8>,
    failure: Option<Error>,
}

impl<W: Write> Writer<W> {
    /// Writes the header. Each later write is a head or a whole chunk, so `output` needs no buffer.
    pub fn new(mut output: W, header: Header) -> Result<Self> {
        let (preamble, text) = (preamble(), header.to_text());
        let head = Head::of(Tag::HEADER, 0, text.as_bytes());
        let preamble_check = crc32fast::hash(&preamble);
        output.write_all(
            &[&preamble, &head.to_bytes(preamble_check)[..], text.as_bytes()].concat(),
        )?;
        let (key, ledger) = (head.check(preamble_check), Ledger::new(&[head]));
        let table = header.layout().prefix_code().map(code_table::to_bytes).transpose()?;
        let mut writer = Self { output, header, key, ledger, pending: Vec::new(), failure: None };
        table.iter().try_for_each(|table| writer.append_section(Tag::CODE, table))?;
        Ok(writer)
    }

    /// The header that it was given.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Appends any number of values, and packs each chunk on the CPU as it fills. A record's fields
    /// lie side by side; if they have several types, use [`write_packed`](Self::write_packed).
    ///
    /// A value that does not fit is named by its item's index in the file, perhaps by a later call.
    pub fn write<T: Element>(&mut self, values: &[T]) -> Result<()> {
        self.guard(|writer| {
            let item_bytes = writer.header.values_per_item::<T>()? * size_of::<T>();
            writer
                .append_values(bytemuck::cast_slice(values), writer.header.chunk_len() * item_bytes)
        })
    }

    /// Appends any number of items that are packed already, on any device, and cuts them into
    /// chunks. The file is the one that [`write`](Self::write) makes of the same values.
    ///
    /// `stream` is the items alone, in the header's layout and order: from bit 0 to its end, with
    /// no segments. Earlier calls must have written a multiple of [`Header::chunk_len`] items. To
    /// be cut, an adaptive stream needs a chunk length that is a multiple of 1,024, as the default
    /// is.
    ///
    /// `index` is the stream's, from a GPU's write or [`build_index`](crate::build_index), and may
    /// have more entries than it needs. It saves decoding a variable-length code, unless that must
    /// be cut into chunks whose length is not a multiple of 64. Other layouts gain nothing by it.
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
    /// | fixed widths | | the other bit order, or other fields of the same width |
    /// | a code, decoded | every code | other bits that are as many codes |
    /// | a code, by its index | that runs add up to offsets; up to 17 runs a chunk are decoded | a fault within the other runs |
    /// | adaptive | each frame's length and count; a chunk's first frame is decoded | a fault within the other frames, or another bound |
    ///
    /// So a code in the wrong order is refused unless the lengths come out the same, as when all
    /// its codewords are equally long. `warpbits verify` decodes all of a file.
    pub fn write_packed(
        &mut self,
        stream: &Stream,
        item_count: usize,
        index: Option<&[u64]>,
    ) -> Result<()> {
        self.guard(|writer| writer.append_stream(stream, item_count, index))
    }

    /// Writes the last chunk, the index and the trailer, flushes, and gives the output back.
    pub fn finish(mut self) -> Result<W> {
        self.guard(Self::append_pending)?;
        let found = self.ledger.item_count;
        if let Some(expected) = self.header.item_count().filter(|&expected| expected != found) {
            return Err(Error::LengthMismatch { what: "items", expected, found });
        }
        const WHOLE: &str = "a writer records every section";
        let index = self.ledger.whole.as_ref().expect(WHOLE).index.as_bytes().to_vec();
        self.append_section(Tag::INDEX, &index)?;
        let trailer = self.ledger.trailer().expect(WHOLE).to_bytes();
        self.append_section(Tag::TRAILER, &trailer)?;
        self.output.flush()?;
        Ok(self.output)
    }

    fn guard(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if self.failure.is_none() {
            self.failure = work(self).err();
        }
        self.failure.clone().map_or(Ok(()), Err)
    }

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
        let (stream, count) = pack_chunk(&self.header, values, self.ledger.item_count)?;
        self.append_stream(&stream, count, None)
    }

    fn append_stream(
        &mut self,
        stream: &Stream,
        item_count: usize,
        index: Option<&[u64]>,
    ) -> Result<()> {
        let (before, chunk_len) = (self.ledger.item_count, self.header.chunk_len() as u64);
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
        let mut cutter = Cutter::new(&self.header, stream, item_count, index)?;
        while let Some(cut) = cutter.next(&self.header)? {
            self.append_chunk(stream, cut)?;
        }
        Ok(())
    }

    fn append_chunk(&mut self, stream: &Stream, cut: Cut) -> Result<()> {
        let Cut { item_count, bits, runs, has_several_fills } = cut;
        let (chunk, bit_len) = (self.ledger.place.chunk, bits.end - bits.start);
        let too_long = || (bit_len > MAX_CHUNK_BITS).then(|| "it is over 64 MiB".to_owned());
        let fault = self.header.chunk_fault(self.ledger.item_count, item_count as u64, bit_len);
        if let Some(fault) = fault.or_else(too_long) {
            return Err(Error::misuse(format!("chunk {chunk} cannot be written: {fault}")));
        }
        if let Some(runs) = runs.filter(|runs| runs::are_exact(runs)) {
            self.append_section(Tag::RUNS, &runs::to_bytes(&runs)?)?;
        }
        if has_several_fills {
            self.append_section(Tag::SEVERAL_FILLS, &[])?;
        }
        let body = excerpt(stream.as_bytes(), bits, self.header.layout().order());
        let head = Head::of(Tag::CHUNK, chunk, &body);
        self.append(Head { item_count: item_count as u32, bit_len, ..head }, &body)
    }

    fn append_section(&mut self, tag: Tag, body: &[u8]) -> Result<()> {
        self.append(Head::of(tag, self.ledger.place.chunk, body), body)
    }

    fn append(&mut self, head: Head, body: &[u8]) -> Result<()> {
        self.output.write_all(&head.to_bytes(self.key))?;
        self.output.write_all(body)?;
        self.ledger.record(head);
        Ok(())
    }
}
