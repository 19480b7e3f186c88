//! Quantizing floats to the codes of a [`Number`] field, and back.

use super::number::Number;
use crate::layout::bits::low_mask;
use crate::{Overflow, Rounding};

/// The evenly spaced values `origin + code * step` that a number field can hold, as the constants
/// that the CPU and the GPU convert with. Codes are in two's complement.
/// `kernels/warpbits/detail/grid.cuh` mirrors this struct.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Grid {
    pub origin: f64,
    pub step: f64,
    /// `1 / step`.
    pub reciprocal: f64,
    /// The lowest and highest codes that stand for numbers, as floats. A code that `f64` cannot
    /// hold exactly is rounded toward zero, so it stays inside the field.
    pub lowest: f64,
    pub highest: f64,
    /// The same two codes, exactly.
    pub lowest_code: u64,
    pub highest_code: u64,
    /// The field's bits for NaN.
    pub nan_code: u64,
    /// The field's sign bit, or zero if it is unsigned. `(code ^ sign) - sign` sign-extends a code.
    pub sign: u64,
    pub width: u32,
    pub has_nan: u16,
    pub rounding: u8,
    pub overflow: u8,
}

impl Grid {
    pub(crate) fn new(number: Number, rounding: Rounding, overflow: Overflow) -> Self {
        let ((origin, step), codes) = (number.origin_and_step(), number.codes());
        let mask = low_mask(number.width);
        // Each end is a power of two or just short of one, so this clears exactly the low bits that
        // `f64` cannot hold.
        let inward = |end: i128| (end.signum() * (end.abs() & !(end.abs() >> 53))) as f64;
        Self {
            origin,
            step,
            reciprocal: step.recip(),
            lowest: inward(*codes.start()),
            highest: inward(*codes.end()),
            lowest_code: *codes.start() as u64,
            highest_code: *codes.end() as u64,
            nan_code: number.nan_code().unwrap_or(0) as u64 & mask,
            sign: if number.signed { mask ^ (mask >> 1) } else { 0 },
            width: number.width,
            has_nan: number.has_nan.into(),
            rounding: rounding as u8,
            overflow: overflow as u8,
        }
    }

    /// The field for `value`, if it fits.
    #[inline]
    pub(crate) fn encode(&self, value: f64) -> Option<u64> {
        let whole = self.whole_steps(value);
        let mask = low_mask(self.width);
        if whole >= self.lowest && whole <= self.highest {
            Some(if whole < 0.0 { whole as i64 as u64 } else { whole as u64 } & mask)
        } else if whole.is_nan() {
            (self.has_nan != 0).then_some(self.nan_code)
        } else if self.overflow == Overflow::Saturate as u8 {
            Some(if whole < 0.0 { self.lowest_code } else { self.highest_code } & mask)
        } else if self.overflow == Overflow::Wrap as u8 && whole.is_finite() {
            // From 2^127 on, a float's low 64 bits are zeros.
            let code = if whole.abs() < i128::MAX as f64 { whole as i128 as u64 & mask } else { 0 };
            (!self.is_nan(code)).then_some(code)
        } else {
            None
        }
    }

    #[inline]
    pub(crate) fn is_nan(&self, code: u64) -> bool {
        self.has_nan != 0 && code == self.nan_code
    }

    /// The value of a field that is not NaN.
    #[inline]
    pub(crate) fn decode(&self, code: u64) -> f64 {
        let signed = (code ^ self.sign).wrapping_sub(self.sign).cast_signed();
        self.origin + if self.sign == 0 { code as f64 } else { signed as f64 } * self.step
    }

    /// The code that `value` would have if the field's range were unlimited. It never decreases as
    /// the value increases.
    #[inline]
    pub(crate) fn whole_steps(&self, value: f64) -> f64 {
        let steps = (value - self.origin) / self.step;
        match self.rounding {
            rounding if rounding == Rounding::Even as u8 => steps.round_ties_even(),
            rounding if rounding == Rounding::HalfUp as u8 => (steps + 0.5).floor(),
            rounding if rounding == Rounding::Floor as u8 => steps.floor(),
            _ => steps.trunc(),
        }
    }
}
