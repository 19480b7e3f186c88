//! The array layer's use of a GPU. A build without the `cuda` feature has `no_cuda/` in its place.

pub(super) mod batch;
pub(super) mod memory;
pub(super) mod session;
