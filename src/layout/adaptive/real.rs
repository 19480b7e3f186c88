//! The float arithmetic that turns values into counts of steps, and back. It is done in `f64`
//! for `f64` elements, and otherwise in `f32`. `kernels/library/adaptive/steps.cuh` mirrors it.

use std::ops::{Div, Mul, Sub};

/// `f32` or `f64`. Each operation is rounded once, to nearest.
pub(crate) trait Real:
    Copy + PartialOrd + Into<f64> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    const MANTISSA_BITS: u32;
    /// A frame stores its step as a *scale*, which is the 16 bits just below the step's sign. This
    /// is the number of bits below those.
    const SCALE_SHIFT: u32;

    fn from_pattern(pattern: u64) -> Self;
    fn pattern(self) -> u64;
    fn from_f64(value: f64) -> Self;
    fn abs(self) -> Self;
    fn is_normal(self) -> bool;
    fn round_ties_even(self) -> Self;

    /// The nearest integer, ties to even, saturated to this type's size. NaN gives 0.
    fn to_code(self) -> i64;
    /// The float nearest to `code`, which must fit an integer of this type's size.
    fn from_code(code: i64) -> Self;

    /// Rounds an error bound down to this type, and caps it so that the step and its reciprocal are
    /// normal numbers. It returns 0 if the bound is too small for that.
    fn limit(bound: f64) -> f64;

    /// The step that a frame's scale stands for.
    #[inline]
    fn from_scale(scale: u16) -> Self {
        Self::from_pattern(u64::from(scale) << Self::SCALE_SHIFT)
    }

    /// The scale of a positive step. Dropping the low bits rounds the step down.
    #[inline]
    fn to_scale(self) -> u16 {
        (self.pattern() >> Self::SCALE_SHIFT) as u16
    }

    /// The scale of a step that is `2^shift` times as large as that of `scale`.
    #[inline]
    fn widened(scale: u16, shift: u32) -> u16 {
        scale + ((shift as u16) << (Self::MANTISSA_BITS - Self::SCALE_SHIFT))
    }
}

macro_rules! reals {
    ($($real:ident $pattern:ident $code:ident,)*) => {$(
        #[allow(clippy::unnecessary_cast, reason = "it is needed for one of the types")]
        impl Real for $real {
            const MANTISSA_BITS: u32 = $real::MANTISSA_DIGITS - 1;
            const SCALE_SHIFT: u32 = $pattern::BITS - 17;

            #[inline]
            fn from_pattern(pattern: u64) -> Self {
                Self::from_bits(pattern as $pattern)
            }

            #[inline]
            fn pattern(self) -> u64 {
                self.to_bits().into()
            }

            #[inline]
            fn from_f64(value: f64) -> Self {
                value as Self
            }

            #[inline]
            fn abs(self) -> Self {
                self.abs()
            }

            #[inline]
            fn is_normal(self) -> bool {
                self.is_normal()
            }

            #[inline]
            fn round_ties_even(self) -> Self {
                self.round_ties_even()
            }

            #[inline]
            fn to_code(self) -> i64 {
                (self.round_ties_even() as $code).into()
            }

            #[inline]
            fn from_code(code: i64) -> Self {
                code as $code as Self
            }

            fn limit(bound: f64) -> f64 {
                let nearest = (bound as Self).min(0.5 / Self::MIN_POSITIVE);
                let below = if f64::from(nearest) > bound { nearest.next_down() } else { nearest };
                if below.is_normal() { below.into() } else { 0.0 }
            }
        }
    )*};
}

reals! {
    f32 u32 i32,
    f64 u64 i64,
}
