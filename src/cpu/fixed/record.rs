//! Packing and unpacking one task of records.
//!
//! Each field is converted for a whole tile of items at once, as a plain array would be.
//! Neighbouring fields are then joined into *pieces* of up to 64 bits. Most records are one piece,
//! and move as fast as any other fields of one width.

use std::ops::Range;

use super::array::{read_codes, write_codes};
use crate::cpu::shared::bits::wide;
use crate::cpu::shared::simd::isa::Isa;
use crate::cpu::shared::simd::lanes::{self, AlignedBuffer, Lane, tiles};
use crate::cpu::shared::simd::prefetch::prefetch_after;
use crate::cpu::shared::simd::stride::Stride;
use crate::cpu::shared::tasks::reader::Reader;
use crate::cpu::shared::tasks::writer::Writer;
use crate::cpu::shared::tuning::TILE_ITEMS;
use crate::cpu::shared::{FitResult, convert};
use crate::layout::bits::low_mask;
use crate::layout::fields::conversion::Conversion;
use crate::layout::fixed::record::{MAX_FIELDS, Place};
use crate::{Layout, Order};

/// The most pieces in one tile. A record of many pieces therefore has fewer items in a tile.
const TILE_PIECES: usize = 4 * TILE_ITEMS;

/// One field of the record: where its elements lie, how they are converted, and which piece holds
/// it.
#[derive(Clone, Copy)]
struct Column {
    array: usize,
    stride: Stride,
    conversion: Conversion,
    width: u32,
    piece: usize,
    /// The bits of its piece that come before it in the stream.
    bit_offset: u32,
}

/// A record's fields, grouped into pieces.
pub(super) struct Record {
    order: Order,
    columns: [Option<Column>; MAX_FIELDS],
    piece_widths: [u32; MAX_FIELDS],
    piece_count: usize,
}

/// Scratch for one tile of one column.
struct ColumnBuffers<L> {
    patterns: AlignedBuffer<L>,
    codes: AlignedBuffer<L>,
}

impl<L: Lane> ColumnBuffers<L> {
    fn new() -> Self {
        Self { patterns: AlignedBuffer::new(), codes: AlignedBuffer::new() }
    }
}

impl Record {
    pub(super) fn new(layout: &Layout, places: impl Iterator<Item = Place>) -> Self {
        let (mut columns, mut piece_widths, mut piece) = ([None; MAX_FIELDS], [0; MAX_FIELDS], 0);
        for (column, place) in columns.iter_mut().zip(places) {
            let Place { field, element, array, byte_offset, row_bytes } = place;
            let width = field.width();
            piece += usize::from(piece_widths[piece] + width > 64);
            *column = Some(Column {
                array,
                stride: Stride { element_bytes: element.byte_len(), row_bytes, byte_offset },
                conversion: Conversion::new(field, element, layout.options()),
                width,
                piece,
                bit_offset: piece_widths[piece],
            });
            piece_widths[piece] += width;
        }
        Self { order: layout.order(), columns, piece_widths, piece_count: piece + 1 }
    }

    /// Writes `items` of `arrays`.
    pub(super) fn write(
        &self,
        writer: &mut Writer<'_>,
        items: Range<usize>,
        arrays: &[&[u8]],
    ) -> FitResult {
        let (mut buffers_32, mut buffers_64) =
            (ColumnBuffers::<u32>::new(), ColumnBuffers::<u64>::new());
        let (isa, mut piece_buffer) = (writer.isa, [0; TILE_PIECES]);
        for tile in tiles(items, self.tile_items()) {
            let len = tile.len();
            let pieces = &mut piece_buffer[..len * self.piece_count];
            pieces.fill(0);
            let join = |column: &Column| {
                let rows = &arrays[column.array][column.stride.bytes(tile.clone())];
                let (pieces, shift) =
                    (&mut pieces[column.piece * len..][..len], self.shift(column));
                match column.stride.element_bytes {
                    8 => column.join(isa, rows, &mut buffers_64, pieces, shift),
                    _ => column.join(isa, rows, &mut buffers_32, pieces, shift),
                }
            };
            self.each_column(join).map_err(|index| tile.start + index)?;
            match self.piece_widths[..self.piece_count] {
                [width] => write_codes(writer, pieces, width, &mut buffers_32.codes.0),
                ref widths => {
                    writer.write(len, |sink, stretch| {
                        wide::put_rows(isa, sink, pieces, len, stretch, widths);
                        true
                    });
                }
            }
        }
        Ok(())
    }

