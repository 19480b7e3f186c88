//! Fields: how one value becomes a fixed number of bits. The fixed and the codes formats both use
//! them.

pub(crate) mod conversion;
pub(crate) mod field;
pub(crate) mod float_format;
pub(crate) mod grid;
pub(crate) mod masks;
pub(crate) mod narrowing;
pub(crate) mod number;
