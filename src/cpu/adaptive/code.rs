//! The integer types of a frame's codes, in which all arithmetic wraps.

use std::ops::{BitAnd, BitOr, BitXor, Not, Shl, Shr};

use crate::cpu::shared::simd::lanes::Lane;
use crate::layout::adaptive::float::Float;
use crate::layout::adaptive::frame::{BlockClass, FRAME_VALUES};
use crate::layout::adaptive::real::Real;

/// One number for each of a frame's values.
pub(super) type Frame<C> = [C; FRAME_VALUES];

/// `i32` for elements of up to 32 bits, and `i64` for wider ones.
pub(super) trait Code:
    bytemuck::Pod
    + Default
    + Ord
    + Into<i64>
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
    const BITS: u32;
    /// The float of the same size.
    type Real: Real + Float<Real = Self::Real>;
    /// The unsigned integer of the same size.
    type Lane: Lane;

    /// Truncates a bit pattern to a code.
    fn of(pattern: u64) -> Self;
    /// The code's bits, zero-extended.
    fn pattern(self) -> u64;
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    /// The smaller of two numbers that are taken as unsigned.
    fn unsigned_min(self, other: Self) -> Self;

    /// The lowest class that holds all the residuals.
    #[inline(always)]
    fn class_of<const LEN: usize>(residuals: &[Self; LEN]) -> BlockClass {
        // Zigzag folds 0, -1, 1 and -2 to 0, 1, 2 and 3. Up to 3, the OR of the folded residuals is
        // the class itself. Above that, the class is its bit length plus one.
        let fold = |residual: Self| residual << 1 ^ residual >> (Self::BITS - 1);
        let union = residuals.iter().fold(Self::default(), |union, &next| union | fold(next));
        let bits = u64::BITS - union.pattern().leading_zeros();
        BlockClass(union.pattern().min(u64::from(bits) + 1) as u8)
    }
}

macro_rules! codes {
    ($($code:ident $unsigned:ident $real:ident,)*) => {$(
        impl Code for $code {
            const BITS: u32 = $code::BITS;
            type Real = $real;
            type Lane = $unsigned;

            #[inline]
            fn of(pattern: u64) -> Self {
                pattern as Self
            }

            #[inline]
            fn pattern(self) -> u64 {
                (self as $unsigned).into()
            }

            #[inline]
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }

            #[inline]
            fn minus(self, other: Self) -> Self {
                self.wrapping_sub(other)
            }

            #[inline]
            fn unsigned_min(self, other: Self) -> Self {
                (self as $unsigned).min(other as $unsigned) as Self
            }
        }
    )*};
}

codes! {
    i32 u32 f32,
    i64 u64 f64,
}

/// Converts elements of `size` bytes between this processor's byte order and a plain frame's, which
/// is little-endian.
pub(super) fn swap_if_big_endian(elements: &mut [u8], size: usize) {
    if cfg!(target_endian = "big") {
        elements.chunks_exact_mut(size).for_each(<[u8]>::reverse);
    }
}
