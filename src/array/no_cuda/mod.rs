//! Replaces `cuda/` in a build without the `cuda` feature. Its types have no values, so their
//! methods can never be called. Every constructor and free function returns `Error::NoGpu`.

pub(super) mod batch;
pub(super) mod memory;
pub(super) mod session;
