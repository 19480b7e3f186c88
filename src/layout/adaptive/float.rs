//! The float element types, as a frame of steps sees them. The two 16-bit types are widened to `f32`
//! for the arithmetic, and rounded back after it. `kernels/library/adaptive/steps.cuh` mirrors this.
//!
//! The conversions have no branches or calls, so that loops over them are vectorised.

use half::{bf16, f16};

use super::real::Real;

pub(crate) trait Float {
    /// The type in which steps are counted.
    type Real: Real;
    /// From this many steps on, a value is *huge*: its code would be wider than the lossless one.
    const HUGE: f64;
    /// Rounding moves a decoded value by less than this share of the largest of a frame's samples.
    const ROUNDING: f64;
    /// Below this value, rounding errors no longer shrink.
    const LEAST_NORMAL: f64 = 0.0;

    /// The exact value of an element. A NaN gives some NaN.
    fn number(pattern: u64) -> Self::Real;
    /// The pattern of the nearest element, with ties to even. `number` must not be NaN.
    fn nearest(number: Self::Real) -> u64;

    /// Rounds `number` to the nearest element's value.
    #[inline(always)]
    fn rounded(number: Self::Real) -> Self::Real {
        Self::number(Self::nearest(number))
    }
}

macro_rules! native_floats {
    ($($real:ident)*) => {$(
        impl Float for $real {
            type Real = Self;
            const HUGE: f64 = (2u64 << Self::MANTISSA_BITS) as f64;
            // There are three roundings, each by up to half a unit in the last place.
            const ROUNDING: f64 = 4.0 / Self::HUGE;

            #[inline(always)]
            fn number(pattern: u64) -> Self {
                Self::from_pattern(pattern)
            }

            #[inline(always)]
            fn nearest(number: Self) -> u64 {
                number.pattern()
            }
        }
    )*};
}

native_floats!(f32 f64);

// For a 16-bit type only the last rounding matters, and the margin allows for values twice as large
// as any sample. Its lossless codes spend several bits on the exponent, so steps pay for longer.

impl Float for bf16 {
    type Real = f32;
    const HUGE: f64 = (8 << 7) as f64;
    const ROUNDING: f64 = 8.0 / Self::HUGE;

    #[inline(always)]
    fn number(pattern: u64) -> f32 {
        f32::from_bits((pattern as u32) << 16)
    }

    #[inline(always)]
    fn nearest(number: f32) -> u64 {
        let bits = number.to_bits();
        (bits.wrapping_add(0x7fff + (bits >> 16 & 1)) >> 16).into()
    }
}

/// The difference between the exponents of equal numbers in `f32` and in `f16`, in an `f32`'s place.
const F16_REBIAS: u32 = (127 - 15) << 23;
/// The last place of this `f32` is the spacing of the subnormals of `f16`.
const F16_ANCHOR: f32 = 0.5;

impl Float for f16 {
    type Real = f32;
    const HUGE: f64 = (8 << 10) as f64;
    const ROUNDING: f64 = 8.0 / Self::HUGE;
    const LEAST_NORMAL: f64 = 1.0 / (1 << 14) as f64;

    #[inline(always)]
    fn number(pattern: u64) -> f32 {
        let (sign, magnitude) = (pattern as u32 & 0x8000, pattern as u32 & 0x7fff);
        let subnormal = (f32::from_bits(F16_ANCHOR.to_bits() + magnitude) - F16_ANCHOR).to_bits();
        let rebias = if magnitude < 0x7c00 { F16_REBIAS } else { 2 * F16_REBIAS };
        let bits = if magnitude < 0x400 { subnormal } else { (magnitude << 13) + rebias };
        f32::from_bits(bits | sign << 16)
    }

    #[inline(always)]
    fn nearest(number: f32) -> u64 {
        let magnitude = number.abs().to_bits().min(65536f32.to_bits());
        let subnormal =
            (f32::from_bits(magnitude) + F16_ANCHOR).to_bits().wrapping_sub(F16_ANCHOR.to_bits());
        let normal = (magnitude + 0xfff + (magnitude >> 13 & 1)).wrapping_sub(F16_REBIAS) >> 13;
        let is_subnormal = magnitude < (Self::LEAST_NORMAL as f32).to_bits();
        (if is_subnormal { subnormal } else { normal } | number.to_bits() >> 16 & 0x8000).into()
    }
}

/// Evaluates `$body` with `$F` as the [`Float`] of `$element`, which must be a float type.
macro_rules! with_float {
    ($element:expr, $F:ident => $body:expr) => {
        match $element {
            $crate::ElementType::F16 => {
                type $F = half::f16;
                $body
            }
            $crate::ElementType::Bf16 => {
                type $F = half::bf16;
                $body
            }
            $crate::ElementType::F32 => {
                type $F = f32;
                $body
            }
            _ => {
                type $F = f64;
                $body
            }
        }
    };
}
pub(crate) use with_float;
