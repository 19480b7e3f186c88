//! Counting the widths of a stream's values from its frames' tables and masks.

use super::code::Code;
use super::decode::Decoder;
use super::header::Header;
use super::mask::Mask;
use super::table::Table;
use super::walk::{frame_len_at, parse_lead, walk};
use crate::cpu::shared::bits::source::Source;
use crate::cpu::shared::simd::isa::Isa;
use crate::layout::adaptive::Codec;
use crate::layout::adaptive::frame::{BLOCK_VALUES, BlockClass, FRAME_VALUES};
use crate::{Error, Input, Order, Result};

/// Adds each of `count` values to the entry of `counts` for its width.
pub(crate) fn count_widths(
    codec: Codec,
    input: Input<'_>,
    count: usize,
    counts: &mut [u64],
) -> Result<()> {
    match codec.element_bytes() {
        8 => count_frames::<i64>(codec, input, count, counts),
        _ => count_frames::<i32>(codec, input, count, counts),
    }
}

fn count_frames<C: Code>(
    codec: Codec,
    input: Input<'_>,
    count: usize,
    counts: &mut [u64],
) -> Result<()> {
    let (isa, mut starts) = (Isa::detect(), Vec::new());
    walk(codec, input, count, |first, start| starts.push((first, start)))?;
    let mut decoder = Decoder::<C>::new(isa, codec);
    for (first, start) in starts {
        let (bytes, wanted) =
            (&input.bytes[(start / 8) as usize..], FRAME_VALUES.min(count - first));
        let byte_len = frame_len_at(codec, input, start, first)?;
        // Decoding into an empty slice validates the frame, so `count_frame` can trust it.
        let present = decoder.frame(bytes, byte_len, &mut []).and_then(|present| {
            count_frame(isa, codec, &bytes[..byte_len], wanted, counts).map(|()| present)
        });
        let present = present.ok_or(Error::DamagedFrame { index: first as u64 })?;
        if present < wanted {
            return Err(Error::TooFewValues { present: (first + present) as u64 });
        }
    }
    Ok(())
}

/// Adds the widths of a valid frame's first `wanted` values to `counts`.
fn count_frame(
    isa: Isa,
    codec: Codec,
    frame: &[u8],
    wanted: usize,
    counts: &mut [u64],
) -> Option<()> {
    let (element_bits, (present, coded_body)) = (codec.element.bits(), parse_lead(frame)?);
    let Some(bytes) = coded_body else {
        let prefix_bytes = if present < FRAME_VALUES { 4 } else { 2 };
        let stores_each = frame.len() == prefix_bytes + present * codec.element_bytes();
        counts[if stores_each { element_bits as usize } else { 0 }] += wanted as u64;
        return Some(());
    };
    let mut source = Source { bytes, order: Order::Lsb, bit_offset: 0 };
    let header = Header::read(&mut source)?;
    source.bit_offset += 8 * u64::from(header.seed_bytes) * header.seed_count() as u64;
    let widths =
        Table::read(isa, header, &mut source).classes().map(|class| BlockClass(class).width());
    source.bit_offset += 8 * u64::from(widths.iter().sum::<u32>());

    let mut filled = Mask::NONE;
    for _ in 0..header.fill_count {
        filled = filled | Mask::read(&mut source)?;
        source.bit_offset += u64::from(element_bits);
    }
    let literals = if header.has_literals { Mask::read(&mut source)? } else { Mask::NONE };
    let wanted = Mask::first(wanted);
    counts[element_bits as usize] += (wanted & literals).count() as u64;
    counts[0] += (wanted & filled & !literals).count() as u64;
    let coded = (wanted & !(filled | literals)).0.map(u32::to_le_bytes);
    const { assert!(BLOCK_VALUES == 8, "a byte of a mask is a block") };
    for (marks, width) in coded.as_flattened().iter().zip(widths) {
        counts[width as usize] += u64::from(marks.count_ones());
    }
    Some(())
}
