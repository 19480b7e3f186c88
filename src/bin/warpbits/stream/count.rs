//! How many items a bare stream holds, when the command line does not say.

use crate::failure::{Failure, Result};

/// Equal fields in equal segments. The numbers are wide enough that no argument overflows them.
pub struct Geometry {
    pub bit_offset: u128,
    pub width: u128,
    pub segment_len: u128,
    pub unit_bits: u128,
}

impl Geometry {
    /// The one count that ends in the last byte. The first bit must lie within the stream.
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

    /// The most items that fit, if their padding is taken for items too. The first bit must lie
    /// within the stream.
    pub fn most_items(&self, byte_len: u128) -> u64 {
        if self.width == 0 {
            return u64::MAX;
        }
        u64::try_from(self.first_to_reach(byte_len + 1) - 1).unwrap_or(u64::MAX)
    }

    /// The fewest items that take `byte_len` bytes or more.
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

    pub fn end_bit(&self, count: u128) -> u128 {
        if count == 0 {
            return self.bit_offset;
        }
        let padded = |bits: u128| bits.next_multiple_of(self.unit_bits);
        // Only the first segment can start off a boundary.
        let first = count.min(self.segment_len);
        let (whole, rest) =
            ((count - first) / self.segment_len, (count - first) % self.segment_len);
        padded(self.bit_offset + first * self.width)
            + whole * padded(self.segment_len * self.width)
            + padded(rest * self.width)
    }
}
