//! The host path.

pub(crate) mod bit_reader;
pub(crate) mod bit_writer;
mod convert;
mod extent;
pub(crate) mod pack;
pub(crate) mod range;
pub(crate) mod records;
pub(crate) mod unpack;
mod words;
