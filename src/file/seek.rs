//! Random access: using the trailer and the index to go straight to a chunk.

use std::io::{Read, Seek};
use std::mem;

use super::Reader;
use super::progress::{Index, Progress, TRAILER_BYTES, Totals};
use super::reader::Stage;
use super::section::{HEAD_BYTES, Head, MAX_BODY_BYTES, Tag, damage_reason, damaged};
use crate::{Error, Result};

/// The file may start anywhere in the input, but must end where the input does.
impl<R: Read + Seek> Reader<R> {
    /// Reads the trailer and the index, and returns the file's sizes. The reader keeps its
    /// position, so it can still go on in order. A file that is cut short is refused at once, with
    /// an error that names the first missing chunk.
    ///
    /// ```
    /// # use warpbits::{ElementType, file::{Header, Reader, Writer}};
    /// # let header = Header::new("u4".parse()?, &[ElementType::U8])?.with_chunk_len(2)?;
    /// # let mut writer = Writer::new(Vec::new(), header)?;
    /// # writer.write(&[1u8, 2, 3])?;
    /// # let file = writer.finish()?;
    /// // `file` has the `u8` values 1, 2 and 3 as `u4`, in chunks of two.
    /// let totals = Reader::new(std::io::Cursor::new(&file))?.read_totals()?;
    /// assert_eq!((totals.item_count, totals.byte_len), (3, file.len() as u64));
    /// # Ok::<(), warpbits::Error>(())
    /// ```
    pub fn read_totals(&mut self) -> Result<Totals> {
        if let (Some(totals), Some(_)) = (self.totals, &self.chunk_index) {
            return Ok(totals);
        }
        let byte_offset = self.input.byte_offset();
        let outcome = self.read_trailer_and_index();
        self.input.seek(byte_offset)?;
        let (totals, index) = outcome?;
        (self.totals, self.chunk_index) = (Some(totals), Some(index));
        Ok(totals)
    }

    /// Moves to the chunk that holds `item`, so that it is read next. If `item` is past the last
    /// item, the reader moves to the end.
    ///
    /// ```
    /// # use warpbits::{ElementType, file::{Header, Reader, Writer}};
    /// # let header = Header::new("u4".parse()?, &[ElementType::U8])?.with_chunk_len(2)?;
    /// # let mut writer = Writer::new(Vec::new(), header)?;
    /// # writer.write(&[1u8, 2, 3])?;
    /// # let file = writer.finish()?;
    /// // `file` has the `u8` values 1, 2 and 3 as `u4`, in chunks of two.
    /// let mut reader = Reader::new(std::io::Cursor::new(file))?;
    /// reader.seek(2)?;
    /// assert_eq!(reader.read_to_end::<u8>()?, [3]);
    /// # Ok::<(), warpbits::Error>(())
    /// ```
    pub fn seek(&mut self, item: u64) -> Result<()> {
        let totals = self.read_totals()?;
        let chunk_len = self.header.chunk_len() as u64;
        self.failure = None;
        let Some(index) = self.chunk_index.as_ref().filter(|_| item < totals.item_count) else {
            self.stage = Stage::End;
            return Ok(());
        };
        let (chunk, position) = (item / chunk_len, index.position_before(item / chunk_len));
        self.with_sticky_error(|reader| {
            if position.byte_offset >= totals.byte_len {
                return Err(damaged("index", "it points outside the file"));
            }
            reader.input.seek(position.byte_offset)?;
            reader.progress = Progress::from_position(position, position.chunk * chunk_len);
            (reader.stage, reader.searched_end) = (Stage::Chunks, 0);
            while reader.progress.position.chunk < chunk && reader.skip_chunk(totals.byte_len)? {}
            Ok(())
        })
    }

    /// Skips the next chunk without reading its body. Returns false if there is none.
    fn skip_chunk(&mut self, byte_len: u64) -> Result<bool> {
        let Some(head) = self.next_chunk_head()? else { return Ok(false) };
        let end = self.input.byte_offset() + head.byte_len();
        if end > byte_len {
            return Err(self.damage_error(Tag::CHUNK, damage_reason(true)));
        }
        self.input.seek(end)?;
        self.progress.record(head);
        Ok(true)
    }

    fn read_trailer_and_index(&mut self) -> Result<(Totals, Index)> {
        let byte_len = self.input.byte_len()?;
        let trailer_offset = byte_len.saturating_sub(TRAILER_BYTES as u64);
        let Some((head, body)) = self.read_section(Tag::TRAILER, trailer_offset, byte_len)? else {
            return Err(self.find_first_damage(byte_len));
        };
        let (trailer, totals) = self.parse_trailer(head, &body, byte_len)?;
        let least_bytes = totals.chunk_count * HEAD_BYTES as u64 + totals.bit_len / 8;
        let section = self.read_section(Tag::INDEX, trailer.index_offset, trailer_offset)?;
        let index = section
            .filter(|(head, _)| head.chunk == totals.chunk_count && least_bytes < byte_len)
            .and_then(|(_, body)| Index::parse(body, totals.chunk_count));
        Ok((totals, index.ok_or_else(|| self.find_first_damage(byte_len))?))
    }

    /// Reads the section that should lie exactly from `start` to `end`. Returns `None` unless an
    /// intact one with `tag` does.
    fn read_section(&mut self, tag: Tag, start: u64, end: u64) -> Result<Option<(Head, Vec<u8>)>> {
        let len = end.checked_sub(start).and_then(|len| len.checked_sub(HEAD_BYTES as u64));
        let Some(len) = len.filter(|&len| len <= MAX_BODY_BYTES) else { return Ok(None) };
        self.input.seek(start)?;
        let head = Head::parse(&self.input.take(HEAD_BYTES as u64)?, self.crc_seed);
        let Some(head) = head.filter(|head| head.tag == tag && head.byte_len() == len) else {
            return Ok(None);
        };
        let body = self.input.take(len)?;
        Ok(head.matches(&body).then_some((head, body)))
    }

    /// Finds out why the file does not end with a valid index and trailer, by looking for the first
    /// damage from its start. The caller must restore the input's position.
    fn find_first_damage(&mut self, byte_len: u64) -> Error {
        let progress = mem::replace(&mut self.progress, Progress::new(&self.initial_heads));
        let (stage, totals) = (mem::replace(&mut self.stage, Stage::Chunks), self.totals);
        let searched_end = self.searched_end;
        let fault = self.walk_heads(byte_len).err();
        self.searched_end = searched_end;
        (self.progress, self.stage, self.totals) = (progress, stage, totals);
        fault.unwrap_or_else(|| damaged("trailer", "it changed while it was read"))
    }

    /// Goes from head to head without reading the chunks' bodies, and returns the first error.
    fn walk_heads(&mut self, byte_len: u64) -> Result<()> {
        self.input.seek(self.progress.position.byte_offset)?;
        let mut skipped = None;
        let fault = loop {
            let before = Progress::from_position(self.progress.position, self.progress.item_count);
            match self.skip_chunk(byte_len) {
                Ok(true) => skipped = Some(before),
                Ok(false) => return Ok(()),
                Err(fault) => break fault,
            }
        };
        // A head can also seem damaged because the chunk before it has lost or gained bytes. So
        // check that chunk's body, and blame it instead if it fails.
        if let Some(before) = skipped {
            self.input.seek(before.position.byte_offset)?;
            (self.progress, self.stage) = (before, Stage::Chunks);
            self.next_chunk_head()?.map(|head| self.read_body(head)).transpose()?;
        }
        Err(fault)
    }
}
