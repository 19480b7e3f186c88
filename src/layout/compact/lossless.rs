//! Choosing the map of a tile whose values are kept exactly. `kernels/library/compact/lossless.cuh` makes
//! the same choices. The constants were tuned on real arrays.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use super::Codec;
use super::element::Element;
use super::map::{Map, RANKED_EXPONENTS, Tail};
use super::specials::SAMPLES;
use super::tile::{RUN_LEN, bit_length};
use crate::layout::adaptive::float::{Float, with_float};
use crate::layout::adaptive::real::Real;
use crate::layout::bits::low_mask;

/// Of the samples, this many must be multiples of a power of ten for it to be used.
const MIN_DECIMAL_SAMPLES: usize = 28;
/// The largest step that is tried is ten to this power.
const MAX_WHOLE_DIGITS: i32 = 4;
/// A value is *tiny* if it is more than this many octaves under the largest. With a floor most of its bits
/// would be raw, so keys get none if this many samples are tiny.
const TINY_OCTAVES: u32 = 8;
const TOO_MANY_TINY: usize = 8;
/// Floats are not predicted if no axis has a higher [`smoothness`] than this.
const ROUGH: i32 = 6;
/// It is far higher for keys that change sign and have no floor, since each change costs a whole element.
const ROUGH_ACROSS_ZERO: i32 = 192;

/// What is known about the values of a tile that get codes.
pub(crate) struct Survey {
    pub keys: RangeInclusive<i64>,
    /// The bits that are not the same in all their patterns.
    pub varying: u64,
    pub samples: [u64; SAMPLES],
    pub count: usize,
}

impl Survey {
    pub(crate) fn tail(&self, element: Element) -> Tail {
        let len = self.varying.trailing_zeros().min(element.mantissa_bits);
        Tail { len, bits: self.samples[0] & low_mask(len) }
    }

    /// The patterns of the lowest value and the highest.
    fn ends(&self, element: Element) -> [u64; 2] {
        [*self.keys.start(), *self.keys.end()].map(|key| element.pattern(key))
    }

    /// Whether to try listing every value as a fill. That pays if there seem to be few, unless they are so
    /// close together that their cells, which are `range` apart at most, predict them as well.
    pub(crate) fn seems_to_have_few_values(&self, range: u32) -> bool {
        let is_new = |&at: &usize| !self.samples[..at].contains(&self.samples[at]);
        let distinct = (0..SAMPLES).filter(is_new).count();
        2 * distinct <= self.count.min(SAMPLES) && (range <= 1 || range as usize > 4 * distinct + 4)
    }
}

/// Whether the value at `place` is counted for a table of exponents.
#[inline(always)]
pub(crate) fn is_tallied(place: usize) -> bool {
    place % RUN_LEN / 4 == place / RUN_LEN % 8
}

/// Chooses the map for a lossless layout.
///
/// `neighbour(sample, axis)` is the next value after a sample along an axis, if there is one and it gets a
/// code. `tally(ceiling)` counts the coded values at [tallied](is_tallied) places by how far their exponent
/// is under `ceiling`. An exponent of zero counts as no distance.
pub(crate) fn choose_map(
    codec: Codec,
    survey: &Survey,
    neighbour: impl Fn(usize, usize) -> Option<u64>,
    tally: impl FnOnce(u32) -> [u32; RANKED_EXPONENTS],
) -> Map {
    let element = codec.element();
    let tail = survey.tail(element);
    if !element.is_float() {
        return Map::Keys { tail, floor: 0 };
    }
    let [low, high] = survey.ends(element).map(|pattern| element.exponent(pattern));
    let top = low.max(high);
    if let Some(map) = with_float!(element.kind, F => multiples::<F, _>(element, survey, top)) {
        return map;
    }
    // Keys are far apart near zero, which spoils a prediction. Fixed point cures that, but is slower, and
    // loses its gain if many values are tiny or subnormal.
    let changes_sign = (*survey.keys.start() < 0) != (*survey.keys.end() < 0);
    let reach = (element.mantissa_bits - tail.len).min(TINY_OCTAVES);
    let is_tiny = |pattern: &&u64| element.exponent(**pattern) + reach < top;
    let has_floor = element.bits >= 32
        && top > element.mantissa_bits
        && (changes_sign || low.abs_diff(high) >= 2)
        && survey.samples.iter().filter(is_tiny).count() < TOO_MANY_TINY;
    let rough = if changes_sign && !has_floor { ROUGH_ACROSS_ZERO } else { ROUGH };
    if (0..3)
        .all(|axis| smoothness(element, &survey.samples, |sample| neighbour(sample, axis)) <= rough)
    {
        let counts = tally(top + 1);
        let mut order: [usize; RANKED_EXPONENTS] =
            std::array::from_fn(|at| (at + 1) % RANKED_EXPONENTS);
        order.sort_by_key(|&distance| Reverse(counts[distance]));
        let table = order.into_iter().rfold(0, |table, distance| table << 4 | distance as u64);
        return Map::Exponents {
            tail,
            is_signed: *survey.keys.start() < 0,
            ceiling: top + 1,
            table,
        };
    }
    Map::Keys { tail, floor: if has_floor { top - 1 } else { 0 } }
}

/// Scores how much of their mantissas the samples share with their neighbours. Around zero, prediction
/// neither gains nor loses.
fn smoothness(element: Element, samples: &[u64], neighbour: impl Fn(usize) -> Option<u64>) -> i32 {
    let score = |(sample, &own): (usize, &u64)| {
        let distance = element.key(own).abs_diff(element.key(neighbour(sample)?));
        let shared = element.mantissa_bits.cast_signed() - bit_length(distance).cast_signed();
        Some(3 * shared.clamp(-1, 4) - 1)
    };
    samples.iter().enumerate().filter_map(score).sum()
}

