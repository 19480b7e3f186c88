//! Encoding one adaptive frame.
//!
//! The encoder plans the frame from a sample, converts the values to integer *codes*, and sets
//! aside those that must be kept exactly. It then predicts the codes, measures the result, and
//! writes a constant, plain or coded body.
//!
//! A *miss* is a value whose code would not decode to within the error bound, such as a NaN.
//! Misses, fills and outliers are kept exactly, and each leaves a *hole*: a position that has no
//! code.

use super::blocks;
use super::code::{Code, Frame, swap_if_big_endian};
use super::convert::{
    bridge_holes, drop_zero_bits, narrow_offsets, to_codes, to_codes_without_misses, to_patterns,
};
use super::fills::ExactValues;
use super::header::Header;
use super::mask::Mask;
use super::outliers::{Survey, near_declared_fill};
use super::predict::Prediction;
use super::table::Table;
use crate::Order;
use crate::cpu::shared::bits::sink::Sink;
use crate::cpu::shared::simd::isa::Isa;
use crate::cpu::shared::simd::lanes::AlignedBuffer;
use crate::cpu::shared::simd::prefetch::Prefetcher;
use crate::cpu::shared::simd::stride::Stride;
use crate::layout::adaptive::Codec;
use crate::layout::adaptive::frame::{
    COUNT_BYTES, FRAME_VALUES, LEAD_BYTES, LEAD_CODED, LEAD_SHORT, Map, Predictor,
};
use crate::layout::adaptive::plan::Plan;
use crate::layout::adaptive::real::Real;
use crate::layout::bits::low_mask;

/// Room for the longest frame, which is a plain one, and for a vector store at its end.
const BUFFER_BYTES: usize = LEAD_BYTES + COUNT_BYTES + 8 * FRAME_VALUES + 32;

/// Encodes frames one after another, and reuses its buffers.
pub(super) struct Encoder<C: Code> {
    isa: Isa,
    codec: Codec,
    patterns: AlignedBuffer<C::Lane, FRAME_VALUES>,
    codes: AlignedBuffer<C, FRAME_VALUES>,
    residuals: AlignedBuffer<C, FRAME_VALUES>,
    /// Each frame is built here, because a sink overwrites bytes ahead of its position, and the
    /// output's bytes after the stream must not change.
    bytes: [u8; BUFFER_BYTES],
    /// Whether the previous frame had a miss. If so, the next probably has one too, so the encoder
    /// skips the fast path, which works only on frames without misses.
    had_misses: bool,
}

impl<C: Code> Encoder<C> {
    pub(super) fn new(isa: Isa, codec: Codec) -> Self {
        let (patterns, codes, residuals) =
            (AlignedBuffer::new(), AlignedBuffer::new(), AlignedBuffer::new());
        Self { isa, codec, patterns, codes, residuals, bytes: [0; _], had_misses: false }
    }

    /// Encodes 1 to 1,024 elements, given as bytes, and returns the frame's bytes.
    pub(super) fn frame(&mut self, rows: &[u8]) -> &[u8] {
        let (isa, stride) = (self.isa, Stride::dense(self.codec.element_bytes()));
        let count = rows.len() / stride.row_bytes;
        let patterns = if count == FRAME_VALUES {
            stride.load(isa, rows, &mut self.patterns.0)
        } else {
            self.patterns.0.fill(bytemuck::Zeroable::zeroed());
            stride.copy(isa, rows, &mut self.patterns.0);
            &self.patterns.0[..]
        };
        let mut builder = FrameBuilder {
            isa,
            codec: self.codec,
            rows,
            count,
            patterns: &bytemuck::cast_slice(patterns)[0],
            sink: Sink::new(&mut self.bytes, Order::Lsb, 0),
            prefetcher: Prefetcher::after(rows),
        };
        builder.write(&mut self.codes.0, &mut self.residuals.0, &mut self.had_misses);
        let byte_len = builder.sink.byte_offset;
        &self.bytes[..byte_len]
    }
}

/// A frame that is being written.
struct FrameBuilder<'a, C> {
    isa: Isa,
    codec: Codec,
    rows: &'a [u8],
    count: usize,
    /// The values' patterns, zero-extended. A short frame is padded with zeros.
    patterns: &'a Frame<C>,
    sink: Sink<'a>,
    /// Prefetches the next frame's values. `fetch_quarter` is called between the passes over this
    /// frame, four times in all, because requesting the whole frame at once would stall the
    /// processor.
    prefetcher: Prefetcher,
}

/// What a frame stores besides its codes: their map and scale, and the values that have no code.
struct Metadata<'a> {
    map: Map,
    scale: u16,
    exact: Option<&'a ExactValues>,
}

