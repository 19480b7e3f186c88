//! Borrowed arrays: memory, with its element type and its shape.

use std::fmt;

use super::Device;
use super::bytes::{Bytes, BytesMut};
use super::cuda::memory::Span;
use crate::error::expect_len;
use crate::file::Header;
use crate::layout::fixed::record::{count_rows, row_bytes};
use crate::layout::shape::product;
use crate::{Element, ElementType, Error, Result};

/// An array to read, on any device. Its values lie in C order, with no gaps.
///
/// An array has one element type. For a layout with several fields, its last axis runs over the
/// fields. Records whose fields differ in type are described by a list of types instead, and then
/// the shape counts whole records.
///
/// A slice or a vector converts to a flat view.
#[derive(Clone)]
pub struct View<'a> {
    pub(super) bytes: Bytes<'a>,
    pub(super) form: Form,
}

/// An array to write, on any device. Its element types and shape mean what they do in a [`View`].
pub struct ViewMut<'a> {
    pub(super) bytes: BytesMut<'a>,
    pub(super) form: Form,
}

/// An array's element types and shape.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Form {
    /// One type, or one for each field of a record.
    pub elements: Vec<ElementType>,
    pub shape: Vec<u64>,
}

impl Form {
    /// Returns the form of a flat array of `byte_len` bytes.
    pub(super) fn flat(elements: &[ElementType], byte_len: usize) -> Result<Self> {
        if elements.is_empty() {
            return Err(Error::misuse("an array has at least one element type"));
        }
        let count = count_rows([(row_bytes(elements), byte_len)].into_iter())?;
        Ok(Self { elements: elements.to_vec(), shape: vec![count as u64] })
    }

    /// Returns the form of an array of `header`'s items with the shape `item_shape`. If an item has
    /// several fields that are all of one type, they become an extra last axis.
    pub(super) fn of_items(header: &Header, item_shape: &[u64]) -> Self {
        let (elements, mut shape) = (header.elements(), item_shape.to_vec());
        if elements.iter().any(|&element| element != elements[0]) {
            return Self { elements: elements.to_vec(), shape };
        }
        shape.extend((elements.len() > 1).then_some(elements.len() as u64));
        Self { elements: vec![elements[0]], shape }
    }

    /// Returns the shape counted in items of `field_count` fields, which reverses
    /// [`Self::of_items`].
    pub(super) fn item_shape(&self, field_count: usize) -> Result<&[u64]> {
        if self.elements.len() == field_count {
            return Ok(&self.shape);
        }
        expect_len("element types", 1, self.elements.len())?;
        self.shape.strip_suffix(&[field_count as u64]).ok_or_else(|| {
            let shape = &self.shape;
            Error::misuse(format!(
                "the layout has {field_count} fields, so the array's last axis must be as long, but its shape is {shape:?}"
            ))
        })
    }

    /// Returns the array's size in bytes, or `u64::MAX` if that overflows.
    pub(super) fn byte_len(&self) -> u64 {
        product(&self.shape).saturating_mul(row_bytes(&self.elements) as u64)
    }

    fn with_shape(self, shape: &[u64]) -> Result<Self> {
        let (found, reshaped) = (self.byte_len(), Self { shape: shape.to_vec(), ..self });
        match reshaped.byte_len() {
            expected if expected == found => Ok(reshaped),
            expected => {
                Err(Error::LengthMismatch { what: "bytes for this shape", expected, found })
            }
        }
    }
}

