//! The adaptive layouts on the CPU. `docs/adaptive.md` defines their frames.
//!
//! A frame goes through several short passes, each over 4 or 8 KiB that stay in the first-level
//! cache. The passes that combine neighbouring values also have a version in `avx2`, for 32-bit
//! codes. Frames of 64-bit elements use those too, whenever their numbers are small enough.
//!
//! Two more words are used here. A *miss* is a value that its code would not give back within the
//! error bound. A *hole* is a place in a frame that has no code, because its value is kept exactly
//! or lies past the end of a short frame.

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
