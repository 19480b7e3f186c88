//! Converting elements to a frame's integer codes, and back.

use super::wrap;
use crate::ElementType;
use crate::layout::adaptive::Codec;
use crate::layout::adaptive::frame::Map;
use crate::layout::adaptive::real::Real;
use crate::reference::floats::{is_step, multiple_of_step, value_of};

/// The mapping between one frame's codes and its elements.
#[derive(Clone, Copy)]
pub(super) struct CodeMap {
    pub codec: Codec,
    pub map: Map,
    /// For steps, the step as a frame stores it. Otherwise, the number of low zero bits that the
    /// codes leave out.
    pub scale: u16,
}

impl CodeMap {
    /// Whether the map and the scale are allowed for this element type.
    pub(super) fn is_valid(self) -> bool {
        match (self.map, self.codec.element) {
            (Map::Steps, element) => is_step(element, self.scale),
            (_, element) => u32::from(self.scale) < element.bits(),
        }
    }

    /// The bit pattern of the element that `code` stands for.
    pub(super) fn pattern(self, code: i128) -> u64 {
        let bits = self.codec.element.bits();
        let low = |number: i128, bits: u32| (number & ((1 << bits) - 1)) as u64;
        match self.map {
            Map::Pattern => low(code << self.scale, bits),
            Map::SignLow => low(code >> 1 << self.scale, bits - 1) | low(code, 1) << (bits - 1),
            Map::Steps => multiple_of_step(self.codec.element, code, self.scale),
        }
    }

    fn value(self, pattern: u64) -> f64 {
        value_of(self.codec.element, pattern)
    }

    /// The code of an element, or `None` if that code would miss the error bound. Call it before
    /// [`drop_zero_bits`](Self::drop_zero_bits).
    pub(super) fn code(self, pattern: u64) -> Option<i128> {
        let (bits, number) = (self.codec.element.bits(), i128::from(pattern));
        let code = match self.map {
            Map::Pattern if self.codec.extends_sign() => wrap(number, bits),
            Map::Pattern => number,
            Map::SignLow => number % (1 << (bits - 1)) * 2 + (number >> (bits - 1)),
            Map::Steps if bits == 64 => return self.count_steps::<f64>(pattern),
            Map::Steps => return self.count_steps::<f32>(pattern),
        };
        Some(wrap(code, self.codec.code_bits()))
    }

    fn count_steps<R: Real>(self, pattern: u64) -> Option<i128> {
        let (value, reciprocal) =
            (self.value(pattern), R::from_f64(1.0) / R::from_scale(self.scale));
        let code = (R::from_f64(value) * reciprocal).to_code().into();
        is_within(value, self.value(self.pattern(code)), self.codec.limit).then_some(code)
    }

    /// Whether `code`, a count of steps, decodes to a value within the error bound of the declared
    /// fill.
    pub(super) fn is_near_declared_fill(self, code: i128) -> bool {
        let distance = |fill: u64| {
            let (value, fill) = (self.value(self.pattern(code)), self.value(fill));
            match self.codec.element {
                ElementType::F64 => value - fill,
                _ => f64::from(value as f32 - fill as f32),
            }
        };
        self.codec.fill.is_some_and(|fill| distance(fill).abs() <= self.codec.limit)
    }

    /// Drops the low zero bits that all the codes share, and adjusts the scale to match.
    pub(super) fn drop_zero_bits(&mut self, codes: &mut [Option<i128>]) {
        let signs = i128::from(self.map == Map::SignLow);
        let zeros = codes
            .iter()
            .flatten()
            .filter(|&code| code & !signs != 0)
            .map(|code| (code >> signs).trailing_zeros());
        let shift = zeros.min().unwrap_or(0);
        codes.iter_mut().flatten().for_each(|code| *code = *code >> shift | *code & signs);
        self.scale = match (self.map, self.codec.element) {
            (Map::Steps, ElementType::F64) => f64::widened(self.scale, shift),
            (Map::Steps, _) => f32::widened(self.scale, shift),
            _ => shift as u16,
        };
    }
}

/// Whether two numbers are no more than `limit` apart, with no rounding in the comparison.
fn is_within(left: f64, right: f64, limit: f64) -> bool {
    let (large, small) = if left.abs() > right.abs() { (left, right) } else { (right, left) };
    let difference = large - small;
    // The rounding error of that subtraction, which this computes exactly.
    let rest = (large - difference) - small;
    difference.abs() < limit || (difference.abs() == limit && rest * difference.signum() <= 0.0)
}
