//! Reads a file's sections in order, and checks each.
//!
//! A section is a *head* followed by a body. The head is 32 bytes that give the section's tag, its
//! length and its checksums. It is not the file's *header*, which is the first section and
//! describes the array.

use std::io::Read;
use std::ops::Range;

use super::file_start::{FileStart, read_file_start};
use super::lookahead::Lookahead;
use super::progress::{Index, Progress, Totals, Trailer};
use super::section::{HEAD_BYTES, Head, Tag, damage_reason, damaged};
use super::{Header, runs};
use crate::layout::shape::MAX_ITEMS;
use crate::{Error, Result, Stream};

/// Reads a `.wb` file. It returns no data whose checksum it has not verified.
///
/// A file is known to be intact only once it has been read to its end with no error. After an error
/// every call returns the same error, until [`recover`](Self::recover) or [`seek`](Self::seek)
/// moves past it.
///
/// ```
/// # use warpbits::{ElementType, file::{Header, Reader, Writer}};
/// # let header = Header::new("u4".parse()?, &[ElementType::U8])?.with_chunk_len(2)?;
/// # let mut writer = Writer::new(Vec::new(), header)?;
/// # writer.write(&[1u8, 2, 3])?;
/// # let file = writer.finish()?;
/// // `file` has the `u8` values 1, 2 and 3 as `u4`, in chunks of two.
/// let mut reader = Reader::new(&file[..])?;
/// assert_eq!((reader.version(), reader.header().elements()), (1, &[ElementType::U8][..]));
/// assert_eq!(reader.read_to_end::<u8>()?, [1, 2, 3]);
/// # Ok::<(), warpbits::Error>(())
/// ```
#[derive(Debug)]
pub struct Reader<R> {
    pub(super) input: Lookahead<R>,
    version: u32,
    pub(super) header: Header,
    /// The heads of the header section and of any code table. They are kept so that `progress` can
    /// be reset to the start of the file.
    pub(super) initial_heads: Vec<Head>,
    /// The CRC of the header section's head. Every later head uses it as the initial value of its
    /// own CRC, so a section from a file with a different header fails its check.
    pub(super) crc_seed: u32,
    pub(super) progress: Progress,
    pub(super) stage: Stage,
    /// The error that every call returns until the reader recovers or seeks.
    pub(super) failure: Option<Error>,
    pub(super) totals: Option<Totals>,
    /// The index that locates the file's chunks, once `read_totals` has loaded it.
    pub(super) chunk_index: Option<Index>,
    /// The offset of the end of the last damaged body that was put back for `recover` to search.
    pub(super) searched_end: u64,
    /// The body of the `runs` section that precedes the current chunk, if there is one. It holds
    /// the run lengths from which [`Chunk::index`] is built.
    runs: Option<Vec<u8>>,
}

/// The part of the file that the reader expects next. `Chunks` includes the index that ends them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stage {
    Chunks,
    Trailer,
    End,
}

/// Part of an array, still packed, as [`Reader::read_packed`] gives it.
///
/// ```
/// # use warpbits::{ElementType, file::{Header, Reader, Writer}};
/// # let header = Header::new("u4".parse()?, &[ElementType::U8])?.with_chunk_len(2)?;
/// # let mut writer = Writer::new(Vec::new(), header)?;
/// # writer.write(&[1u8, 2, 3])?;
/// # let file = writer.finish()?;
/// // `file` has the `u8` values 1, 2 and 3 as `u4`, in chunks of two.
/// let chunk = Reader::new(&file[..])?.read_packed()?.expect("the file has items");
/// assert_eq!((chunk.items, chunk.stream.as_bytes()), (0..2, &[0x21][..]));
/// # Ok::<(), warpbits::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Chunk {
    /// The indices of its items.
    pub items: Range<u64>,
    /// The number of bits in the streams of the chunks before it, not counting any that were lost.
    pub bit_offset: u64,
    /// Its items, in the header's layout.
    pub stream: Stream,
    /// For a variable-length code, the index that a GPU needs to decode it, if the file stores one.
    /// Otherwise [`build_index`](crate::build_index) can make it.
    pub index: Option<Vec<u64>>,
}

impl<R: Read> Reader<R> {
    /// Reads the header from `input`. Each later read is of the 32 bytes that start a section, or
    /// of a section's whole body, so `input` needs no buffering.
    pub fn new(input: R) -> Result<Self> {
        let mut input = Lookahead::new(input);
        let FileStart { version, header, heads, crc_seed } = read_file_start(&mut input)?;
        Ok(Self {
            input,
            version,
            header,
            crc_seed,
            progress: Progress::new(&heads),
            initial_heads: heads,
            stage: Stage::Chunks,
            failure: None,
            totals: None,
            chunk_index: None,
            searched_end: 0,
            runs: None,
        })
    }

