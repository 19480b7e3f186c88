//! SegmentCursor of fields of one width of up to 32 bits, to bits and back.

use super::sink::{SHORT_BITS, Sink, with_order};
use super::source::Source;
use crate::cpu::shared::simd::isa::Isa;
use crate::cpu::shared::tuning::TILE_ITEMS;
use crate::layout::bits::low_mask;
use crate::layout::fields::masks::Masks;

/// For codes that are ready to be written: any of them fits, and its low `width` bits are taken.
pub(crate) fn plain(width: u32) -> Masks {
    Masks { width, shift: 0, bias: 0, misfit: 0, sign: 0, unrepresentable: 0 }
}

/// Writes the field that `masks` makes of each pattern, and tells whether all of them fit.
pub(crate) fn put(isa: Isa, sink: &mut Sink<'_>, patterns: &[u32], masks: &Masks) -> bool {
    let Some(avx2) = isa.avx2() else { return put_portably(sink, patterns, masks) };
    let (head, body) = patterns.split_at(unaligned_len(patterns));
    let head_fits = put_portably(sink, head, masks);
    let (done, fits) = avx2.put_narrow(sink, body, masks);
    head_fits & fits & put_portably(sink, &body[done..], masks)
}

/// The items before the first aligned vector, if so many follow that it pays to do these apart: a
/// vector that straddles two cache lines costs twice.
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

/// Each put waits for the one before it, and joining fields does not. So `LEN` of them share one.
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

/// Reads the pattern that `masks` makes of each field, and tells whether the element can hold all
/// of them. Bits above the element's size are to be dropped.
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
