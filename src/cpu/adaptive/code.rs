//! The wrapping integers that a frame is worked in.

use std::ops::{BitAnd, BitOr, BitXor, Not, Shl, Shr};

use crate::layout::adaptive::frame::BlockClass;
use crate::layout::adaptive::real::Real;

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
    type Real: Real;

    /// The low bits of a pattern.
    fn of(pattern: u64) -> Self;
    /// The bits, extended with zeros.
    fn pattern(self) -> u64;
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;

    /// The lowest class that holds all the residuals.
    #[inline]
    fn class_of(residuals: &[Self]) -> BlockClass {
        let union = |bits: fn(Self) -> Self| {
            residuals
                .iter()
                .fold(Self::default(), |union, &residual| union | bits(residual))
                .pattern()
        };
        // A bit differs from the one below it up to the sign bit, and nowhere above.
        let width = u64::BITS - union(|residual| residual ^ residual << 1).leading_zeros();
        let only_zeros_and_ones = union(|residual| residual) == 1;
        BlockClass((width + u32::from(width > 1 && !only_zeros_and_ones)) as u8)
    }
}

macro_rules! codes {
    ($($code:ident $unsigned:ident $real:ident,)*) => {$(
        impl Code for $code {
            const BITS: u32 = $code::BITS;
            type Real = $real;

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
        }
    )*};
}

codes! {
    i32 u32 f32,
    i64 u64 f64,
}
