//! The integer types of the codes of adaptive frames and compact tiles, in which all arithmetic wraps.

use std::ops::{BitAnd, BitOr, BitXor, Not, Shl, Shr};

use super::lanes::Lane;
use crate::layout::adaptive::float::Float;
use crate::layout::adaptive::real::Real;

/// `i32` for elements of up to 32 bits, and `i64` for wider ones.
pub(crate) trait Code:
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

/// Converts elements of `size` bytes between this processor's byte order and a stream's, which
/// is little-endian.
pub(crate) fn swap_if_big_endian(elements: &mut [u8], size: usize) {
    if cfg!(target_endian = "big") {
        elements.chunks_exact_mut(size).for_each(<[u8]>::reverse);
    }
}
