//! Encoding one tile.

use super::differences::take_differences;
use super::element::TileFloat;
use super::exact::{self, Kinds};
use super::interpolation::Interpolator;
use super::lines::gather;
use super::quantize::{Quantized, quantize};
use super::{ROOM, fold, write_runs};
use crate::Order;
use crate::cpu::shared::bits::sink::Sink;
use crate::cpu::shared::simd::code::{Code, swap_if_big_endian};
use crate::cpu::shared::simd::isa::Isa;
use crate::layout::compact::Codec;
use crate::layout::compact::choice::{self, STRETCH_LEN, coarsened};
use crate::layout::compact::plan::Cells;
use crate::layout::compact::tile::{
    CODED, CONSTANT, FRACTION_BITS, LEAD_BODY_SHIFT, Map, PLAIN, Predictor, SIGNED_ORDER,
    TILE_VALUES,
};
use crate::layout::compact::tiling::Tile;
use crate::layout::element::sealed::Pattern;

/// The working memory for encoding tiles.
pub(super) struct Encoder<F: TileFloat> {
    isa: Isa,
    codec: Codec,
    values: Vec<F::Stored>,
    codes: Vec<F::Code>,
    kinds: Kinds,
    residuals: Residuals,
    bytes: Vec<u8>,
}

impl<F: TileFloat> Encoder<F> {
    pub(super) fn new(isa: Isa, codec: Codec) -> Self {
        Self {
            isa,
            codec,
            values: vec![F::Stored::truncate(0); TILE_VALUES],
            codes: vec![F::Code::default(); TILE_VALUES],
            kinds: Kinds::new(isa),
            residuals: Residuals {
                isa,
                cells: vec![0; ROOM],
                numbers: vec![0; ROOM],
                interpolator: Interpolator::new(isa),
            },
            bytes: vec![0; 4 * (codec.element_words(TILE_VALUES) + 1)],
        }
    }

    /// Returns the bytes of one of `array`'s tiles.
    pub(super) fn tile(&mut self, tile: &Tile, array: &[F::Stored]) -> &[u8] {
        let values = &mut self.values[..tile.len()];
        gather(tile, array, values);
        let (body, detail, words) = if values.iter().all(|&value| value == values[0]) {
            let count = usize::from(values[0].into() != 0);
            (CONSTANT, tile.depth as u16, self.put_values(count))
        } else if let Some((scale, words)) = self.coded(tile) {
            (CODED, scale, words)
        } else {
            (PLAIN, tile.depth as u16, self.put_values(tile.len()))
        };
        let lead = words as u32 | body << LEAD_BODY_SHIFT | u32::from(detail) << 16;
        self.bytes[..4].copy_from_slice(&lead.to_le_bytes());
        &self.bytes[..4 * (words + 1)]
    }

    /// Writes a body of the first `count` values as they are, and returns its words.
    fn put_values(&mut self, count: usize) -> usize {
        let (values, words): (&[u8], _) =
            (bytemuck::cast_slice(&self.values[..count]), self.codec.element_words(count));
        let (body, padding) = self.bytes[4..][..4 * words].split_at_mut(values.len());
        body.copy_from_slice(values);
        swap_if_big_endian(body, size_of::<F::Stored>());
        padding.fill(0);
        words
    }

