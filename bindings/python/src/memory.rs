//! Borrows the memory of a Python array, from NumPy or through DLPack.

use std::any::Any;
use std::ops::Range;

use dlpark::DlpackFlags;
use dlpark::ffi::DLDeviceType;
use numpy::npyffi::NPY_ARRAY_WRITEABLE;
use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use warpbits::ElementType;
use warpbits::array::{View, ViewMut};

use crate::errors::{Failure, Result};
use crate::types::Type;

/// The values of an array in C order, which stay allocated for as long as this lives.
///
/// As in NumPy itself, nothing stops another thread from changing them during a call. The caller must
/// not let that happen.
#[pyclass(frozen)]
pub struct Memory {
    addresses: Range<usize>,
    #[pyo3(get)]
    gpu: Option<usize>,
    #[pyo3(get)]
    shape: Vec<u64>,
    /// One type, or one for each field of a record.
    types: Vec<Type>,
    is_writable: bool,
    _owner: Box<dyn Any + Send + Sync>,
}

fn not_in_c_order() -> Failure {
    let message = "the array's values must lie in C order, with no gaps".into();
    Failure::Named { class: "NotInCOrderError", message, index: None }
}

/// The stride of an axis of length 1 is never used, and libraries leave any number there.
fn is_in_c_order(shape: &[i64], strides: &[i64]) -> bool {
    let mut axes = shape.iter().zip(strides).rev().filter(|&(&extent, _)| extent != 1);
    let mut wanted = 1i64;
    axes.all(|(&extent, &stride)| {
        let is_right = stride == wanted;
        wanted = wanted.saturating_mul(extent);
        is_right
    })
}

#[pymethods]
impl Memory {
    #[staticmethod]
    fn of_numpy(array: Bound<'_, PyUntypedArray>, types: Vec<PyBackedStr>) -> Result<Self> {
        if !array.is_c_contiguous() {
            return Err(not_in_c_order());
        }
        let types = types.iter().map(|name| Type::named(name)).collect::<Result<Vec<_>>>()?;
        if types.len() > 1 && types.iter().any(Type::is_complex) {
            return Err(Failure::unsuitable("a field of a record cannot be complex"));
        }
        // SAFETY: the array is alive, and this thread holds the GIL.
        let fields = unsafe { &(*array.as_array_ptr()).fields };
        let (start, flags) = (fields.data, fields.flags);
        Ok(Self {
            addresses: start as usize..start as usize + array.len() * array.dtype().itemsize(),
            gpu: None,
            shape: array.shape().iter().map(|&extent| extent as u64).collect(),
            types,
            is_writable: flags & NPY_ARRAY_WRITEABLE != 0,
            _owner: Box::new(array.unbind()),
        })
    }

    /// Consumes a capsule. Whoever made it has agreed with the producer on a CUDA stream.
    #[staticmethod]
    fn of_dlpack(capsule: Bound<'_, PyAny>) -> Result<Self> {
        let invalid = |error: dlpark::tensor::Error| Failure::invalid(error.to_string());
        let imported = dlpark::python::from_dlpack(capsule.as_borrowed(), None, None)
            .map_err(|error| Failure::invalid(format!("the array cannot be borrowed: {error}")))?;
        let tensor = imported.validate().map_err(invalid)?;
        let gpu = match tensor.device().device_type {
            DLDeviceType::CPU | DLDeviceType::CUDAHOST => None,
            DLDeviceType::CUDA | DLDeviceType::CUDAMANAGED => {
                Some(tensor.device().device_id as usize)
            }
            _ => {
                return Err(Failure::invalid(
                    "the array is neither on the CPU nor on a CUDA device",
                ));
            }
        };
        if tensor.num_bytes() != 0 {
            if tensor.data_ptr().is_null() {
                return Err(Failure::invalid("the array has no memory of its own"));
            }
            if !tensor.strides().is_none_or(|strides| is_in_c_order(tensor.shape(), strides)) {
                return Err(not_in_c_order());
            }
        }
        let start = tensor.data_ptr() as usize + tensor.byte_offset() as usize;
        Ok(Self {
            addresses: start..start + tensor.num_bytes(),
            gpu,
            shape: tensor.shape().iter().map(|&extent| extent as u64).collect(),
            types: vec![Type::find("this element type", |type_| {
                type_.dlpack.matches(tensor.dtype())
            })?],
            is_writable: !imported.flags().contains(DlpackFlags::READ_ONLY),
            _owner: Box::new(imported),
        })
    }

    #[getter]
    fn types(&self) -> Vec<&'static str> {
        self.types.iter().map(|type_| type_.name).collect()
    }

    #[getter]
    fn address(&self) -> usize {
        self.addresses.start
    }

    #[getter]
    fn nbytes(&self) -> usize {
        self.addresses.len()
    }
}

impl Memory {
    pub fn is_boolean(&self) -> bool {
        self.types.iter().all(Type::is_boolean)
    }

    pub fn is_complex(&self) -> bool {
        self.types.iter().any(Type::is_complex)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        let (own, others) = (&self.addresses, &other.addresses);
        self.gpu == other.gpu && own.start.max(others.start) < own.end.min(others.end)
    }

    fn elements(&self) -> Vec<ElementType> {
        self.types.iter().map(|type_| type_.element).collect()
    }

    /// Returns the bytes, or nothing if they are on a GPU.
    pub fn host_bytes(&self) -> &[u8] {
        if self.gpu.is_some() || self.addresses.is_empty() {
            return &[];
        }
        // SAFETY: the owner keeps these bytes allocated.
        unsafe { std::slice::from_raw_parts(self.addresses.start as *const u8, self.nbytes()) }
    }

    /// On a GPU, use the view only under the lender whose stream the array was borrowed for.
    pub fn view(&self) -> warpbits::Result<View<'_>> {
        let (start, elements) = (self.addresses.start as u64, self.elements());
        match self.gpu {
            None => View::from_bytes(self.host_bytes(), &elements),
            // SAFETY: the owner keeps the memory allocated, and the lender orders the work on it.
            Some(gpu) => unsafe { View::from_gpu_address(gpu, start, self.nbytes(), &elements) },
        }?
        .with_shape(&self.value_shape())
    }

    fn value_shape(&self) -> Vec<u64> {
        self.types.first().map(|type_| type_.value_shape(&self.shape)).unwrap_or_default()
    }

    /// # Safety
    ///
    /// No other view of this memory may exist at the same time.
    pub unsafe fn view_mut(&self) -> Result<ViewMut<'_>> {
        if !self.is_writable {
            return Err(Failure::invalid("the output is read-only"));
        }
        let (start, len, elements) = (self.addresses.start, self.nbytes(), self.elements());
        // SAFETY: as in `view`, and the caller vouches that this is the only view.
        let view = unsafe {
            match self.gpu {
                None if len == 0 => ViewMut::from_bytes(&mut [], &elements),
                None => ViewMut::from_bytes(
                    std::slice::from_raw_parts_mut(start as *mut u8, len),
                    &elements,
                ),
                Some(gpu) => ViewMut::from_gpu_address(gpu, start as u64, len, &elements),
            }
        };
        Ok(view?.with_shape(&self.value_shape())?)
    }
}
