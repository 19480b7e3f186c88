//! Huffman codes for the caller's own kernels.

use pyo3::prelude::*;
use warpbits::PrefixCode;

use crate::errors::Result;

#[pyfunction]
pub fn code_lengths(counts: Vec<u64>, max_length: u32) -> Result<Vec<u8>> {
    Ok(PrefixCode::from_counts(&counts, max_length)?.lengths())
}

#[pyfunction]
pub fn prefix_table(lengths: Vec<u8>) -> Result<Vec<u8>> {
    Ok(bytemuck::cast_slice(&PrefixCode::from_lengths(&lengths)?.table()).to_vec())
}
