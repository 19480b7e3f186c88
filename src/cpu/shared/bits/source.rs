//! Reading fields with no branch on their widths. Callers check the stream's size first.

use super::sink::with_order;
use crate::Order;
use crate::cpu::shared::simd::isa::Isa;
use crate::layout::bits::low_mask;

/// A place in a stream that is being read. Bytes past the slice read as zeros.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub bytes: &'a [u8],
    pub order: Order,
    pub bit_offset: u64,
}

impl<'a> Source<'a> {
    /// The bytes from the one that holds the next bit, and the bits of that one already read.
    #[inline(always)]
    pub(crate) fn rest(&self) -> (&'a [u8], u32) {
        let rest = self.bytes.get((self.bit_offset / 8) as usize..).unwrap_or_default();
        (rest, (self.bit_offset % 8) as u32)
    }

    /// SegmentCursor a hot loop, compiled as by [`Isa::run`], on a copy that can live in registers.
    #[inline(always)]
    pub(crate) fn with_isa(&mut self, isa: Isa, work: impl FnOnce(&mut Self)) {
        isa.run(
            #[inline(always)]
            move || {
                let mut local = *self;
                work(&mut local);
                self.bit_offset = local.bit_offset;
            },
        );
    }

    /// A field of up to 64 bits. `MSB` is the source's order.
    #[inline(always)]
    pub(crate) fn get<const MSB: bool>(&mut self, width: u32) -> u64 {
        let (rest, skip) = self.rest();
        // A field that starts inside a byte can reach into a ninth.
        let [word @ .., ninth] =
            rest.first_chunk::<9>().copied().unwrap_or_else(|| zero_extend(rest));
        self.bit_offset += u64::from(width);
        if MSB {
            let bits = u64::from_be_bytes(word) << skip | u64::from(ninth) >> (8 - skip);
            bits.unbounded_shr(64 - width)
        } else {
            let bits = u64::from_le_bytes(word) >> skip | u64::from(ninth) << 1 << (63 - skip);
            bits & low_mask(width)
        }
    }

    /// As [`get`](Self::get), outside a hot loop.
    pub(crate) fn get_one(&mut self, width: u32) -> u64 {
        with_order!(self.order, MSB => self.get::<MSB>(width))
    }

    /// A field of up to 56 bits, which one load always reaches.
    #[inline(always)]
    pub(crate) fn get_short<const MSB: bool>(&mut self, width: u32) -> u64 {
        let (byte_offset, skip) = ((self.bit_offset / 8) as usize, self.bit_offset % 8);
        let word = match self.bytes.get(byte_offset..byte_offset.wrapping_add(8)) {
            Some(word) => bytemuck::pod_read_unaligned(word),
            None => zero_extend(self.rest().0),
        };
        self.bit_offset += u64::from(width);
        if MSB {
            // Two shifts, since one of 64 bits would do nothing.
            u64::from_be_bytes(word) << skip >> 1 >> (63 - width)
        } else {
            u64::from_le_bytes(word) >> skip & !(u64::MAX << width)
        }
    }
}

#[cold]
pub(crate) fn zero_extend<const LEN: usize>(rest: &[u8]) -> [u8; LEN] {
    let mut bytes = [0; LEN];
    bytes[..rest.len()].copy_from_slice(rest);
    bytes
}
