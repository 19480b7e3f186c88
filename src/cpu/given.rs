//! Runs of fields whose widths are given value by value, to bits and back, with no branch on them.

use super::isa::Isa;
use super::lanes::Lane;
use super::sink::{Sink, with_order};
use super::source::Source;
use crate::ElementType;
use crate::layout::element::Class;
use crate::layout::masks::low_mask;

/// What a width means for one type of element. Each class takes the same steps, with masks that
/// make the others' do nothing.
#[derive(Clone, Copy)]
pub(super) struct Meaning {
    pub element_bits: u32,
    /// All ones for signed integers.
    pub signed: u64,
    /// All ones for floats, whose fields are their top bits.
    pub float: u32,
}

impl Meaning {
    pub(super) fn new(element: ElementType) -> Self {
        Self {
            element_bits: element.bits(),
            signed: Lane::flag(element.class() == Class::Signed),
            float: Lane::flag(element.class() == Class::Float),
        }
    }

    /// The field, and bits that are set if the value does not fit it.
    #[inline(always)]
    pub(super) fn encode(self, pattern: u64, width: u32) -> (u64, u64) {
        let (mask, sign, shift) = self.masks(width);
        let value = pattern.wrapping_shr(shift) & (mask | !u64::flag(self.float != 0));
        (value & mask, value.wrapping_add(sign) & !mask & low_mask(self.element_bits))
    }

    #[inline(always)]
    fn decode(self, code: u64, width: u32) -> u64 {
        let (_, sign, shift) = self.masks(width);
        (code ^ sign).wrapping_sub(sign).wrapping_shl(shift)
    }

    #[inline(always)]
    fn masks(self, width: u32) -> (u64, u64, u32) {
        let mask = low_mask(width);
        (mask, (mask ^ mask >> 1) & self.signed, self.element_bits.wrapping_sub(width) & self.float)
    }
}

/// Writes a field for each pattern, and tells whether all of them fit. No width is over the limit.
pub(super) fn put<L: Lane>(
    isa: Isa,
    sink: &mut Sink<'_>,
    patterns: &[L],
    widths: &[u8],
    meaning: Meaning,
) -> bool {
    let (done, fits) = match isa.avx2() {
        Some(avx2) if size_of::<L>() == 4 => {
            avx2.put_given(sink, bytemuck::cast_slice(patterns), widths, meaning)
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
                let (code, misfit) = meaning.encode(pattern.into(), width.into());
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

/// Reads a pattern for each width. Bits above the element's size are to be dropped.
pub(super) fn get<L: Lane>(
    isa: Isa,
    source: &mut Source<'_>,
    patterns: &mut [L],
    widths: &[u8],
    meaning: Meaning,
) {
    let done = match isa.avx2() {
        Some(avx2) if size_of::<L>() == 4 => {
            avx2.get_given(source, bytemuck::cast_slice_mut(patterns), widths, meaning)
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
                *pattern = L::truncate(meaning.decode(code, width.into()));
            });
        },
    );
}
