//! Splitting each coded value into its cell and its raw bits.

use std::ops::RangeInclusive;

use super::mask::Mask;
use super::meaning::Meaning;
use super::multiples::{Multiples, with_float_of};
use super::raw;
use super::specials::Coded;
use super::values::{Widened, signs};
use crate::cpu::shared::bits::sink::Sink;
use crate::cpu::shared::simd::code::Code;
use crate::cpu::shared::simd::isa::Isa;
use crate::layout::adaptive::float::{Float, with_float};
use crate::layout::adaptive::real::Real;
use crate::layout::bits::low_mask;
use crate::layout::compact::Codec;
use crate::layout::compact::element::Element;
use crate::layout::compact::lossless::multiplier;
use crate::layout::compact::map::{Map, RANKED_EXPONENTS};

/// A table of sixteen entries of four bits. It is kept in halves, since lanes may have only 32 bits.
#[derive(Clone, Copy)]
pub(super) struct Nibbles([u32; 2]);

impl Nibbles {
    pub(super) fn new(table: u64) -> Self {
        Self([table as u32, (table >> 32) as u32])
    }

    /// The table that undoes `table`, whose entries are all different.
    fn inverse(table: u64) -> Self {
        Self::new((0..RANKED_EXPONENTS as u64).map(|at| at << (4 * (table >> (4 * at) & 15))).sum())
    }

    /// Returns entry `at`, or `at` itself if that is past the table.
    #[inline(always)]
    pub(super) fn get(self, at: u32) -> u32 {
        let half = if at < 8 { self.0[0] } else { self.0[1] };
        if at < RANKED_EXPONENTS as u32 { half >> (at % 8 * 4) & 15 } else { at }
    }
}

/// The whole number that a product or a quotient gives an element.
fn whole_of(element: Element, map: Map, pattern: u64) -> i64 {
    with_float!(element.kind, F => (F::number(pattern) * multiplier::<<F as Float>::Real>(map)).to_code())
}

/// The bits of a key with a floor that are raw, besides the tile's `raw_bits`. `kept` bits of a mantissa
/// are in a code.
#[inline(always)]
fn extra_bits<C: Code>(widened: Widened<C>, value: C, floor: u32, kept: u32) -> u32 {
    let exponent = widened.exponent(value).pattern() as u32;
    let extra = (floor + 1).saturating_sub(exponent);
    if (exponent == 0) | (extra > kept) { widened.element.exponent_bits() + kept } else { extra }
}

/// Calls `keep(place, code)` for each value, if the map is of keys or of exponents.
#[inline(always)]
fn split<C: Code>(
    widened: Widened<C>,
    meaning: Meaning,
    values: &[C],
    mut keep: impl FnMut(usize, C),
) {
    let (Map::Keys { tail, .. } | Map::Exponents { tail, .. }) = meaning.map else { return };
    let dropped = tail.len + meaning.raw_bits;
    let kept = widened.element.mantissa_bits - dropped;
    let (mantissa, one) = (C::of(low_mask(kept)), C::of(1));
    match meaning.map {
        Map::Keys { floor: floor @ 1.., .. } => {
            for (at, &value) in values.iter().enumerate() {
                let head = (value & widened.magnitude) >> dropped;
                let size = match extra_bits(widened, value, floor, kept) {
                    0 => head.minus(C::of(floor.into()) << kept),
                    extra => (head & mantissa | one << kept) >> extra,
                };
                keep(at, size ^ signs(value));
            }
        }
        Map::Exponents { is_signed, ceiling, table, .. } => {
            let ranks = Nibbles::inverse(table);
            for (at, &value) in values.iter().enumerate() {
                let exponent = widened.exponent(value).pattern() as u32;
                let rank = ranks.get(if exponent == 0 { 0 } else { ceiling - exponent });
                let top = C::of(rank.into()) << u32::from(is_signed) | signs(value) & one;
                keep(at, top << kept | value >> dropped & mantissa);
            }
        }
        _ => {
            for (at, &value) in values.iter().enumerate() {
                keep(at, widened.key(value) >> dropped);
            }
        }
    }
}

/// The lowest code and the highest. Those of exponents are not in order, so they are taken to fill a cell.
pub(super) fn end_codes<C: Code>(
    widened: Widened<C>,
    map: Map,
    raw_bits: u32,
    keys: &RangeInclusive<i64>,
) -> [i64; 2] {
    let patterns = [*keys.start(), *keys.end()].map(|key| widened.element.pattern(key));
    match map {
        Map::Exponents { .. } => [0, u32::MAX.into()],
        Map::Keys { .. } => {
            let (mut ends, values) = ([0; 2], patterns.map(|pattern| widened.value(pattern)));
            let meaning = Meaning { map, raw_bits, origin: 0 };
            split(widened, meaning, &values, |at, code| ends[at] = code.into());
            ends
        }
        _ => patterns.map(|pattern| whole_of(widened.element, map, pattern) >> raw_bits),
    }
}

/// Fills `cells`, and returns the places of the misses, if there are any. `ends` are the lowest code and the
/// highest, with their raw bits. `spare` is working memory.
#[inline(always)]
pub(super) fn quantize<C: Code>(
    codec: Codec,
    meaning: Meaning,
    ends: [i64; 2],
    is_fine: bool,
    coded: &Coded<'_, C>,
    cells: &mut [i32],
    spare: &mut [i32],
) -> Option<Mask> {
    let len = coded.values.len();
    let (cells, misses) = (&mut cells[..len], &mut spare[..len]);
    if matches!(meaning.map, Map::Keys { .. } | Map::Exponents { .. }) {
        split(
            Widened::new(codec.element()),
            meaning,
            coded.values,
            #[inline(always)]
            |at, code| cells[at] = (code.pattern() as i32).wrapping_sub(meaning.origin as i32),
        );
        return None;
    }
    let has_misses = with_float_of!(codec.values.element, C, F, D => {
        let (rules, values) = ((codec, meaning, is_fine), bytemuck::cast_slice(coded.values));
        Multiples::<F, D>::new(meaning.map, ends).quantize(rules, values, [cells, misses])
    });
    if !has_misses {
        return None;
    }
    let mut misses = Mask::of(misses, |miss| miss != 0);
    misses.combine(&coded.mask, |miss, coded| miss & coded);
    Some(misses)
}

/// Writes the raw bits of the values at the places `coded`.
#[inline(always)]
pub(super) fn put_raw<C: Code>(
    isa: Isa,
    sink: &mut Sink<'_>,
    widened: Widened<C>,
    Meaning { map, raw_bits, .. }: Meaning,
    values: &[C],
    coded: &Mask,
) {
    match map {
        Map::Keys { tail, floor: floor @ 1.. } => {
            let kept = widened.element.mantissa_bits - tail.len - raw_bits;
            raw::put(
                isa,
                sink,
                values,
                coded,
                #[inline(always)]
                |value| (value >> tail.len, raw_bits + extra_bits(widened, value, floor, kept)),
            );
        }
        _ if C::BITS < 64 || raw_bits == 0 => {}
        Map::Keys { tail, .. } | Map::Exponents { tail, .. } => {
            raw::put(isa, sink, values, coded, |value| (value >> tail.len, raw_bits));
        }
        _ => raw::put(isa, sink, values, coded, |value| {
            (C::of(whole_of(widened.element, map, value.pattern()).cast_unsigned()), raw_bits)
        }),
    }
}
