//! Fields to and from bytes, 64 bits at a time. Callers check the stream's size first.

use super::isa::Isa;
use crate::Order;
use crate::layout::masks::low_mask;

/// Gathers fields in a register and stores it each time it fills.
///
/// Only whole words are stored until [`finish`](Self::finish), which stores the bytes in use and
/// no more. So the output needs no clearing, and no slack after its last byte.
pub(super) struct WordWriter<'a, const MSB: bool> {
    bytes: &'a mut [u8],
    byte_offset: usize,
    word: u64,
    /// Bits of `word` in use, always under 64.
    fill: u32,
}

impl<'a, const MSB: bool> WordWriter<'a, MSB> {
    pub(super) fn new(bytes: &'a mut [u8], bit_offset: u64) -> Self {
        let (byte_offset, fill) = ((bit_offset / 8) as usize, (bit_offset % 8) as u32);
        let kept = read_field::<MSB>(bytes, bit_offset - u64::from(fill), fill);
        let mut writer = Self { bytes, byte_offset, word: 0, fill: 0 };
        writer.put(kept, fill);
        writer
    }

    /// `code` has no bits above `width`, which is at most 64.
    #[inline]
    pub(super) fn put(&mut self, code: u64, width: u32) {
        let code = if MSB { code.unbounded_shl(64 - width) } else { code };
        self.word |= if MSB { code >> self.fill } else { code << self.fill };
        let room = 64 - self.fill;
        if width < room {
            self.fill += width;
            return;
        }
        let word = self.word_bytes();
        self.bytes[self.byte_offset..][..8].copy_from_slice(&word);
        self.byte_offset += 8;
        self.word = if MSB { code.unbounded_shl(room) } else { code.unbounded_shr(room) };
        self.fill = width - room;
    }

    pub(super) fn finish(self) {
        let byte_len = self.fill.div_ceil(8) as usize;
        let word = self.word_bytes();
        self.bytes[self.byte_offset..][..byte_len].copy_from_slice(&word[..byte_len]);
    }

    fn word_bytes(&self) -> [u8; 8] {
        if MSB { self.word.to_be_bytes() } else { self.word.to_le_bytes() }
    }
}

/// A place in a stream that is being read. Bytes past the slice read as zeros.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub bytes: &'a [u8],
    pub order: Order,
    pub bit_offset: u64,
}

impl<'a> Source<'a> {
    /// The bytes from the one that holds the next bit, and the bits of that one already read.
    #[inline(always)]
    pub(super) fn rest(&self) -> (&'a [u8], u32) {
        let rest = self.bytes.get((self.bit_offset / 8) as usize..).unwrap_or_default();
        (rest, (self.bit_offset % 8) as u32)
    }

    /// Runs a hot loop, compiled as by [`Isa::run`], on a copy that can live in registers.
    #[inline(always)]
    pub(super) fn with_isa(&mut self, isa: Isa, work: impl FnOnce(&mut Self)) {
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
    pub(super) fn get<const MSB: bool>(&mut self, width: u32) -> u64 {
        let code = read_field::<MSB>(self.bytes, self.bit_offset, width);
        self.bit_offset += u64::from(width);
        code
    }

    /// A field of up to 56 bits, which one load always reaches.
    #[inline(always)]
    pub(super) fn get_short<const MSB: bool>(&mut self, width: u32) -> u64 {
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

/// The field of `width` bits, at most 64, at `bit_offset`. Bytes past the slice read as zeros.
#[inline(always)]
pub(super) fn read_field<const MSB: bool>(bytes: &[u8], bit_offset: u64, width: u32) -> u64 {
    let rest = bytes.get((bit_offset / 8) as usize..).unwrap_or_default();
    // A field that starts inside a byte can reach into a ninth.
    let [word @ .., ninth] = rest.first_chunk::<9>().copied().unwrap_or_else(|| zero_extend(rest));
    let skip = (bit_offset % 8) as u32;
    if MSB {
        let bits = u64::from_be_bytes(word) << skip | u64::from(ninth) >> (8 - skip);
        bits.unbounded_shr(64 - width)
    } else {
        let bits = u64::from_le_bytes(word) >> skip | u64::from(ninth).unbounded_shl(64 - skip);
        bits & low_mask(width)
    }
}

#[cold]
fn zero_extend<const LEN: usize>(rest: &[u8]) -> [u8; LEN] {
    let mut bytes = [0; LEN];
    bytes[..rest.len()].copy_from_slice(rest);
    bytes
}
