//! The names of element types and devices in Python and in DLPack.

use dlpark::ffi::DLDataType;
use warpbits::ElementType;
use warpbits::array::Device;

use crate::errors::{Failure, Result};

/// An element type that an array can have.
#[derive(Clone, Copy)]
pub struct Type {
    /// The name that NumPy, PyTorch and JAX all give it.
    pub name: &'static str,
    /// For a complex type, this is the type of each of its two parts.
    pub element: ElementType,
    pub dlpack: DLDataType,
}

const fn entry(name: &'static str, element: ElementType, dlpack: DLDataType) -> Type {
    Type { name, element, dlpack }
}

const TYPES: [Type; 15] = [
    entry("uint8", ElementType::U8, DLDataType::U8),
    entry("uint16", ElementType::U16, DLDataType::U16),
    entry("uint32", ElementType::U32, DLDataType::U32),
    entry("uint64", ElementType::U64, DLDataType::U64),
    entry("int8", ElementType::I8, DLDataType::I8),
    entry("int16", ElementType::I16, DLDataType::I16),
    entry("int32", ElementType::I32, DLDataType::I32),
    entry("int64", ElementType::I64, DLDataType::I64),
    entry("float16", ElementType::F16, DLDataType::F16),
    entry("bfloat16", ElementType::Bf16, DLDataType::BF16),
    entry("float32", ElementType::F32, DLDataType::F32),
    entry("float64", ElementType::F64, DLDataType::F64),
    entry("bool", ElementType::U8, DLDataType::BOOL),
    entry("complex64", ElementType::F32, DLDataType::C64),
    entry("complex128", ElementType::F64, DLDataType::C128),
];

impl Type {
    /// Returns the first type for which `is_wanted` holds. `what` names it in the error.
    pub fn find(what: &str, is_wanted: impl Fn(&Self) -> bool) -> Result<Self> {
        TYPES.into_iter().find(is_wanted).ok_or_else(|| {
            let names = TYPES.map(|type_| type_.name).join(", ");
            Failure::unsuitable(format!("{what} cannot be packed; the types are {names}"))
        })
    }

    pub fn named(name: &str) -> Result<Self> {
        Self::find(name, |type_| type_.name == name)
    }

    pub fn is_boolean(&self) -> bool {
        self.name == "bool"
    }

    pub fn is_complex(&self) -> bool {
        self.name.starts_with("complex")
    }

    /// Returns the shape in which the library sees an array of this type. The parts of complex
    /// numbers are its last axis.
    pub fn value_shape(&self, shape: &[u64]) -> Vec<u64> {
        shape.iter().copied().chain(self.is_complex().then_some(2)).collect()
    }
}

/// In Python a device is the number of a GPU, or `None` for the CPU.
pub fn gpu_of(device: Device) -> Option<usize> {
    if let Device::Cuda(ordinal) = device { Some(ordinal) } else { None }
}

pub fn device_of(gpu: Option<usize>) -> Device {
    gpu.map_or(Device::Cpu, Device::Cuda)
}