    /// Returns the version of the file's format, which is at most [`VERSION`](super::VERSION).
    pub fn version(&self) -> u32 {
        self.version
    }

    /// Returns the header, which describes the file's array.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Returns the file's sizes, if the trailer has been read. That happens at the end of the file,
    /// or in [`read_totals`](Self::read_totals).
    pub fn totals(&self) -> Option<Totals> {
        self.totals
    }

    /// Reads the next chunk without unpacking it, so that any device can do that. Returns `None`
    /// after the last.
    ///
    /// ```
    /// # use warpbits::{ElementType, file::{Header, Reader, Writer}};
    /// # let header = Header::new("u4".parse()?, &[ElementType::U8])?.with_chunk_len(2)?;
    /// # let mut writer = Writer::new(Vec::new(), header)?;
    /// # writer.write(&[1u8, 2, 3])?;
    /// # let file = writer.finish()?;
    /// // `file` has the `u8` values 1, 2 and 3 as `u4`, in chunks of two.
    /// let mut reader = Reader::new(&file[..])?;
    /// while let Some(chunk) = reader.read_packed()? {
    ///     let count = (chunk.items.end - chunk.items.start) as usize;
    ///     let values = warpbits::unpack::<u8>(&chunk.stream, reader.header().layout(), count)?;
    ///     assert_eq!(u64::from(values[0]), chunk.items.start + 1);
    /// }
    /// # Ok::<(), warpbits::Error>(())
    /// ```
    pub fn read_packed(&mut self) -> Result<Option<Chunk>> {
        self.with_sticky_error(|reader| {
            let Some(head) = reader.next_chunk_head()? else { return Ok(None) };
            let runs = reader.runs.take().filter(|_| reader.header.layout().has_code());
            let index = runs.map(|runs| {
                runs::parse(&runs, head.item_count as usize, head.bit_len)
                    .ok_or_else(|| reader.damage_error(Tag::CHUNK, "its runs do not match it"))
            });
            let index = index.transpose()?;
            let stream = Stream::new(reader.read_body(head)?, head.bit_len)?;
            let (first, bit_offset) =
                (reader.progress.item_count, reader.progress.position.bit_offset);
            reader.progress.record(head);
            Ok(Some(Chunk { items: first..reader.progress.item_count, bit_offset, stream, index }))
        })
    }

    /// Returns a reference to the input.
    pub fn get_ref(&self) -> &R {
        self.input.get_ref()
    }

    /// Consumes the reader, and returns its input.
    pub fn into_inner(self) -> R {
        self.input.into_inner()
    }

