//! Reading one frame. Any `None` here means that it is damaged.

use super::blocks;
use super::bytes::FrameReader;
use super::code::Code;
use super::convert::{Frame, to_patterns};
use super::header::Header;
use super::mask::Mask;
use super::predict::Prediction;
use crate::layout::adaptive::Codec;
use crate::layout::adaptive::frame::FRAME_VALUES;

/// Fills `patterns`, with any bits above the element's, and returns how many the frame has.
pub(super) fn frame<C: Code>(codec: Codec, bytes: &[u8], patterns: &mut Frame<C>) -> Option<usize> {
    let mut reader = FrameReader::new(bytes);
    let lead = reader.get(16);
    let (short, coded) = (lead >> 14 & 1 == 1, lead >> 15 == 1);
    let count = if short { reader.get(16) as usize } else { FRAME_VALUES };
    if short && !(1..FRAME_VALUES).contains(&count) {
        return None;
    }
    let width = codec.element.bits();
    if coded {
        read_coded(codec, &mut reader, patterns)?;
    } else if reader.rest()?.is_empty() {
        patterns.fill(C::default());
    } else if reader.rest()?.len() == codec.element_bytes() {
        patterns.fill(C::of(reader.get(width)));
    } else {
        patterns[..count].fill_with(|| C::of(reader.get(width)));
    }
    reader.rest()?.is_empty().then_some(count)
}

fn read_coded<C: Code>(
    codec: Codec,
    reader: &mut FrameReader<'_>,
    patterns: &mut Frame<C>,
) -> Option<()> {
    let header = Header::read(reader)?;
    let seed_bits = 8 * header.seed_bytes;
    let spare_bits = C::BITS.checked_sub(seed_bits)? % C::BITS;
    let mut seeds = [C::default(); 2];
    seeds[..header.seed_count()]
        .fill_with(|| C::of(reader.get(seed_bits)) << spare_bits >> spare_bits);
    blocks::read(header, reader, patterns)?;
    Prediction { predictor: header.predictor, seeds }.add(patterns);
    to_patterns(codec, header.map, header.scale, patterns)?;

    let width = codec.element.bits();
    if header.has_fill {
        let (mask, fill) = (Mask::read(reader)?, C::of(reader.get(width)));
        mask.marked().for_each(|index| patterns[index] = fill);
    }
    if header.has_literals {
        Mask::read(reader)?.marked().for_each(|index| patterns[index] = C::of(reader.get(width)));
    }
    Some(())
}
