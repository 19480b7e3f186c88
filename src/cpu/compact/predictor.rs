//! Turning a tile's cells into a sequence and back, which is the same work for every element type.

use std::array::from_fn;
use std::mem::swap;

use super::differences::Differences;
use super::interpolation::{HOLE, Interpolator};
use super::mask::Mask;
use super::meaning::Meaning;
use super::plan::Plan;
use super::write_runs::Writer;
use super::{ROOM, read_runs};
use crate::cpu::shared::bits::sink::Sink;
use crate::cpu::shared::bits::source::Source;
use crate::cpu::shared::simd::isa::Isa;
use crate::layout::bits::low_mask;
use crate::layout::compact::Codec;
use crate::layout::compact::choice::{self, coarsened};
use crate::layout::compact::map::Map;
use crate::layout::compact::sampler::TileCells;
use crate::layout::compact::tile::{Axes, FRACTION_BITS, Interpolation, Predictor};

pub(super) struct Prediction {
    isa: Isa,
    codec: Codec,
    pub cells: Vec<i32>,
    /// Working memory, which a caller may also use between calls.
    pub spare: Vec<i32>,
    interpolator: Interpolator,
}

impl Prediction {
    pub(super) fn new(isa: Isa, codec: Codec) -> Self {
        let interpolator = Interpolator::new(isa);
        Self { isa, codec, cells: vec![0; ROOM], spare: vec![0; ROOM], interpolator }
    }

    #[inline(always)]
    fn differences<'a>(&'a mut self, extents: [usize; 3], coded: &'a Mask) -> Differences<'a> {
        let Self { cells, spare, .. } = self;
        Differences { cells, spare, extents, coded, count: coded.count() }
    }

    /// Returns the predictor, and the cell that the stream's origin stands for.
    fn choose(&self, extents: [usize; 3], coded: &Mask, plan: &Plan) -> (Predictor, i32) {
        if matches!(plan.meaning.map, Map::Exponents { .. }) {
            return (Predictor::None, 0);
        }
        self.isa.run(
            #[inline(always)]
            || {
                let coded_count = coded.count();
                let coded = (coded_count < coded.len).then_some(&coded.words[..]);
                let cells = TileCells { cells: &self.cells, extents, coded, coded_count };
                choice::choose(self.codec, cells, &plan.range)
            },
        )
    }

    /// Writes the map, the origin, the predictor and the sequence, for the cells at the places `coded`.
    pub(super) fn write(
        &mut self,
        sink: &mut Sink<'_>,
        writer: &mut Writer,
        extents: [usize; 3],
        coded: &Mask,
        plan: &Plan,
    ) {
        let (predictor, seed) = self.choose(extents, coded, plan);
        let coarsens = plan.range.is_fine && !matches!(predictor, Predictor::Interpolation(_));
        stored_meaning(self.codec, plan.meaning, coarsens, seed).write(sink, self.codec);
        sink.put_one(predictor.field().0.into(), predictor.field().1);
        if let Predictor::Interpolation(how) = predictor {
            let bits = self.codec.interpolated_bits();
            self.isa.run(
                #[inline(always)]
                || coded.replace_others(&mut self.cells, HOLE),
            );
            self.interpolator.plan(extents, how);
            self.interpolator.encode(&mut self.cells, (seed, plan.range), &mut self.spare, bits);
            return writer.write_numbers(sink, &mut self.spare, coded.len, bits);
        }
        let bits = self.codec.cell_bits();
        let count = self.isa.run(
            #[inline(always)]
            || {
                let kept = if predictor == Predictor::None { low_mask(bits) as i32 } else { -1 };
                for cell in &mut self.cells[..coded.len] {
                    *cell =
                        if coarsens { coarsened(*cell) } else { *cell }.wrapping_sub(seed) & kept;
                }
                let mut differences = self.differences(extents, coded);
                match predictor {
                    Predictor::Differences(axes) => differences.take(axes, bits),
                    _ => differences.pack(),
                }
                differences.count
            },
        );
        writer.write_numbers(sink, &mut self.cells, count, bits);
    }

    /// Reads the predictor and the sequence, and rebuilds the cells. Returns `None` if they are damaged.
    pub(super) fn read(
        &mut self,
        source: &mut Source<'_>,
        extents: [usize; 3],
        coded: &Mask,
    ) -> Option<()> {
        let (predictor, cell_bits) = (read_predictor(source), self.codec.cell_bits());
        let (count, bits) = match predictor {
            Predictor::Interpolation(_) => (coded.len, self.codec.interpolated_bits()),
            _ => (
                self.isa.run(
                    #[inline(always)]
                    || coded.count(),
                ),
                cell_bits,
            ),
        };
        read_runs::read_numbers(self.isa, source, &mut self.spare, count, bits)?;
        if let Predictor::Interpolation(how) = predictor {
            self.interpolator.plan(extents, how);
            self.interpolator.decode(&mut self.spare, &mut self.cells, cell_bits);
            return Some(());
        }
        swap(&mut self.cells, &mut self.spare);
        self.isa.run(
            #[inline(always)]
            || {
                let mut differences = self.differences(extents, coded);
                match predictor {
                    Predictor::Differences(axes) => differences.add(axes),
                    _ => differences.spread(),
                }
            },
        );
        Some(())
    }
}

/// What the cells stand for once `seed` is taken off them, after they are rounded to whole steps if `coarsens`.
fn stored_meaning(codec: Codec, mut meaning: Meaning, coarsens: bool, seed: i32) -> Meaning {
    match &mut meaning.map {
        Map::Product(step) if coarsens => {
            *step += u64::from(FRACTION_BITS) << if codec.code_bits() == 64 { 52 } else { 23 };
            meaning.origin >>= FRACTION_BITS;
        }
        // The stream's codes for unsigned integers are the integers themselves, and not their keys.
        Map::Keys { tail, .. } => {
            let bias = codec.element().pattern(0) >> (tail.len + meaning.raw_bits);
            meaning.origin = meaning.origin.wrapping_add_unsigned(bias);
        }
        _ => {}
    }
    Meaning { origin: meaning.origin.wrapping_add(seed.into()), ..meaning }
}

fn read_predictor(source: &mut Source<'_>) -> Predictor {
    match source.get_one(2) {
        0 => Predictor::None,
        1 => Predictor::Differences(Axes(source.get_one(3) as u32)),
        number => Predictor::Interpolation(Interpolation {
            cubic: Axes(source.get_one(3) as u32),
            is_fine: number == 3,
            is_tapered: source.get_one(1) == 1,
            roughness: from_fn(|_| source.get_one(4) as u32),
        }),
    }
}
