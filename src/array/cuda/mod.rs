//! The array layer's GPU code. A build without the `cuda` feature uses `no_cuda/` instead.

pub(super) mod batch;
mod coder;
pub(super) mod lender;
pub(super) mod memory;
pub(super) mod session;
