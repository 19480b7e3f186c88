//! Saving `.wb` files, and reading them from a disk or from memory.

use std::io::{Cursor, Read, Seek};
use std::path::PathBuf;

use pyo3::prelude::*;
use warpbits::array;
use warpbits::file::Reader;

use crate::errors::{Failure, Result};
use crate::lender::{Lender, run};
use crate::memory::Memory;
use crate::options::{Header, Options};
use crate::part::{Part, ranges};

#[pyfunction]
pub fn save(
    py: Python<'_>,
    path: PathBuf,
    array: &Memory,
    options: &Options,
    lender: Option<Lender>,
) -> Result {
    run(py, lender, || {
        let saved = array::save(path, array.view()?, options.for_array(array));
        saved.map_err(|error| options.explain(error))
    })
}

trait Source: Read + Seek + Send + Sync {}
impl<T: Read + Seek + Send + Sync> Source for T {}

struct HostBytes(Py<Memory>);

impl AsRef<[u8]> for HostBytes {
    fn as_ref(&self) -> &[u8] {
        self.0.get().host_bytes()
    }
}

/// An open file, which is known to be long enough for the shape in its header.
#[pyclass]
pub struct File {
    reader: Reader<Box<dyn Source>>,
    header: warpbits::file::Header,
    path: Option<PathBuf>,
}

/// Puts the file's path, if it has one, before the message of an error.
fn named<T>(result: warpbits::Result<T>, path: Option<&PathBuf>) -> Result<T> {
    result.map_err(|error| {
        path.into_iter().fold(Failure::from(error), |failure, path| failure.at(path.display()))
    })
}

impl File {
    fn new(source: warpbits::Result<impl Source + 'static>, path: Option<PathBuf>) -> Result<Self> {
        let open = || {
            let mut reader = Reader::new(Box::new(source?) as Box<dyn Source>)?;
            let flat = [reader.read_totals()?.item_count];
            let header =
                reader.header().clone().with_shape(reader.header().shape().unwrap_or(&flat))?;
            Ok((reader, header))
        };
        named(open(), path.as_ref()).map(|(reader, header)| Self { reader, header, path })
    }
}

#[pymethods]
impl File {
    #[staticmethod]
    fn open(py: Python<'_>, path: PathBuf) -> Result<Self> {
        run(py, None, || Self::new(std::fs::File::open(&path).map_err(Into::into), Some(path)))
    }

    #[staticmethod]
    fn of_bytes(bytes: Py<Memory>) -> Result<Self> {
        Self::new(Ok(Cursor::new(HostBytes(bytes))), None)
    }

    #[getter]
    fn header(&self) -> Header {
        Header(self.header.clone())
    }

    /// Fills `out`, which must be a new array, with all of the items or a part of them.
    fn unpack(
        &mut self,
        py: Python<'_>,
        part: Option<Part>,
        out: &Memory,
        lender: Option<Lender>,
    ) -> Result {
        run(py, lender, || {
            // SAFETY: a new array does not overlap the file's bytes.
            let out = unsafe { out.view_mut() }?;
            let result = match part.unwrap_or(Part::From(0)) {
                Part::From(first) => array::read_range_into(&mut self.reader, first, out),
                Part::Region(ends) => {
                    array::read_region_into(&mut self.reader, &ranges(&ends), out)
                }
            };
            named(result, self.path.as_ref())
        })
    }
}
