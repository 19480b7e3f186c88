//! Writing single fields to a stream, with no branch on their widths.
//!
//! Between puts, a 64-bit register holds the bits of the one unfinished byte, of which there are at
//! most 7. A put adds its field to the register, stores all 8 bytes whether or not they are
//! finished, and advances past the finished ones. The next put overwrites the rest. A *short*
//! field, of up to 56 bits, always fits in the register.
//!
//! A sink therefore overwrites bytes ahead of its position, so its slice must hold nothing else.
//! Stores are cut off at the end of the slice. The last unfinished byte may be shared with the next
//! writer, so the caller takes it from [`Sink::unfinished_byte`] and stores it.

use std::hint::select_unpredictable;

use crate::Order;
use crate::cpu::shared::simd::isa::Isa;

/// The widest field for [`Sink::put_short`].
pub(crate) const SHORT_BITS: u32 = 56;

/// A position in a stream that is being written.
pub(crate) struct Sink<'a> {
    pub bytes: &'a mut [u8],
    pub order: Order,
    /// The index of the unfinished byte in `bytes`.
    pub byte_offset: usize,
    /// The register. The unfinished byte is its low byte in `lsb` order, and its high byte in
    /// `msb`. All its other bits are zero.
    word: u64,
    /// How many bits of the unfinished byte have been written.
    pub used_bits: u32,
}

impl<'a> Sink<'a> {
    /// Starts at bit `used_bits` of the first byte, which must be under 8. The bits before it are
    /// written as zeros.
    pub(crate) fn new(bytes: &'a mut [u8], order: Order, used_bits: u32) -> Self {
        Self { bytes, order, byte_offset: 0, word: 0, used_bits }
    }

    pub(crate) fn bit_offset(&self) -> u64 {
        self.byte_offset as u64 * 8 + u64::from(self.used_bits)
    }

    /// The byte that has not been finished, with zeros for the bits that are still to come.
    #[inline]
    pub(crate) fn unfinished_byte(&self) -> u8 {
        (if self.order == Order::Msb { self.word >> 56 } else { self.word }) as u8
    }

    /// Advances past `byte_len` bytes that the caller has stored itself. The new `unfinished_byte`
    /// must have as many bits in use as the old one.
    #[inline]
    pub(crate) fn skip(&mut self, byte_len: usize, unfinished_byte: u8) {
        self.byte_offset += byte_len;
        self.word = u64::from(unfinished_byte) << if self.order == Order::Msb { 56 } else { 0 };
    }

