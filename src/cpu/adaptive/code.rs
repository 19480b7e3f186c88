//! A frame's codes, and the class of a block of them.

pub(super) use crate::cpu::shared::simd::code::{Code, swap_if_big_endian};
use crate::layout::adaptive::frame::{BlockClass, FRAME_VALUES};

/// One number for each of a frame's values.
pub(super) type Frame<C> = [C; FRAME_VALUES];

/// The lowest class that holds all the residuals.
#[inline(always)]
pub(super) fn class_of<C: Code, const LEN: usize>(residuals: &[C; LEN]) -> BlockClass {
    // Zigzag folds 0, -1, 1 and -2 to 0, 1, 2 and 3. Up to 3, the OR of the folded residuals is
    // the class itself. Above that, the class is its bit length plus one.
    let fold = |residual: C| residual << 1 ^ residual >> (C::BITS - 1);
    let union = residuals.iter().fold(C::default(), |union, &next| union | fold(next));
    let bits = u64::BITS - union.pattern().leading_zeros();
    BlockClass(union.pattern().min(u64::from(bits) + 1) as u8)
}
