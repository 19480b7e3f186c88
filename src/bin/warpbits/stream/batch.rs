//! The items that are packed or unpacked in one call.

use std::ops::Range;

use warpbits::Segments;

#[derive(Clone, Default, PartialEq)]
pub struct Batch {
    pub items: Range<u64>,
    /// Empty unless widths are given value by value.
    pub widths: Vec<u8>,
    /// Those that end among the items, which they cover. Within a long segment there are none.
    pub segments: Option<Segments>,
}

impl Batch {
    /// Bounds the lengths that are held at once, since segments may be empty.
    pub const MAX_SEGMENTS: usize = 1 << 20;

    pub fn of(items: Range<u64>) -> Self {
        Self { items, ..Self::default() }
    }

    pub fn len(&self) -> usize {
        (self.items.end - self.items.start) as usize
    }

    /// Where it ends if it starts at `start_bit`. Each item takes `item_bits`, or else its width.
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
