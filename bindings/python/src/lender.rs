//! Runs the array layer without the GIL, on an array library's CUDA stream and with its allocator.

use std::cell::Cell;
use std::rc::Rc;

use pyo3::prelude::*;
use warpbits::array::{self, Loan};

use crate::errors::Result;

/// A GPU's number, a `CUstream`, and perhaps a function from a size to an address and its owner.
pub type Lender = (usize, usize, Option<Py<PyAny>>);

/// If the allocator raises an exception, that is the error.
pub fn run<T: Send>(
    py: Python<'_>,
    lender: Option<Lender>,
    work: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    py.detach(|| {
        let Some((ordinal, cuda_stream, allocator)) = lender else { return work() };
        let raised = Rc::new(Cell::new(None));
        let allocate = allocator.map(|allocator| {
            let raised = Rc::clone(&raised);
            Box::new(move |byte_len| {
                borrow(&allocator, byte_len).map_err(|error| raised.set(Some(error))).ok()
            }) as Box<dyn Fn(u64) -> Option<Loan>>
        });
        let lender = array::Lender { ordinal, cuda_stream: cuda_stream as *mut _, allocate };
        // SAFETY: `_libraries.py` takes the stream and the allocator from the array's own library.
        let result = unsafe { lender.run(work) };
        raised.take().map_or(result, |error: PyErr| Err(error.into()))
    })
}

fn borrow(allocator: &Py<PyAny>, byte_len: u64) -> PyResult<Loan> {
    let (address, owner): (u64, Py<PyAny>) =
        Python::attach(|py| allocator.call1(py, (byte_len,))?.extract(py))?;
    Ok((address, Box::new(owner)))
}
