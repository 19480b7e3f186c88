//! From an element type chosen at run time to code that is generic over it.

use warpbits::half::{bf16, f16};
use warpbits::{Element, ElementType};

use crate::device::Transferable;
use crate::failure::{Failure, Result};

/// An element that every device can work on.
pub trait Value: Element + Transferable {}

impl<T: Element + Transferable> Value for T {}

/// Work to be done on whichever type an array has.
pub trait Task {
    type Output;

    fn run<T: Value>(self) -> Result<Self::Output>;
}

/// The only list of element types in the utility.
pub fn dispatch<W: Task>(element: ElementType, task: W) -> Result<W::Output> {
    match element {
        ElementType::U8 => task.run::<u8>(),
        ElementType::U16 => task.run::<u16>(),
        ElementType::U32 => task.run::<u32>(),
        ElementType::U64 => task.run::<u64>(),
        ElementType::I8 => task.run::<i8>(),
        ElementType::I16 => task.run::<i16>(),
        ElementType::I32 => task.run::<i32>(),
        ElementType::I64 => task.run::<i64>(),
        ElementType::F16 => task.run::<f16>(),
        ElementType::Bf16 => task.run::<bf16>(),
        ElementType::F32 => task.run::<f32>(),
        ElementType::F64 => task.run::<f64>(),
        _ => Err(Failure::usage(format!("{element} elements are not supported"))),
    }
}

pub fn byte_len(element: ElementType) -> usize {
    element.bits() as usize / 8
}

/// The letters of a type's name. `u`, `i` and `f` are also NumPy's codes, and it has no `bf`.
pub fn kind(element: ElementType) -> String {
    element.to_string().chars().take_while(char::is_ascii_alphabetic).collect()
}
