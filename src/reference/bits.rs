//! Storing and loading one field, at any bit of a stream.

use bitvec::prelude::*;

use crate::Order;

/// The bytes that a field touches, and its bits within them. Viewing only those keeps a long
/// stream within the length that `bitvec` can address.
fn locate(bit_offset: u64, width: u32) -> (std::ops::Range<usize>, std::ops::Range<usize>) {
    let (first_byte, first_bit) = ((bit_offset / 8) as usize, (bit_offset % 8) as usize);
    let end_bit = first_bit + width as usize;
    (first_byte..first_byte + end_bit.div_ceil(8), first_bit..end_bit)
}

pub(super) fn store(stream: &mut [u8], order: Order, bit_offset: u64, width: u32, code: u64) {
    let (bytes, bits) = locate(bit_offset, width);
    match order {
        _ if width == 0 => {}
        Order::Lsb => stream[bytes].view_bits_mut::<Lsb0>()[bits].store_le(code),
        Order::Msb => stream[bytes].view_bits_mut::<Msb0>()[bits].store_be(code),
    }
}

/// Sets any number of bits to ones or to zeros.
pub(super) fn fill(stream: &mut [u8], order: Order, bit_offset: u64, width: u32, ones: bool) {
    let (bytes, bits) = locate(bit_offset, width);
    match order {
        _ if width == 0 => {}
        Order::Lsb => stream[bytes].view_bits_mut::<Lsb0>()[bits].fill(ones),
        Order::Msb => stream[bytes].view_bits_mut::<Msb0>()[bits].fill(ones),
    }
}

pub(super) fn load(stream: &[u8], order: Order, bit_offset: u64, width: u32) -> u64 {
    let (bytes, bits) = locate(bit_offset, width);
    match order {
        _ if width == 0 => 0,
        Order::Lsb => stream[bytes].view_bits::<Lsb0>()[bits].load_le(),
        Order::Msb => stream[bytes].view_bits::<Msb0>()[bits].load_be(),
    }
}