/// A frame's codes, while it is still being decided which values have one.
struct Codes<'a, 'b, C> {
    /// The codes at their full size.
    wide: &'a mut Frame<C>,
    /// For 64-bit codes, room for each code minus the first, as a 32-bit number.
    offsets: Option<&'b mut Frame<i32>>,
    /// Whether `offsets` holds those differences, which it does only if all of them are small.
    are_narrow: bool,
    scale: u16,
}

impl<C: Code> Codes<'_, '_, C> {
    /// Bridges the holes, drops the low zero bits that all the codes share, and recomputes the
    /// offsets. Call it again whenever `coded`, the mask of the values that have a code, changes.
    fn normalize(&mut self, isa: Isa, map: Map, coded: &Mask) {
        bridge_holes(isa, self.wide, &!*coded);
        let shift = drop_zero_bits(isa, map, self.wide);
        if shift != 0 {
            let is_step = map == Map::Steps;
            self.scale = if is_step { C::Real::widened(self.scale, shift) } else { shift as u16 };
        }
        self.are_narrow =
            self.offsets.as_mut().is_some_and(|offsets| narrow_offsets(isa, self.wide, offsets));
    }

    /// Whether the 32-bit offsets show that no code is an outlier or lies near the declared fill.
    /// They are quicker to survey than 64-bit codes.
    fn are_offsets_ordinary(&self, isa: Isa, codec: Codec) -> bool {
        // Offsets wrap, so codes near `i64::MIN` and `i64::MAX` would look like neighbours.
        let do_not_wrap = self.are_narrow && self.wide[0].into().unsigned_abs() < 1 << 62;
        self.offsets.as_deref().filter(|_| do_not_wrap).is_some_and(|offsets| {
            Survey::of(isa, offsets).is_ordinary(isa, codec, self.scale, self.wide[0], offsets)
        })
    }
}

