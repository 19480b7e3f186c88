//! Reading single fields from a stream, with no branch on their widths. Nothing here reports the
//! end of the stream, so callers must check its length first.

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
    /// Returns the bytes from the current one on, and how many bits of the current one have been
    /// read.
    #[inline(always)]
    pub(crate) fn rest(&self) -> (&'a [u8], u32) {
        let rest = self.bytes.get((self.bit_offset / 8) as usize..).unwrap_or_default();
        (rest, (self.bit_offset % 8) as u32)
    }

    /// Runs a hot loop on a local copy of the source, which the compiler can keep in registers. The
    /// loop is compiled for `isa` by [`Isa::run`].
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

    /// Reads a field of up to 64 bits. `MSB` must match the source's order.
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

    /// Like [`get`](Self::get), but it looks up the order at run time. Use it outside hot loops.
    pub(crate) fn get_one(&mut self, width: u32) -> u64 {
        with_order!(self.order, MSB => self.get::<MSB>(width))
    }

    /// Like [`get`](Self::get), but for a field of up to 56 bits, which one 8-byte load always
    /// covers.
    #[inline(always)]
    pub(crate) fn get_short<const MSB: bool>(&mut self, width: u32) -> u64 {
        let (byte_offset, skip) = ((self.bit_offset / 8) as usize, self.bit_offset % 8);
        let word = match self.bytes.get(byte_offset..byte_offset.wrapping_add(8)) {
            Some(word) => bytemuck::pod_read_unaligned(word),
            None => zero_extend(self.rest().0),
        };
        self.bit_offset += u64::from(width);
        if MSB {
            // The right shift is done in two, since a single shift by 64 would do nothing.
            u64::from_be_bytes(word) << skip >> 1 >> (63 - width)
        } else {
            u64::from_le_bytes(word) >> skip & !(u64::MAX << width)
        }
    }
}

/// Copies the last bytes of a stream, at most `LEN` of them, into an array that is padded with
/// zeros.
#[cold]
pub(crate) fn zero_extend<const LEN: usize>(rest: &[u8]) -> [u8; LEN] {
    let mut bytes = [0; LEN];
    bytes[..rest.len()].copy_from_slice(rest);
    bytes
}
