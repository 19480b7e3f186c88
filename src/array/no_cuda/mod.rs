//! Takes the place of `cuda/` in a build without the `cuda` feature. Nothing that stands for a GPU
//! can be made here, so the methods can never be called.

pub(super) mod batch;
pub(super) mod memory;
pub(super) mod session;
