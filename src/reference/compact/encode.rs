//! Encoding one compact tile.

use super::kinds::{self, Kind};
use super::predict::{cut, fold, interpolate, take_differences};
use super::quantize::{Quantized, quantize, without_specials};
use super::sequence::{self, Content};
use super::{Bits, pad, put};
use crate::layout::bits::low_mask;
use crate::layout::compact::Codec;
use crate::layout::compact::choice::{self, coarsened};
use crate::layout::compact::map::Map;
use crate::layout::compact::sampler::{STRETCH_LEN, TileCells};
use crate::layout::compact::tile::{
    Axes, CODED, CONSTANT, FRACTION_BITS, MAX_FILLS, MAX_FILLS_BESIDE_CELLS, PLAIN, Predictor,
    RUN_LEN, bit_length,
};
use crate::layout::compact::tiling::Tile;

/// Encodes a tile's values, given as bit patterns.
pub(super) fn tile(codec: Codec, tile: &Tile, patterns: &[u64]) -> Bits {
    let with_lead = |kind: u32, mut body: Bits| {
        pad(&mut body);
        let mut bits = Bits::new();
        put(&mut bits, body.len() as u64 / 32, 14);
        put(&mut bits, kind.into(), 2);
        put(&mut bits, codec.check(tile.depth).into(), 16);
        bits.extend(body);
        bits
    };
    let uncoded = |kind: u32, patterns: &[u64]| {
        let mut body = Bits::new();
        patterns.iter().for_each(|&pattern| put(&mut body, pattern, codec.values.element.bits()));
        with_lead(kind, body)
    };
    if patterns.iter().all(|&pattern| pattern == patterns[0]) {
        return uncoded(CONSTANT, &patterns[..usize::from(patterns[0] != 0)]);
    }
    let (coded, plain) =
        (coded(codec, tile, patterns).map(|body| with_lead(CODED, body)), uncoded(PLAIN, patterns));
    coded.filter(|coded| coded.len() < plain.len()).unwrap_or(plain)
}

/// The first `most` distinct patterns.
fn first_distinct(patterns: impl Iterator<Item = u64>, most: usize) -> Vec<u64> {
    let mut found = Vec::new();
    for pattern in patterns {
        if found.len() < most && !found.contains(&pattern) {
            found.push(pattern);
        }
    }
    found
}

/// Returns a coded body, unless no value has a code and there are too many to list.
fn coded(codec: Codec, tile: &Tile, patterns: &[u64]) -> Option<Bits> {
    let (mut bits, element_bits) = (Bits::new(), codec.values.element.bits());
    let values = without_specials(codec, patterns);
    let quantized = quantize(codec, tile, &values);
    let palette = first_distinct(patterns.iter().copied(), MAX_FILLS + 1);
    if palette.len() <= MAX_FILLS
        && quantized.as_ref().is_none_or(|own| own.seems_to_have_few_values)
    {
        let kinds = Vec::from_iter(patterns.iter().copied().map(Kind::Fill));
        kinds::write(&mut bits, &kinds, &palette, false, tile.extents, element_bits);
        return Some(bits);
    }

    let quantized = quantized?;
    let specials = patterns.iter().zip(&values).filter(|(_, value)| value.is_none());
    let fills = first_distinct(specials.map(|(&pattern, _)| pattern), MAX_FILLS_BESIDE_CELLS);
    let kinds =
        Vec::from_iter(patterns.iter().zip(&quantized.cells).map(|(&pattern, cell)| match cell {
            Some(_) => Kind::Coded,
            None if fills.contains(&pattern) => Kind::Fill(pattern),
            None => Kind::Literal,
        }));
    kinds::write(&mut bits, &kinds, &fills, true, tile.extents, element_bits);
    put_cells(&mut bits, codec, tile, &quantized);
    quantized.cells.iter().flatten().for_each(|(_, raw)| put(&mut bits, raw.bits, raw.width));
    pad(&mut bits);
    let literals = patterns.iter().zip(kinds).filter(|&(_, kind)| kind == Kind::Literal);
    literals.for_each(|(&pattern, _)| put(&mut bits, pattern, element_bits));
    Some(bits)
}

fn choose_predictor(
    codec: Codec,
    tile: &Tile,
    cells: &[Option<i32>],
    quantized: &Quantized,
) -> (Predictor, i32) {
    if matches!(quantized.meaning.map, Map::Exponents { .. }) {
        return (Predictor::None, 0);
    }
    let mark = |run: &[Option<i32>]| {
        run.iter().rfold(0, |word, cell| 2 * word + u32::from(cell.is_some()))
    };
    let coded = Vec::from_iter(cells.chunks(RUN_LEN).map(mark).chain([0]));
    let padded = Vec::from_iter(cells.iter().map(|cell| cell.unwrap_or(0)).chain([0; STRETCH_LEN]));
    let coded_count = cells.iter().flatten().count();
    let cells =
        TileCells { cells: &padded, extents: tile.extents, coded: Some(&coded), coded_count };
    choice::choose(codec, cells, &quantized.range)
}

/// Writes the map, the origin, the predictor and the sequence.
fn put_cells(bits: &mut Bits, codec: Codec, tile: &Tile, quantized: &Quantized) {
    let Quantized { mut meaning, range, mut origin, .. } = *quantized;
    let mut cells = Vec::from_iter(quantized.cells.iter().map(|cell| cell.map(|(cell, _)| cell)));
    let (predictor, seed) = choose_predictor(codec, tile, &cells, quantized);
    if let (Map::Product(step), true) = (&mut meaning.map, range.is_fine)
        && !matches!(predictor, Predictor::Interpolation(_))
    {
        *step += u64::from(FRACTION_BITS) << if codec.code_bits() == 64 { 52 } else { 23 };
        origin >>= FRACTION_BITS;
        cells.iter_mut().flatten().for_each(|cell| *cell = coarsened(*cell));
    }
    meaning.write(bits);
    let spare = 64 - codec.code_bits();
    let origin = origin.wrapping_add(seed.into()) << spare >> spare;
    let folded = (origin << 1 ^ origin >> 63).cast_unsigned();
    put(bits, bit_length(folded).into(), 7);
    put(bits, folded, bit_length(folded));
    put(bits, predictor.field().0.into(), predictor.field().1);

    let (mut residuals, mut number_bits) = (vec![0], codec.cell_bits());
    if let Predictor::Interpolation(how) = predictor {
        number_bits = codec.interpolated_bits();
        interpolate(tile.extents, how, seed, codec.cell_bits(), |at, prediction, shift| {
            // A hole follows its prediction, as long as that stays in the range.
            let stand_in =
                prediction.clamp(range.lowest.cast_signed(), range.highest.cast_signed());
            residuals
                .push((cells[at].unwrap_or(stand_in) - prediction + (1 << shift >> 1)) >> shift);
            residuals[residuals.len() - 1]
        });
    } else {
        cells.iter_mut().flatten().for_each(|cell| *cell = cell.wrapping_sub(seed));
        let axes = if let Predictor::Differences(axes) = predictor { axes } else { Axes(0) };
        take_differences(&mut cells, tile.extents, axes);
        residuals = cells.into_iter().flatten().collect();
    }
    let number = |residual: i32| match predictor {
        Predictor::None => residual.cast_unsigned() & low_mask(number_bits) as u32,
        _ => fold(cut(residual, number_bits)),
    };
    sequence::write(
        bits,
        &Vec::from_iter(residuals.into_iter().map(number)),
        Content::Numbers(number_bits),
    );
}
