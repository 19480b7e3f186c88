//! The field classes: the C++ classes with which a kernel turns values into fields and back.

/// Names a field class. Those for given widths are in `kernels/library/fixed/given_widths.cuh`, and
/// the rest are in `kernels/library/fields/`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldClass {
    Integer,
    UnsignedWidths,
    SignedWidths,
    FloatWidths,
    /// Clamps integers to the field's range. Such fields are unpacked with `Integer`.
    SaturatingInteger,
    /// Rounds floats to a grid. `is_bf16` tells bf16 elements from f16 ones, which are as large.
    Quantized {
        is_bf16: bool,
    },
    /// Narrows floats to an `eXmY` format.
    SmallFloat {
        is_bf16: bool,
    },
}

impl FieldClass {
    /// Whether the caller gives a width for each value.
    pub fn takes_widths(self) -> bool {
        matches!(self, Self::UnsignedWidths | Self::SignedWidths | Self::FloatWidths)
    }

    /// Returns the part of a kernel's name that stands for this class.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Integer => "integers",
            Self::UnsignedWidths => "widths_u",
            Self::SignedWidths => "widths_i",
            Self::FloatWidths => "widths_f",
            Self::SaturatingInteger => "saturating",
            Self::Quantized { is_bf16: true } => "quantized_bf",
            Self::Quantized { .. } => "quantized_f",
            Self::SmallFloat { is_bf16: true } => "small_bf",
            Self::SmallFloat { .. } => "small_f",
        }
    }

    /// Returns the C++ class for elements of `bits` bits, of which each thread takes
    /// `thread_items`.
    pub(super) fn class(self, bits: u32, thread_items: u32) -> String {
        let widths = |class| format!("GivenWidths<u{bits}, ElementClass::{class}, {thread_items}>");
        match self {
            Self::Integer => format!("IntegerField<u{bits}>"),
            Self::UnsignedWidths => widths("kUnsigned"),
            Self::SignedWidths => widths("kSigned"),
            Self::FloatWidths => widths("kFloat"),
            Self::SaturatingInteger => format!("SaturatingField<u{bits}>"),
            Self::Quantized { is_bf16: true } => "QuantizedField<BFloat16>".into(),
            Self::Quantized { .. } => format!("QuantizedField<Float{bits}>"),
            Self::SmallFloat { is_bf16: true } => "SmallFloatField<BFloat16>".into(),
            Self::SmallFloat { .. } => format!("SmallFloatField<Float{bits}>"),
        }
    }

    /// Returns the sizes in bytes of the elements that this class can convert.
    pub(super) fn element_sizes(self) -> &'static [u32] {
        match self {
            Self::Quantized { is_bf16: true } | Self::SmallFloat { is_bf16: true } => &[2],
            Self::Quantized { .. } | Self::SmallFloat { .. } | Self::FloatWidths => &[2, 4, 8],
            _ => &[1, 2, 4, 8],
        }
    }
}
