//! Using the CUDA driver and cudarc without disturbing the rest of the process.

pub(crate) mod borrow;
pub(crate) mod current;
pub(crate) mod driver;
pub(crate) mod library;
pub(crate) mod owned;
