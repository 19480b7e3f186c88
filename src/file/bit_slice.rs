//! Cutting a stream into chunks that each start at bit 0, and joining such chunks.

use std::borrow::Cow;
use std::ops::Range;

use crate::{Order, Stream};

/// Returns the bits of `bytes` in the range `bits`, moved to bit 0 and padded with zeros to a whole
/// byte. The range must lie within `bytes`. Nothing is copied if the bits are already in that form.
pub(super) fn slice_bits(bytes: &[u8], bits: Range<u64>, order: Order) -> Cow<'_, [u8]> {
    let (bit_len, shift) = (bits.end - bits.start, bits.start % 8);
    let (bytes, byte_len) = (&bytes[(bits.start / 8) as usize..], bit_len.div_ceil(8) as usize);
    let mut slice = match order {
        _ if shift == 0 => Cow::Borrowed(&bytes[..byte_len]),
        Order::Lsb => {
            map_pairs(bytes, byte_len, |pair| (u16::from_le_bytes(pair) >> shift) as u8).into()
        }
        Order::Msb => {
            map_pairs(bytes, byte_len, |pair| (u16::from_be_bytes(pair) >> (8 - shift)) as u8)
                .into()
        }
    };
    let spare_bits = bit_len.wrapping_neg() % 8;
    let kept = match order {
        Order::Lsb => u8::MAX >> spare_bits,
        Order::Msb => u8::MAX << spare_bits,
    };
    if slice.last().is_some_and(|last| last & !kept != 0) {
        slice.to_mut()[byte_len - 1] &= kept;
    }
    slice
}

/// Appends `stream` to the `bit_len` bits that `bytes` holds, whose last byte is padded with zeros.
pub(crate) fn append_bits(bytes: &mut Vec<u8>, bit_len: u64, stream: &Stream, order: Order) {
    let (used, added) = (bit_len % 8, stream.as_bytes());
    if let (1.., Some(last), Some(first)) = (used, bytes.last_mut(), added.first()) {
        *last |= if order == Order::Lsb { first << used } else { first >> used };
    }
    let taken = (bit_len.wrapping_neg() % 8).min(stream.bit_len());
    bytes.extend_from_slice(&slice_bits(added, taken..stream.bit_len(), order));
}

/// Builds `len` bytes, each from the input byte at the same position and the one after it. A byte
/// past the end of the input counts as zero.
fn map_pairs(bytes: &[u8], len: usize, from_pair: impl Fn([u8; 2]) -> u8) -> Vec<u8> {
    let mut mapped = Vec::with_capacity(len);
    let pairs = bytes[..len].iter().zip(&bytes[1..]);
    mapped.extend(pairs.map(|(&first, &second)| from_pair([first, second])));
    if mapped.len() < len {
        mapped.push(from_pair([bytes[len - 1], 0]));
    }
    mapped
}

#[cfg(test)]
mod tests {
    use super::*;

    const BYTES: [u8; 3] = [0x12, 0x34, 0x56];

    #[test]
    fn bits_move_to_the_start_in_their_own_order_and_zeros_follow_them() {
        // Low bits first, the stream's nibbles are 2 1 4 3 6 5. High bits first, they are 1 to 6.
        assert_eq!(*slice_bits(&BYTES, 4..16, Order::Lsb), [0x41, 0x03]);
        assert_eq!(*slice_bits(&BYTES, 4..16, Order::Msb), [0x23, 0x40]);
    }

    #[test]
    fn a_slice_can_end_in_the_last_byte() {
        assert_eq!(*slice_bits(&BYTES, 12..24, Order::Lsb), [0x63, 0x05]);
        assert_eq!(*slice_bits(&BYTES, 12..24, Order::Msb), [0x45, 0x60]);
    }

    #[test]
    fn bytes_are_copied_only_if_they_must_change() {
        // The top bit of 0x56 is zero already, and the one below it is not.
        assert!(matches!(slice_bits(&BYTES, 8..23, Order::Lsb), Cow::Borrowed([0x34, 0x56])));
        assert_eq!(*slice_bits(&BYTES, 8..22, Order::Lsb), [0x34, 0x16]);
    }
}
