//! What a stream's bits mean.

use warpbits::file::Header;
use warpbits::{ElementType, Format, Layout, Order, Rows, RowsMut};

use crate::array::{Buffer, Row};
use crate::failure::{Failure, Result};

/// As many as a chunk of 32-bit elements has.
const WIDTHS_BATCH_LEN: usize = 256 << 10;

/// A chunk's limit. Only a Rice code of too low an order can reach it.
pub const MAX_BATCH_BITS: u64 = 8 * (64 << 20);

#[derive(Clone, PartialEq)]
pub struct Coding {
    /// Widths given value by value have none. A bare stream's is only in memory.
    pub header: Option<Header>,
    pub order: Order,
    pub row: Row,
}

impl Coding {
    pub fn of_header(header: Header) -> Self {
        Self {
            order: header.layout().order(),
            row: Row::of(header.elements()),
            header: Some(header),
        }
    }

    /// `fill` is kept only by adaptive layouts and fields with `+nan`. To others it is a value like any other.
    pub fn of_layout(layout: Layout, row: &Row, fill: Option<f64>) -> Result<Self> {
        let keeps_fill = layout.is_adaptive() || layout.has_nan();
        let fill = fill.filter(|fill| !fill.is_nan() && keeps_fill);
        let header = Header::new(layout, row.elements())?;
        let header = fill.into_iter().try_fold(header, Header::with_fill);
        Ok(Self::of_header(header.map_err(|error| Failure::usage(error.to_string()))?))
    }

    pub fn of_widths(order: Order, row: Row) -> Self {
        Self { header: None, order, row }
    }

    pub fn layout(&self) -> Option<&Layout> {
        self.header.as_ref().map(Header::layout)
    }

    /// The layout, if its items have several fields.
    pub fn record(&self) -> Option<&Layout> {
        self.layout().filter(|_| self.field_count() > 1)
    }

    pub fn is_adaptive(&self) -> bool {
        self.layout().is_some_and(Layout::is_adaptive)
    }

    /// The layout, if its field is in a variable-length code.
    pub fn coded(&self) -> Option<&Layout> {
        self.layout().filter(|layout| layout.has_code())
    }

    pub fn field_count(&self) -> usize {
        self.row.elements().len()
    }

    /// The type of the first field, which is the only one except in a record.
    pub fn element(&self) -> ElementType {
        self.row.elements()[0]
    }

    /// The most items that are worked on at once.
    pub fn batch_len(&self) -> usize {
        self.header.as_ref().map_or(WIDTHS_BATCH_LEN, Header::chunk_len)
    }

    /// `widths` are those of a batch, and count only if there is no layout.
    pub fn format<'a>(&'a self, widths: &'a [u8]) -> Format<'a> {
        self.layout().map_or(Format::widths(widths, self.order), Format::from)
    }

    /// The most that the fields of `count` items may take, with room for an adaptive stream to move
    /// on to a whole byte.
    pub fn max_bits(&self, count: usize) -> u64 {
        let widest = count as u64 * u64::from(self.element().bits());
        let bits = self.layout().map_or(widest, |layout| layout.max_bits(self.element(), count));
        bits.min(MAX_BATCH_BITS) + 7
    }

    pub fn rows<'a>(&'a self, bytes: &'a [u8]) -> Rows<'a> {
        Rows::new(bytes, self.row.elements())
    }

    /// Makes `buffer` the size of `count` items.
    pub fn rows_for<'a>(&'a self, count: usize, buffer: &'a mut Buffer) -> RowsMut<'a> {
        buffer.resize(count * self.row.byte_len());
        RowsMut::new(buffer, self.row.elements())
    }
}
