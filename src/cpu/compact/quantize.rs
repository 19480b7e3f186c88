//! Choosing a tile's grid, and turning its values into codes.

use std::array::from_fn;
use std::ops::RangeInclusive;

use super::element::TileFloat;
use super::exact::{CODED, MISS, SPECIAL};
use crate::cpu::shared::simd::code::Code;
use crate::layout::adaptive::Codec;
use crate::layout::adaptive::outliers::{Ends, MAX_OUTLIERS};
use crate::layout::adaptive::real::Real;
use crate::layout::compact::plan::{Cells, Grid, SAMPLES, coded_keys};
use crate::layout::compact::tile::{FRACTION_BITS, key_of, pattern_of};

/// What [`quantize`] found.
pub(super) struct Quantized {
    pub grid: Grid,
    pub range: Cells,
    /// Whether some value has no code.
    pub has_marks: bool,
}

/// Fills `codes`, and marks the values that have none.
#[inline(always)]
pub(super) fn quantize<F: TileFloat>(
    codec: Codec,
    values: &[F::Stored],
    codes: &mut [F::Code],
    marks: &mut [i32],
) -> Quantized {
    let (keys, has_specials) = find_specials::<F>(codec, values, codes, marks);
    let Some(keys) = keys else {
        return Quantized {
            grid: Grid::Keys,
            range: Cells::new(codec, Grid::Keys, [0; 2], 0),
            has_marks: true,
        };
    };
    let samples = from_fn(|sample| {
        let at = sample * values.len() / SAMPLES;
        if marks[at] == CODED { codes[at].into() } else { i64::MIN }
    });
    let grid = Grid::choose::<F, F::Real>(codec, &keys, samples);
    let (mut ends, mut has_misses) = ([*keys.start(), *keys.end()], false);
    if grid != Grid::Keys {
        (ends, has_misses) = count_steps::<F>(codec, grid, ends, values, codes, marks);
    }
    let mut sizes = F::Code::default();
    if grid.may_share_zeros() {
        let sign = F::Code::of(if grid == Grid::Keys { u64::MAX } else { 0 });
        for (&code, &mark) in codes.iter().zip(&*marks) {
            sizes = sizes
                | if mark == SPECIAL {
                    F::Code::default()
                } else {
                    code ^ (code >> (F::Code::BITS - 1) & sign)
                };
        }
    }
    let range = Cells::new(codec, grid, ends, sizes.pattern().trailing_zeros() % 64);
    Quantized { grid, range, has_marks: has_specials || has_misses }
}

#[inline(always)]
fn extremes<C: Code>(keys: &[C]) -> [C; 2] {
    let (mut low, mut high) = (keys[0], keys[0]);
    for &key in keys {
        (low, high) = (low.min(key), high.max(key));
    }
    [low, high]
}

/// Marks the special values, and gives each of the others its key. Returns the range of those keys, and
/// whether any value is special.
#[inline(always)]
fn find_specials<F: TileFloat>(
    codec: Codec,
    values: &[F::Stored],
    keys: &mut [F::Code],
    marks: &mut [i32],
) -> (Option<RangeInclusive<i64>>, bool) {
    let fill = F::Code::of(key_of(codec.fill.unwrap_or(F::INFINITY), F::BITS).cast_unsigned());
    let is_ordinary = |value: F::Stored| F::is_finite(value) & (F::key(value) != fill);
    let Some(first) = values.iter().find(|&&value| is_ordinary(value)).map(|&value| F::key(value))
    else {
        marks.fill(SPECIAL);
        return (None, true);
    };
    let mut seen = CODED;
    for ((key, mark), &value) in keys.iter_mut().zip(&mut *marks).zip(values) {
        (*key, *mark) = if is_ordinary(value) { (F::key(value), CODED) } else { (first, SPECIAL) };
        seen |= *mark;
    }
    let [low, high] = extremes(keys);
    let (mut sample, all): ([F::Code; SAMPLES], _) =
        (from_fn(|at| keys[at * keys.len() / SAMPLES]), Some(low.into()..=high.into()));
    sample[..2].copy_from_slice(&[low, high]);
    if coded_keys::<F>(codec, &ends(&sample, low, high)) == all {
        return (all, seen != CODED);
    }
    let coded = coded_keys::<F>(codec, &ends(keys, low, high));
    let [low, high] = coded
        .as_ref()
        .map_or([1, 0], |coded| [*coded.start(), *coded.end()])
        .map(|key| F::Code::of(key.cast_unsigned()));
    for (&key, mark) in keys.iter().zip(marks) {
        *mark |= if (key < low) | (key > high) { SPECIAL } else { CODED };
    }
    let has_specials = seen != CODED || coded != all;
    (coded, has_specials)
}

