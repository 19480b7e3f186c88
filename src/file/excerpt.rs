//! Some bits of a stream, as a stream of their own.

use std::borrow::Cow;
use std::ops::Range;

use crate::Order;

/// `bits`, which lie within `bytes`, moved to bit 0 and with zeros to the next whole byte. They are
/// borrowed if they are like that already.
pub(super) fn excerpt(bytes: &[u8], bits: Range<u64>, order: Order) -> Cow<'_, [u8]> {
    let (bit_len, shift) = (bits.end - bits.start, bits.start % 8);
    let (bytes, byte_len) = (&bytes[(bits.start / 8) as usize..], bit_len.div_ceil(8) as usize);
    let mut excerpt = match order {
        _ if shift == 0 => Cow::Borrowed(&bytes[..byte_len]),
        Order::Lsb => {
            join(bytes, byte_len, |pair| (u16::from_le_bytes(pair) >> shift) as u8).into()
        }
        Order::Msb => {
            join(bytes, byte_len, |pair| (u16::from_be_bytes(pair) >> (8 - shift)) as u8).into()
        }
    };
    let spare_bits = bit_len.wrapping_neg() % 8;
    let kept = match order {
        Order::Lsb => u8::MAX >> spare_bits,
        Order::Msb => u8::MAX << spare_bits,
    };
    if excerpt.last().is_some_and(|last| last & !kept != 0) {
        excerpt.to_mut()[byte_len - 1] &= kept;
    }
    excerpt
}

/// A byte from each of the first `len` and the one after it, which past the end is zero.
fn join(bytes: &[u8], len: usize, from_pair: impl Fn([u8; 2]) -> u8) -> Vec<u8> {
    let mut joined = Vec::with_capacity(len);
    let pairs = bytes[..len].iter().zip(&bytes[1..]);
    joined.extend(pairs.map(|(&first, &second)| from_pair([first, second])));
    if joined.len() < len {
        joined.push(from_pair([bytes[len - 1], 0]));
    }
    joined
}
