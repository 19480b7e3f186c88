//! GPU memory for the results of a library that lends no allocator, such as JAX.

use std::sync::Arc;

use dlpark::ffi::{DLDevice, DLManagedTensor, DLManagedTensorVersioned};
use dlpark::metadata::Dynamic;
use dlpark::python::{DlpackExporter, ExportRequest, export_dlpack};
use dlpark::{DlpackFlags, Managed, ManagedTensorBase};
use pyo3::exceptions::PyBufferError;
use pyo3::prelude::*;
use warpbits::array::{Array, Device};

use crate::errors::Result;
use crate::lender::run;
use crate::types::Type;

/// An array on a GPU that any library can take through DLPack.
#[pyclass(frozen)]
pub struct DeviceArray {
    array: Arc<Array>,
    shape: Vec<u64>,
    type_: Type,
    device: DLDevice,
}

#[pymethods]
impl DeviceArray {
    #[new]
    fn new(py: Python<'_>, shape: Vec<u64>, type_name: &str, gpu: usize) -> Result<Self> {
        let type_ = Type::named(type_name)?;
        let values = type_.value_shape(&shape);
        let array =
            run(py, None, || Ok(Array::zeros(Device::Cuda(gpu), &[type_.element], &values)?))?;
        Ok(Self { array: Arc::new(array), shape, type_, device: DLDevice::cuda(gpu as i32) })
    }

    fn __dlpack_device__(&self) -> (u32, i32) {
        self.device.into()
    }

    #[pyo3(signature = (*, stream = None, max_version = None, dl_device = None, copy = None))]
    fn __dlpack__<'py>(
        &self,
        py: Python<'py>,
        stream: Option<Bound<'py, PyAny>>,
        max_version: Option<(u32, u32)>,
        dl_device: Option<(u32, i32)>,
        copy: Option<bool>,
    ) -> PyResult<Py<PyAny>> {
        export_dlpack(
            self,
            py,
            ExportRequest::parse(stream.as_ref(), max_version, dl_device, copy)?,
        )
    }
}

impl DeviceArray {
    fn export<M: ManagedTensorBase>(&self) -> PyResult<Managed<M>> {
        let mut tensor = Dynamic::compact(&self.shape[..])
            .initialize_as::<M>(Arc::clone(&self.array))
            .map_err(|error| PyBufferError::new_err(error.to_string()))?;
        let address = self.array.gpu_address().unwrap_or_default();
        tensor.set_data(address as *mut _).set_dtype(self.type_.dlpack).set_device(self.device);
        // SAFETY: the tensor describes the array, and keeps it alive.
        Ok(unsafe { tensor.finish() })
    }
}

impl DlpackExporter for DeviceArray {
    fn device(&self) -> DLDevice {
        self.device
    }

    fn flags(&self) -> DlpackFlags {
        DlpackFlags::empty()
    }

    /// Every call that writes the array waits for its work, so no consumer's stream has to.
    fn prepare_export(&self, _: Python<'_>, _: &ExportRequest<'_>) -> PyResult<()> {
        Ok(())
    }

    fn export_legacy(&self, _: Python<'_>) -> PyResult<Managed<DLManagedTensor>> {
        self.export()
    }

    fn export_versioned(&self, _: Python<'_>) -> PyResult<Managed<DLManagedTensorVersioned>> {
        self.export()
    }
}
