//! A `.wb` file or a bare stream, read a block at a time.

mod bare;
mod batch;
mod batches;
mod block;
mod chunks;
mod count;
mod misfit;
mod window;

use std::ops::Range;

use bare::BareBlocks;
pub use batch::Batch;
pub use batches::Batches;
pub use block::{Block, Part};
use chunks::Chunks;
use warpbits::file::{MAGIC, Totals};

use crate::coding::Coding;
use crate::failure::{Failure, Result};
use crate::input::{Input, Source};
use crate::options::{ItemRange, ReadOptions};
use crate::terminal;

/// A stream whose failures name its file.
pub struct StreamInput {
    pub name: String,
    pub coding: Coding,
    byte_len: Option<u64>,
    kind: Kind,
    /// The items that are wanted. With no end it reaches to `u64::MAX`.
    pub selected: Range<u64>,
    next_item: u64,
}

enum Kind {
    File(Box<Chunks>),
    Bare(Box<BareBlocks>),
}

/// How a command takes its stream.
#[derive(Clone, Copy, PartialEq)]
pub enum ReadMode {
    /// Damage is an error.
    Strict,
    /// Damage is reported and passed over.
    Salvaging,
    /// As `Strict`, and a `.wb` file is read as one even with `--raw`.
    Comparing,
}

impl StreamInput {
    pub fn open(source: &Source, options: &ReadOptions, mode: ReadMode) -> Result<Self> {
        Self::of_input(source.open()?, options, mode)
    }

    /// `input` must not have been read yet.
    pub fn of_input(mut input: Input, options: &ReadOptions, mode: ReadMode) -> Result<Self> {
        let (name, byte_len) = (input.name.clone(), input.byte_len());
        let is_file = input.peek(MAGIC.len())? == MAGIC;
        let (kind, coding) = if options.bare.raw && !(is_file && mode == ReadMode::Comparing) {
            if is_file {
                terminal::note(format_args!(
                    "{name} is a .wb file, but --raw reads it as a bare stream"
                ));
            }
            let (blocks, coding) = BareBlocks::open(input, options)?;
            (Kind::Bare(blocks.into()), coding)
        } else {
            let chunks = Chunks::open(input, mode == ReadMode::Salvaging)?;
            let coding = Coding::of_header(chunks.header().clone());
            (Kind::File(chunks.into()), coding)
        };
        Ok(Self { name, coding, byte_len, kind, selected: 0..u64::MAX, next_item: 0 })
    }

    /// Reads a file's trailer now if it can, so that one which is cut short fails at once.
    pub fn read_ahead(&mut self) -> Result<()> {
        let Kind::File(chunks) = &mut self.kind else { return Ok(()) };
        chunks.read_ahead().map_err(|failure| failure.within(&self.name))
    }

    pub fn is_bare(&self) -> bool {
        matches!(self.kind, Kind::Bare(_))
    }

    /// For a pipe it may be known only at the end.
    pub fn item_count(&self) -> Option<u64> {
        match &self.kind {
            Kind::File(chunks) => chunks.item_count(),
            Kind::Bare(blocks) => blocks.item_count,
        }
    }

    /// The shape of all the items, if it is known yet.
    pub fn shape(&self) -> Option<Vec<u64>> {
        let shape = self.coding.header.as_ref().and_then(|header| header.shape());
        shape.map(<[u64]>::to_vec).or(self.item_count().map(|count| vec![count]))
    }

    /// The version of a file's format.
    pub fn version(&self) -> Option<u32> {
        if let Kind::File(chunks) = &self.kind { Some(chunks.version()) } else { None }
    }

    /// A file's sizes, once its trailer has been read.
    pub fn totals(&self) -> Option<Totals> {
        if let Kind::File(chunks) = &self.kind { chunks.totals() } else { None }
    }

    /// The bits of a bare stream that follow its last block, unless it is a pipe, which may not end.
    pub fn unread_bits(&self) -> Option<u64> {
        if let Kind::Bare(blocks) = &self.kind { blocks.unread_bits() } else { None }
    }

    /// How often damage has been passed over.
    pub fn fault_count(&self) -> u64 {
        if let Kind::File(chunks) = &self.kind { chunks.fault_count } else { 0 }
    }

    /// Names the pass that starts, on the progress bar.
    pub fn announce(&self, activity: &'static str) {
        terminal::start_progress(activity, self.byte_len);
    }

    /// From now on it gives only parts that hold some of `range`, which must not lie behind.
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

    pub fn next(&mut self) -> Result<Option<Part>> {
        if self.selected.is_empty() || self.next_item >= self.selected.end {
            return Ok(None);
        }
        let part = match &mut self.kind {
            Kind::File(chunks) => chunks.next(self.selected.start),
            Kind::Bare(blocks) => {
                blocks.next(&self.coding, self.selected.start).map(|block| block.map(Part::Block))
            }
        };
        let part = part.map_err(|failure| failure.within(&self.name))?;
        self.next_item = part.as_ref().map_or(self.next_item, |part| part.batch().items.end);
        Ok(part)
    }

    /// The next block of a stream that is not being salvaged.
    pub fn next_block(&mut self) -> Result<Option<Block>> {
        Ok(if let Some(Part::Block(block)) = self.next()? { Some(block) } else { None })
    }
}

/// The items of `batch` that are in `selected`, counted from its first.
pub fn overlap(batch: &Batch, selected: &Range<u64>) -> Range<usize> {
    let within =
        |item: u64| (item.clamp(batch.items.start, batch.items.end) - batch.items.start) as usize;
    within(selected.start)..within(selected.end)
}
