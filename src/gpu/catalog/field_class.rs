//! The C++ classes that turn values into fields.

use super::codes::Coded;

/// Which class in `kernels/library/fields/` turns values into fields.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FieldClass {
    Integer,
    UnsignedWidths,
    SignedWidths,
    FloatWidths,
    /// Only for packing.
    SaturatingInteger,
    /// `brain` tells bf16 elements from f16.
    Quantized {
        brain: bool,
    },
    SmallFloat {
        brain: bool,
    },
    /// The kernels in `kernels/library/adaptive/`, which have no class of fields: those that write
    /// and read frames, and the one that finds them with no index.
    Adaptive,
    FrameFinder,
    /// A field in a variable-length code.
    Coded(Box<Coded>),
    /// For each array, the class and the element's bytes of each field in its rows.
    Record(Vec<Vec<(FieldClass, u32)>>),
}

impl FieldClass {
    pub fn takes_widths(&self) -> bool {
        matches!(self, Self::UnsignedWidths | Self::SignedWidths | Self::FloatWidths)
    }

    pub fn is_adaptive(&self) -> bool {
        matches!(self, Self::Adaptive | Self::FrameFinder)
    }

    pub fn is_coded(&self) -> bool {
        matches!(self, Self::Coded(_))
    }

    /// A part of the kernel's name, and the C++ class for elements of `bits` bits.
    pub(super) fn name_and_class(&self, bits: u32, thread_items: u32) -> (&'static str, String) {
        let widths = |class| format!("GivenWidths<u{bits}, ElementClass::{class}, {thread_items}>");
        match self {
            Self::Integer => ("integers", format!("IntegerField<u{bits}>")),
            Self::UnsignedWidths => ("widths_u", widths("kUnsigned")),
            Self::SignedWidths => ("widths_i", widths("kSigned")),
            Self::FloatWidths => ("widths_f", widths("kFloat")),
            Self::SaturatingInteger => ("saturating", format!("SaturatingField<u{bits}>")),
            Self::Quantized { brain: true } => ("quantized_bf", "QuantizedField<BFloat16>".into()),
            Self::Quantized { .. } => ("quantized_f", format!("QuantizedField<Float{bits}>")),
            Self::SmallFloat { brain: true } => ("small_bf", "SmallFloatField<BFloat16>".into()),
            Self::SmallFloat { .. } => ("small_f", format!("SmallFloatField<Float{bits}>")),
            Self::Adaptive => ("adaptive", format!("u{bits}")),
            Self::FrameFinder => ("frame_finder", format!("u{bits}")),
            Self::Coded(coded) => ("codes", coded.field.name_and_class(bits, thread_items).1),
            Self::Record(arrays) => ("records", record_classes(arrays, thread_items)),
        }
    }

    pub(super) fn element_sizes(&self) -> &'static [u32] {
        match self {
            Self::Quantized { brain: true } | Self::SmallFloat { brain: true } => &[2],
            Self::Quantized { .. } | Self::SmallFloat { .. } | Self::FloatWidths => &[2, 4, 8],
            _ => &[1, 2, 4, 8],
        }
    }
}

/// The `Rows` class of each array, as `kernels/library/fixed/record.cuh` declares it.
fn record_classes(arrays: &[Vec<(FieldClass, u32)>], thread_items: u32) -> String {
    let (mut classes, mut index) = (Vec::new(), 0);
    for columns in arrays {
        let unit_bytes = columns.iter().map(|&(_, bytes)| bytes).min().unwrap_or(1);
        let (mut class, mut byte_offset) =
            (format!("Rows<{index}, {unit_bytes}, {thread_items}"), 0);
        for (field, bytes) in columns {
            let (_, field) = field.name_and_class(bytes * 8, thread_items);
            class += &format!(", Column<{index}, {byte_offset}, {field}, {thread_items}>");
            (index, byte_offset) = (index + 1, byte_offset + bytes);
        }
        classes.push(class + ">");
    }
    classes.join(", ")
}
