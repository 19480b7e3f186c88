//! Arrays that are kept packed in memory, one at a time and in batches.

use std::io::Cursor;
use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use warpbits::array::streaming::{run_passes, suspected_fill};
use warpbits::{Layout, array, file};

use crate::errors::{Failure, Result};
use crate::lender::{Lender, run};
use crate::memory::Memory;
use crate::options::{Header, Options};
use crate::part::{Part, ranges};
use crate::types::{Type, device_of, gpu_of};

#[pyclass(frozen)]
pub struct Packed(array::Packed);

/// Returns the header of the fitted layout, and any value that looks like an undeclared fill.
#[pyfunction]
pub fn fit(
    py: Python<'_>,
    array: &Memory,
    options: &Options,
    lender: Option<Lender>,
) -> Result<(Header, Option<f64>)> {
    run(py, lender, || {
        let fit = run_passes(&array.view()?, &options.for_array(array))?;
        let suspect = |field| suspected_fill(&fit.range(field)?);
        Ok((Header(fit.header().clone()), (0..options.layout.fields().len()).find_map(suspect)))
    })
}

#[pyfunction]
pub fn pack(
    py: Python<'_>,
    array: &Memory,
    options: &Options,
    lender: Option<Lender>,
) -> Result<Packed> {
    run(py, lender, || {
        let packed = array::pack(array.view()?, options.for_array(array));
        packed.map(Packed).map_err(|error| options.explain(error))
    })
}

#[pymethods]
impl Packed {
    #[staticmethod]
    fn from_file(py: Python<'_>, bytes: &Memory) -> Result<Self> {
        run(py, None, || Ok(Self(array::Packed::read(Cursor::new(bytes.host_bytes()))?)))
    }

    #[staticmethod]
    fn from_groups(
        py: Python<'_>,
        options: &Options,
        form: (String, Vec<u64>),
        codes: &Memory,
        scales: &Memory,
        lender: Option<Lender>,
    ) -> Result<Self> {
        let element = Type::named(&form.0)?;
        if element.is_complex() {
            return Err(Failure::unsuitable("groups are unpacked to real numbers".to_owned()));
        }
        run(py, lender, || {
            let header = file::Header::new(options.layout.clone(), &[element.element])?;
            let header = header.with_shape(&form.1)?;
            Ok(Self(array::Packed::from_groups(header, codes.view()?, scales.view()?)?))
        })
    }

    /// The shape and the type of a group layout's scales, or else of its codes.
    fn group_form(&self, of_scales: bool) -> Result<(Vec<u64>, &'static str)> {
        let view = self.group_part(of_scales)?;
        let element = view.elements()[0];
        Ok((view.shape().to_vec(), Type::find("a scale", |type_| type_.element == element)?.name))
    }

    fn copy_group_part(
        &self,
        py: Python<'_>,
        of_scales: bool,
        out: &Memory,
        lender: Option<Lender>,
    ) -> Result {
        // SAFETY: as in `unpack`.
        run(py, lender, || Ok(unsafe { out.view_mut() }?.copy_from(self.group_part(of_scales)?)?))
    }