    /// Reads `items` into `arrays`, which hold only those items.
    pub(super) fn read(
        &self,
        reader: &mut Reader<'_>,
        items: Range<usize>,
        arrays: &mut [&mut [u8]],
    ) -> FitResult {
        let (mut buffers_32, mut buffers_64) =
            (ColumnBuffers::<u32>::new(), ColumnBuffers::<u64>::new());
        let (isa, mut piece_buffer) = (reader.isa, [0; TILE_PIECES]);
        for tile in tiles(0..items.len(), self.tile_items()) {
            let len = tile.len();
            let pieces = &mut piece_buffer[..len * self.piece_count];
            match self.piece_widths[..self.piece_count] {
                [width] => read_codes(reader, pieces, width, &mut buffers_32.codes.0),
                ref widths => {
                    reader.read(len, |source, stretch| {
                        wide::get_rows(isa, source, pieces, len, stretch, widths);
                        true
                    });
                }
            }
            let split = |column: &Column| {
                let rows = &mut arrays[column.array][column.stride.bytes(tile.clone())];
                let (pieces, shift) = (&pieces[column.piece * len..][..len], self.shift(column));
                match column.stride.element_bytes {
                    8 => column.split(isa, pieces, shift, &mut buffers_64, rows),
                    _ => column.split(isa, pieces, shift, &mut buffers_32, rows),
                }
            };
            self.each_column(split).map_err(|index| items.start + tile.start + index)?;
        }
        Ok(())
    }

    fn tile_items(&self) -> usize {
        (TILE_PIECES / self.piece_count).min(TILE_ITEMS)
    }

    /// Runs `work` on every column, and returns the lowest index at which any failed. It does not
    /// stop at a failure, because a later column may fail at an earlier item.
    fn each_column(&self, work: impl FnMut(&Column) -> FitResult) -> FitResult {
        let columns = self.columns.iter().map_while(Option::as_ref);
        columns.map(work).filter_map(Result::err).min().map_or(Ok(()), Err)
    }

    /// The position of a column's low bit within its piece. It is taken modulo 64, which affects
    /// only a column of width 0, for which any shift will do.
    fn shift(&self, column: &Column) -> u32 {
        let after = self.piece_widths[column.piece] - column.bit_offset - column.width;
        (if self.order == Order::Msb { after } else { column.bit_offset }) % 64
    }
}

impl Column {
    /// Converts this column's elements in `rows`, and ORs their codes into `pieces`.
    fn join<L: Lane>(
        &self,
        isa: Isa,
        rows: &[u8],
        buffers: &mut ColumnBuffers<L>,
        pieces: &mut [u64],
        shift: u32,
    ) -> FitResult {
        let codes = &mut buffers.codes.0[..pieces.len()];
        prefetch_after(rows);
        let patterns = self.stride.load(isa, rows, &mut buffers.patterns.0);
        convert::encode(isa, &self.conversion, patterns, codes)?;
        isa.run(
            #[inline(always)]
            move || {
                for (piece, &code) in pieces.iter_mut().zip(&*codes) {
                    *piece |= code.into() << shift;
                }
            },
        );
        Ok(())
    }

    /// Extracts this column's codes from `pieces`, and stores their elements in `rows`.
    fn split<L: Lane>(
        &self,
        isa: Isa,
        pieces: &[u64],
        shift: u32,
        buffers: &mut ColumnBuffers<L>,
        rows: &mut [u8],
    ) -> FitResult {
        let (codes, mask) = (&mut buffers.codes.0[..pieces.len()], low_mask(self.width));
        lanes::map(isa, pieces, codes, move |piece| (L::truncate(piece >> shift & mask), 0u32));
        prefetch_after(rows);
        self.stride.fill(isa, rows, &mut buffers.patterns.0, |patterns| {
            convert::decode(isa, &self.conversion, codes, patterns)
        })
    }
}
