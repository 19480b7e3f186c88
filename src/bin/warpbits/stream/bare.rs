//! Reading a bare stream as blocks.

use warpbits::cpu_internals::adaptive_extent;
use warpbits::{Error, Layout, Stream};

use super::block::frame_fault;
use super::count::Geometry;
use super::window::Window;
use super::{Batch, Batches, Block};
use crate::array::Buffer;
use crate::coding::{Coding, MAX_BATCH_BITS};
use crate::effects;
use crate::failure::{Failure, Result};
use crate::input::Input;
use crate::options::ReadOptions;
use warpbits::array::{Device, streaming::Worker};

pub struct BareBlocks {
    window: Window,
    batches: Batches,
    /// Only an adaptive stream, whose frames show where it ends, can do without.
    pub item_count: Option<u64>,
    /// Whether the count is only a limit, which falls if the codes or the frames run out.
    may_end_early: bool,
    next_item: u64,
    next_bit: u64,
}

impl BareBlocks {
    pub fn open(mut input: Input, options: &ReadOptions) -> Result<(Self, Coding)> {
        let coding = coding(options)?;
        let batches = Batches::new(&options.bare, &coding)?;
        options.count.map_or(Ok(()), |count| batches.check_count(count, "--count is"))?;
        let bit_offset = options.bit_offset.unwrap_or(0);
        let width = coding.layout().and_then(Layout::bits_per_item);
        let geometry = width.filter(|_| options.bare.segments.is_none()).map(|width| Geometry {
            bit_offset: bit_offset.into(),
            width: width.into(),
            segment_len: options.bare.segment.map_or(u64::MAX, u64::from).into(),
            unit_bits: options.bare.pad.map_or(1, |padding| padding.unit_bits()).into(),
        });
        let mut item_count = options.count.or(batches.given_count());
        let max_count = options.max_count.filter(|_| item_count.is_none());
        if item_count.or(max_count).is_none() && coding.coded().is_some() {
            return Err(Failure::usage(
                "--count is required: padding can be taken for a variable-length code",
            ));
        }
        if item_count.is_none() && geometry.is_some() {
            input.spool()?;
        }

        // No pipe is this long, and so no offset overflows.
        let bit_len = u128::from(input.byte_len().unwrap_or(1 << 60)) * 8;
        let within = |failure: Failure| failure.within(&input.name);
        if u128::from(bit_offset) > bit_len {
            let message = format!("--bit-offset is {bit_offset}, which is past the stream's end");
            return Err(within(Failure::data(message)));
        }
        match (geometry, item_count) {
            (Some(geometry), None) => {
                item_count = Some(match max_count {
                    Some(max_count) => geometry.most_items(bit_len / 8).min(max_count),
                    None => geometry.only_count(bit_len / 8).map_err(within)?,
                })
            }
            (None, None) => item_count = max_count,
            (Some(geometry), Some(count)) if input.byte_len().is_some() => {
                let needed = geometry.end_bit(count.into());
                if needed > bit_len {
                    return Err(within(too_short(bit_len, needed, count)));
                }
            }
            _ => {}
        }
        input.show_progress("reading");
        let (window, next_bit) = (Window::new(input), bit_offset);
        let may_end_early = max_count.is_some() && options.bare.pad.is_none();
        Ok((Self { window, batches, item_count, may_end_early, next_item: 0, next_bit }, coding))
    }

    pub fn unread_bits(&self) -> Option<u64> {
        Some(self.window.input.byte_len()?.saturating_mul(8).saturating_sub(self.next_bit))
    }

    /// The next block, passing over those that end at or before item `first`.
    pub fn next(&mut self, coding: &Coding, first: u64) -> Result<Option<Block>> {
        loop {
            // Padding counts from the stream's bit 0, so a block keeps its place within a word.
            let (origin_bit, start_bit) = (self.next_bit / 32 * 32, self.next_bit % 32);
            let Some((batch, end_bit)) = self.measure(coding, origin_bit, start_bit)? else {
                return Ok(None);
            };
            (self.next_item, self.next_bit) = (batch.items.end, origin_bit + end_bit);
            if batch.items.start < first && batch.items.end <= first {
                continue;
            }
            let bytes = self.window.get(origin_bit / 8..self.next_bit.div_ceil(8))?.to_vec();
            let stream = Stream::new(bytes, end_bit)
                .map_err(|_| self.cut_short(self.next_bit, self.next_item))?;
            return Ok(Some(Block::bare(batch, stream, start_bit, origin_bit)));
        }
    }

    /// The next batch and its end, counted from `origin_bit`.
    fn measure(
        &mut self,
        coding: &Coding,
        origin_bit: u64,
        start_bit: u64,
    ) -> Result<Option<(Batch, u64)>> {
        let left = self.item_count.map_or(u64::MAX, |count| count - self.next_item);
        if coding.is_adaptive() {
            return if left == 0 {
                Ok(None)
            } else {
                self.follow_frames(coding, left, origin_bit, start_bit)
            };
        }
        let Some(batch) = self.batches.next(|len| Ok(left.min(len as u64) as usize))? else {
            return Ok(None);
        };
        if coding.coded().is_some() {
            return self.follow_codes(coding, batch, origin_bit, start_bit).map(Some);
        }
        let end_bit = batch.end_bit(start_bit, coding.layout().and_then(Layout::bits_per_item));
        Ok(Some((batch, end_bit)))
    }

