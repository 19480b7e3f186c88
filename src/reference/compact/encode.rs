//! Encoding one compact tile.

use std::array::from_fn;
use std::collections::BTreeSet;

use super::decode::Meaning;
use super::predict::{fold, interpolate, take_differences};
use super::{Bits, put, sequence};
use crate::layout::adaptive::float::{Float, with_float};
use crate::layout::adaptive::outliers::Ends;
use crate::layout::adaptive::real::Real;
use crate::layout::compact::Codec;
use crate::layout::compact::choice::{self, STRETCH_LEN, coarsened};
use crate::layout::compact::plan::{Cells, Grid, SAMPLES, coded_keys};
use crate::layout::compact::tile::{
    CODED, CONSTANT, FRACTION_BITS, KIND_ORDER, MAX_FILLS, Map, PLAIN, Predictor, SIGNED_ORDER,
    TILE_VALUES, key_of, pattern_of,
};
use crate::layout::compact::tiling::Tile;
use crate::reference::floats::value_of;

/// Encodes a tile's values, given as bit patterns.
pub(super) fn tile(codec: Codec, tile: &Tile, patterns: &[u64]) -> Bits {
    let element_bits = codec.values.element.bits();
    let uncoded = |kind: u32, patterns: &[u64]| {
        let mut body = Bits::new();
        patterns.iter().for_each(|&pattern| put(&mut body, pattern, element_bits));
        with_lead(kind, tile.depth as u16, body)
    };
    if patterns.iter().all(|&pattern| pattern == patterns[0]) {
        return uncoded(CONSTANT, &patterns[..usize::from(patterns[0] != 0)]);
    }
    let (coded, plain) = (
        with_float!(codec.values.element, F => coded::<F, _>(codec, tile, patterns)),
        uncoded(PLAIN, patterns),
    );
    coded.filter(|coded| coded.len() < plain.len()).unwrap_or(plain)
}

fn with_lead(kind: u32, detail: u16, mut body: Bits) -> Bits {
    pad(&mut body);
    let mut bits = Bits::new();
    put(&mut bits, body.len() as u64 / 32, 14);
    put(&mut bits, kind.into(), 2);
    put(&mut bits, detail.into(), 16);
    bits.extend(body);
    bits
}

fn pad(bits: &mut Bits) {
    bits.resize(bits.len().next_multiple_of(32), false);
}

/// Returns the tile with a coded body, unless that is too long for a GPU to build in shared memory.
fn coded<F: Float<Real = R>, R: Real>(codec: Codec, tile: &Tile, patterns: &[u64]) -> Option<Bits> {
    let (values, element_bits) = (codec.values, codec.values.element.bits());
    let key = |pattern: u64| key_of(pattern, element_bits);
    let is_ordinary = |pattern: u64| {
        value_of(values.element, pattern).is_finite() && Some(pattern) != values.fill
    };
    let rising = BTreeSet::from_iter(
        patterns.iter().copied().filter(|&pattern| is_ordinary(pattern)).map(key),
    );
    let rising = Vec::from_iter(rising);
    let keys = rising.len().checked_sub(1).and_then(|last| {
        let lowest = from_fn(|rank| rising[rank.min(last)]);
        coded_keys::<F>(
            values,
            &Ends { lowest, highest: from_fn(|rank| rising[last - rank.min(last)]) },
        )
    });
    let is_special = |pattern: u64| {
        !is_ordinary(pattern) || !keys.as_ref().is_some_and(|keys| keys.contains(&key(pattern)))
    };

    // The declared fill may lie among the keys, but is no sample.
    let sample = |sample: usize| {
        let pattern = patterns[sample * patterns.len() / SAMPLES];
        if is_special(pattern) { i64::MIN } else { key(pattern) }
    };
    let grid = keys
        .as_ref()
        .map_or(Grid::Keys, |keys| Grid::choose::<F, R>(values, keys, from_fn(sample)));
    let code = |pattern: u64| match grid {
        Grid::Keys => key(pattern),
        _ => {
            (F::number(pattern) * (R::from_f64(1.0) / R::from_scale(grid.scale::<R>(0)))).to_code()
        }
    };
    let codes = Vec::from_iter(patterns.iter().map(|&pattern| {
        (!is_special(pattern) && keeps_promises::<R>(codec, grid, pattern, code(pattern)))
            .then(|| code(pattern))
    }));

    let sizes = patterns.iter().filter(|&&pattern| !is_special(pattern) && grid.may_share_zeros());
    let sizes = sizes
        .map(|&pattern| code(pattern))
        .map(|code| if grid == Grid::Keys && code < 0 { !code } else { code });
    let shift = sizes.filter(|&size| size != 0).map(i64::trailing_zeros).min().unwrap_or(0);
    let ends = keys.as_ref().map_or([0; 2], |keys| {
        [keys.start(), keys.end()].map(|&key| code(pattern_of(key, element_bits)))
    });
    let range = Cells::new(values, grid, ends, shift);

    // A value with no code takes that of the value before it, or else the first that there is.
    let offset = |code: i64| (code >> shift).abs_diff(range.origin);
    let mut last = codes.iter().flatten().next().map_or(0, |&code| offset(code));
    let mut cells = Vec::from_iter(codes.iter().map(|code| {
        last = code.map_or(last, offset);
        (last >> range.raw_bits) as i32
    }));
    let (predictor, seed) =
        choice::choose(&[&cells, &[0; STRETCH_LEN][..]].concat(), tile.extents, grid, &range);
    let coarsens = grid.is_fine() && matches!(predictor, Predictor::Differences(_));
    let coarseness = if coarsens { FRACTION_BITS } else { 0 };
    for cell in &mut cells {
        *cell = if coarsens { coarsened(*cell) } else { *cell }.wrapping_sub(seed);
    }
    let origin = (range.origin >> coarseness).wrapping_add(i64::from(seed) << range.raw_bits);

    let mut bits = Bits::new();
    bits.push(tile.is_short);
    put(&mut bits, tile.depth as u64, if tile.is_short { 13 } else { 0 });
    bits.push(grid.map() == Map::Keys);
    let folded = if values.code_bits() == 32 {
        fold(origin as i32).into()
    } else {
        (origin << 1 ^ origin >> 63).cast_unsigned()
    };
    let origin_bits = u64::BITS - u64::leading_zeros(folded);
    put(&mut bits, origin_bits.into(), 7);
    put(&mut bits, folded, origin_bits);
    put(&mut bits, range.raw_bits.into(), if element_bits == 64 { 6 } else { 0 });
    put_residuals(&mut bits, tile, predictor, cells);
    let literals = put_exact(&mut bits, codec, tile, patterns, &codes, &is_special);
    pad(&mut bits);
    if bits.len() >= 32 * TILE_VALUES {
        return None;
    }

    for code in &codes {
        put(&mut bits, code.map_or(0, offset), range.raw_bits);
    }
    pad(&mut bits);
    literals.into_iter().for_each(|pattern| put(&mut bits, pattern, element_bits));
    (bits.len() < patterns.len() * element_bits as usize)
        .then(|| with_lead(CODED, grid.scale::<R>(shift + coarseness), bits))
}

