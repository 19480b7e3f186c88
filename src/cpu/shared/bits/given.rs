//! Writing and reading slices of fields whose widths are given value by value. The loops never
//! branch on a width.

use super::given_masks::GivenMasks;
use super::sink::{Sink, with_order};
use super::source::Source;
use crate::cpu::shared::simd::isa::Isa;
use crate::cpu::shared::simd::lanes::Lane;
use crate::cpu::shared::simd::prefetch::prefetch_after;

/// Writes a field for each pattern, and returns whether all of them fit. No width may be larger
/// than the element.
pub(crate) fn put<L: Lane>(
    isa: Isa,
    sink: &mut Sink<'_>,
    patterns: &[L],
    widths: &[u8],
    masks: GivenMasks,
) -> bool {
    let (done, fits) = match isa.avx2() {
        Some(avx2) if size_of::<L>() == 4 => {
            avx2.put_given(sink, bytemuck::cast_slice(patterns), widths, masks)
        }
        _ => (0, true),
    };
    let fields = patterns[done..].iter().zip(&widths[done..]);
    fits & sink.with_isa(
        isa,
        #[inline(always)]
        move |sink| {
            let mut misfits = 0;
            with_order!(sink.order, MSB => for (&pattern, &width) in fields {
                let (code, misfit) = masks.encode(pattern.into(), width.into());
                misfits |= misfit;
                match size_of::<L>() {
                    4 => sink.put_short::<MSB>(code, width.into()),
                    _ => sink.put::<MSB>(code, width.into()),
                }
            });
            misfits == 0
        },
    )
}

/// Reads a pattern for each width. The caller must drop any bits above the element's size.
pub(crate) fn get<L: Lane>(
    isa: Isa,
    source: &mut Source<'_>,
    patterns: &mut [L],
    widths: &[u8],
    masks: GivenMasks,
) {
    let done = match isa.avx2() {
        Some(avx2) if size_of::<L>() == 4 => {
            avx2.get_given(source, bytemuck::cast_slice_mut(patterns), widths, masks)
        }
        _ => 0,
    };
    let fields = patterns[done..].iter_mut().zip(&widths[done..]);
    source.with_isa(
        isa,
        #[inline(always)]
        move |source| {
            with_order!(source.order, MSB => for (pattern, &width) in fields {
                let code = match size_of::<L>() {
                    4 => source.get_short::<MSB>(width.into()),
                    _ => source.get::<MSB>(width.into()),
                };
                *pattern = L::truncate(masks.decode(code, width.into()));
            });
        },
    );
}

/// The sum of some widths, and the largest of them.
pub(crate) fn sum_and_widest(isa: Isa, widths: &[u8]) -> (u64, u8) {
    /// The most bytes whose sum surely fits a `u16`. Summing in narrow lanes takes fewer
    /// instructions.
    const BLOCK: usize = 256;
    #[inline(always)]
    fn include((sum, widest): (u64, u8), block: &[u8]) -> (u64, u8) {
        let part = block.iter().fold(0u16, |part, &width| part.wrapping_add(width.into()));
        (sum + u64::from(part), block.iter().fold(widest, |widest, &width| widest.max(width)))
    }
    isa.run(
        #[inline(always)]
        || {
            let (blocks, rest) = widths.as_chunks::<BLOCK>();
            let mut seen = include((0, 0), rest);
            for block in blocks {
                prefetch_after(block);
                seen = include(seen, block);
            }
            seen
        },
    )
}