    fn to_file<'py>(&self, py: Python<'py>, lender: Option<Lender>) -> Result<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, &run(py, lender, || Ok(self.0.write(Vec::new())?))?))
    }

    fn save(&self, py: Python<'_>, path: PathBuf, lender: Option<Lender>) -> Result {
        run(py, lender, || Ok(self.0.save(path)?))
    }

    /// The file of an array that was rounded before it was packed. It states `bound`, which covers both steps.
    fn to_file_with_bound<'py>(
        &self,
        py: Python<'py>,
        bound: f64,
        lender: Option<Lender>,
    ) -> Result<Bound<'py, PyBytes>> {
        let write = || {
            let own = self.0.header();
            let header =
                file::Header::new(Layout::absolute_error(bound)?.compact()?, own.elements())?;
            let header = own.fill().into_iter().try_fold(header, file::Header::with_fill)?;
            let header = header.with_shape(own.shape().unwrap_or_default())?;
            let mut writer = file::Writer::new(
                Vec::new(),
                if own.is_complex() { header.with_complex()? } else { header },
            )?;
            writer.write_packed(
                &*self.0.stream()?,
                own.item_count().unwrap_or_default() as usize,
                None,
            )?;
            Ok(writer.finish()?)
        };
        Ok(PyBytes::new(py, &run(py, lender, write)?))
    }

    #[getter]
    fn header(&self) -> Header {
        Header(self.0.header().clone())
    }

    #[getter]
    fn bit_len(&self) -> u64 {
        self.0.bit_len()
    }

    #[getter]
    fn gpu(&self) -> Option<usize> {
        gpu_of(self.0.device())
    }

    fn to_device(
        &self,
        py: Python<'_>,
        gpu: Option<usize>,
        lender: Option<Lender>,
    ) -> Result<Self> {
        run(py, lender, || Ok(Self(self.0.to_device(device_of(gpu))?)))
    }

    /// Unpacks the whole array or a part of it.
    fn unpack(
        &self,
        py: Python<'_>,
        part: Option<Part>,
        out: &Memory,
        lender: Option<Lender>,
    ) -> Result {
        run(py, lender, || {
            // SAFETY: the stream is private, so the output is the only Python memory in the call.
            let out = unsafe { out.view_mut() }?;
            Ok(match part {
                None => self.0.unpack_into(out),
                Some(Part::From(first)) => self.0.unpack_range_into(first, out),
                Some(Part::Region(ends)) => self.0.unpack_region_into(&ranges(&ends), out),
            }?)
        })
    }

    fn copy_stream(&self, py: Python<'_>, out: &Memory, lender: Option<Lender>) -> Result {
        // SAFETY: as in `unpack`.
        run(py, lender, || Ok(unsafe { out.view_mut() }?.copy_from(self.0.stream_view())?))
    }
}

impl Packed {
    fn group_part(&self, of_scales: bool) -> Result<array::View<'_>> {
        let (codes, scales) = self.0.groups()?;
        Ok(if of_scales { scales } else { codes })
    }
}

/// Turns each array's result into its value, or into an exception that names the array.
fn each<'py, T: IntoPyObject<'py>>(
    py: Python<'py>,
    results: impl IntoIterator<Item = warpbits::Result<T>>,
) -> Result<Vec<Py<PyAny>>> {
    use pyo3::IntoPyObjectExt;
    let convert = |(position, result): (usize, warpbits::Result<T>)| match result {
        Ok(value) => value.into_py_any(py),
        Err(error) => {
            PyErr::from(Failure::from(error).at(format!("array {position}"))).into_py_any(py)
        }
    };
    Ok(results.into_iter().enumerate().map(convert).collect::<PyResult<_>>()?)
}

#[pyfunction]
pub fn pack_batch(
    py: Python<'_>,
    arrays: Vec<Py<Memory>>,
    options: &Options,
    lender: Option<Lender>,
) -> Result<Vec<Py<PyAny>>> {
    let Some(first) = arrays.first() else { return Ok(Vec::new()) };
    let results = run(py, lender, || {
        let views =
            arrays.iter().map(|array| array.get().view()).collect::<warpbits::Result<Vec<_>>>()?;
        Ok(array::pack_batch(&views, options.for_array(first.get()))?)
    })?;
    each(py, results.into_iter().map(|result| result.map(Packed)))
}

/// The outputs must be new arrays.
#[pyfunction]
pub fn unpack_batch(
    py: Python<'_>,
    packed: Vec<Py<Packed>>,
    outs: Vec<Py<Memory>>,
    lender: Option<Lender>,
) -> Result<Vec<Py<PyAny>>> {
    let results = run(py, lender, || {
        // SAFETY: new arrays do not overlap.
        let views =
            outs.iter().map(|out| unsafe { out.get().view_mut() }).collect::<Result<_>>()?;
        Ok(array::unpack_batch_into(packed.iter().map(|packed| &packed.get().0), views)?)
    })?;
    each(py, results.into_iter().map(|result| result.map(|()| py.None())))
}
