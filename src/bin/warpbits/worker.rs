//! Packing and unpacking one piece at a time. This wraps the library's streaming worker with a
//! buffer, the handling of fill values, and the utility's own error messages.

use warpbits::array::Device;
use warpbits::array::streaming::{self, Buffer, Region};
use warpbits::{RowsMut, Stream, reference};

use crate::coding::Coding;
use crate::failure::Result;
use crate::stream::{PackedPiece, Piece};

/// Only one thread can read at a time, and only one write, so more threads than this would just
/// wait.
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

    /// Makes a worker for each thread that is worth running on `device`.
    pub fn for_each_thread(device: Device, coding: &'a Coding) -> Result<Vec<Self>> {
        (0..thread_count(device)).map(|_| Self::new(device, coding)).collect()
    }

    /// Turns the fill values in the rows into NaN, and returns how many were NaN already.
    pub fn fill_to_nan(&mut self) -> warpbits::Result<u64> {
        let Some(header) = &self.coding.header else { return Ok(0) };
        header.fill_to_nan(RowsMut::new(&mut self.rows, header.elements()))
    }

    /// Packs the rows as `piece`, after the bits in `before`. Returns the whole stream, and the
    /// offsets of any segments. Fill values must have been turned into NaN.
    pub fn append(
        &mut self,
        before: &Stream,
        piece: &Piece,
    ) -> warpbits::Result<(Stream, Vec<u64>)> {
        let (rows, format) = (self.coding.rows(&self.rows), self.coding.format(&piece.widths));
        self.device.append(before, rows, format, piece.segments.as_ref())
    }

    /// Packs the rows as a file's chunk in `layout`. Returns its stream, and its index if it has
    /// one. Fill values must have been turned into NaN.
    pub fn pack_chunk(
        &mut self,
        layout: &warpbits::Layout,
    ) -> warpbits::Result<(Stream, Option<Vec<u64>>)> {
        self.device.pack_chunk(self.coding.rows(&self.rows), layout)
    }

    /// Unpacks a piece into the rows, checks where it ended, and restores its fill values.
    pub fn unpack(&mut self, packed: &PackedPiece) -> Result<()> {
        let (format, rows) = (
            self.coding.format(&packed.piece.widths),
            self.coding.rows_for(packed.piece.len(), &mut self.rows),
        );
        let end_bit = self.device.unpack(packed.input(), format, packed.index.as_deref(), rows);
        self.finish(packed, end_bit)
    }

    /// Like [`unpack`](Self::unpack), but only the items in `region` need be right afterwards.
    pub fn unpack_region(&mut self, packed: &PackedPiece, region: &Region) -> Result<()> {
        let Some(layout) = self.coding.layout() else { return self.unpack(packed) };
        let (rows, first) =
            (self.coding.rows_for(packed.piece.len(), &mut self.rows), packed.piece.items.start);
        let end_bit = self.device.unpack_region(
            packed.input(),
            layout,
            packed.index.as_deref(),
            (region, first),
            rows,
        );
        self.finish(packed, end_bit)
    }

    /// Unpacks a piece as [`unpack`](Self::unpack) does, but with the reference implementation in
    /// place of the device.
    pub fn unpack_by_reference(&mut self, packed: &PackedPiece) -> Result<()> {
        let (format, rows) = (
            self.coding.format(&packed.piece.widths),
            self.coding.rows_for(packed.piece.len(), &mut self.rows),
        );
        let end_bit = reference::unpack_rows(packed.input(), format, rows);
        self.finish(packed, end_bit)
    }

    fn finish(&mut self, packed: &PackedPiece, end_bit: warpbits::Result<u64>) -> Result<()> {
        packed.check(end_bit, self.coding)?;
        if let Some(header) = &self.coding.header {
            header.nan_to_fill(RowsMut::new(&mut self.rows, header.elements()))?;
        }
        Ok(())
    }
}