impl<C: Code> FrameBuilder<'_, C> {
    /// Encodes the frame into the sink. `codes` and `spare` are scratch, and `had_misses` is
    /// updated for the next frame.
    fn write(&mut self, codes: &mut Frame<C>, spare: &mut Frame<C>, had_misses: &mut bool) {
        let Self { isa, codec, patterns, count, .. } = *self;
        let plan = isa.run(
            #[inline(always)]
            || Plan::new(codec, |index| patterns[index].pattern()),
        );
        self.prefetcher.fetch_quarter();
        let present = Mask::first(count);
        let expects_no_misses = !*had_misses && count == FRAME_VALUES;
        let is_ordinary = expects_no_misses
            .then(|| to_codes_without_misses(isa, codec, plan, patterns, codes))
            .flatten();
        let misses = match is_ordinary {
            Some(_) => Mask::NONE,
            None => to_codes(isa, codec, plan, patterns, codes) & present,
        };
        *had_misses = is_ordinary.is_none() && !misses.is_empty();
        self.prefetcher.fetch_quarter();
        // Mark the values that equal the fill which the plan chose, if it chose one.
        let mask_of_fill = |fill| Mask::equal(isa, patterns, C::of(fill)) & present;
        let filled = plan.fill.map_or(Mask::NONE, mask_of_fill);
        if (present & !filled).is_empty() {
            return self.write_constant(patterns[0]);
        }
        let mut coded = present & !(misses | filled);
        // With 64-bit codes, `spare` has room for two frames of 32-bit numbers.
        let (offsets, residuals) = match bytemuck::cast_slice_mut::<C, Frame<i32>>(spare) {
            [offsets, residuals] => (Some(offsets), Some(residuals)),
            _ => (None, None),
        };
        let mut codes = Codes { wide: codes, offsets, are_narrow: false, scale: plan.scale };
        codes.normalize(isa, plan.map, &coded);
        if plan.map == Map::Steps && is_ordinary != Some(true) {
            self.set_aside_outliers(&mut codes, &mut coded);
        }
        let Codes { wide: codes, offsets, are_narrow, scale, .. } = codes;

        let (holes, exact_values) = (present & !coded, &mut None);
        if !holes.is_empty() {
            let exact =
                exact_values.insert(ExactValues::classify(isa, patterns, filled, holes & !filled));
            if coded.is_empty() && exact.masks().count() == 1 {
                return self.write_constant(patterns[0]);
            }
        }
        let metadata = Metadata { map: plan.map, scale, exact: exact_values.as_ref() };
        if let (true, Some(offsets), Some(residuals)) = (are_narrow, offsets, residuals) {
            return self.write_codes(&metadata, codes[0].into(), offsets, residuals);
        }
        self.write_codes(&metadata, 0, codes, spare);
    }

    /// Removes outliers and values near the declared fill from `coded`, so that they are kept
    /// exactly. The codes are counts of steps, and are normalized before and after.
    fn set_aside_outliers(&self, codes: &mut Codes<'_, '_, C>, coded: &mut Mask) {
        let Self { isa, codec, patterns, .. } = *self;
        if codes.are_offsets_ordinary(isa, codec) {
            return;
        }
        let mut survey = Survey::of(isa, codes.wide);
        if survey.reaches_fill(codec, codes.scale, C::default()) {
            *coded = *coded & !near_declared_fill(codec, codes.scale, codes.wide);
            codes.normalize(isa, Map::Steps, coded);
            survey = Survey::of(isa, codes.wide);
        }
        if survey.may_have_outliers(isa, codes.wide)
            && let Some(outliers) =
                survey.outliers(isa, codec, codes.scale, patterns, codes.wide, coded)
        {
            *coded = *coded & !outliers;
            codes.normalize(isa, Map::Steps, coded);
        }
    }

    /// Predicts the codes, which are `origin` plus each of `offsets`, and writes the frame. The
    /// body is constant if all the values decode the same, and plain if coding would not make it
    /// shorter.
    fn write_codes<D: Code>(
        &mut self,
        metadata: &Metadata<'_>,
        origin: i64,
        offsets: &Frame<D>,
        residuals: &mut Frame<D>,
    ) {
        let Self { isa, codec, patterns, .. } = *self;
        let mut prediction = Prediction::choose(isa, offsets);
        self.prefetcher.fetch_quarter();
        prediction.subtract(isa, offsets, residuals);
        prediction.seeds[0] = prediction.seeds[0].wrapping_add(origin);
        let table = Table::new(isa, residuals);
        let header = Header {
            map: metadata.map,
            predictor: prediction.predictor,
            fill_count: metadata.exact.map_or(0, |exact| exact.fill_count),
            has_literals: metadata.exact.is_some_and(|exact| !exact.literals.is_empty()),
            sparse: table.listed.is_some(),
            class_bits: table.class_bits,
            base_class: table.base_class,
            seed_bytes: prediction.seed_bytes(),
            scale: metadata.scale,
        };
        self.prefetcher.fetch_quarter();
        if metadata.exact.is_none()
            && prediction.predictor == Predictor::Delta
            && table.widest() == 0
        {
            let (code, mut constant) = (C::of(prediction.seeds[0] as u64), [C::default()]);
            to_patterns(isa, codec, metadata.map, metadata.scale, &[code], &mut constant);
            return self.write_constant(constant[0]);
        }

        // Each mask is followed by `element_count` elements: one for a fill, or one for each
        // literal.
        let masks = || metadata.exact.into_iter().flat_map(ExactValues::masks);
        let mask_bytes = |(mask, element_count): (&Mask, usize)| {
            mask.byte_len(isa) + element_count * codec.element_bytes()
        };
        let byte_len = Header::BYTES
            + header.seed_count() * header.seed_bytes as usize
            + table.byte_len(isa)
            + masks().map(mask_bytes).sum::<usize>();
        if byte_len >= self.rows.len() {
            self.write_lead(false, self.rows.len());
            return swap_if_big_endian(self.sink.put_bytes(self.rows), codec.element_bytes());
        }

        self.write_lead(true, byte_len);
        header.write(&mut self.sink);
        for &seed in &prediction.seeds[..header.seed_count()] {
            self.put_low(seed as u64, 8 * header.seed_bytes);
        }
        table.write(isa, &mut self.sink);
        blocks::write(isa, &table, residuals, &mut self.sink);
        for (mask, element_count) in masks() {
            mask.write(isa, &mut self.sink);
            for index in mask.marked().take(element_count) {
                self.put_low(patterns[index].pattern(), codec.element.bits());
            }
        }
    }

    /// Writes a frame whose values all equal `pattern`. If that is zero, the body is empty.
    fn write_constant(&mut self, pattern: C) {
        let width = self.codec.element.bits();
        let width = if pattern.pattern() & low_mask(width) == 0 { 0 } else { width };
        self.write_lead(false, width as usize / 8);
        self.put_low(pattern.pattern(), width);
    }

    /// Writes the lead, and the count of a short frame. `byte_len` is the size of what follows
    /// them.
    fn write_lead(&mut self, coded: bool, byte_len: usize) {
        let short = self.count < FRAME_VALUES;
        let body_bytes = byte_len + usize::from(short) * COUNT_BYTES;
        let flags = if short { LEAD_SHORT } else { 0 } | if coded { LEAD_CODED } else { 0 };
        self.sink.put_one(body_bytes as u64 | u64::from(flags), 16);
        if short {
            self.sink.put_one(self.count as u64, 16);
        }
    }

    fn put_low(&mut self, bits: u64, width: u32) {
        self.sink.put_one(bits & low_mask(width), width);
    }
}
