//! The array layer's GPU code. A build without the `cuda` feature uses `no_cuda/` instead.

pub(super) mod batch;
pub(super) mod memory;
pub(super) mod session;