/// Whether every value that `code` may come back as is within the bound, and is not the declared fill.
fn keeps_promises<R: Real>(codec: Codec, grid: Grid, pattern: u64, code: i64) -> bool {
    if grid == Grid::Keys {
        return true;
    }
    let (values, half_step) = (codec.values, 1 << (FRACTION_BITS - 1));
    let number = |pattern: u64| R::from_f64(value_of(values.element, pattern));
    let meaning = Meaning { element: values.element, map: Map::Steps, scale: grid.scale::<R>(0) };
    let ends = if grid.is_fine() { [code - half_step + 1, code + half_step] } else { [code; 2] };
    let ([lowest, highest], value) =
        (ends.map(|code| number(meaning.pattern(code))), number(pattern));
    // With a fine code these differences can be rounded, so one that equals the bound is not trusted.
    let limit = R::from_f64(values.limit);
    let is_within = |error: R| error < limit || (error == limit && !grid.is_fine());
    let may_be_fill = values.fill.map(number).is_some_and(|fill| lowest <= fill && fill <= highest);
    is_within(highest - value) && is_within(value - lowest) && !may_be_fill
}

fn put_residuals(bits: &mut Bits, tile: &Tile, predictor: Predictor, mut cells: Vec<i32>) {
    let mut residuals = Vec::new();
    match predictor {
        Predictor::Differences(axes) => {
            bits.extend([false].into_iter().chain(axes));
            take_differences(&mut cells, tile.extents, axes);
            residuals = cells;
        }
        Predictor::Interpolation(how) => {
            bits.extend([true].into_iter().chain(how.is_cubic).chain([how.is_tapered]));
            how.roughness.into_iter().for_each(|roughness| put(bits, roughness.into(), 4));
            interpolate(tile.extents, how, |at, prediction, shift| {
                residuals.push((cells[at] - prediction + (1 << (shift - 1))) >> shift);
                residuals[residuals.len() - 1]
            });
        }
    }
    sequence::write(bits, &Vec::from_iter(residuals.into_iter().map(fold)), SIGNED_ORDER);
}

/// Writes the fills and the kinds, and returns the literals.
fn put_exact(
    bits: &mut Bits,
    codec: Codec,
    tile: &Tile,
    patterns: &[u64],
    codes: &[Option<i64>],
    is_special: &dyn Fn(u64) -> bool,
) -> Vec<u64> {
    let mut fills = Vec::new();
    for &pattern in patterns {
        if is_special(pattern) && !fills.contains(&pattern) && fills.len() < MAX_FILLS {
            fills.push(pattern);
        }
    }
    let kind = |(pattern, code): (&u64, &Option<i64>)| match code {
        Some(_) => 0,
        None => 1 + fills.iter().position(|fill| fill == pattern).unwrap_or(fills.len()) as i32,
    };
    let kinds = Vec::from_iter(patterns.iter().zip(codes).map(kind));
    let kind_bits = i32::BITS - kinds.iter().fold(0, |most, &kind| kind.max(most)).leading_zeros();
    put(bits, kind_bits.into(), 2);
    if kind_bits == 0 {
        return Vec::new();
    }

    let slowest = tile.extents.iter().position(|&extent| extent > 1);
    let choices =
        [[false, false, true], from_fn(|axis| axis == 2 || Some(axis) == slowest)].map(|axes| {
            let mut changes = kinds.clone();
            take_differences(&mut changes, tile.extents, axes);
            (
                axes,
                Vec::from_iter(
                    changes.into_iter().map(|change| change.rem_euclid(1 << kind_bits) as u32),
                ),
            )
        });
    let [first, second] = choices
        .each_ref()
        .map(|(_, changes)| changes.iter().filter(|&&change| change != 0).count());
    let (axes, changes) = &choices[usize::from(second < first)];
    bits.extend(axes);
    put(bits, fills.len() as u64, 3);
    fills.iter().for_each(|&fill| put(bits, fill, codec.values.element.bits()));
    sequence::write(bits, changes, KIND_ORDER);
    let literals = patterns.iter().zip(&kinds).filter(|&(_, &kind)| kind as usize > fills.len());
    literals.map(|(&pattern, _)| pattern).collect()
}
