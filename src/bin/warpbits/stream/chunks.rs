//! Reading a `.wb` file as blocks, and going on past damage when asked to.

use warpbits::Error;
use warpbits::file::{MAGIC, Reader, Totals};

use super::{Batch, Block, Part};
use crate::array::{Row, npy_header};
use crate::failure::{Failure, Result};
use crate::input::Input;
use crate::terminal;

/// A header can claim any count. So what stands in for lost items is kept to this many bytes, and
/// to this many more for each byte that the file really has.
const LOST_BYTES_ALLOWED: (u64, u64) = (256 << 20, 1024);

pub struct Chunks {
    reader: Reader<Input>,
    name: String,
    can_seek: bool,
    is_salvaging: bool,
    next_item: u64,
    /// Where the items go on after a gap, and the block that is there.
    after_gap: Option<(u64, Option<Block>)>,
    has_ended: bool,
    lost_bytes: u64,
    /// How often damage has been passed over.
    pub fault_count: u64,
}

impl Chunks {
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

    /// Known once the trailer has been read.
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

    /// The next part, passing over those that end at or before item `first`.
    pub fn next(&mut self, first: u64) -> Result<Option<Part>> {
        let chunk_len = self.header().chunk_len() as u64;
        if self.can_seek && !self.is_salvaging && first / chunk_len > self.next_item / chunk_len {
            self.reader.seek(first).map_err(failure)?;
            self.next_item = first / chunk_len * chunk_len;
        }
        loop {
            match self.next_in_order()? {
                Some(part) if part.batch().items.end <= first => {}
                part => return Ok(part),
            }
        }
    }

    fn next_in_order(&mut self) -> Result<Option<Part>> {
        if self.after_gap.is_none() && !self.has_ended {
            let block = self.next_block()?;
            let resumes = block.as_ref().map(|block| block.batch.items.start).or(self.item_count());
            self.has_ended = block.is_none();
            let resumes = resumes.filter(|_| self.is_salvaging).unwrap_or(0);
            self.after_gap = Some((resumes, block));
            if resumes > self.next_item {
                self.open_gap(resumes);
            }
        }
        let part = match self.after_gap.take() {
            Some((resumes, block)) if resumes > self.next_item => {
                self.after_gap = Some((resumes, block));
                let end = resumes.min(self.next_item + self.header().chunk_len() as u64);
                Some(Part::Lost(Batch::of(self.next_item..end)))
            }
            Some((_, block)) => block.map(Part::Block),
            None => None,
        };
        self.next_item = part.as_ref().map_or(self.next_item, |part| part.batch().items.end);
        Ok(part)
    }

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

    fn next_block(&mut self) -> Result<Option<Block>> {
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
        Ok(chunk.map(|chunk| Block {
            chunk: Some(chunk.items.start / self.header().chunk_len() as u64),
            batch: Batch::of(chunk.items),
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
