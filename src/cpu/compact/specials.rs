//! Finding a tile's special values, which get no codes.

use std::array::from_fn;
use std::ops::RangeInclusive;

use super::mask::Mask;
use super::values::Widened;
use crate::cpu::shared::simd::code::Code;
use crate::layout::adaptive::outliers::{Ends, MAX_OUTLIERS};
use crate::layout::bits::low_mask;
use crate::layout::compact::Codec;
use crate::layout::compact::specials::{Excluded, Patterns, SAMPLES, coded_keys, sample_place};

/// The values of a tile that are not special.
pub(super) struct Coded<'a, C> {
    /// All the tile's values, but with a copy of one that is coded in place of each special one. So a
    /// later pass can treat them all alike.
    pub values: &'a [C],
    pub mask: Mask,
    pub keys: RangeInclusive<i64>,
}

/// Returns `None` if every value is special. `spare` is working memory for a whole tile.
#[inline(always)]
pub(super) fn find<'a, C: Code>(
    codec: Codec,
    values: &'a [C],
    spare: &'a mut [C],
) -> Option<Coded<'a, C>> {
    let (widened, len) = (Widened::<C>::new(codec.element()), values.len());
    let is_ordinary = test_of_ordinary(codec, widened, values);
    // The first pass is wasted if it finds a special value, so a few are tried before it.
    let (mut extremes, mut are_ordinary) = ([C::default(); 2], false);
    if (0..SAMPLES).all(|sample| is_ordinary(values[sample_place(sample, len)])) {
        (extremes, are_ordinary) = extremes_of(widened, values, is_ordinary);
    }
    let mut mask = Mask::full(len);
    if !are_ordinary {
        mask = Mask::of(values, is_ordinary);
        without_others(values, &mask, spare)?;
        extremes = extremes_of(widened, &spare[..len], |_| true).0;
    }
    let ordinary = if are_ordinary { values } else { &spare[..len] };
    let keys = keys_without_outliers(codec, widened, ordinary, extremes)?;
    let [low, high] = [*keys.start(), *keys.end()].map(|key| C::of(key.cast_unsigned()));
    if [low, high] != extremes {
        let is_inside = |value: C| (low <= widened.key(value)) & (widened.key(value) <= high);
        mask.combine(&Mask::of(values, is_inside), |own, inside| own & inside);
        without_others(values, &mask, spare)?;
    } else if are_ordinary {
        return Some(Coded { values, mask, keys });
    }
    Some(Coded { values: &spare[..len], mask, keys })
}

/// Does what [`Excluded::allows`] does, for widened values.
#[inline(always)]
fn test_of_ordinary<C: Code>(
    codec: Codec,
    widened: Widened<C>,
    values: &[C],
) -> impl Fn(C) -> bool + Copy + use<C> {
    let samples = from_fn(|sample| widened.pattern(values[sample_place(sample, values.len())]));
    let (Excluded { declared, common }, element) =
        (Excluded::choose(codec, samples), widened.element);
    let infinity = low_mask(element.exponent_bits()) << element.mantissa_bits;
    let not_finite = Patterns { mask: infinity, bits: infinity | u64::from(!element.is_float()) };
    let [first, second, third] = [not_finite, declared, common]
        .map(|own| [own.mask, own.bits].map(|bits| widened.value(bits)));
    #[inline(always)]
    move |value: C| {
        let lacks = |[mask, bits]: [C; 2]| value & mask != bits;
        lacks(first) & lacks(second) & lacks(third)
    }
}

/// Returns the lowest key and the highest, and whether every value passes `test`.
#[inline(always)]
fn extremes_of<C: Code>(
    widened: Widened<C>,
    values: &[C],
    test: impl Fn(C) -> bool,
) -> ([C; 2], bool) {
    let ([mut low, mut high], mut failures) = ([widened.key(values[0]); 2], 0u32);
    for &value in values {
        (low, high) = (low.min(widened.key(value)), high.max(widened.key(value)));
        failures += u32::from(!test(value));
    }
    ([low, high], failures == 0)
}

/// Copies `values` to `copy`, with the first that `mask` has in place of each that it lacks.
#[inline(always)]
fn without_others<C: Code>(values: &[C], mask: &Mask, copy: &mut [C]) -> Option<()> {
    let stand_in = values[mask.first()?];
    copy[..values.len()].copy_from_slice(values);
    mask.replace_others(copy, stand_in);
    Some(())
}

/// Most tiles have no outliers, and a sample with both extremes is enough to show that.
#[inline(always)]
fn keys_without_outliers<C: Code>(
    codec: Codec,
    widened: Widened<C>,
    values: &[C],
    extremes: [C; 2],
) -> Option<RangeInclusive<i64>> {
    let sample: [C; 4 * SAMPLES] = from_fn(|at| values[at * values.len() / (4 * SAMPLES)]);
    let all = Some(extremes[0].into()..=extremes[1].into());
    if coded_keys(codec, &ends(widened, &sample, extremes)) == all {
        return all;
    }
    coded_keys(codec, &ends(widened, values, extremes))
}

/// Finds the few lowest and highest distinct keys among `lowest`, `highest` and those of `values`.
#[inline(always)]
fn ends<C: Code>(widened: Widened<C>, values: &[C], [lowest, highest]: [C; 2]) -> Ends {
    let (mut ends, mut low, mut high) =
        (Ends { lowest: [lowest.into(); _], highest: [highest.into(); _] }, lowest, highest);
    for rank in 1..=MAX_OUTLIERS {
        let (mut above, mut below) = (highest, lowest);
        for &value in values {
            let key = widened.key(value);
            above = above.min(if key > low { key } else { highest });
            below = below.max(if key < high { key } else { lowest });
        }
        (low, high) = (above, below);
        (ends.lowest[rank], ends.highest[rank]) = (low.into(), high.into());
    }
    ends
}
