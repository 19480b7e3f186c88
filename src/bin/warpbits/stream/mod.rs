//! Reading a `.wb` file or a bare stream one packed piece at a time, through one interface.

mod bare;
mod chunks;
mod count;
mod groups;
mod misfit;
mod packed_piece;
mod piece;
mod splitter;
mod window;

use std::ops::Range;

use bare::BareReader;
use chunks::ChunkReader;
use groups::GroupReader;
pub use packed_piece::{PackedPiece, Part};
pub use piece::Piece;
pub use splitter::PieceSplitter;
use warpbits::array::streaming::Region;
use warpbits::file::{MAGIC, Totals};

use crate::coding::Coding;
use crate::failure::{Failure, Result};
use crate::input::{Input, Source};
use crate::options::{ItemRange, ReadOptions, scales_need_groups};
use crate::terminal;

/// An open `.wb` file or bare stream. It adds the file's name to every failure.
pub struct StreamInput {
    pub name: String,
    pub coding: Coding,
    byte_len: Option<u64>,
    kind: Kind,
    /// The items that the command wants. A range with no end reaches to `u64::MAX`.
    pub selected: Range<u64>,
    next_item: u64,
}

enum Kind {
    File(Box<ChunkReader>),
    Bare(Box<BareReader>),
    Groups(Box<GroupReader>),
}

/// How a command reads its stream.
#[derive(Clone, Copy, PartialEq)]
pub enum ReadMode {
    /// Damage is an error.
    Strict,
    /// Damage is reported and skipped.
    Salvaging,
    /// Damage is an error, and a `.wb` file is read as one even with `--raw`. It is for `diff`,
    /// which can compare a file with a bare stream.
    Comparing,
}

impl StreamInput {
    pub fn open(source: &Source, options: &ReadOptions, mode: ReadMode) -> Result<Self> {
        Self::of_input(source.open()?, options, mode)
    }

    /// Opens the stream in `input`, from which nothing may have been read yet.
    pub fn of_input(mut input: Input, options: &ReadOptions, mode: ReadMode) -> Result<Self> {
        let (name, byte_len) = (input.name.clone(), input.byte_len());
        let is_file = input.peek(MAGIC.len())? == MAGIC;
        let (kind, coding) = if options.bare.raw && !(is_file && mode == ReadMode::Comparing) {
            if is_file {
                terminal::note(format_args!(
                    "{name} is a .wb file, but --raw reads it as a bare stream"
                ));
            }
            let coding = bare::coding(options)?;
            let kind = match coding.grouping() {
                Some(grouping) => Kind::Groups(GroupReader::open(input, options, grouping)?.into()),
                None if options.scales.is_some() => return Err(scales_need_groups()),
                None => Kind::Bare(BareReader::open(input, options, &coding)?.into()),
            };
            (kind, coding)
        } else {
            let chunks = ChunkReader::open(input, mode == ReadMode::Salvaging)?;
            let coding = Coding::of_header(chunks.header().clone());
            (Kind::File(chunks.into()), coding)
        };
        Ok(Self { name, coding, byte_len, kind, selected: 0..u64::MAX, next_item: 0 })
    }

    /// Reads a file's trailer at once if it can seek, so that a file that is cut short fails before
    /// any work is done.
    pub fn read_ahead(&mut self) -> Result<()> {
        let Kind::File(chunks) = &mut self.kind else { return Ok(()) };
        chunks.read_ahead().map_err(|failure| failure.within(&self.name))
    }

    pub fn is_bare(&self) -> bool {
        !matches!(self.kind, Kind::File(_))
    }

    /// Returns the number of items, if it is known yet. For a pipe that may be only at the end.
    pub fn item_count(&self) -> Option<u64> {
        match &self.kind {
            Kind::File(chunks) => chunks.item_count(),
            Kind::Bare(reader) => reader.item_count,
            Kind::Groups(reader) => Some(reader.item_count),
        }
    }

    /// The shape of all the items, if it is known yet.
    pub fn shape(&self) -> Option<Vec<u64>> {
        let shape = self.coding.header.as_ref().and_then(|header| header.shape());
        shape.map(<[u64]>::to_vec).or(self.item_count().map(|count| vec![count]))
    }

    /// Returns the version of a file's format, or `None` for a bare stream.
    pub fn version(&self) -> Option<u32> {
        if let Kind::File(chunks) = &self.kind { Some(chunks.version()) } else { None }
    }

    /// A file's sizes, once its trailer has been read.
    pub fn totals(&self) -> Option<Totals> {
        if let Kind::File(chunks) = &self.kind { chunks.totals() } else { None }
    }

    /// Returns the number of bits in a bare stream after the last piece that was read. It is `None`
    /// for a file, and for a pipe, which may never end.
    pub fn unread_bits(&self) -> Option<u64> {
        if let Kind::Bare(reader) = &self.kind { reader.unread_bits() } else { None }
    }

    /// Returns how many times damage has been skipped.
    pub fn fault_count(&self) -> u64 {
        if let Kind::File(chunks) = &self.kind { chunks.fault_count } else { 0 }
    }

    /// Starts the progress bar for a pass over the stream, labelled with `activity`.
    pub fn start_progress(&self, activity: &'static str) {
        terminal::start_progress(activity, self.byte_len);
    }

    /// Limits later reads to the pieces that overlap `range`. Reading only goes forward, so the
    /// range must not start before the current position.
    pub fn select(&mut self, range: ItemRange) {
        self.selected = range.start..range.end.unwrap_or(u64::MAX);
    }

    /// Refuses a range that is known not to lie within the items.
    pub fn check_range(&self, range: ItemRange) -> Result<()> {
        let reach = range.end.unwrap_or(range.start);
        match self.item_count().filter(|&count| count < reach) {
            None => Ok(()),
            Some(count) => Err(Failure::data(format!(
                "{} has {count} items, but the range reaches to {reach}",
                self.name
            ))),
        }
    }

    /// Reads the next part that has selected items, or returns `None` after the last.
    pub fn next(&mut self) -> Result<Option<Part>> {
        if self.selected.is_empty() || self.next_item >= self.selected.end {
            return Ok(None);
        }
        let part = match &mut self.kind {
            Kind::File(chunks) => chunks.next(self.selected.start),
            Kind::Bare(reader) => reader
                .next(&self.coding, self.selected.start)
                .map(|packed| packed.map(Part::Packed)),
            Kind::Groups(reader) => reader
                .next(&self.coding, self.selected.start)
                .map(|packed| packed.map(Part::Packed)),
        };
        let part = part.map_err(|failure| failure.within(&self.name))?;
        self.next_item = part.as_ref().map_or(self.next_item, |part| part.piece().items.end);
        Ok(part)
    }

    /// Like [`next`](Self::next), but skips the parts that have nothing of `region`, if there is one.
    pub fn next_in(&mut self, region: Option<&Region>) -> Result<Option<Part>> {
        if let Some(region) = region {
            self.selected.start = region.next_item(self.next_item).unwrap_or(u64::MAX);
        }
        self.next()
    }

    /// Reads the next piece of a stream that is not being salvaged, and so has no lost parts.
    pub fn next_packed(&mut self) -> Result<Option<PackedPiece>> {
        Ok(if let Some(Part::Packed(packed)) = self.next()? { Some(packed) } else { None })
    }
}

/// Returns the items of `piece` that are in `selected`, counted from the piece's first item.
pub fn overlap(piece: &Piece, selected: &Range<u64>) -> Range<usize> {
    let within =
        |item: u64| (item.clamp(piece.items.start, piece.items.end) - piece.items.start) as usize;
    within(selected.start)..within(selected.end)
}