/// The code that a [`Map::Product`] or a [`Map::Quotient`] gives a value is its product with this, rounded.
pub(crate) fn multiplier<R: Real>(map: Map) -> R {
    match map {
        Map::Product(factor) => R::from_f64(1.0) / R::from_pattern(factor),
        Map::Quotient(divisor) => R::from_pattern(divisor),
        _ => R::from_f64(1.0),
    }
}

/// Looks for a power of ten or of two of which nearly all the samples are multiples. `top` is the highest
/// exponent.
fn multiples<F: Float<Real = R>, R: Real>(
    element: Element,
    survey: &Survey,
    top: u32,
) -> Option<Map> {
    let Element { bits, mantissa_bits, .. } = element;
    let is_zero = |pattern: u64| pattern & !element.sign_bit() == 0;
    // Each is the place of a sample's lowest one, counted as its exponent is.
    let lowest_ones = survey.samples.map(|pattern| {
        let zeros = pattern.trailing_zeros().min(mantissa_bits);
        if is_zero(pattern) { u32::MAX / 2 } else { element.exponent(pattern).max(1) + zeros }
    });
    // One or two that lie far under the others are exceptions.
    let has_company =
        |&own: &u32| lowest_ones.iter().filter(|&&other| other <= own + 3).count() >= 3;
    let place =
        lowest_ones.into_iter().filter(has_company).min().filter(|&place| place < u32::MAX / 2)?;

    let real_bias = (1 << (8 * size_of::<R>() as u32 - 2 - R::MANTISSA_BITS)) - 1;
    let own_bias = (1 << (element.exponent_bits() - 1)) - 1;
    let exponent = (place + real_bias).saturating_sub(own_bias + mantissa_bits).min(2 * real_bias);
    let step = u64::from(exponent) << R::MANTISSA_BITS;
    if bits >= 32
        && let Some(map) = decimals::<F, R>(element, survey, R::from_pattern(step))
    {
        return Some(map);
    }

    // Keys serve as well unless the step explains zero bits that the tail does not.
    let tail_len = survey.tail(element).len;
    let gains = |pattern: &&u64| {
        is_zero(**pattern) || place > element.exponent(**pattern).max(1) + tail_len
    };
    let max_code_bits = if bits == 64 { 52 } else { bits - 2 };
    let is_usable =
        (1..2 * real_bias).contains(&exponent) && top + mantissa_bits < place + max_code_bits;
    (is_usable && survey.samples.iter().filter(gains).count() >= 8).then_some(Map::Product(step))
}

/// Tries each power of ten that is coarser than `binary_step`, and than the last place of every value.
fn decimals<F: Float<Real = R>, R: Real>(
    element: Element,
    survey: &Survey,
    binary_step: R,
) -> Option<Map> {
    let real = R::from_f64;
    let size = R::from_pattern(
        survey.ends(element).into_iter().map(|end| end & !element.sign_bit()).max()?,
    );
    // A decimal is either divided by the power, as a parser does, or multiplied by its reciprocal.
    let maps_of = |digits: i32| {
        let power = real((0..digits.abs()).fold(1.0, |power, _| 10.0 * power));
        match digits {
            ..=0 => [Map::Product(power.pattern()); 2],
            _ => [Map::Quotient(power.pattern()), Map::Product((real(1.0) / power).pattern())],
        }
    };
    let is_eligible = |&digits: &i32| {
        let multiplier: R = multiplier(maps_of(digits)[0]);
        size * multiplier < real((1u64 << (R::MANTISSA_BITS - 1)) as f64)
            && binary_step * multiplier < real(0.75)
    };
    let count_within = |map: Map, tolerance: u64| {
        let is_close = |&&pattern: &&u64| {
            let code = R::from_code((F::number(pattern) * multiplier(map)).to_code());
            let value = match map {
                Map::Product(factor) => code * R::from_pattern(factor),
                _ => code / multiplier(map),
            };
            value.pattern().abs_diff(pattern) <= tolerance
        };
        survey.samples.iter().filter(is_close).count()
    };

    // Higher powers of ten are not exact.
    let max_digits = if element.bits == 64 { 22 } else { 10 };
    let finest = (-MAX_WHOLE_DIGITS..=max_digits).rfind(is_eligible)?;
    // Multiples of any of the powers are nearly multiples of the finest, so one test dismisses most floats.
    if count_within(maps_of(finest)[0], 1) < MIN_DECIMAL_SAMPLES {
        return None;
    }
    (-MAX_WHOLE_DIGITS..=finest).map(maps_of).find_map(|maps| {
        let [first, second] = maps.map(|map| count_within(map, 0));
        (first.max(second) >= MIN_DECIMAL_SAMPLES).then_some(maps[usize::from(second > first)])
    })
}

/// The bits of a 64-bit element's codes that are raw, so that its cells fit in 32 bits. The lowest code and
/// the highest are `range` apart before any are taken off. Floats keep room for interpolation.
pub(crate) fn raw_bits(element: Element, map: Map, range: u64) -> u32 {
    let (bits, kept) = match map {
        _ if element.bits < 64 => return 0,
        Map::Exponents { tail, .. } => (element.mantissa_bits - tail.len, 20),
        Map::Keys { tail, floor: 1.. } => (element.mantissa_bits - tail.len, 24),
        Map::Keys { .. } if element.is_float() => (bit_length(range), 25),
        _ => (bit_length(range), 30),
    };
    bits.saturating_sub(kept)
}
