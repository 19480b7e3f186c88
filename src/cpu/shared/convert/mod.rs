//! Converting a tile of elements' bit patterns to their fields' codes, and back.
//!
//! Each kind of conversion has a fast, branch-free loop that is right for all common values, and
//! that reports whether it met any other. If it did, the tile is converted again, one value at a
//! time, by `exact`.

mod avx2;
mod exact;
mod grid;
mod power_of_two;
mod quick_grid;
mod small_float;

use exact::{Convert, with_convert};

use super::FitResult;
use super::simd::isa::Isa;
use super::simd::lanes::{self, AlignedBuffer, Lane};
use crate::layout::bits::low_mask;
use crate::layout::fields::conversion::Conversion;
use crate::layout::fields::float_format::FloatFormat;
use crate::layout::fields::masks::{Clamp, Masks};
use crate::layout::fields::narrowing::Narrowing;

/// Converts up to a tile of patterns to codes, which have no bits above the field's width.
pub(crate) fn encode<L: Lane>(
    isa: Isa,
    conversion: &Conversion,
    patterns: &[L],
    codes: &mut [L],
) -> FitResult {
    let all_valid = match *conversion {
        Conversion::Integer(masks) => encode_integers(isa, masks, patterns, codes, |lane| lane),
        Conversion::SaturatingInteger(masks, Clamp { flip, lowest, highest }) => {
            let [flip, lowest, highest] = [flip, lowest, highest].map(L::truncate);
            let clamp = move |lane: L| (lane ^ flip).max(lowest).min(highest) ^ flip;
            encode_integers(isa, masks, patterns, codes, clamp)
        }
        Conversion::Grid(ref grid, element) => {
            widened(isa, element, patterns, &mut |floats| grid::encode(isa, grid, floats, codes))
        }
        Conversion::SmallFloat(narrowing) => {
            widened(isa, narrowing.wide, patterns, &mut |floats| {
                small_float::encode(isa, Narrowing { wide: L::FORMAT, ..narrowing }, floats, codes)
            })
        }
    };
    if all_valid {
        return Ok(());
    }
    one_by_one(
        patterns,
        codes,
        &|pattern| with_convert!(*conversion, convert => Convert::encode(&convert, pattern)),
    )
}

/// Converts up to a tile of codes to patterns. The caller must drop any bits above the element's
/// size.
pub(crate) fn decode<L: Lane>(
    isa: Isa,
    conversion: &Conversion,
    codes: &[L],
    patterns: &mut [L],
) -> FitResult {
    let all_valid = match *conversion {
        Conversion::Integer(masks) | Conversion::SaturatingInteger(masks, _) => {
            let [sign, unrepresentable] = [masks.sign, masks.unrepresentable].map(L::truncate);
            lanes::map(isa, codes, patterns, move |code| {
                let pattern = (code ^ sign).wrapping_sub(sign) << masks.shift;
                (pattern, pattern & unrepresentable)
            })
        }
        Conversion::Grid(ref grid, element) => narrowed(isa, element, patterns, &mut |floats| {
            grid::decode(isa, grid, element != L::FORMAT, codes, floats)
        }),
        Conversion::SmallFloat(narrowing) => {
            narrowed(isa, narrowing.wide, patterns, &mut |floats| {
                small_float::decode(isa, narrowing.narrow, codes, floats);
                true
            })
        }
    };
    if all_valid {
        return Ok(());
    }
    one_by_one(
        codes,
        patterns,
        &|code| with_convert!(*conversion, convert => Convert::decode(&convert, code)),
    )
}

#[inline(always)]
fn encode_integers<L: Lane>(
    isa: Isa,
    masks: Masks,
    patterns: &[L],
    codes: &mut [L],
    clamp: impl Fn(L) -> L,
) -> bool {
    let [bias, misfit, mask] = [masks.bias, masks.misfit, low_mask(masks.width)].map(L::truncate);
    lanes::map(isa, patterns, codes, move |pattern| {
        let pattern = clamp(pattern);
        (pattern >> masks.shift & mask, pattern.wrapping_add(bias) & misfit)
    })
}

/// Calls `work` with the patterns as floats of the lane's size. 16-bit floats are first widened to
/// `f32`.
fn widened<L: Lane>(
    isa: Isa,
    element: FloatFormat,
    patterns: &[L],
    work: &mut dyn FnMut(&[L]) -> bool,
) -> bool {
    if element == L::FORMAT {
        return work(patterns);
    }
    let floats = &mut AlignedBuffer::<L>::new().0[..patterns.len()];
    small_float::decode(isa, element, patterns, floats);
    work(floats)
}

/// Calls `work` to make floats of the lane's size, and rounds them to the element's format if that
/// is narrower.
fn narrowed<L: Lane>(
    isa: Isa,
    element: FloatFormat,
    patterns: &mut [L],
    work: &mut dyn FnMut(&mut [L]) -> bool,
) -> bool {
    if element == L::FORMAT {
        return work(patterns);
    }
    let floats = &mut AlignedBuffer::<L>::new().0[..patterns.len()];
    let narrowing = Narrowing { wide: L::FORMAT, narrow: element, saturates: false };
    work(floats) && small_float::encode(isa, narrowing, floats, patterns)
}

#[cold]
fn one_by_one<L: Lane>(from: &[L], to: &mut [L], step: &dyn Fn(u64) -> Option<u64>) -> FitResult {
    for (index, (to, &from)) in to.iter_mut().zip(from).enumerate() {
        *to = L::truncate(step(from.into()).ok_or(index)?);
    }
    Ok(())
}
