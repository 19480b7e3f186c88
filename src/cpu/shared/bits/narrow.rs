//! Writing and reading slices of fields that share one width of up to 32 bits.

use super::sink::{SHORT_BITS, Sink, with_order};
use super::source::Source;
use crate::cpu::shared::simd::isa::Isa;
use crate::cpu::shared::tuning::TILE_ITEMS;
use crate::layout::bits::low_mask;
use crate::layout::fields::masks::Masks;

/// Masks for codes that need no conversion. They take each code's low `width` bits, and check
/// nothing.
pub(crate) fn plain(width: u32) -> Masks {
    Masks { width, shift: 0, bias: 0, misfit: 0, sign: 0, unrepresentable: 0 }
}

/// Converts each pattern with `masks` and writes its field. Returns whether all the values fit.
pub(crate) fn put(isa: Isa, sink: &mut Sink<'_>, patterns: &[u32], masks: &Masks) -> bool {
    let Some(avx2) = isa.avx2() else { return put_portably(sink, patterns, masks) };
    let (head, body) = patterns.split_at(unaligned_len(patterns));
    let head_fits = put_portably(sink, head, masks);
    let (done, fits) = avx2.put_narrow(sink, body, masks);
    head_fits & fits & put_portably(sink, &body[done..], masks)
}

/// How many items to leave to the portable code, so that the vector loop starts on a 32-byte
/// boundary. A vector that straddles two cache lines costs twice as much, but aligning pays only on
/// a long slice.
fn unaligned_len(patterns: &[u32]) -> usize {
    if patterns.len() > TILE_ITEMS { patterns.as_ptr().addr().wrapping_neg() % 32 / 4 } else { 0 }
}

#[inline]
fn put_portably(sink: &mut Sink<'_>, rest: &[u32], masks: &Masks) -> bool {
    rest.is_empty()
        || with_order!(sink.order, MSB => match masks.width {
            width if 4 * width <= SHORT_BITS => put_in_groups::<MSB, 4>(sink, rest, masks),
            width if 2 * width <= SHORT_BITS => put_in_groups::<MSB, 2>(sink, rest, masks),
            _ => put_in_groups::<MSB, 1>(sink, rest, masks),
        })
}

/// Joins `LEN` fields at a time, and writes them with one put. That is faster because each put
/// depends on the one before it, whereas the joins are independent.
fn put_in_groups<const MSB: bool, const LEN: usize>(
    sink: &mut Sink<'_>,
    patterns: &[u32],
    masks: &Masks,
) -> bool {
    let (&Masks { width, shift, bias, misfit, .. }, mut seen) = (masks, 0);
    let mut code = |pattern: u32| {
        seen |= pattern.wrapping_add(bias as u32);
        u64::from(pattern) >> shift & low_mask(width)
    };
    let (groups, rest) = patterns.as_chunks::<LEN>();
    sink.with_local_copy(|sink| {
        for group in groups {
            let (codes, join) = (group.map(&mut code).into_iter(), |high, low| high << width | low);
            let joined = if MSB { codes.fold(0, join) } else { codes.rfold(0, join) };
            sink.put_short::<MSB>(joined, LEN as u32 * width);
        }
        rest.iter().for_each(|&pattern| sink.put_short::<MSB>(code(pattern), width));
    });
    seen & misfit as u32 == 0
}

/// Reads fields and converts each to a pattern with `masks`. Returns whether the element can hold
/// all the values. The caller must drop any bits above the element's size.
pub(crate) fn get(isa: Isa, source: &mut Source<'_>, patterns: &mut [u32], masks: &Masks) -> bool {
    let Some(avx2) = isa.avx2() else { return get_portably(source, patterns, masks) };
    let (head, body) = patterns.split_at_mut(unaligned_len(patterns));
    let head_fits = get_portably(source, head, masks);
    let (done, fits) = avx2.get_narrow(source, body, masks);
    head_fits & fits & get_portably(source, &mut body[done..], masks)
}

#[inline]
fn get_portably(source: &mut Source<'_>, rest: &mut [u32], masks: &Masks) -> bool {
    rest.is_empty()
        || with_order!(source.order, MSB => match masks.width {
            width if 4 * width <= SHORT_BITS => get_in_groups::<MSB, 4>(source, rest, masks),
            width if 2 * width <= SHORT_BITS => get_in_groups::<MSB, 2>(source, rest, masks),
            _ => get_in_groups::<MSB, 1>(source, rest, masks),
        })
}

/// Reads `LEN` fields with each load, and splits them in a register.
fn get_in_groups<const MSB: bool, const LEN: usize>(
    source: &mut Source<'_>,
    patterns: &mut [u32],
    masks: &Masks,
) -> bool {
    let (&Masks { width, shift, sign, unrepresentable, .. }, mut seen) = (masks, 0);
    let mut pattern = |code: u64| {
        let pattern = ((code & low_mask(width) ^ sign).wrapping_sub(sign) << shift) as u32;
        seen |= pattern;
        pattern
    };
    let (groups, rest) = patterns.as_chunks_mut::<LEN>();
    for group in groups {
        let mut joined = source.get_short::<MSB>(LEN as u32 * width);
        for at in 0..LEN {
            group[if MSB { LEN - 1 - at } else { at }] = pattern(joined);
            joined >>= width;
        }
    }
    rest.iter_mut().for_each(|slot| *slot = pattern(source.get_short::<MSB>(width)));
    seen & unrepresentable as u32 == 0
}