/// Defines the methods and conversions that `View` and `ViewMut` have in common.
macro_rules! view {
    ($View:ident, $Bytes:ident, $Slice:ident, $cast:ident, $lend:ident $(, $mutable:tt)?) => {
        impl<'a> $View<'a> {
            /// Borrows a slice as a flat array on the host.
            pub fn new<T: Element>(values: &'a $($mutable)? [T]) -> Self {
                let form = Form { elements: vec![T::TYPE], shape: vec![values.len() as u64] };
                Self { bytes: $Bytes::Host(bytemuck::$cast(values)), form }
            }

            /// Borrows bytes as a flat array on the host. The values must be in the host's byte
            /// order. They need not be aligned, but misaligned values cost a copy.
            pub fn from_bytes(bytes: &'a $($mutable)? [u8], elements: &[ElementType]) -> Result<Self> {
                Ok(Self { form: Form::flat(elements, bytes.len())?, bytes: $Bytes::Host(bytes) })
            }

            /// Borrows `byte_len` bytes at `address`, in the memory of GPU `ordinal`, as a flat
            /// array.
            ///
            /// # Safety
            ///
            /// The memory must belong to that device's primary context, and stay allocated for as
            /// long as the view lives. During that time nothing else may write it and, for a
            /// `ViewMut`, nothing else may read it. GPU work that was enqueued on it earlier must
            /// have finished.
            pub unsafe fn from_gpu_address(
                ordinal: usize,
                address: u64,
                byte_len: usize,
                elements: &[ElementType],
            ) -> Result<Self> {
                let form = Form::flat(elements, byte_len)?;
                // SAFETY: the caller vouches for the memory.
                Ok(Self { bytes: $Bytes::Gpu(unsafe { Span::new(ordinal, address, byte_len) }?), form })
            }

            /// Borrows one of cudarc's slices as a flat array, after waiting for any work that was
            /// enqueued on the slice.
            #[cfg(feature = "cuda")]
            pub fn from_gpu_slice<T: Element>(
                slice: &'a $($mutable)? impl cudarc::driver::$Slice<T>,
            ) -> Result<Self> {
                let form = Form { elements: vec![T::TYPE], shape: vec![slice.len() as u64] };
                Ok(Self { bytes: $Bytes::Gpu(Span::$lend(slice)?), form })
            }

            /// Gives the view another shape, which must have the same number of values. An empty
            /// shape describes a single value, as in a zero-dimensional NumPy array.
            pub fn with_shape(self, shape: &[u64]) -> Result<Self> {
                Ok(Self { form: self.form.with_shape(shape)?, ..self })
            }

            /// Returns the element type or, for records of several types, that of each field.
            pub fn elements(&self) -> &[ElementType] {
                &self.form.elements
            }

            /// Returns the length of each axis.
            pub fn shape(&self) -> &[u64] {
                &self.form.shape
            }
        }

        impl<'a, T: Element> From<&'a $($mutable)? [T]> for $View<'a> {
            fn from(values: &'a $($mutable)? [T]) -> Self {
                Self::new(values)
            }
        }

        impl<'a, T: Element> From<&'a $($mutable)? Vec<T>> for $View<'a> {
            fn from(values: &'a $($mutable)? Vec<T>) -> Self {
                Self::new(values)
            }
        }

        impl fmt::Debug for $View<'_> {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                let Form { elements, shape } = &self.form;
                write!(formatter, "{}({elements:?}, {shape:?}, {})", stringify!($View), self.device())
            }
        }
    };
}
view!(View, Bytes, DevicePtr, cast_slice, of_slice);
view!(ViewMut, BytesMut, DevicePtrMut, cast_slice_mut, of_slice_mut, mut);

impl View<'_> {
    /// Returns the device that holds the values.
    pub fn device(&self) -> Device {
        self.bytes.device()
    }
}

impl ViewMut<'_> {
    /// Returns the device that holds the values.
    pub fn device(&self) -> Device {
        self.bytes.as_bytes().device()
    }

    /// Copies in the values of `source`, which may be on any device. It must have the same element
    /// types and the same number of values.
    pub fn copy_from<'s>(self, source: impl Into<View<'s>>) -> Result<()> {
        let View { bytes, form } = source.into();
        if form.elements != self.form.elements {
            return Err(Error::misuse("a copy needs the same element types on both sides"));
        }
        expect_len("bytes", self.bytes.as_bytes().len(), bytes.len())?;
        bytes.copy_to(self.bytes)
    }

    /// Returns how many of `header`'s items the view holds. It fails if the element types differ.
    pub(super) fn count_items(&self, header: &Header) -> Result<usize> {
        header.count_items(&self.form.elements, self.bytes.as_bytes().len())
    }
}
