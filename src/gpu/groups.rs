//! Choosing the kernel for a group layout.

use super::catalog::groups::Grouped;
use super::catalog::{Direction, Family};
use super::choice::Choice;
use super::fields::parameters;
use crate::layout::fields::float_format::{FloatFormat, Specials};
use crate::layout::groups::{GroupField, Groups};
use crate::{ElementType, Order};

pub(super) fn choose(
    direction: Direction,
    groups: Groups,
    element: ElementType,
    order: Order,
) -> Choice {
    let (name, field) = match groups.field {
        GroupField::Signed(width) => ("Signed", width.to_string()),
        GroupField::Unsigned(width) => ("Unsigned", width.to_string()),
        GroupField::Float(FloatFormat { exponent_bits, mantissa_bits, specials }) => (
            if specials == Specials::Ieee { "Float" } else { "FiniteFloat" },
            format!("{exponent_bits}, {mantissa_bits}"),
        ),
    };
    let format = format!("{name}Groups<{}, {field}, ScaleType::k{:?}>", groups.len, groups.scale);
    let family = Family::Groups(Grouped { format, is_bf16: element == ElementType::Bf16 });
    let tensor_scale = groups.tensor_scale.unwrap_or(1.0).to_le_bytes();
    Choice {
        parameters: vec![parameters(&[&tensor_scale])],
        ..Choice::new(direction, family, element, order)
    }
}