    /// Runs a hot loop on a local copy of the sink. Nothing else can refer to the copy, so the
    /// compiler can keep it in registers.
    #[inline(always)]
    pub(crate) fn with_local_copy<R>(&mut self, work: impl FnOnce(&mut Sink<'_>) -> R) -> R {
        let mut local = Sink { bytes: &mut *self.bytes, ..*self };
        let result = work(&mut local);
        (self.byte_offset, self.word, self.used_bits) =
            (local.byte_offset, local.word, local.used_bits);
        result
    }

    /// Like [`with_local_copy`](Self::with_local_copy), but compiled for `isa` by [`Isa::run`].
    #[inline(always)]
    pub(crate) fn with_isa<R>(&mut self, isa: Isa, work: impl FnOnce(&mut Sink<'_>) -> R) -> R {
        isa.run(
            #[inline(always)]
            move || self.with_local_copy(work),
        )
    }

    /// Writes a field of up to [`SHORT_BITS`] bits. `code` must have no bits above `width`, and
    /// `MSB` must match the sink's order.
    #[inline(always)]
    pub(crate) fn put_short<const MSB: bool>(&mut self, code: u64, width: u32) {
        let total = self.used_bits + width;
        let shift = if MSB { total.wrapping_neg() } else { self.used_bits };
        self.word = self.store::<MSB>(self.word | code.wrapping_shl(shift), total);
    }

    /// Like [`put_short`](Self::put_short), but for a field of up to 64 bits.
    #[inline(always)]
    pub(crate) fn put<const MSB: bool>(&mut self, code: u64, width: u32) {
        let (used_bits, total) = (self.used_bits, self.used_bits + width);
        // The bits beyond the register take two shifts, since a single shift by 64 would do
        // nothing.
        let (within, beyond) = if MSB {
            let top = code.wrapping_shl(width.wrapping_neg());
            (top >> used_bits, top << 1 << (63 - used_bits))
        } else {
            (code << used_bits, code >> 1 >> (63 - used_bits))
        };
        let unfinished = self.store::<MSB>(self.word | within, total);
        self.word = select_unpredictable(total < 64, unfinished, beyond);
    }

    /// Like [`put`](Self::put), but it looks up the order at run time. Use it outside hot loops.
    #[inline]
    pub(crate) fn put_one(&mut self, code: u64, width: u32) {
        with_order!(self.order, MSB => self.put::<MSB>(code, width));
    }

    /// Writes whole bytes, and returns their place in the output. The sink must be on a byte
    /// boundary, and have room for them.
    pub(crate) fn put_bytes(&mut self, bytes: &[u8]) -> &mut [u8] {
        self.skip(bytes.len(), 0);
        let copy = &mut self.bytes[self.byte_offset - bytes.len()..self.byte_offset];
        copy.copy_from_slice(bytes);
        copy
    }

    /// Stores `word`, of which `total` bits are in use, and advances past the finished bytes.
    /// Returns `word` with those bytes shifted out.
    #[inline(always)]
    fn store<const MSB: bool>(&mut self, word: u64, total: u32) -> u64 {
        let bytes = if MSB { word.to_be_bytes() } else { word.to_le_bytes() };
        match self.bytes.len().checked_sub(8) {
            Some(last) if self.byte_offset <= last => {
                self.bytes[self.byte_offset..self.byte_offset + 8].copy_from_slice(&bytes);
            }
            _ => store_what_fits(self.bytes, self.byte_offset, bytes),
        }
        self.byte_offset += (total / 8) as usize;
        self.used_bits = total % 8;
        if MSB { word << (total & 56) } else { word >> (total & 56) }
    }
}

#[cold]
#[inline(never)]
fn store_what_fits(bytes: &mut [u8], byte_offset: usize, word: [u8; 8]) {
    bytes.iter_mut().skip(byte_offset).zip(word).for_each(|(place, byte)| *place = byte);
}

/// Runs `$body` with the constant `$MSB` set from `$order`, so that each bit order gets its own
/// compiled loop.
macro_rules! with_order {
    ($order:expr, $MSB:ident => $body:expr) => {
        match $order {
            $crate::Order::Lsb => {
                const $MSB: bool = false;
                $body
            }
            $crate::Order::Msb => {
                const $MSB: bool = true;
                $body
            }
        }
    };
}
pub(crate) use with_order;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finished_bytes_are_stored_and_the_unfinished_one_is_handed_back() {
        for (order, finished, unfinished) in
            [(Order::Lsb, 0b1111_1101, 0b0000_1111), (Order::Msb, 0b1011_1111, 0b1111_0000)]
        {
            let mut bytes = [0];
            let mut sink = Sink::new(&mut bytes, order, 0);
            sink.put_one(0b101, 3);
            sink.put_one(0b1_1111_1111, 9);
            assert_eq!((sink.bit_offset(), sink.unfinished_byte()), (12, unfinished));
            assert_eq!(bytes, [finished]);
        }
    }

    #[test]
    fn a_64_bit_field_that_starts_inside_a_byte_spills_into_a_ninth() {
        let mut bytes = [0; 8];
        let mut sink = Sink::new(&mut bytes, Order::Lsb, 4);
        sink.put_one(0x8877_6655_4433_2211, 64);
        assert_eq!(sink.unfinished_byte(), 0x08);
        assert_eq!(bytes, [0x10, 0x21, 0x32, 0x43, 0x54, 0x65, 0x76, 0x87]);
    }
}
