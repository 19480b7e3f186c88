//! Writing fields with no branch on their widths.
//!
//! Between puts a register holds the bits of the one unfinished byte, so at most 7. A put adds its
//! field, stores all 8 bytes whether or not they are finished, and moves past those that are. The
//! next put stores over the rest. A short field, of up to 56 bits, always fits the register.
//!
//! So a sink scribbles ahead of itself, and must own its whole slice. Stores are cut off at the
//! slice's end. The last unfinished byte is not left in memory, but returned: a neighbour may share
//! it.

use std::hint::select_unpredictable;

use crate::Order;
use crate::cpu::shared::simd::isa::Isa;

/// The widest field for [`Sink::put_short`].
pub(crate) const SHORT_BITS: u32 = 56;

pub(crate) struct Sink<'a> {
    pub bytes: &'a mut [u8],
    pub order: Order,
    /// The unfinished byte's place.
    pub byte_offset: usize,
    /// That byte, at the end of the word that is stored first. All other bits are zero.
    word: u64,
    /// Its bits in use.
    pub used_bits: u32,
}

impl<'a> Sink<'a> {
    /// Starts after `fill` zeros, which are fewer than 8.
    pub(crate) fn new(bytes: &'a mut [u8], order: Order, used_bits: u32) -> Self {
        Self { bytes, order, byte_offset: 0, word: 0, used_bits }
    }

    pub(crate) fn bit_offset(&self) -> u64 {
        self.byte_offset as u64 * 8 + u64::from(self.used_bits)
    }

    #[inline]
    pub(crate) fn unfinished_byte(&self) -> u8 {
        (if self.order == Order::Msb { self.word >> 56 } else { self.word }) as u8
    }

    /// Moves past bytes that the caller has stored, to a byte with as many bits in use as this one.
    #[inline]
    pub(crate) fn skip(&mut self, byte_len: usize, unfinished_byte: u8) {
        self.byte_offset += byte_len;
        self.word = u64::from(unfinished_byte) << if self.order == Order::Msb { 56 } else { 0 };
    }

    /// SegmentCursor a hot loop on a copy that nothing else can see, so that it can live in registers.
    #[inline(always)]
    pub(crate) fn with_local_copy<R>(&mut self, work: impl FnOnce(&mut Sink<'_>) -> R) -> R {
        let mut local = Sink { bytes: &mut *self.bytes, ..*self };
        let result = work(&mut local);
        (self.byte_offset, self.word, self.used_bits) =
            (local.byte_offset, local.word, local.used_bits);
        result
    }

    /// The same, compiled as by [`Isa::run`].
    #[inline(always)]
    pub(crate) fn with_isa<R>(&mut self, isa: Isa, work: impl FnOnce(&mut Sink<'_>) -> R) -> R {
        isa.run(
            #[inline(always)]
            move || self.with_local_copy(work),
        )
    }

    /// `code` has no bits above `width`, which is at most [`SHORT_BITS`]. `MSB` is the order.
    #[inline(always)]
    pub(crate) fn put_short<const MSB: bool>(&mut self, code: u64, width: u32) {
        let total = self.used_bits + width;
        let shift = if MSB { total.wrapping_neg() } else { self.used_bits };
        self.word = self.store::<MSB>(self.word | code.wrapping_shl(shift), total);
    }

    /// As [`put_short`](Self::put_short), for up to 64 bits.
    #[inline(always)]
    pub(crate) fn put<const MSB: bool>(&mut self, code: u64, width: u32) {
        let (used_bits, total) = (self.used_bits, self.used_bits + width);
        // Two shifts, since one of 64 bits would do nothing.
        let (within, beyond) = if MSB {
            let top = code.wrapping_shl(width.wrapping_neg());
            (top >> used_bits, top << 1 << (63 - used_bits))
        } else {
            (code << used_bits, code >> 1 >> (63 - used_bits))
        };
        let unfinished = self.store::<MSB>(self.word | within, total);
        self.word = select_unpredictable(total < 64, unfinished, beyond);
    }

    /// As [`put`](Self::put), outside a hot loop.
    #[inline]
    pub(crate) fn put_one(&mut self, code: u64, width: u32) {
        with_order!(self.order, MSB => self.put::<MSB>(code, width));
    }

    /// Copies whole bytes to a sink that is at the start of one and has room, and gives the copy.
    pub(crate) fn put_bytes(&mut self, bytes: &[u8]) -> &mut [u8] {
        self.skip(bytes.len(), 0);
        let copy = &mut self.bytes[self.byte_offset - bytes.len()..self.byte_offset];
        copy.copy_from_slice(bytes);
        copy
    }

    /// Moves past the finished bytes among `total` bits, and gives what is left of `word`.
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

/// SegmentCursor `$body` with `$order` as the constant `$MSB`, so that each order has a loop of its own.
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
