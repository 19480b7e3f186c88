//! Variable-length codes. Values are converted a tile at a time, as for fixed widths. Writing
//! measures each task first, so it runs on threads; reading must go from one code to the next.

pub(super) mod get;
pub(crate) mod histogram;
mod numbers;
mod pack;
pub(super) mod put;
mod short;
mod unpack;

pub(super) use pack::{pack, pack_into};
pub(super) use unpack::{build_index, check_input, count_widths, unpack_into};
