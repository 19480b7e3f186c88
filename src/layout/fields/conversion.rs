//! How the CPU and the GPU turn one type of element into one field, and back.

use super::field::Field;
use super::float_format::FloatFormat;
use super::grid::Grid;
use super::masks::{Clamp, Masks};
use super::narrowing::Narrowing;
use crate::layout::options::Options;
use crate::{ElementType, Overflow};

/// The kind of conversion that a field needs, with its constants.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Conversion {
    /// An integer to an integer field, or any element to a `bitsN` field.
    Integer(Masks),
    /// An integer that is first clamped to its field's range.
    SaturatingInteger(Masks, Clamp),
    /// A float of the given format to a number field.
    Grid(Grid, FloatFormat),
    /// A float to an `eXmY` field.
    SmallFloat(Narrowing),
}

impl Conversion {
    /// Chooses the conversion, and works out its constants. `field` must suit `element`.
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
