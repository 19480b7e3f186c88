//! [`Piece`], the unit in which the utility works through an array or a stream.

use std::ops::Range;

use warpbits::Segments;

/// Consecutive items that are packed or unpacked in one call, with their widths and segments.
#[derive(Clone, Default, PartialEq)]
pub struct Piece {
    pub items: Range<u64>,
    /// The width of each item. It is empty unless widths are given value by value.
    pub widths: Vec<u8>,
    /// The segments that end in this piece, which together cover its items. It is `None` if the
    /// stream has no segments, or if the piece lies inside a long one.
    pub segments: Option<Segments>,
}

impl Piece {
    /// The most segments in a piece. Segments may be empty, so the limit on items does not bound
    /// the memory for their lengths.
    pub const MAX_SEGMENTS: usize = 1 << 20;

    pub fn of(items: Range<u64>) -> Self {
        Self { items, ..Self::default() }
    }

    pub fn len(&self) -> usize {
        (self.items.end - self.items.start) as usize
    }

    /// Returns the bit at which the piece ends, padding included, if it starts at `start_bit`. Each
    /// item takes `item_bits` or, if that is `None`, its own width.
    pub fn end_bit(&self, start_bit: u64, item_bits: Option<u32>) -> u64 {
        let bits = |items: Range<usize>| match item_bits {
            Some(width) => items.len() as u64 * u64::from(width),
            None => self.widths[items].iter().map(|&width| u64::from(width)).sum(),
        };
        let Some(segments) = &self.segments else { return start_bit + bits(0..self.len()) };
        let unit = segments.padding().unit_bits().into();
        segments
            .ranges(self.len())
            .fold(start_bit, |end, items| (end + bits(items)).next_multiple_of(unit))
    }
}
