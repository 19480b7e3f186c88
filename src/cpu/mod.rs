//! The fast path on the host.
//!
//! The files here are the public calls. Each format has a folder, [`fixed`], [`codes`], [`groups`],
//! [`adaptive`] and [`compact`], and what they all use is in [`shared`].
//!
//! A call is cut into tasks, which run on threads. A task takes its items a tile at a time, so that
//! each step finds the result of the one before it in the first-level cache.

pub(crate) mod adaptive;
pub mod batch;
pub(crate) mod bit_reader;
pub(crate) mod bit_writer;
pub(crate) mod codes;
pub(crate) mod compact;
pub(crate) mod fixed;
mod groups;
pub(crate) mod index;
pub mod internals;
pub(crate) mod pack;
pub(crate) mod range;
pub(crate) mod shared;
pub(crate) mod stuffing;
pub(crate) mod unpack;
mod widths;
