//! The shape in which each kernel runs fastest on an H100.

use super::{Direction, FieldClass, Kernel};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub threads: u32,
    pub thread_items: u32,
    pub queue_bytes: u32,
    /// The blocks that should fit on a multiprocessor, which caps the registers.
    pub min_blocks: u32,
}

impl Shape {
    /// Even no items make one tile, which finishes the stream.
    pub fn tile_count(self, item_count: usize) -> usize {
        item_count.div_ceil((self.threads * self.thread_items) as usize).max(1)
    }
}

/// The threads, the items of each, and the least blocks for packing and for unpacking.
type Tuning = (u32, u32, [u32; 2]);

impl Kernel {
    /// The queue holds the largest tile, so that none drains in rounds.
    pub fn shape(&self) -> Shape {
        let (threads, thread_items, [pack_blocks, unpack_blocks]) = match self.fields {
            FieldClass::Record(_) => self.record_tuning(),
            FieldClass::Coded(ref coded) => return coded.shape(self),
            FieldClass::Adaptive => self.adaptive_tuning(),
            FieldClass::FrameFinder => (256, 1, [1, 1]),
            _ if self.segmented => self.segmented_tuning(),
            _ => self.plain_tuning(),
        };
        let tile_bytes = threads * thread_items * self.element_bytes;
        let queue_bytes = match self.fields {
            FieldClass::Record(_) => tile_bytes.next_multiple_of(128),
            _ if self.segmented => tile_bytes + 128,
            _ => tile_bytes,
        };
        let min_blocks = match self.direction {
            Direction::Pack => pack_blocks,
            Direction::Unpack => unpack_blocks,
        };
        Shape { threads, thread_items, queue_bytes, min_blocks }
    }

    /// With a fixed width a thread takes 64 bytes, which it can load straight into registers. A
    /// chained tile makes four trips to memory one after another, so it takes twice that to keep
    /// enough in flight. No tile is so small that its scratch passes 0.1% of its values.
    fn plain_tuning(&self) -> Tuning {
        use FieldClass::{Quantized, SmallFloat};
        let chained = self.is_chained();
        match (&self.fields, self.element_bytes) {
            // Converting floats takes a register for each item, however narrow, and several more.
            (Quantized { .. } | SmallFloat { .. }, 2) => (256, 32, [3, 3]),
            (Quantized { .. }, 4) => (256, 16, [5, 6]),
            (SmallFloat { .. }, 4) => (256, 16, [6, 6]),
            (Quantized { .. }, _) => (256, 8, [5, 5]),
            (SmallFloat { .. }, _) => (256, 8, [6, 5]),

            (_, 1) if chained => (512, 32, [2, 2]),
            (_, 2) if chained => (256, 32, [4, 4]),
            // A reader holds no values until late, so one more block fits.
            (_, 4) if chained => (256, 32, [4, 5]),
            (_, _) if chained => (256, 16, [3, 3]),

            _ if self.takes_quads() => (256, 64, [5, 6]),
            (_, 1 | 2) => (256, 32, [5, 5]),
            (_, 4) => (256, 16, [6, 6]),
            (_, _) => (256, 8, [5, 5]),
        }
    }

    /// Padding can make narrow elements outgrow the queue, and rounds take twice the registers.
    fn segmented_tuning(&self) -> Tuning {
        use FieldClass::{Integer, Quantized, SaturatingInteger, SmallFloat, UnsignedWidths};
        match (&self.fields, self.element_bytes) {
            (Quantized { .. } | SmallFloat { .. }, 2) => (512, 16, [1, 1]),
            (Quantized { .. } | SmallFloat { .. }, 4) => (256, 32, [2, 2]),
            (Quantized { .. } | SmallFloat { .. }, _) => (256, 16, [2, 3]),

            (SaturatingInteger, 1 | 2) => (256, 32, [1, 1]),
            (SaturatingInteger, 4) => (256, 32, [2, 2]),

            (_, 1) => (512, 32, [1, 2]),
            (_, 2) => (256, 32, [2, 4]),
            // With bytes to swap, a fifth block would spill. With widths to hold it pays even so.
            (Integer | UnsignedWidths, 4) if !self.msb => (256, 32, [4, 5]),
            (_, 4) => (256, 32, [4, 4]),
            (_, _) => (256, 16, [3, 3]),
        }
    }

    /// The format gives each thread 32 values. A reader's tile is the 4,096 of one index entry.
    fn adaptive_tuning(&self) -> Tuning {
        match (self.element_bytes, self.direction) {
            (8, _) => (128, 32, [4, 4]),
            (_, Direction::Pack) => (256, 32, [4, 4]),
            (_, Direction::Unpack) => (128, 32, [8, 8]),
        }
    }

    /// A thread takes up to 64 bytes of rows, and at least one row.
    fn record_tuning(&self) -> Tuning {
        let thread_items = 1 << (64 / self.element_bytes).clamp(1, 16).ilog2();
        match self.element_bytes {
            ..=16 if !self.segmented => (256, thread_items, [4, 4]),
            ..=128 => (256, thread_items, [1, 1]),
            _ => (64, thread_items, [1, 1]),
        }
    }
}
