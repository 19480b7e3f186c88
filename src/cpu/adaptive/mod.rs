//! The adaptive layouts, a frame at a time.
//!
//! A frame goes through short passes, each over 4 or 8 KiB that stay in the first-level cache.
//! Those that mix neighbouring values have a twin in `avx2` for 32-bit codes. Frames of 64-bit
//! elements use these too, whenever their numbers are small enough.

mod avx2;
mod blocks;
mod code;
mod convert;
mod decode;
mod encode;
mod fills;
mod header;
mod mask;
mod outliers;
mod pack;
mod predict;
mod table;
mod unpack;
mod walk;
mod widths;

pub(super) use pack::{pack, pack_into};
pub(super) use unpack::{check_input, unpack_into};
pub(crate) use walk::Extent;
pub(super) use walk::build_index;
pub(super) use widths::count_widths;