/// Finds the few lowest and highest distinct `keys`, which run from `lowest` to `highest`.
#[inline(always)]
fn ends<C: Code>(keys: &[C], lowest: C, highest: C) -> Ends {
    let (mut ends, mut low, mut high) =
        (Ends { lowest: [lowest.into(); _], highest: [highest.into(); _] }, lowest, highest);
    for rank in 1..=MAX_OUTLIERS {
        let (mut above, mut below) = (highest, lowest);
        for &key in keys {
            above = above.min(if key > low { key } else { highest });
            below = below.max(if key < high { key } else { lowest });
        }
        (low, high) = (above, below);
        (ends.lowest[rank], ends.highest[rank]) = (low.into(), high.into());
    }
    ends
}

/// Gives each value its count of steps, and marks the misses. Returns the codes of the keys `ends`, and
/// whether there are misses.
#[inline(always)]
fn count_steps<F: TileFloat>(
    codec: Codec,
    grid: Grid,
    ends: [i64; 2],
    values: &[F::Stored],
    codes: &mut [F::Code],
    marks: &mut [i32],
) -> ([i64; 2], bool) {
    let real = F::Real::from_f64;
    let (step, limit) = (F::Real::from_scale(grid.scale::<F::Real>(0)), real(codec.limit));
    let reciprocal = real(1.0) / step;
    let ends = ends.map(|key| (F::number(pattern_of(key, F::BITS)) * reciprocal).to_code());
    let (below, above) = if grid.is_fine() {
        (1 - (1 << (FRACTION_BITS - 1)), 1 << (FRACTION_BITS - 1))
    } else {
        (0, 0)
    };
    // An error is allowed if it is under this. With a fine code it may be rounded, so one that equals the
    // bound is not trusted.
    let ceiling = F::Real::from_pattern(limit.pattern() + u64::from(!grid.is_fine()));
    let fill = codec.fill.map_or(real(f64::NAN), F::number);
    let mark_of = |value: F::Real, lowest: F::Real, highest: F::Real, mark: i32| {
        let (lowest, highest) = (F::rounded(lowest * step), F::rounded(highest * step));
        let keeps = (highest - value < ceiling)
            & (value - lowest < ceiling)
            & !((lowest <= fill) & (fill <= highest));
        if (mark == CODED) & !keeps { MISS } else { mark }
    };

    let (mut seen, half_range) = (CODED, 1u64 << (F::Real::MANTISSA_BITS - 1));
    if ends[0].abs_diff(ends[1]) >= half_range
        || ends.iter().any(|end| end.unsigned_abs() >> (F::Code::BITS - 2) != 0)
    {
        for ((code, mark), &value) in codes.iter_mut().zip(marks).zip(values) {
            let (value, whole) = (F::number(value.into()), F::Real::from_code);
            let own = (value * reciprocal).to_code();
            *code = F::Code::of(own.cast_unsigned());
            *mark = mark_of(
                value,
                whole(own.wrapping_add(below)),
                whole(own.wrapping_add(above)),
                *mark,
            );
            seen |= *mark;
        }
        return (ends, seen & MISS != 0);
    }
    // Few vector units convert floats to integers as the format requires. But floats near the pivot are
    // exactly 1 apart, so adding a small whole number to it leaves that number in the low bits.
    let (pivot, base) = (3.0 * half_range as f64, F::Real::from_code(ends[0]));
    let offset = F::Code::of(ends[0].cast_unsigned().wrapping_sub(real(pivot).pattern()));
    let [minus_pivot, minus_below, minus_above] = [-pivot, -below as f64, -above as f64].map(real);
    for ((code, mark), &value) in codes.iter_mut().zip(marks).zip(values) {
        let value = F::number(value.into());
        let whole = (value * reciprocal).round_ties_even();
        *code = F::Code::of((whole - base - minus_pivot).pattern()).plus(offset);
        *mark = mark_of(value, whole - minus_below, whole - minus_above, *mark);
        seen |= *mark;
    }
    (ends, seen & MISS != 0)
}
