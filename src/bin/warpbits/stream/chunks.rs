//! Reading a `.wb` file's chunks as packed pieces and, when salvaging, going on past damage.

use warpbits::Error;
use warpbits::file::{MAGIC, Reader, Totals};

use super::{PackedPiece, Part, Piece};
use crate::array::{Row, npy_header};
use crate::failure::{Failure, Result};
use crate::input::Input;
use crate::terminal;

/// The limit on the output that stands in for lost items: a number of bytes, and how many more are
/// allowed for each byte read from the file. Without it a tiny file could fill a disk, since a
/// header can claim any count.
const LOST_BYTES_ALLOWED: (u64, u64) = (256 << 20, 1024);

pub struct ChunkReader {
    reader: Reader<Input>,
    name: String,
    can_seek: bool,
    is_salvaging: bool,
    next_item: u64,
    /// The item at which intact data resumes, and the chunk there, which has been read already. Any
    /// items from `next_item` up to it are lost.
    after_gap: Option<(u64, Option<PackedPiece>)>,
    has_ended: bool,
    lost_bytes: u64,
    /// How many times damage has been skipped.
    pub fault_count: u64,
}

impl ChunkReader {
    pub fn open(mut input: Input, is_salvaging: bool) -> Result<Self> {
        let (name, can_seek) = (input.name.clone(), input.byte_len().is_some());
        let start = input.peek(MAGIC.len())?;
        input.show_progress("reading");
        let reader = Reader::new(input).map_err(|error| match &start {
            start if MAGIC.starts_with(start) => error.into(),
            start if start.starts_with(npy_header::MAGIC) => {
                Failure::data(format!("{error}, but an array, which `encode` takes"))
            }
            _ => Failure::data(format!("{error}; a bare stream needs --raw, --layout and --dtype")),
        });
        Ok(Self {
            reader: reader.map_err(|failure| failure.within(&name))?,
            name,
            can_seek,
            is_salvaging,
            next_item: 0,
            after_gap: None,
            has_ended: false,
            lost_bytes: 0,
            fault_count: 0,
        })
    }

    pub fn header(&self) -> &warpbits::file::Header {
        self.reader.header()
    }

    pub fn version(&self) -> u32 {
        self.reader.version()
    }

    /// Returns the file's sizes, once the trailer has been read.
    pub fn totals(&self) -> Option<Totals> {
        self.reader.totals()
    }

    pub fn item_count(&self) -> Option<u64> {
        self.header().item_count().or(self.totals().map(|totals| totals.item_count))
    }

    pub fn read_ahead(&mut self) -> Result<()> {
        if self.can_seek && !self.is_salvaging {
            self.reader.read_totals().map_err(failure)?;
        }
        Ok(())
    }

    /// Reads the next part, skipping any that end at or before item `first`.
    pub fn next(&mut self, first: u64) -> Result<Option<Part>> {
        let chunk_len = self.header().chunk_len() as u64;
        if self.can_seek && !self.is_salvaging && first / chunk_len > self.next_item / chunk_len {
            self.reader.seek(first).map_err(failure)?;
            self.next_item = first / chunk_len * chunk_len;
        }
        loop {
            match self.next_in_order()? {
                Some(part) if part.piece().items.end <= first => {}
                part => return Ok(part),
            }
        }
    }

    /// Reads the next part, and first reports any items that are lost before the next intact chunk.
    fn next_in_order(&mut self) -> Result<Option<Part>> {
        if self.after_gap.is_none() && !self.has_ended {
            let packed = self.next_packed()?;
            let resumes =
                packed.as_ref().map(|packed| packed.piece.items.start).or(self.item_count());
            self.has_ended = packed.is_none();
            let resumes = resumes.filter(|_| self.is_salvaging).unwrap_or(0);
            self.after_gap = Some((resumes, packed));
            if resumes > self.next_item {
                self.open_gap(resumes);
            }
        }
        let part = match self.after_gap.take() {
            Some((resumes, packed)) if resumes > self.next_item => {
                self.after_gap = Some((resumes, packed));
                let end = resumes.min(self.next_item + self.header().chunk_len() as u64);
                Some(Part::Lost(Piece::of(self.next_item..end)))
            }
            Some((_, packed)) => packed.map(Part::Packed),
            None => None,
        };
        self.next_item = part.as_ref().map_or(self.next_item, |part| part.piece().items.end);
        Ok(part)
    }

    /// Tells the user that the items up to `resumes` are lost. If that passes the limit on lost
    /// output, it ends the stream before them.
    fn open_gap(&mut self, resumes: u64) {
        let (name, lost) = (&self.name, self.next_item..resumes);
        self.lost_bytes +=
            (lost.end - lost.start) * Row::of(self.header().elements()).byte_len() as u64;
        let (base, for_each_byte) = LOST_BYTES_ALLOWED;
        if self.lost_bytes <= base + for_each_byte * self.reader.get_ref().byte_offset() {
            return terminal::note(format_args!("{name}: items {lost:?} are lost"));
        }
        terminal::note(format_args!(
            "{name}: items {lost:?} are lost, far more than the file holds; stopping before them"
        ));
        (self.after_gap, self.has_ended) = (None, true);
    }

    /// Reads the next chunk. When salvaging, it reports and skips any damage before it.
    fn next_packed(&mut self) -> Result<Option<PackedPiece>> {
        let chunk = loop {
            match self.reader.read_packed() {
                Err(error) if self.is_salvaging && is_damage(&error) => {
                    terminal::note(format_args!("{}: {error}", self.name));
                    self.fault_count += 1;
                    self.reader.recover()?;
                }
                outcome => break outcome.map_err(failure)?,
            }
        };
        Ok(chunk.map(|chunk| PackedPiece {
            chunk: Some(chunk.items.start / self.header().chunk_len() as u64),
            piece: Piece::of(chunk.items),
            stream: chunk.stream,
            index: chunk.index,
            start_bit: 0,
            origin_bit: chunk.bit_offset,
        }))
    }
}

fn is_damage(error: &Error) -> bool {
    matches!(error, Error::DamagedChunk { .. } | Error::InvalidFile { .. })
}

fn failure(error: Error) -> Failure {
    if is_damage(&error) {
        return Failure::data(format!("{error}; `decode --salvage` recovers what is sound"));
    }
    error.into()
}
