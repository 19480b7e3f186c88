//! JPEG's byte stuffing, which escapes each `ff` byte of a scan and inserts the restart markers.

use crate::{Error, Output, Result, Stream};

/// Writes `scan` as a JPEG file holds it, and returns the bit at which that ends.
///
/// Each `ff` becomes `ff 00`, and a last byte that is not whole is first filled with ones. Between
/// segments go the restart markers `ff d0` to `ff d7`, in turn. `offsets` are those that the scan's
/// write returned, or empty if it has no segments. The result has at most twice the scan's bytes,
/// and two more for each marker.
///
/// ```
/// use warpbits::{Layout, Padding, Segments};
///
/// let layout = Layout::unsigned(4)?.with_order(warpbits::Order::Msb);
/// let segments = Segments::equal(3, Padding::BYTE.with_ones())?;
/// let (scan, offsets) = warpbits::pack_segments(&[1u8, 2, 15, 3], &layout, &segments)?;
/// let mut bytes = [0; 6];
/// assert_eq!(warpbits::stuff_jpeg(&scan, &offsets, &mut bytes)?, 48);
/// assert_eq!(bytes, [0x12, 0xff, 0x00, 0xff, 0xd0, 0x3f]);
/// # Ok::<(), warpbits::Error>(())
/// ```
pub fn stuff_jpeg<'a>(
    scan: &Stream,
    offsets: &[u64],
    output: impl Into<Output<'a>>,
) -> Result<u64> {
    let output = output.into();
    if output.segments.is_some() || output.segment_offsets.is_some() {
        return Err(Error::stuffing_takes_plain_output());
    }
    check_offsets(offsets, scan.bit_len())?;
    let (whole, rest) = scan.as_bytes().split_at((scan.bit_len() / 8) as usize);
    let last = rest.first().map(|byte| byte | 0xff >> (scan.bit_len() % 8));
    let marked = offsets.get(1..offsets.len().saturating_sub(1)).unwrap_or_default();
    let byte_len = stuffed_len(whole) + stuffed_len(last.as_slice()) + 2 * marked.len() as u64;
    let end_bit = output.bit_offset.saturating_add(8 * byte_len);
    output.check_end(end_bit)?;

    let bytes = &mut output.bytes[(output.bit_offset / 8) as usize..end_bit.div_ceil(8) as usize];
    let first_byte = bytes.first().copied().unwrap_or(0);
    let (mut from, mut to) = (0, 0);
    for (number, offset) in marked.iter().enumerate() {
        let end = (offset / 8) as usize;
        to += stuff(&whole[from..end], &mut bytes[to..]);
        bytes[to..to + 2].copy_from_slice(&[0xff, 0xd0 + (number % 8) as u8]);
        (from, to) = (end, to + 2);
    }
    to += stuff(&whole[from..], &mut bytes[to..]);
    stuff(last.as_slice(), &mut bytes[to..]);
    move_later(bytes, (output.bit_offset % 8) as u32, first_byte);
    Ok(end_bit)
}

/// Checks that the offsets are on byte boundaries, start at 0, never decrease, and end at
/// `bit_len`.
fn check_offsets(offsets: &[u64], bit_len: u64) -> Result<()> {
    let mut allowed = 0..=0;
    for (index, &offset) in offsets.iter().enumerate() {
        let falls_short = index + 1 == offsets.len() && offset != bit_len;
        if offset % 8 != 0 || !allowed.contains(&offset) || falls_short {
            return Err(Error::InvalidOffset { index: index as u64 });
        }
        allowed = offset..=bit_len;
    }
    Ok(())
}

/// The length of `bytes` after stuffing.
fn stuffed_len(bytes: &[u8]) -> u64 {
    // A block's count fits in a `u8`, so the compiler can vectorise it with one byte for each lane.
    let in_block = |block: &[u8]| block.iter().map(|&byte| u8::from(byte == 0xff)).sum::<u8>();
    bytes.len() as u64 + bytes.chunks(128).map(|block| u64::from(in_block(block))).sum::<u64>()
}

/// Copies `bytes` to `stuffed` with a zero after each `ff`, and returns how many bytes it wrote.
fn stuff(bytes: &[u8], stuffed: &mut [u8]) -> usize {
    let mut len = 0;
    for block in bytes.chunks(16) {
        // Most blocks have no `ff`. The search has no early exit, so it compiles to one vector
        // comparison.
        if let Ok(block) = <&[u8; 16]>::try_from(block)
            && !block.iter().fold(false, |found, &byte| found | (byte == 0xff))
        {
            stuffed[len..len + 16].copy_from_slice(block);
            len += 16;
            continue;
        }
        for &byte in block {
            let next = len + usize::from(byte == 0xff);
            stuffed[next] = 0;
            stuffed[len] = byte;
            len = next + 1;
        }
    }
    len
}

/// Shifts the output `phase` bits later, for a write that starts inside a byte. The first `phase`
/// bits are restored from `first_byte`. Unless `phase` is 0, the last of `bytes` holds no data yet,
/// and takes the bits that are shifted out.
fn move_later(bytes: &mut [u8], phase: u32, first_byte: u8) {
    let Some((spare, bytes)) = bytes.split_last_mut().filter(|_| phase != 0) else { return };
    let mut carried = first_byte & !(0xff >> phase);
    for byte in bytes {
        (*byte, carried) = (carried | *byte >> phase, *byte << (8 - phase));
    }
    *spare = carried;
}
