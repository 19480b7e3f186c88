//! The host path.

pub(crate) mod bit_reader;
pub(crate) mod bit_writer;
mod extent;
pub(crate) mod pack;
pub(crate) mod unpack;
mod words;
