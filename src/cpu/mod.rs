//! The host path.
//!
//! A call is measured and cut into tasks (`plan`), which `threads` runs. A task takes its items a
//! chunk at a time, so that each step finds the last one's result in the first-level cache: from
//! elements to `lanes`, to codes (`convert`), to bits (`writer`), and back (`reader`).
//!
//! Steps that treat each value alone are written once, as plain loops that the compiler vectorises
//! for each instruction set (`isa`). Moving bits between values takes shuffles that no compiler
//! finds, so `avx2` does that by hand, and leaves what it cannot reach to the portable loops.

pub(crate) mod adaptive;
mod array;
mod avx2;
pub(crate) mod bit_reader;
pub(crate) mod bit_writer;
pub(crate) mod code;
mod convert;
mod fixed;
mod given;
pub(crate) mod index;
pub mod internals;
mod isa;
mod lanes;
pub(crate) mod pack;
mod plan;
mod prefetch;
pub(crate) mod range;
mod reader;
mod record;
pub(crate) mod records;
mod runs;
mod sink;
mod source;
mod stride;
pub(crate) mod stuffing;
mod threads;
mod tuning;
pub(crate) mod unpack;
mod wide;
mod widths;
mod writer;
