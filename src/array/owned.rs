//! An array that owns its memory.

use super::Device;
use super::buffer::Buffer;
use super::bytes::Memory;
use super::view::{Form, View, ViewMut};
use crate::layout::fixed::record::check_types;
use crate::{Element, ElementType, Error, Result};

/// An array that owns its memory, on any device. Its element types and shape mean what they do in a
/// [`View`].
///
/// ```
/// use warpbits::ElementType;
/// use warpbits::array::{Array, Device};
///
/// let array = Array::zeros(Device::Cpu, &[ElementType::U16], &[2, 3])?;
/// assert_eq!(array.values::<u16>()?, [0; 6]);
/// assert!(array.values::<f32>().is_err());
/// # Ok::<(), warpbits::Error>(())
/// ```
#[derive(Debug)]
pub struct Array {
    pub(super) memory: Memory,
    pub(super) form: Form,
}

impl Array {
    /// Allocates an array of zeros on `device`.
    pub fn zeros(device: Device, elements: &[ElementType], shape: &[u64]) -> Result<Self> {
        Self::of_form(device, Form { shape: shape.to_vec(), ..Form::flat(elements, 0)? })
    }

    pub(super) fn of_form(device: Device, form: Form) -> Result<Self> {
        Ok(Self { memory: Memory::zeros(device, form.byte_len())?, form })
    }

    /// Copies `view` to a new array on `device`.
    pub fn copy_of<'a>(view: impl Into<View<'a>>, device: Device) -> Result<Self> {
        let View { bytes, form } = view.into();
        Ok(Self { memory: Memory::copy_of(bytes, device)?, form })
    }

    /// Returns the element type or, for records of several types, that of each field.
    pub fn elements(&self) -> &[ElementType] {
        &self.form.elements
    }

    /// Returns the length of each axis.
    pub fn shape(&self) -> &[u64] {
        &self.form.shape
    }

    /// Returns the device that holds the values.
    pub fn device(&self) -> Device {
        self.memory.bytes().device()
    }

    /// Returns the values. It fails unless they are on the host and of type `T`.
    pub fn values<T: Element>(&self) -> Result<&[T]> {
        check_types(&self.form.elements, &[T::TYPE], "the array")?;
        Ok(self.buffer()?.values())
    }

    /// Returns the values as bytes. It fails unless they are on the host.
    pub fn as_bytes(&self) -> Result<&[u8]> {
        Ok(self.buffer()?)
    }

    /// Returns the address of the values, if they are on a GPU. Any GPU work that you enqueue on
    /// that memory must finish before the array is used again or dropped.
    pub fn gpu_address(&self) -> Option<u64> {
        let Memory::Gpu(allocation) = &self.memory else { return None };
        Some(allocation.span().address())
    }

    fn buffer(&self) -> Result<&Buffer> {
        let Memory::Host(buffer) = &self.memory else {
            let device = self.device();
            return Err(Error::misuse(format!(
                "the array is on {device}: copy it to the CPU first"
            )));
        };
        Ok(buffer)
    }
}

impl<'a> From<&'a Array> for View<'a> {
    fn from(array: &'a Array) -> Self {
        Self { bytes: array.memory.bytes(), form: array.form.clone() }
    }
}

impl<'a> From<&'a mut Array> for ViewMut<'a> {
    fn from(array: &'a mut Array) -> Self {
        Self { bytes: array.memory.bytes_mut(), form: array.form.clone() }
    }
}
