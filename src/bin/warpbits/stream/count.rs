//! Working out from its length how many items a bare stream holds, when the command line does not
//! say.

use crate::failure::{Failure, Result};

/// The sizes that fix the length of a stream whose items all have the same width, and whose
/// segments all have the same length. They are `u128`, so that no arguments can overflow the
/// arithmetic.
pub struct FixedWidthStream {
    pub bit_offset: u128,
    pub width: u128,
    /// The items in each segment. With no segments it is `u64::MAX`.
    pub segment_len: u128,
    /// Each segment is padded to a multiple of this many bits.
    pub unit_bits: u128,
}

impl FixedWidthStream {
    /// Returns the item count of a stream of `byte_len` bytes. It fails unless exactly one count
    /// ends in the last byte. `bit_offset` must lie within the stream.
    pub fn only_count(&self, byte_len: u128) -> Result<u64> {
        if self.width == 0 {
            return Err(Failure::usage("--count is required: items of no bits leave no trace"));
        }
        let (least, too_many) = (self.first_to_reach(byte_len), self.first_to_reach(byte_len + 1));
        match too_many - least {
            0 => Err(Failure::data(format!(
                "no whole number of items takes {byte_len} bytes; --count reads a part of a stream"
            ))),
            1 => u64::try_from(least).map_err(|_| Failure::data("there are too many items")),
            _ => Err(Failure::usage(format!(
                "--count is required: the stream could hold from {least} to {} items",
                too_many - 1
            ))),
        }
    }

    /// Returns the most items that fit in `byte_len` bytes, which may count padding as items.
    /// `bit_offset` must lie within the stream.
    pub fn most_items(&self, byte_len: u128) -> u64 {
        if self.width == 0 {
            return u64::MAX;
        }
        u64::try_from(self.first_to_reach(byte_len + 1) - 1).unwrap_or(u64::MAX)
    }

    /// Returns the fewest items that take at least `byte_len` bytes, by binary search.
    fn first_to_reach(&self, byte_len: u128) -> u128 {
        let (mut low, mut high) = (0, byte_len * 8);
        while low < high {
            let middle = low.midpoint(high);
            if self.end_bit(middle).div_ceil(8) < byte_len {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        low
    }

    /// Returns the bit at which `count` items end, padding included.
    fn end_bit(&self, count: u128) -> u128 {
        self.unpadded_end_bit(count).next_multiple_of(if count == 0 { 1 } else { self.unit_bits })
    }

    /// Returns the bit at which the last of `count` items ends.
    pub fn unpadded_end_bit(&self, count: u128) -> u128 {
        // Only the first segment can start off a padding boundary.
        if count <= self.segment_len {
            return self.bit_offset + count * self.width;
        }
        let padded = |bits: u128| bits.next_multiple_of(self.unit_bits);
        let (segment_bits, whole) = (self.segment_len * self.width, (count - 1) / self.segment_len);
        padded(self.bit_offset + segment_bits)
            + (whole - 1) * padded(segment_bits)
            + (count - whole * self.segment_len) * self.width
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unpadded(width: u128) -> FixedWidthStream {
        FixedWidthStream { bit_offset: 0, width, segment_len: u64::MAX.into(), unit_bits: 1 }
    }

    #[test]
    fn the_count_is_the_only_one_that_ends_in_the_last_byte() {
        // One, two and three items of 12 bits take 2, 3 and 5 bytes.
        assert_eq!(unpadded(12).only_count(5).unwrap(), 3);
        assert!(matches!(unpadded(12).only_count(4), Err(Failure::Data(_))));
    }

    #[test]
    fn the_count_must_be_given_if_the_padding_could_hold_an_item() {
        // Three, four and five items of 3 bits all take 2 bytes.
        assert!(matches!(unpadded(3).only_count(2), Err(Failure::Usage(_))));
        assert_eq!(unpadded(3).most_items(2), 5);
    }

    #[test]
    fn each_segment_is_padded_from_the_start_of_the_stream() {
        let stream = FixedWidthStream { bit_offset: 7, width: 5, segment_len: 2, unit_bits: 8 };
        // The segments take bits 7..17, 24..34 and 40..45.
        assert_eq!([0, 1, 2, 4, 5].map(|count| stream.end_bit(count)), [7, 16, 24, 40, 48]);
        assert_eq!(
            [0, 1, 2, 4, 5].map(|count| stream.unpadded_end_bit(count)),
            [7, 12, 17, 34, 45]
        );
    }
}
