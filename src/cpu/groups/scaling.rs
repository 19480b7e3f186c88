//! Choosing one group's scale, and reading it back.

use crate::layout::fields::float_format::FloatFormat;
use crate::layout::fields::narrowing::Narrowing;
use crate::layout::groups::scale::ScaleType;
use crate::layout::groups::{Groups, power_of_two};

/// A layout's constants for scaling.
#[derive(Clone, Copy)]
pub(super) struct Scaler {
    scale: ScaleType,
    narrowing: Narrowing,
    top: f32,
    tensor_scale: f32,
    has_minimum: bool,
}

impl Scaler {
    pub(super) fn new(groups: Groups) -> Self {
        let (wide, narrow) = (FloatFormat::F32, groups.scale.format());
        Self {
            scale: groups.scale,
            narrowing: Narrowing { wide, narrow, saturates: true },
            top: groups.field.top(),
            tensor_scale: groups.tensor_scale.unwrap_or(1.0),
            has_minimum: groups.has_minimum(),
        }
    }

    /// Stores a group's scale and any minimum in `bytes`, and returns the minimum and the factor
    /// that turn a value into a code. With no minimum, `lowest` must be zero and `highest` must be
    /// the largest magnitude.
    #[inline(always)]
    pub(super) fn choose(&self, lowest: f32, highest: f32, bytes: &mut [u8]) -> (f32, f32) {
        match self.scale {
            ScaleType::PowerOfTwo => {
                let top_exponent = (self.top.to_bits() >> 23) - 127;
                let code = (highest.to_bits() >> 23).saturating_sub(top_exponent);
                bytes[0] = code as u8;
                (0.0, power_of_two(127 - code as i32))
            }
            ScaleType::E4m3 => {
                let wanted = (highest / self.top / self.tensor_scale).clamp(1.0 / 64.0, 448.0);
                let code = self.nearest(wanted);
                bytes[0] = code as u8;
                (0.0, 1.0 / self.tensor_scale / self.value(code))
            }
            ScaleType::F32 | ScaleType::F16 | ScaleType::Bf16 => {
                let (scale_bytes, minimum_bytes) =
                    bytes.split_at_mut(bytes.len() >> u32::from(self.has_minimum));
                let minimum = match self.has_minimum {
                    true => self.store(lowest, lowest < 0.0, minimum_bytes),
                    false => 0.0,
                };
                let span = highest - minimum;
                if span == 0.0 {
                    return (minimum, self.store(0.0, true, scale_bytes));
                }
                let wanted = (span / self.top).max(f32::MIN_POSITIVE);
                (minimum, 1.0 / self.store(wanted, true, scale_bytes))
            }
        }
    }

    /// Returns the scale and the minimum that `bytes` hold. With no minimum it returns minus zero,
    /// adding which changes no float.
    #[inline(always)]
    pub(super) fn load(&self, bytes: &[u8]) -> (f32, f32) {
        let value = |bytes: &[u8]| {
            self.value(match *bytes {
                [a, b, c, d] => u32::from_le_bytes([a, b, c, d]),
                [a, b] => u16::from_le_bytes([a, b]).into(),
                _ => bytes[0].into(),
            })
        };
        if self.has_minimum {
            let (scale, minimum) = bytes.split_at(bytes.len() / 2);
            return (value(scale), value(minimum));
        }
        (self.tensor_scale * value(bytes), -0.0)
    }

    /// Rounds `number` to the scale's type, away from zero or toward it. Stores the result, and
    /// returns it.
    #[inline(always)]
    fn store(&self, number: f32, is_outward: bool, bytes: &mut [u8]) -> f32 {
        if let Some(bytes) = bytes.first_chunk_mut() {
            *bytes = number.to_le_bytes();
            return number;
        }
        let code = self.nearest(number);
        let (found, wanted) = (self.value(code).abs(), number.abs());
        let code = if is_outward {
            code + u32::from(found < wanted)
        } else {
            code - u32::from(found > wanted)
        };
        bytes[..2].copy_from_slice(&(code as u16).to_le_bytes());
        self.value(code)
    }

    #[inline(always)]
    fn nearest(&self, number: f32) -> u32 {
        self.narrowing.encode(number.to_bits().into()).unwrap_or_default() as u32
    }

    #[inline(always)]
    fn value(&self, code: u32) -> f32 {
        f32::from_bits(match (self.scale, code) {
            (ScaleType::F32, _) => code,
            (ScaleType::Bf16, _) => code << 16,
            (ScaleType::PowerOfTwo, 1..=254) => code << 23,
            _ => self.narrowing.decode(code.into()) as u32,
        })
    }
}
