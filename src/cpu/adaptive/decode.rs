//! Decoding one adaptive frame. A function here returns `None` if the frame is damaged.

use super::blocks;
use super::code::{Code, Frame, swap_if_big_endian};
use super::convert::to_patterns;
use super::header::Header;
use super::mask::Mask;
use super::predict::Prediction;
use super::table::Table;
use crate::Order;
use crate::cpu::shared::bits::source::Source;
use crate::cpu::shared::simd::isa::Isa;
use crate::cpu::shared::simd::lanes::AlignedBuffer;
use crate::cpu::shared::simd::prefetch::Prefetcher;
use crate::cpu::shared::simd::stride::Stride;
use crate::layout::adaptive::Codec;
use crate::layout::adaptive::frame::{FRAME_VALUES, LEAD_CODED, LEAD_SHORT};

/// Decodes frames one after another, and reuses its buffers.
pub(super) struct Decoder<C: Code> {
    body_decoder: BodyDecoder<C>,
    patterns: AlignedBuffer<C::Lane, FRAME_VALUES>,
}

/// Decodes coded bodies. It is apart from the buffer of patterns so that both can be borrowed at
/// once.
struct BodyDecoder<C> {
    isa: Isa,
    codec: Codec,
    codes: AlignedBuffer<C, FRAME_VALUES>,
    narrow: AlignedBuffer<i32, FRAME_VALUES>,
}

impl<C: Code> Decoder<C> {
    pub(super) fn new(isa: Isa, codec: Codec) -> Self {
        let body_decoder =
            BodyDecoder { isa, codec, codes: AlignedBuffer::new(), narrow: AlignedBuffer::new() };
        Self { body_decoder, patterns: AlignedBuffer::new() }
    }

    /// Decodes the frame in the first `byte_len` of `bytes`, and returns how many values it has. It
    /// stores as many of them as `rows` has room for.
    ///
    /// A damaged frame may cause reads past `byte_len`, into the next frame. That is harmless,
    /// because the frame is then refused for not ending at its length.
    pub(super) fn frame(
        &mut self,
        bytes: &[u8],
        byte_len: usize,
        rows: &mut [u8],
    ) -> Option<usize> {
        let BodyDecoder { isa, codec, .. } = self.body_decoder;
        let mut source = Source { bytes, order: Order::Lsb, bit_offset: 0 };
        let lead = source.get_one(16) as u16;
        let (short, coded) = (lead & LEAD_SHORT != 0, lead & LEAD_CODED != 0);
        let count = if short { source.get_one(16) as usize } else { FRAME_VALUES };
        if short && !(1..FRAME_VALUES).contains(&count) {
            return None;
        }
        let body = bytes.get((source.bit_offset / 8) as usize..byte_len)?;
        let (size, prefetcher) = (codec.element_bytes(), Prefetcher::after(rows));
        if body.len() == count * size && !coded {
            let len = rows.len().min(body.len());
            rows[..len].copy_from_slice(&body[..len]);
            swap_if_big_endian(&mut rows[..len], size);
            return Some(count);
        }
        let whole = Stride::dense(size).fill(isa, rows, &mut self.patterns.0, |patterns| {
            let patterns: &mut [C] = bytemuck::cast_slice_mut(patterns);
            if coded {
                self.body_decoder.read(&mut source, patterns, prefetcher)?;
            } else {
                let width = if body.is_empty() { 0 } else { codec.element.bits() };
                patterns.fill(C::of(source.get_one(width)));
            }
            (source.bit_offset == 8 * byte_len as u64).then_some(())
        });
        whole.map(|()| count)
    }
}

impl<C: Code> BodyDecoder<C> {
    /// Decodes a coded body, and stores as many values as `patterns` has room for.
    fn read(
        &mut self,
        source: &mut Source<'_>,
        patterns: &mut [C],
        mut prefetcher: Prefetcher,
    ) -> Option<()> {
        let Self { isa, codec, .. } = *self;
        let header = Header::read(source)?;
        let seed_bits = Some(8 * header.seed_bytes).filter(|&bits| bits <= C::BITS)?;
        let (mut seeds, spare_bits) = ([0; 2], (64 - seed_bits) % 64);
        seeds[..header.seed_count()]
            .fill_with(|| source.get_one(seed_bits).cast_signed() << spare_bits >> spare_bits);
        prefetcher.fetch_quarter();
        let table =
            Some(Table::read(isa, header, source)).filter(|table| table.widest() <= C::BITS)?;
        prefetcher.fetch_quarter();
        let codes: &mut Frame<C> = &mut self.codes.0;
        blocks::read(isa, &table, source, codes, &mut self.narrow.0);
        prefetcher.fetch_quarter();
        Prediction { predictor: header.predictor, seeds }.add(isa, codes);
        prefetcher.fetch_quarter();
        to_patterns(isa, codec, header.map, header.scale, codes, patterns)?;

        let width = codec.element.bits();
        for _ in 0..header.fill_count {
            Mask::read(source)?.fill(isa, patterns, C::of(source.get_one(width)));
        }
        if header.has_literals {
            for index in Mask::read(source)?.marked() {
                let literal = C::of(source.get_one(width));
                patterns.get_mut(index).into_iter().for_each(|pattern| *pattern = literal);
            }
        }
        Some(())
    }
}
