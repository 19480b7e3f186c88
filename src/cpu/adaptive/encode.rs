//! Writing one frame.

use std::array::from_fn;

use super::blocks::Table;
use super::bytes::FrameWriter;
use super::code::Code;
use super::convert::{Frame, bridge_holes, drop_zero_bits, to_codes, to_patterns};
use super::header::Header;
use super::mask::Mask;
use super::predict::Prediction;
use crate::layout::adaptive::Codec;
use crate::layout::adaptive::frame::{COUNT_BYTES, FRAME_VALUES, Predictor};
use crate::layout::adaptive::plan::Plan;
use crate::layout::masks::low_mask;

pub(super) struct Encoder<C> {
    codec: Codec,
    codes: Frame<C>,
    writer: FrameWriter,
}

impl<C: Code> Encoder<C> {
    pub(super) fn new(codec: Codec) -> Self {
        Self { codec, codes: [C::default(); _], writer: FrameWriter::new() }
    }

    /// The frame for 1 to 1,024 patterns, each extended with zeros.
    pub(super) fn frame(&mut self, patterns: &[C]) -> &[u8] {
        self.writer.clear();
        self.write(patterns);
        self.writer.as_bytes()
    }

    fn write(&mut self, patterns: &[C]) {
        let (codec, count) = (self.codec, patterns.len());
        let plan = Plan::new(codec, |index| patterns.get(index).map_or(0, |bits| bits.pattern()));
        let misses = to_codes(codec, plan, patterns, &mut self.codes);
        let fill = plan.fill.map(C::of).or_else(|| Some(patterns[misses.marked().next()?]));
        let filled = fill.map(|fill| Mask::of(patterns, |bits| bits == fill)).unwrap_or_default();
        let literals = Mask(from_fn(|group| misses.0[group] & !filled.0[group]));
        let (fill_count, literal_count) = (filled.count(), literals.count());
        if fill_count == count {
            return self.write_constant(count, patterns[0]);
        }
        if fill_count + literal_count != 0 || count < FRAME_VALUES {
            let present = Mask::of(patterns, |_| true);
            let holes =
                Mask(from_fn(|group| misses.0[group] | filled.0[group] | !present.0[group]));
            bridge_holes(&mut self.codes, &holes);
        }
        let scale = drop_zero_bits(plan, &mut self.codes);
        let prediction = Prediction::choose(&self.codes);
        prediction.subtract(&mut self.codes);
        let table = Table::new(&self.codes);
        if fill_count + literal_count == 0
            && prediction.predictor == Predictor::Delta
            && table.is_all_zero()
        {
            let mut constant = [prediction.seeds[0]];
            to_patterns(codec, plan.map, scale, &mut constant);
            return self.write_constant(count, constant[0]);
        }

        let header = Header {
            map: plan.map,
            predictor: prediction.predictor,
            has_fill: fill_count != 0,
            has_literals: literal_count != 0,
            sparse: table.listed.is_some(),
            class_bits: table.class_bits,
            base_class: table.base_class,
            seed_bytes: prediction.seed_bytes(),
            scale,
        };
        // Each mask, and how many of the elements that it marks are stored.
        let masks = [(&filled, fill_count.min(1)), (&literals, literal_count)];
        let masks = masks.into_iter().filter(|&(_, stored)| stored != 0);
        let mask_bytes =
            |(mask, stored): (&Mask, usize)| mask.byte_len() + stored * codec.element_bytes();
        let byte_len = Header::BYTES
            + header.seed_count() * header.seed_bytes as usize
            + table.byte_len()
            + masks.clone().map(mask_bytes).sum::<usize>();
        if byte_len >= count * codec.element_bytes() {
            return self.write_plain(count, patterns);
        }

        self.write_lead(count, true, byte_len);
        header.write(&mut self.writer);
        for seed in &prediction.seeds[..header.seed_count()] {
            self.put_low(*seed, 8 * header.seed_bytes);
        }
        table.write(&self.codes, &mut self.writer);
        for (mask, stored) in masks {
            mask.write(&mut self.writer);
            mask.marked()
                .take(stored)
                .for_each(|index| self.put_low(patterns[index], codec.element.bits()));
        }
    }

    fn write_constant(&mut self, count: usize, pattern: C) {
        let is_zero = pattern.pattern() & low_mask(self.codec.element.bits()) == 0;
        self.write_plain(count, &[pattern][..usize::from(!is_zero)]);
    }

    fn write_plain(&mut self, count: usize, patterns: &[C]) {
        self.write_lead(count, false, patterns.len() * self.codec.element_bytes());
        patterns.iter().for_each(|&pattern| self.put_low(pattern, self.codec.element.bits()));
    }

    /// `byte_len` is that of all that follows the count.
    fn write_lead(&mut self, count: usize, coded: bool, byte_len: usize) {
        let short = count < FRAME_VALUES;
        let body_bytes = byte_len + usize::from(short) * COUNT_BYTES;
        self.writer.put(body_bytes as u64 | u64::from(short) << 14 | u64::from(coded) << 15, 16);
        if short {
            self.writer.put(count as u64, 16);
        }
    }

    fn put_low(&mut self, bits: C, width: u32) {
        self.writer.put(bits.pattern() & low_mask(width), width);
    }
}
