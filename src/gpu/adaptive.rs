//! Choosing the kernel for the adaptive format.

use super::abi;
use super::catalog::{Direction, Family};
use super::choice::Choice;
use super::fields::parameters;
use crate::layout::adaptive::Codec;
use crate::{ElementType, Order};

/// Chooses the kernel for `codec`'s element size, and puts its bound and fill in the parameters.
pub(super) fn choose(direction: Direction, codec: Codec, order: Order) -> Choice {
    let own = parameters_of(codec);
    // Frames are the same in both bit orders, so both use the `Lsb` kernel.
    let family = Family::Adaptive { is_bounded: direction == Direction::Pack && own.limit != 0 };
    let choice = Choice::new(direction, family, codec.element, Order::Lsb);
    Choice { parameters: vec![parameters(&[bytemuck::bytes_of(&own)])], order, ..choice }
}

pub(super) fn parameters_of(codec: Codec) -> abi::AdaptiveParameters {
    let is_f64 = codec.element == ElementType::F64;
    abi::AdaptiveParameters {
        limit: if is_f64 { codec.limit.to_bits() } else { (codec.limit as f32).to_bits().into() },
        fill: codec.fill.unwrap_or(0),
        is_float: codec.is_float().into(),
        extends_sign: codec.extends_sign().into(),
        has_fill: codec.fill.is_some().into(),
        is_bf16: (codec.element == ElementType::Bf16).into(),
    }
}