    /// Only decoding shows where codes end. It tries again with more bytes if they run out.
    fn follow_codes(
        &mut self,
        coding: &Coding,
        mut batch: Batch,
        origin_bit: u64,
        start_bit: u64,
    ) -> Result<(Batch, u64)> {
        let (mut worker, mut rows) = (Worker::new(Device::Cpu)?, Buffer::default());
        let mut byte_len = (batch.len() * coding.row.byte_len()) as u64 + 64;
        loop {
            let bytes = self.window.get(origin_bit / 8..origin_bit / 8 + byte_len)?.to_vec();
            let (present, first) = (bytes.len() as u64, batch.items.start);
            let block = Block::bare(batch, Stream::new(bytes, 8 * present)?, start_bit, origin_bit);
            let error = match worker.unpack(
                block.input(),
                coding.format(&[]),
                None,
                coding.rows_for(block.batch.len(), &mut rows),
            ) {
                Ok(end_bit) => return Ok((block.batch, end_bit)),
                Err(error) => error,
            };
            let present_len = match error {
                Error::EndsInsideCode { index, .. } => Some(index),
                // Every code has a bit.
                Error::StreamTooShort { .. } => (8 * present).checked_sub(start_bit),
                _ => None,
            };
            let is_early = |&len: &u64| present < byte_len && len < block.batch.len() as u64;
            if let Some(len) = present_len.filter(|len| self.may_end_early && is_early(len)) {
                (batch, self.item_count) = (Batch::of(first..first + len), Some(first + len));
                continue;
            }
            match error {
                Error::EndsInsideCode { .. } | Error::StreamTooShort { .. }
                    if present == byte_len => {}
                Error::StreamTooShort { needed_bits, .. } => {
                    return Err(self.cut_short(origin_bit + needed_bits, block.batch.items.end));
                }
                error => return Err(block.failure(error, coding)),
            }
            if 8 * byte_len > MAX_BATCH_BITS {
                return Err(Failure::data(format!(
                    "the codes from index {first} on are too long: a batch of them is over 64 MiB"
                )));
            }
            (batch, byte_len) = (block.batch, (2 * byte_len).min(MAX_BATCH_BITS / 8 + 64));
        }
    }

    /// As [`measure`](Self::measure), for up to `left` items of an adaptive stream.
    fn follow_frames(
        &mut self,
        coding: &Coding,
        left: u64,
        origin_bit: u64,
        start_bit: u64,
    ) -> Result<Option<(Batch, u64)>> {
        let (first, max_len) = (self.next_item, coding.batch_len());
        // One byte more shows whether anything follows a short frame.
        let byte_len = (start_bit + coding.max_bits(max_len)).div_ceil(8) + 1;
        let bytes = self.window.get(origin_bit / 8..origin_bit / 8 + byte_len)?;
        let wanted = left.min(max_len as u64) as usize;
        let present_bits = bytes.len() as u64 * 8;
        let extent =
            adaptive_extent(warpbits::Input::new(bytes).at(start_bit), coding.element(), wanted);
        let (len, end_bit) = extent.map_err(|error| match error {
            Error::DamagedFrame { index, .. } => Failure::data(frame_fault(first + index)),
            _ if present_bits / 8 == byte_len => {
                Failure::data(format!("a frame after index {first} is too long"))
            }
            _ => Failure::data("the stream ends within a frame"),
        })?;
        let count = first + len as u64;
        match self.item_count {
            _ if len == wanted => {}
            Some(asked) if !self.may_end_early => {
                return Err(Failure::data(format!(
                    "the stream has {count} items, but --count is {asked}"
                )));
            }
            None if end_bit < present_bits => {
                return Err(Failure::data(format!(
                    "more bytes follow the last frame; --count {count} reads up to there"
                )));
            }
            _ => self.item_count = Some(count),
        }
        Ok((len > 0).then(|| (Batch::of(first..count), end_bit)))
    }

    fn cut_short(&self, needed_bits: u64, count: u64) -> Failure {
        too_short(u128::from(self.window.input.byte_offset()) * 8, needed_bits.into(), count)
    }
}

fn too_short(bit_len: u128, needed_bits: u128, count: u64) -> Failure {
    Failure::data(format!(
        "the stream has {bit_len} bits, but {needed_bits} are needed for {count} items"
    ))
}

fn coding(options: &ReadOptions) -> Result<Coding> {
    let order = options.coding.order.unwrap_or_default();
    let row = options.coding.dtype.as_ref();
    let row = row.ok_or_else(|| Failure::usage("a bare stream needs --dtype, as in --dtype f32"));
    match (&options.coding.layout, &options.bare.widths) {
        (Some(layout), _) => {
            effects::check_fill(layout, options.coding.fill)?;
            let row = row?.for_fields(layout.fields().len())?;
            Coding::of_layout(layout.clone().with_order(order), &row, options.coding.fill)
        }
        (None, Some(_)) => Ok(Coding::of_widths(order, row?.for_fields(1)?)),
        (None, None) => Err(Failure::usage("a bare stream needs --layout or --widths")),
    }
}
