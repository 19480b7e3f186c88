//! The types in which a group's scale is stored.

use crate::ElementType;
use crate::layout::fields::float_format::{FloatFormat, Specials};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ScaleType {
    F32,
    F16,
    Bf16,
    /// `e8m0fnu`, as in the MX formats.
    PowerOfTwo,
    /// `e4m3fn`, under a scale for the whole array, as in `nvfp4`.
    E4m3,
}

impl ScaleType {
    /// The element type of an array of such scales.
    pub(crate) fn element(self) -> ElementType {
        match self {
            Self::F32 => ElementType::F32,
            Self::F16 => ElementType::F16,
            Self::Bf16 => ElementType::Bf16,
            Self::PowerOfTwo | Self::E4m3 => ElementType::U8,
        }
    }

    pub(crate) fn format(self) -> FloatFormat {
        match self {
            Self::F32 => FloatFormat::F32,
            Self::F16 => FloatFormat::ieee(5, 10),
            Self::Bf16 => FloatFormat::ieee(8, 7),
            Self::PowerOfTwo => FloatFormat::POWERS_OF_TWO,
            Self::E4m3 => {
                FloatFormat { exponent_bits: 4, mantissa_bits: 3, specials: Specials::OneNan }
            }
        }
    }
}
