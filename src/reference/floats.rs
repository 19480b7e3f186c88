//! The values of float elements, and multiples of a step, for the adaptive and the compact layouts.

use half::{bf16, f16};

use crate::ElementType;
use crate::layout::adaptive::real::Real;

pub(super) fn value_of(element: ElementType, pattern: u64) -> f64 {
    match element {
        ElementType::F16 => f16::from_bits(pattern as u16).into(),
        ElementType::Bf16 => bf16::from_bits(pattern as u16).into(),
        ElementType::F32 => f32::from_pattern(pattern).into(),
        _ => f64::from_pattern(pattern),
    }
}

/// Whether `scale` stands for a step that these elements can have.
pub(super) fn is_step(element: ElementType, scale: u16) -> bool {
    match element {
        ElementType::F64 => f64::from_scale(scale).is_normal(),
        _ => element.is_float() && f32::from_scale(scale).is_normal(),
    }
}

/// The pattern of the element that stands for `code` steps.
pub(super) fn multiple_of_step(element: ElementType, code: i128, scale: u16) -> u64 {
    let product = code as f32 * f32::from_scale(scale);
    match element {
        ElementType::F16 => f16::from_f32(product).to_bits().into(),
        ElementType::Bf16 => bf16::from_f32(product).to_bits().into(),
        ElementType::F32 => product.pattern(),
        _ => (code as f64 * f64::from_scale(scale)).pattern(),
    }
}
