//! How many items a bare stream holds, when the command line does not say.

use crate::failure::{Failure, Result};
use crate::packing::{Fields, Packing};

/// The count that the widths or lengths give, or else the only one that ends in the last byte.
pub fn infer(packing: &Packing, bit_offset: u64, byte_len: usize) -> Result<usize> {
    let width = match (&packing.fields, packing.ragged_count) {
        (Fields::Widths(widths, _), _) => return Ok(widths.len()),
        (_, Some(count)) => return Ok(count),
        (Fields::Layout(layout) | Fields::Record(layout, _), None) => {
            layout.bits_per_item().filter(|&width| width > 0)
        }
    };
    let width = width.ok_or_else(|| {
        Failure::usage("--count is required: in this layout the length does not tell it")
    })?;
    let (segment_len, unit_bits) = packing.segments.as_ref().map_or((usize::MAX, 1), |segments| {
        let first = segments.ranges(usize::MAX).next();
        (first.map_or(usize::MAX, |items| items.len()), segments.padding().unit_bits())
    });
    let geometry = Geometry {
        bit_offset: bit_offset.into(),
        width: width.into(),
        segment_len: segment_len as u128,
        unit_bits: unit_bits.into(),
    };
    geometry.only_count(byte_len as u128)
}

/// Equal fields in equal segments. The numbers are wide enough that no argument overflows them.
struct Geometry {
    bit_offset: u128,
    width: u128,
    segment_len: u128,
    unit_bits: u128,
}

impl Geometry {
    fn only_count(&self, byte_len: u128) -> Result<usize> {
        if self.bit_offset > byte_len * 8 {
            let (bits, offset) = (byte_len * 8, self.bit_offset);
            return Err(Failure::data(format!(
                "the stream has {bits} bits, but --bit-offset is {offset}"
            )));
        }
        let (least, too_many) = (self.first_to_reach(byte_len), self.first_to_reach(byte_len + 1));
        match too_many - least {
            0 => Err(Failure::data(format!(
                "no whole number of items takes {byte_len} bytes; --count reads a part of a stream"
            ))),
            1 => usize::try_from(least).map_err(|_| Failure::data("there are too many items")),
            _ => Err(Failure::usage(format!(
                "--count is required: the stream could hold from {least} to {} items",
                too_many - 1
            ))),
        }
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

    fn end_bit(&self, count: u128) -> u128 {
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