    /// Writes a coded body, and returns its scale and its words, unless it is too long.
    fn coded(&mut self, tile: &Tile) -> Option<(u16, usize)> {
        let (codec, len) = (self.codec.values, tile.len());
        let (values, codes, marks) =
            (&self.values[..len], &mut self.codes[..len], &mut self.kinds.marks[..len]);
        let quantized @ Quantized { grid, range, has_marks } = self.isa.run(
            #[inline(always)]
            || {
                let quantized = quantize::<F>(codec, values, codes, marks);
                let Cells { shift, origin, raw_bits, .. } = quantized.range;
                for (cell, code) in self.residuals.cells.iter_mut().zip(&mut *codes) {
                    *code = (*code >> shift).minus(F::Code::of(origin.cast_unsigned()));
                    *cell = (code.pattern() >> if F::BITS == 64 { raw_bits } else { 0 }) as i32;
                }
                quantized
            },
        );
        let (predictor, seed) = self.residuals.choose(tile, &quantized, marks);
        let coarseness = if grid.is_fine() && matches!(predictor, Predictor::Differences(_)) {
            FRACTION_BITS
        } else {
            0
        };
        let origin = (range.origin >> coarseness).wrapping_add(i64::from(seed) << range.raw_bits);
        let folded = if F::BITS == 64 {
            (origin << 1 ^ origin >> 63).cast_unsigned()
        } else {
            fold(origin as i32).cast_unsigned().into()
        };
        let origin_bits = u64::BITS - u64::leading_zeros(folded);

        let sink = &mut Sink::new(&mut self.bytes[4..], Order::Lsb, 0);
        sink.put_one(tile.is_short.into(), 1);
        if tile.is_short {
            sink.put_one(tile.depth as u64, 13);
        }
        sink.put_one(u64::from(grid.map() == Map::Keys) | u64::from(origin_bits) << 1, 8);
        sink.put_one(folded, origin_bits);
        sink.put_one(range.raw_bits.into(), if F::BITS == 64 { 6 } else { 0 });
        self.residuals.write(sink, tile, predictor, seed, coarseness != 0);
        let has_literals = has_marks && self.kinds.write(sink, tile.extents, values);
        sink.put_one(0, if has_marks { 0 } else { 2 });
        if pad(sink) >= TILE_VALUES {
            return None;
        }
        if range.raw_bits > 0 {
            let mask = (1 << range.raw_bits) - 1;
            for (code, &kind) in codes.iter().zip(&self.kinds.marks) {
                sink.put_short::<false>(
                    if kind == exact::CODED { code.pattern() & mask } else { 0 },
                    range.raw_bits,
                );
            }
            pad(sink);
        }
        if has_literals {
            let literals =
                values.iter().zip(&self.kinds.marks).filter(|&(_, &kind)| kind >= exact::SPECIAL);
            literals.for_each(|(&value, _)| sink.put_one(value.into(), F::BITS));
        }
        let words = pad(sink);
        (words < self.codec.element_words(len))
            .then(|| (grid.scale::<F::Real>(range.shift + coarseness), words))
    }
}

/// Pads to a whole word, and returns the number of words.
fn pad(sink: &mut Sink<'_>) -> usize {
    sink.put_one(0, (sink.bit_offset().wrapping_neg() % 32) as u32);
    sink.byte_offset / 4
}

/// The part of the work that is the same for every element type.
struct Residuals {
    isa: Isa,
    cells: Vec<i32>,
    numbers: Vec<i32>,
    interpolator: Interpolator,
}

impl Residuals {
    /// Gives a cell to each value that has no code, and chooses the predictor and its seed.
    fn choose(&mut self, tile: &Tile, quantized: &Quantized, marks: &[i32]) -> (Predictor, i32) {
        let cells = &mut self.cells[..tile.len() + STRETCH_LEN];
        cells[tile.len()..].fill(0);
        if quantized.has_marks {
            let mut last =
                marks.iter().position(|&mark| mark == exact::CODED).map_or(0, |first| cells[first]);
            for (cell, &mark) in cells.iter_mut().zip(marks) {
                last = if mark == exact::CODED { *cell } else { last };
                *cell = last;
            }
        }
        self.isa.run(
            #[inline(always)]
            || choice::choose(cells, tile.extents, quantized.grid, &quantized.range),
        )
    }

    fn write(
        &mut self,
        sink: &mut Sink<'_>,
        tile: &Tile,
        predictor: Predictor,
        seed: i32,
        coarsens: bool,
    ) {
        self.isa.run(
            #[inline(always)]
            || {
                for cell in &mut self.cells[..tile.len()] {
                    *cell = if coarsens { coarsened(*cell) } else { *cell }.wrapping_sub(seed);
                }
                if let Predictor::Differences(axes) = predictor {
                    take_differences(&mut self.cells, &mut self.numbers, tile.extents, axes);
                    self.numbers
                        .iter_mut()
                        .zip(&self.cells[..tile.len()])
                        .for_each(|(number, &residual)| *number = fold(residual));
                }
            },
        );
        let mut put_flags =
            |flags: &[bool]| flags.iter().for_each(|&flag| sink.put_one(flag.into(), 1));
        match predictor {
            Predictor::Differences([a, b, c]) => put_flags(&[false, a, b, c]),
            Predictor::Interpolation(how) => {
                let [a, b, c] = how.is_cubic;
                put_flags(&[true, a, b, c, how.is_tapered]);
                how.roughness.into_iter().for_each(|roughness| sink.put_one(roughness.into(), 4));
                self.interpolator.encode(tile.extents, how, &mut self.cells, &mut self.numbers);
            }
        }
        write_runs::write(self.isa, sink, &mut self.numbers, tile.len(), SIGNED_ORDER);
    }
}
