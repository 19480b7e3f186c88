//! The five bytes that say how a coded frame is stored.

use crate::cpu::shared::bits::sink::Sink;
use crate::cpu::shared::bits::source::Source;
use crate::layout::adaptive::frame::{Map, Predictor};

/// The header's fields, which `docs/adaptive.md` defines.
#[derive(Clone, Copy)]
pub(super) struct Header {
    pub map: Map,
    pub predictor: Predictor,
    pub fill_count: usize,
    pub has_literals: bool,
    pub sparse: bool,
    pub class_bits: u32,
    pub base_class: u8,
    pub seed_bytes: u32,
    pub scale: u16,
}

impl Header {
    pub(super) const BYTES: usize = 5;

    pub(super) fn seed_count(&self) -> usize {
        1 + usize::from(self.predictor == Predictor::SecondDelta)
    }

    pub(super) fn write(&self, sink: &mut Sink<'_>) {
        let bits = self.map as u64
            | (self.predictor as u64) << 2
            | u64::from(self.fill_count != 0) << 4
            | u64::from(self.has_literals) << 5
            | u64::from(self.sparse) << 6
            | u64::from(self.class_bits) << 7
            | u64::from(self.base_class) << 10
            | u64::from(self.seed_bytes) << 17
            | (self.fill_count.saturating_sub(1) as u64) << 21
            | u64::from(self.scale) << 24;
        sink.put_one(bits, 8 * Self::BYTES as u32);
    }

    /// Whether the header at the start of `bytes` lists more than one fill.
    pub(super) fn has_several_fills(bytes: &[u8]) -> bool {
        bytes.get(2).is_some_and(|byte| byte >> 5 != 0)
    }

    /// Reads a header. Returns `None` if its map or its predictor is reserved, or if it has
    /// `more_fills` without `has_fill`.
    pub(super) fn read(source: &mut Source<'_>) -> Option<Self> {
        let bits = source.get_one(8 * Self::BYTES as u32);
        let part = |low_bit: u32, width: u32| (bits >> low_bit) as u32 & ((1 << width) - 1);
        let header = Self {
            map: *Map::ALL.get(part(0, 2) as usize)?,
            predictor: *Predictor::ALL.get(part(2, 2) as usize)?,
            fill_count: (part(4, 1) + part(21, 3)) as usize,
            has_literals: part(5, 1) != 0,
            sparse: part(6, 1) != 0,
            class_bits: part(7, 3),
            base_class: part(10, 7) as u8,
            seed_bytes: part(17, 4),
            scale: part(24, 16) as u16,
        };
        (part(21, 3) == 0 || part(4, 1) != 0).then_some(header)
    }
}
