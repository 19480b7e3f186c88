//! The compact layouts on the CPU. `docs/compact.md` defines their tiles.
//!
//! A tile goes through several short passes, each a plain loop that the compiler vectorises. Its working
//! memory stays in the second-level cache.
//!
//! One more word is used here. A *miss* is a value that its code would not give back within the error bound.

mod decode;
mod differences;
mod element;
mod encode;
mod exact;
mod interpolation;
mod lines;
mod pack;
mod quantize;
mod read_runs;
mod unpack;
mod write_runs;

pub(super) use pack::{pack, pack_into};
pub(crate) use unpack::{build_index, unpack_into};

use crate::layout::compact::tile::TILE_VALUES;

/// The length of a working array. Some loops run a little past a tile's end, and never use those results.
const ROOM: usize = TILE_VALUES + 32;

/// Maps 0, -1, 1, -2 and so on to 0, 1, 2, 3.
#[inline(always)]
fn fold(residual: i32) -> i32 {
    residual << 1 ^ residual >> 31
}

#[inline(always)]
fn unfold(number: i32) -> i32 {
    (number.cast_unsigned() >> 1).cast_signed() ^ -(number & 1)
}
