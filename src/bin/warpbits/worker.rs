//! Packing and unpacking one batch at a time, with the utility's own messages.

use warpbits::array::Device;
use warpbits::array::streaming::{self, Buffer};
use warpbits::{RowsMut, Stream, reference};

use crate::coding::Coding;
use crate::failure::Result;
use crate::stream::{Batch, Block};

/// Reading and writing take turns, so more threads than this would only wait.
const MAX_THREADS: usize = 8;

pub fn thread_count(device: Device) -> usize {
    device.worker_count().min(MAX_THREADS)
}

/// One of the library's workers, and the rows that it packs from or unpacks to.
pub struct Worker<'a> {
    coding: &'a Coding,
    device: streaming::Worker,
    pub rows: Buffer,
}

impl<'a> Worker<'a> {
    pub fn new(device: Device, coding: &'a Coding) -> Result<Self> {
        Ok(Self { coding, device: streaming::Worker::new(device)?, rows: Buffer::default() })
    }

    /// One for each thread that is worth running.
    pub fn for_each_thread(device: Device, coding: &'a Coding) -> Result<Vec<Self>> {
        (0..thread_count(device)).map(|_| Self::new(device, coding)).collect()
    }

    /// Turns the fill values in the rows into NaN, and gives how many were NaN already.
    pub fn fill_to_nan(&mut self) -> warpbits::Result<u64> {
        let Some(header) = &self.coding.header else { return Ok(0) };
        header.fill_to_nan(RowsMut::new(&mut self.rows, header.elements()))
    }

    /// Packs the rows after `before`, and also gives the offsets of any segments. Fill values must
    /// be NaN already.
    pub fn append(
        &mut self,
        before: &Stream,
        batch: &Batch,
    ) -> warpbits::Result<(Stream, Vec<u64>)> {
        let (rows, format) = (self.coding.rows(&self.rows), self.coding.format(&batch.widths));
        self.device.append(before, rows, format, batch.segments.as_ref())
    }

    /// Packs the rows as a chunk in `layout`, and also gives its index. Fill values must be NaN
    /// already.
    pub fn pack_chunk(
        &mut self,
        layout: &warpbits::Layout,
    ) -> warpbits::Result<(Stream, Option<Vec<u64>>)> {
        self.device.pack_chunk(self.coding.rows(&self.rows), layout)
    }

    pub fn unpack(&mut self, block: &Block) -> Result<()> {
        let (format, rows) = (
            self.coding.format(&block.batch.widths),
            self.coding.rows_for(block.batch.len(), &mut self.rows),
        );
        let end_bit = self.device.unpack(block.input(), format, block.index.as_deref(), rows);
        self.finish(block, end_bit)
    }

    /// As [`unpack`](Self::unpack), with the reference in place of the device.
    pub fn unpack_by_reference(&mut self, block: &Block) -> Result<()> {
        let (format, rows) = (
            self.coding.format(&block.batch.widths),
            self.coding.rows_for(block.batch.len(), &mut self.rows),
        );
        let end_bit = reference::unpack_rows(block.input(), format, rows);
        self.finish(block, end_bit)
    }

    fn finish(&mut self, block: &Block, end_bit: warpbits::Result<u64>) -> Result<()> {
        block.check(end_bit, self.coding)?;
        if let Some(header) = &self.coding.header {
            header.nan_to_fill(RowsMut::new(&mut self.rows, header.elements()))?;
        }
        Ok(())
    }
}