    /// Runs `work`, unless an earlier call has failed. Any error is kept, and returned by later
    /// calls.
    pub(super) fn with_sticky_error<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        work(self).inspect_err(|failure| self.failure = Some(failure.clone()))
    }

    /// Reads up to the body of the next chunk, and returns its head. If no chunk is left, it reads
    /// and checks the index and the trailer, and returns `None`.
    pub(super) fn next_chunk_head(&mut self) -> Result<Option<Head>> {
        self.runs = None;
        while self.stage == Stage::Chunks {
            let head = self.read_head()?;
            match head.tag {
                Tag::CHUNK => {
                    let (before, count) = (self.progress.item_count, head.item_count.into());
                    return match self.header.chunk_fault(before, count, head.bit_len) {
                        Some(fault) => Err(self.damage_error(head.tag, &fault)),
                        None => Ok(Some(head)),
                    };
                }
                Tag::INDEX => self.read_index(head)?,
                Tag::HEADER | Tag::CODE | Tag::TRAILER => {
                    let reason = format!("a `{}` section was found instead", head.tag);
                    return Err(self.damage_error(head.tag, &reason));
                }
                tag if tag.is_optional() || tag == Tag::SEVERAL_FILLS => {
                    let body = self.read_body(head)?;
                    if tag == Tag::RUNS {
                        self.runs = Some(body);
                    }
                    self.progress.record(head);
                }
                tag => return Err(Error::NewerFile { feature: format!("a `{tag}` section") }),
            }
        }
        if self.stage == Stage::Trailer {
            let outcome = self.read_trailer();
            self.stage = Stage::End;
            outcome?;
        }
        Ok(None)
    }

    /// Reads and checks the next head. A head that fails is not consumed, since `recover` may find
    /// that it is the valid start of a later chunk.
    fn read_head(&mut self) -> Result<Head> {
        let bytes = self.input.peek(HEAD_BYTES)?;
        let (head, is_short) = (Head::parse(bytes, self.crc_seed), bytes.len() < HEAD_BYTES);
        let tag = bytes.first_chunk().copied().map_or(Tag::CHUNK, Tag);
        let head = head.ok_or_else(|| self.damage_error(tag, damage_reason(is_short)))?;
        if head.chunk != self.progress.position.chunk {
            return Err(self.damage_error(Tag::CHUNK, "it is missing, or out of order"));
        }
        let limit = self.header.max_section_bits() / 8;
        if head.byte_len() > limit {
            let (len, mebibytes) = (head.byte_len(), limit >> 20);
            return Err(self
                .damage_error(tag, &format!("{len} bytes are over the limit of {mebibytes} MiB")));
        }
        self.input.consume(HEAD_BYTES);
        Ok(head)
    }

    /// Reads the body that follows `head`, and checks its length and CRC.
    pub(super) fn read_body(&mut self, head: Head) -> Result<Vec<u8>> {
        let start = self.input.byte_offset();
        let body = self.input.take(head.byte_len())?;
        if head.matches(&body) {
            return Ok(body);
        }
        let is_short = (body.len() as u64) < head.byte_len();
        // If the body has lost bytes, the next head is among those just read, so put them back for
        // `recover` to search. No byte is put back twice, which bounds the work that a sequence of
        // damaged sections can cause.
        if start >= self.searched_end {
            self.searched_end = self.input.byte_offset();
            self.input.give_back(body);
        }
        Err(self.damage_error(head.tag, damage_reason(is_short)))
    }

    /// Reads the index, and checks that it matches the chunks before it.
    fn read_index(&mut self, head: Head) -> Result<()> {
        if self.header.item_count().is_some_and(|count| count != self.progress.item_count) {
            return Err(self.damage_error(head.tag, "it is missing"));
        }
        let body = self.read_body(head)?;
        if self.progress.whole.as_ref().is_some_and(|whole| whole.chunk_index.as_bytes() != body) {
            return Err(damaged("index", "it does not match the chunks"));
        }
        self.progress.record(head);
        self.stage = Stage::Trailer;
        Ok(())
    }

    /// Reads the trailer, and checks that it matches the sections before it and ends the input.
    fn read_trailer(&mut self) -> Result<()> {
        let head = self.read_head()?;
        let body = self.read_body(head)?;
        let (trailer, totals) = self.parse_trailer(head, &body, self.input.byte_offset())?;
        let agrees = match self.progress.trailer() {
            Some(expected) => expected == trailer,
            None => trailer.item_count <= self.progress.item_count,
        };
        if !agrees {
            return Err(damaged("trailer", "it does not match the sections before it"));
        }
        self.totals = Some(totals);
        if !self.input.peek(1)?.is_empty() {
            let reason =
                format!("the file should end after {} bytes, but goes on", totals.byte_len);
            return Err(Error::InvalidFile { reason });
        }
        Ok(())
    }

    /// Parses the last section, which has passed its checksums, and checks it against the header.
    /// `byte_len` is the size of the whole file.
    pub(super) fn parse_trailer(
        &self,
        head: Head,
        body: &[u8],
        byte_len: u64,
    ) -> Result<(Trailer, Totals)> {
        let is_consistent = |&Trailer { item_count, bit_len, .. }: &Trailer| {
            head.tag == Tag::TRAILER
                && item_count <= MAX_ITEMS
                && self.header.item_count().is_none_or(|count| count == item_count)
                && item_count.div_ceil(self.header.chunk_len() as u64) == head.chunk
                && self.header.allows_bit_len(item_count, bit_len)
        };
        let trailer = Trailer::parse(body).filter(is_consistent);
        let trailer = trailer.ok_or_else(|| damaged("trailer", "it does not match the header"))?;
        let Trailer { item_count, bit_len, .. } = trailer;
        Ok((trailer, Totals { item_count, chunk_count: head.chunk, bit_len, byte_len }))
    }

    /// Makes the error for damage at the current position. It blames the part that should come
    /// next: a chunk, the index or the trailer. The section's own `tag` may be damaged, so it is
    /// used only if the item count cannot tell a chunk from the index.
    pub(super) fn damage_error(&self, tag: Tag, reason: &str) -> Error {
        let (first, chunk_len) = (self.progress.item_count, self.header.chunk_len() as u64);
        let count = self.header.item_count().or(self.totals.map(|totals| totals.item_count));
        let is_chunk = match count {
            Some(count) => first < count,
            None => first.is_multiple_of(chunk_len) && !matches!(tag, Tag::INDEX | Tag::TRAILER),
        };
        match self.stage {
            Stage::Chunks if is_chunk => Error::DamagedChunk {
                chunk: self.progress.position.chunk,
                items: first..(first + chunk_len).min(count.unwrap_or(u64::MAX)),
                reason: reason.into(),
            },
            Stage::Chunks => damaged("index", reason),
            Stage::Trailer | Stage::End => damaged("trailer", reason),
        }
    }
}
