//! The integer types that go with each type of float.

use half::{bf16, f16};

use crate::cpu::shared::simd::code::Code;
use crate::layout::adaptive::float::Float;
use crate::layout::element::sealed::Pattern;

pub(super) trait TileFloat: Float {
    const BITS: u32 = 8 * size_of::<Self::Stored>() as u32;
    /// The pattern of infinity.
    const INFINITY: u64;
    /// The unsigned integer of the same size.
    type Stored: Pattern + Eq;
    type Code: Code;

    /// The same as [`key_of`](crate::layout::compact::tile::key_of), in a code's arithmetic.
    #[inline(always)]
    fn key(stored: Self::Stored) -> Self::Code {
        let spare = Self::Code::BITS - Self::BITS;
        let extended = Self::Code::of(stored.into()) << spare >> spare;
        extended
            ^ (extended >> (Self::Code::BITS - 1) & Self::Code::of(u64::MAX >> (65 - Self::BITS)))
    }

    #[inline(always)]
    fn is_finite(stored: Self::Stored) -> bool {
        Self::Code::of(stored.into()) & Self::Code::of(Self::INFINITY)
            != Self::Code::of(Self::INFINITY)
    }
}

macro_rules! tile_floats {
    ($($float:ident $stored:ident $code:ident,)*) => {$(
        impl TileFloat for $float {
            const INFINITY: u64 = $float::INFINITY.to_bits() as u64;
            type Stored = $stored;
            type Code = $code;
        }
    )*};
}

tile_floats! {
    f16 u16 i32,
    bf16 u16 i32,
    f32 u32 i32,
    f64 u64 i64,
}
