//! The reference for JPEG's byte stuffing, which handles one byte at a time.

use bitvec::prelude::*;

use crate::{Error, Output, Result, Stream};

/// The reference for [`crate::stuff_jpeg`].
pub fn stuff_jpeg<'a>(
    scan: &Stream,
    offsets: &[u64],
    output: impl Into<Output<'a>>,
) -> Result<u64> {
    let output = output.into();
    if output.segments.is_some() || output.segment_offsets.is_some() {
        return Err(Error::stuffing_takes_plain_output());
    }
    for (index, &offset) in offsets.iter().enumerate() {
        let follows = if index == 0 { offset == 0 } else { offset >= offsets[index - 1] };
        let ends_scan = index + 1 < offsets.len() || offset == scan.bit_len();
        if offset % 8 != 0 || offset > scan.bit_len() || !follows || !ends_scan {
            return Err(Error::InvalidOffset { index: index as u64 });
        }
    }

    let mut padded = BitVec::<u8, Msb0>::from_slice(scan.as_bytes());
    padded[scan.bit_len() as usize..].fill(true);
    let one_segment = [0, padded.len() as u64];
    let offsets = if offsets.is_empty() { &one_segment } else { offsets };
    let mut stuffed = Vec::<u8>::new();
    for (segment, ends) in offsets.windows(2).enumerate() {
        if segment != 0 {
            stuffed.extend([0xff, 0xd0 + ((segment - 1) % 8) as u8]);
        }
        for &byte in &padded.as_raw_slice()[ends[0] as usize / 8..ends[1] as usize / 8] {
            stuffed.push(byte);
            stuffed.extend((byte == 0xff).then_some(0));
        }
    }

    let end_bit = output.bit_offset.saturating_add(8 * stuffed.len() as u64);
    output.check_end(end_bit)?;
    let bits = output.bytes[..end_bit.div_ceil(8) as usize].view_bits_mut::<Msb0>();
    bits[output.bit_offset as usize..end_bit as usize].copy_from_bitslice(stuffed.view_bits());
    bits[end_bit as usize..].fill(false);
    Ok(end_bit)
}
