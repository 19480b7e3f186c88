//! A batch of items, still packed.

use warpbits::reference::{self, FieldBits};
use warpbits::{Error, Input, Stream};

use super::{Batch, misfit};
use crate::coding::Coding;
use crate::failure::{Failure, Result};

pub struct Block {
    pub batch: Batch,
    /// It ends where the batch does.
    pub stream: Stream,
    /// Where the first item starts in it: within the first 32-bit word.
    pub start_bit: u64,
    /// The offset in the whole stream of this one's bit 0.
    pub origin_bit: u64,
    /// Its number, if it is a file's chunk.
    pub chunk: Option<u64>,
    /// For a variable-length code, the index that the file keeps.
    pub index: Option<Vec<u64>>,
}

/// What reading a stream gives.
pub enum Part {
    Block(Block),
    /// Items that damage has taken, when salvaging. They are no more than a block has.
    Lost(Batch),
}

impl Part {
    pub fn batch(&self) -> &Batch {
        match self {
            Self::Block(Block { batch, .. }) | Self::Lost(batch) => batch,
        }
    }
}

impl Block {
    /// Part of a bare stream.
    pub fn bare(batch: Batch, stream: Stream, start_bit: u64, origin_bit: u64) -> Self {
        Self { batch, stream, start_bit, origin_bit, chunk: None, index: None }
    }

    pub fn input(&self) -> Input<'_> {
        let input = Input::from(&self.stream).at(self.start_bit);
        self.batch.segments.as_ref().map_or(input, |segments| input.segments(segments))
    }

    pub fn bit_len(&self) -> u64 {
        self.stream.bit_len() - self.start_bit
    }

    /// Visits the bits of each value, with offsets in the whole stream.
    pub fn for_each_field(&self, coding: &Coding, mut visit: impl FnMut(FieldBits)) -> Result<()> {
        let (format, count) = (coding.format(&self.batch.widths), self.batch.len());
        let shifted = |mut field: FieldBits| {
            field.bit_offset += self.origin_bit;
            visit(field);
        };
        reference::for_each_field(self.input(), format, coding.element(), count, shifted)
            .map_err(|error| self.failure(error, coding))
    }

    /// Judges the outcome of unpacking it, which is the bit at which its items ended.
    pub fn check(&self, end_bit: warpbits::Result<u64>, coding: &Coding) -> Result<()> {
        match end_bit.map_err(|error| self.failure(error, coding))? {
            end_bit if end_bit == self.stream.bit_len() => Ok(()),
            _ => Err(self.damage("its items end before its stream does".into())),
        }
    }

    /// The library counts from the first item of a call, and a user from that of the stream.
    pub fn failure(&self, error: Error, coding: &Coding) -> Failure {
        let first = self.batch.items.start;
        self.damage(match error {
            Error::ValueDoesNotFit { index, .. } => {
                let hint = if self.chunk.is_none() { "; another --dtype may hold it" } else { "" };
                let plain =
                    || format!("the value at index {} does not fit {}", first + index, coding.row);
                misfit::describe(&self.stream, self.input(), &self.batch, coding, index)
                    .unwrap_or_else(plain)
                    + hint
            }
            Error::DamagedFrame { index, .. } => frame_fault(first + index),
            Error::TooFewValues { present, .. } => {
                format!("it ends after {} values", first + present)
            }
            Error::InvalidCode { index, .. } => {
                format!("the bits at index {} are not a code", first + index)
            }
            Error::EndsInsideCode { index, .. } => {
                format!("the stream ends inside the code at index {}", first + index)
            }
            Error::IndexMismatch { index, .. } => {
                format!("the index does not match the codes near index {}", first + index)
            }
            Error::StreamTooShort { .. } => error.to_string(),
            _ => return error.into(),
        })
    }

    pub fn damage(&self, reason: String) -> Failure {
        let items = &self.batch.items;
        Failure::data(match self.chunk {
            Some(chunk) => format!("chunk {chunk} (items {items:?}) is damaged: {reason}"),
            None => reason,
        })
    }
}

pub fn frame_fault(index: u64) -> String {
    format!("the frame that starts at index {index} is not one that an adaptive stream can have")
}
