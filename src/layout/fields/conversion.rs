//! How the CPU and the GPU turn one type of element into one field, and back.

use super::field::Field;
use super::float_format::FloatFormat;
use super::grid::Grid;
use super::masks::{Clamp, Masks};
use super::narrowing::Narrowing;
use crate::layout::options::Options;
use crate::{ElementType, Overflow};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Conversion {
    Integer(Masks),
    SaturatingInteger(Masks, Clamp),
    Grid(Grid, FloatFormat),
    SmallFloat(Narrowing),
}

impl Conversion {
    /// `field` must suit `element`.
    pub(crate) fn new(field: Field, element: ElementType, options: Options) -> Self {
        let Options { rounding, overflow, .. } = options;
        let saturates = overflow == Overflow::Saturate;
        match (field, element.float_format()) {
            (Field::Number(number), Some(format)) => {
                Self::Grid(Grid::new(number, rounding, overflow), format)
            }
            (Field::Float(narrow), Some(wide)) => {
                Self::SmallFloat(Narrowing { wide, narrow, saturates })
            }
            (Field::Number(number), None) if saturates => {
                Self::SaturatingInteger(Masks::new(field, element), Clamp::new(number, element))
            }
            _ if overflow == Overflow::Wrap => {
                Self::Integer(Masks { misfit: 0, ..Masks::new(field, element) })
            }
            _ => Self::Integer(Masks::new(field, element)),
        }
    }
}
