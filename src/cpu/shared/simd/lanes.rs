//! Lanes, which are the integers that hold values while they are processed, and loops over tiles of
//! them.
//!
//! An element of up to 32 bits is zero-extended into a `u32` lane. A 64-bit element takes a `u64`
//! lane.

use std::ops::{Add, BitAnd, BitOr, BitXor, Not, Range, Shl, Shr, Sub};

use super::isa::Isa;
use crate::cpu::shared::tuning::TILE_ITEMS;
use crate::layout::element::sealed::Pattern;
use crate::layout::fields::float_format::FloatFormat;

/// `u32` or `u64`.
pub(crate) trait Lane:
    Pattern
    + Ord
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
    const ZERO: Self;
    /// The format of [`Self::Float`].
    const FORMAT: FloatFormat;
    /// The float of the same size.
    type Float: bytemuck::Pod + Add<Output = Self::Float> + Sub<Output = Self::Float> + Into<f64>;

    fn wrapping_add(self, other: Self) -> Self;
    fn wrapping_sub(self, other: Self) -> Self;
    /// Whether `self < other`. It compares as signed, since AVX2 has no unsigned comparison, so
    /// neither number may have its top bit set.
    fn below(self, other: Self) -> bool;
    /// The pattern of the nearest float.
    fn from_f64(value: f64) -> Self;

    #[inline(always)]
    fn float(self) -> Self::Float {
        bytemuck::cast(self)
    }

    #[inline(always)]
    fn from_float(value: Self::Float) -> Self {
        bytemuck::cast(value)
    }

    /// All ones if `condition` holds and otherwise zero, like the result of a vector comparison.
    #[inline(always)]
    fn flag(condition: bool) -> Self {
        if condition { !Self::ZERO } else { Self::ZERO }
    }
}

macro_rules! lane {
    ($lane:ty, $float:ty, $format:expr) => {
        impl Lane for $lane {
            const ZERO: Self = 0;
            const FORMAT: FloatFormat = $format;
            type Float = $float;

            #[inline(always)]
            fn wrapping_add(self, other: Self) -> Self {
                self.wrapping_add(other)
            }

            #[inline(always)]
            fn wrapping_sub(self, other: Self) -> Self {
                self.wrapping_sub(other)
            }

            #[inline(always)]
            fn below(self, other: Self) -> bool {
                self.cast_signed() < other.cast_signed()
            }

            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                (value as $float).to_bits()
            }
        }
    };
}
lane!(u32, f32, FloatFormat::F32);
lane!(u64, f64, FloatFormat::F64);

/// A scratch array that is aligned to a cache line. By default it holds one tile.
#[repr(align(64))]
pub(crate) struct AlignedBuffer<T, const LEN: usize = TILE_ITEMS>(pub [T; LEN]);

impl<T: bytemuck::Pod, const LEN: usize> AlignedBuffer<T, LEN> {
    #[inline]
    pub(crate) fn new() -> Self {
        Self([T::zeroed(); LEN])
    }
}

/// Cuts `items` into ranges of `len` items. The last may be shorter.
pub(crate) fn tiles(items: Range<usize>, len: usize) -> impl Iterator<Item = Range<usize>> {
    items.clone().step_by(len).map(move |start| start..start + len.min(items.end - start))
}

/// Applies `step` to each value of `from`, and stores the results in `to`.
///
/// `step` also returns flags, which it sets for a value that it cannot handle. This function
/// returns `true` if no flag was set. It has no early exit, so that the loop vectorises.
#[inline(always)]
pub(crate) fn map<From: Copy, To, Flags: Lane>(
    isa: Isa,
    from: &[From],
    to: &mut [To],
    step: impl Fn(From) -> (To, Flags),
) -> bool {
    isa.run(
        #[inline(always)]
        move || {
            // Moving `step` into a local lets the compiler see that its captures are constant, and
            // keep them in registers.
            let (step, mut all_flags) = (step, Flags::ZERO);
            for (to, &from) in to.iter_mut().zip(from) {
                let (result, flags) = step(from);
                (*to, all_flags) = (result, all_flags | flags);
            }
            all_flags == Flags::ZERO
        },
    )
}

/// Copies integers to a slice of another size of integer, zero-extending or truncating each.
pub(crate) fn resize<From: Pattern, To: Pattern>(isa: Isa, from: &[From], to: &mut [To]) {
    map(isa, from, to, |from| (To::truncate(from.into()), 0u32));
}
