//! Writing a file from front to back.

use std::borrow::Cow;
use std::io::Write;
use std::mem;

use super::chunk_packing::{Packed, pack_bytes, pack_values};
use super::ledger::Ledger;
use super::section::{Head, MAX_BODY_BYTES, Tag, preamble};
use super::{Header, code_table, runs};
use crate::{Element, Error, Order, Result, Stream};

/// Writes a `.wb` file. It is complete only after [`finish`](Self::finish): readers refuse one
/// that was dropped before that. After an error every call gives the same error.
#[derive(Debug)]
pub struct Writer<W> {
    output: W,
    header: Header,
    key: u32,
    ledger: Ledger,
    pending: Pending,
    failure: Option<Error>,
}

/// Values that do not yet make a chunk.
#[derive(Debug, Default)]
struct Pending {
    bytes: Vec<u8>,
    /// Packs them as the type in which they were given.
    pack: Option<PackBytes>,
}

type PackBytes = fn(&Header, &[u8], u64) -> Result<Packed>;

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
        let mut writer =
            Self { output, header, key, ledger, pending: Pending::default(), failure: None };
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
    pub fn write<T: Element>(&mut self, mut values: &[T]) -> Result<()> {
        self.guard(|writer| {
            let chunk_values = writer.header.chunk_len() * writer.header.values_per_item::<T>()?;
            writer.pending.pack = Some(pack_bytes::<T>);
            while !values.is_empty() {
                let room = chunk_values - writer.pending.bytes.len() / size_of::<T>();
                let part;
                (part, values) = values.split_at(room.min(values.len()));
                if part.len() == chunk_values {
                    let (stream, count) =
                        pack_values(&writer.header, part, writer.ledger.item_count)?;
                    writer.append_chunk(&stream, count, None)?;
                    continue;
                }
                writer.pending.bytes.extend_from_slice(bytemuck::cast_slice(part));
                if part.len() == room {
                    writer.append_pending()?;
                }
            }
            Ok(())
        })
    }

    /// Appends a chunk that is packed already, on any device: `item_count` items in the header's
    /// layout. Each chunk but the last has [`Header::chunk_len`] items.
    pub fn write_packed(&mut self, stream: &Stream, item_count: usize) -> Result<()> {
        self.guard(|writer| writer.append_chunk(stream, item_count, None))
    }

    /// The same with the chunk's index, from a GPU's write or [`build_index`](crate::build_index).
    /// The file keeps one for a variable-length code, and without it the writer must decode the
    /// chunk to make it.
    pub fn write_indexed(
        &mut self,
        stream: &Stream,
        item_count: usize,
        index: &[u64],
    ) -> Result<()> {
        self.guard(|writer| writer.append_chunk(stream, item_count, Some(index)))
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

    fn append_pending(&mut self) -> Result<()> {
        let bytes = mem::take(&mut self.pending.bytes);
        let Some(pack) = self.pending.pack.filter(|_| !bytes.is_empty()) else { return Ok(()) };
        let (stream, count) = pack(&self.header, &bytes, self.ledger.item_count)?;
        self.append_chunk(&stream, count, None)
    }

    fn append_chunk(
        &mut self,
        stream: &Stream,
        item_count: usize,
        index: Option<&[u64]>,
    ) -> Result<()> {
        if !self.pending.bytes.is_empty() {
            return Err(Error::misuse("a packed chunk cannot follow part of a chunk"));
        }
        let (chunk, bit_len) = (self.ledger.place.chunk, stream.bit_len());
        let too_long = || (bit_len > 8 * MAX_BODY_BYTES).then(|| "it is over 64 MiB".to_owned());
        let fault = self.header.chunk_fault(self.ledger.item_count, item_count as u64, bit_len);
        if let Some(fault) = fault.or_else(too_long) {
            return Err(Error::misuse(format!("chunk {chunk} cannot be written: {fault}")));
        }
        if self.header.layout().has_code() {
            // Every field suits f64, and the type makes no difference to the index.
            let build = || {
                crate::build_index::<f64>(stream, self.header.layout(), item_count).map(Cow::Owned)
            };
            let index = index.map_or_else(build, |index| Ok(index.into()))?;
            let runs = runs::to_bytes(&index, item_count, bit_len)?;
            runs.iter().try_for_each(|runs| self.append_section(Tag::RUNS, runs))?;
        }
        let body = with_clean_end(stream, self.header.layout().order());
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

/// The stream's bytes with zeros after its last bit, which [`Stream::new`] does not ensure.
fn with_clean_end(stream: &Stream, order: Order) -> Cow<'_, [u8]> {
    let spare_bits = stream.bit_len().wrapping_neg() % 8;
    let kept = match order {
        Order::Lsb => u8::MAX >> spare_bits,
        Order::Msb => u8::MAX << spare_bits,
    };
    match stream.as_bytes() {
        [rest @ .., last] if last & !kept != 0 => [rest, &[last & kept]].concat().into(),
        bytes => bytes.into(),
    }
}
