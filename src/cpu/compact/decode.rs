//! Decoding one tile.

use std::array::from_fn;

use super::differences::add_differences;
use super::element::TileFloat;
use super::interpolation::Interpolator;
use super::{ROOM, read_runs, unfold};
use crate::Order;
use crate::cpu::shared::bits::source::Source;
use crate::cpu::shared::simd::code::{Code, swap_if_big_endian};
use crate::cpu::shared::simd::isa::Isa;
use crate::layout::adaptive::real::Real;
use crate::layout::compact::Codec;
use crate::layout::compact::tile::{
    CODED, CONSTANT, Interpolation, KIND_ORDER, LEAD_BODY_SHIFT, MAX_RAW_BITS, PLAIN, SIGNED_ORDER,
    TILE_VALUES,
};
use crate::layout::compact::tiling::Tile;
use crate::layout::element::sealed::Pattern;

/// The working memory for decoding tiles.
pub(super) struct Decoder<F: TileFloat> {
    isa: Isa,
    codec: Codec,
    numbers: Vec<i32>,
    cells: Vec<i32>,
    interpolator: Interpolator,
    values: Vec<F::Stored>,
}

impl<F: TileFloat> Decoder<F> {
    pub(super) fn new(isa: Isa, codec: Codec) -> Self {
        let values = vec![F::Stored::truncate(0); TILE_VALUES];
        Self {
            isa,
            codec,
            numbers: vec![0; ROOM],
            cells: vec![0; ROOM],
            interpolator: Interpolator::new(isa),
            values,
        }
    }

    /// Returns the values of the tile whose lead and body are `bytes`, or `None` if it is damaged.
    pub(super) fn tile(&mut self, tile: &Tile, bytes: &[u8]) -> Option<&[F::Stored]> {
        let ((lead, bytes), len) = (bytes.split_first_chunk()?, tile.len());
        let (lead, mut source) =
            (u32::from_le_bytes(*lead), Source { bytes, order: Order::Lsb, bit_offset: 0 });
        match lead >> LEAD_BODY_SHIFT & 3 {
            CODED => self.coded(tile, (lead >> 16) as u16, &mut source)?,
            _ if lead >> 16 != tile.depth as u32 => return None,
            PLAIN if bytes.len() == 4 * self.codec.element_words(len) => {
                let values: &mut [u8] = bytemuck::cast_slice_mut(&mut self.values[..len]);
                values.copy_from_slice(&bytes[..values.len()]);
                swap_if_big_endian(values, size_of::<F::Stored>());
            }
            CONSTANT if bytes.is_empty() || bytes.len() == 4 * self.codec.element_words(1) => {
                self.values[..len].fill(F::Stored::truncate(source.get_one(F::BITS)));
            }
            _ => return None,
        }
        Some(&self.values[..len])
    }

    fn coded(&mut self, tile: &Tile, scale: u16, source: &mut Source<'_>) -> Option<()> {
        let depth = (source.get_one(1) == 1).then(|| source.get_one(13) as usize);
        let (has_keys, origin_bits) = (source.get_one(1) == 1, source.get_one(7) as u32);
        let is_scale_valid = if has_keys {
            u32::from(scale) < F::BITS
        } else {
            F::Real::from_scale(scale).is_normal()
        };
        (depth == tile.is_short.then_some(tile.depth)
            && is_scale_valid
            && origin_bits <= F::Code::BITS)
            .then_some(())?;
        let folded = source.get_one(origin_bits);
        let origin = F::Code::of(folded >> 1 ^ (folded & 1).wrapping_neg());
        let raw_bits = source.get_one(if F::BITS == 64 { 6 } else { 0 }) as u32;
        (raw_bits <= MAX_RAW_BITS).then_some(())?;
        self.read_cells(tile, source)?;
        let (kind_bits, mut fills) = (source.get_one(2), Vec::new());
        if kind_bits > 0 {
            let axes = from_fn(|_| source.get_one(1) == 1);
            fills.extend(
                (0..source.get_one(3)).map(|_| F::Stored::truncate(source.get_one(F::BITS))),
            );
            read_runs::read(self.isa, source, &mut self.numbers, tile.len(), KIND_ORDER)?;
            self.isa.run(
                #[inline(always)]
                || add_differences(&mut self.numbers, tile.extents, axes),
            );
        }

        source.bit_offset = source.bit_offset.next_multiple_of(32);
        let (step, sign) = (F::Real::from_scale(scale), F::Code::of(1 << (F::BITS - 1)));
        if has_keys {
            self.convert(tile, source, origin, raw_bits, |code| {
                let negative = code >> (F::Code::BITS - 1);
                ((code ^ negative) << scale.into() & !sign | negative & sign).pattern()
            });
        } else {
            self.convert(tile, source, origin, raw_bits, |code| {
                F::nearest(F::Real::from_code(code.into()) * step)
            });
        }
        source.bit_offset = source.bit_offset.next_multiple_of(32);
        if kind_bits > 0 {
            for (value, kind) in self.values.iter_mut().zip(&self.numbers[..tile.len()]) {
                if let Some(fill) = ((kind & ((1 << kind_bits) - 1)) as usize).checked_sub(1) {
                    *value = fills
                        .get(fill)
                        .copied()
                        .unwrap_or_else(|| F::Stored::truncate(source.get_one(F::BITS)));
                }
            }
        }
        (source.bit_offset.div_ceil(32) * 4 == source.bytes.len() as u64).then_some(())
    }

    /// Reads the predictor and the residuals, and rebuilds the cells.
    fn read_cells(&mut self, tile: &Tile, source: &mut Source<'_>) -> Option<()> {
        let (is_interpolated, axes) = (source.get_one(1) == 1, from_fn(|_| source.get_one(1) == 1));
        let how = is_interpolated.then(|| {
            let is_tapered = source.get_one(1) == 1;
            Interpolation {
                is_cubic: axes,
                is_tapered,
                roughness: from_fn(|_| source.get_one(4) as u32),
            }
        });
        read_runs::read(self.isa, source, &mut self.numbers, tile.len(), SIGNED_ORDER)?;
        match how {
            Some(how) => {
                self.interpolator.decode(tile.extents, how, &mut self.numbers, &mut self.cells)
            }
            None => self.isa.run(
                #[inline(always)]
                || {
                    self.cells
                        .iter_mut()
                        .zip(&self.numbers[..tile.len()])
                        .for_each(|(cell, &number)| *cell = unfold(number));
                    add_differences(&mut self.cells, tile.extents, axes);
                },
            ),
        }
        Some(())
    }

    /// Turns the cells, with any raw bits, into codes, and those into values.
    #[inline(always)]
    fn convert(
        &mut self,
        tile: &Tile,
        source: &mut Source<'_>,
        origin: F::Code,
        raw_bits: u32,
        pattern: impl Fn(F::Code) -> u64,
    ) {
        let pairs = self.values.iter_mut().zip(&self.cells[..tile.len()]);
        let code = move |cell: i32| F::Code::of(i64::from(cell).cast_unsigned());
        source.with_isa(
            self.isa,
            #[inline(always)]
            move |source| {
                if F::BITS < 64 || raw_bits == 0 {
                    for (value, &cell) in pairs {
                        *value = F::Stored::truncate(pattern(origin.plus(code(cell))));
                    }
                    return;
                }
                for (value, &cell) in pairs {
                    let raw = F::Code::of(source.get_short::<false>(raw_bits));
                    *value =
                        F::Stored::truncate(pattern(origin.plus(code(cell) << raw_bits | raw)));
                }
            },
        );
    }
}
