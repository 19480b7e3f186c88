//! The kernels in `kernels/library/compact/`, and their shapes.

use super::{Direction, Family, Kernel, Segments, Shape};

/// Lists every kernel of the compact format.
pub(super) fn all() -> Vec<Kernel> {
    let of_size = |element_bytes| {
        let (direction, family, segments) = (Direction::Unpack, Family::Compact, Segments::None);
        let unpack = Kernel { direction, msb: false, family, element_bytes, segments };
        [
            Some(Kernel { direction: Direction::Pack, ..unpack.clone() }),
            unpack.finder(),
            Some(unpack),
        ]
    };
    [2, 4, 8].into_iter().flat_map(of_size).flatten().collect()
}

/// Returns the C++ class that implements `kernel`.
pub(super) fn class(kernel: &Kernel, shape: Shape) -> String {
    format!("compact::{:?}<u{}, {}>", kernel.direction, kernel.bits(), shape.min_blocks)
}

/// To the headers, each of the format's tiles is 4,096 items, so that it has one entry of the index. Shared
/// memory limits a multiprocessor to four blocks, and packing f64 needs the registers of two.
pub(super) fn shape(kernel: &Kernel) -> Shape {
    let min_blocks = if kernel.element_bytes == 8 { kernel.by_direction([2, 4]) } else { 4 };
    Shape { threads: 256, thread_items: 16, queue_bytes: 0, min_blocks }
}

/// The shape of the tile finder, each block of which takes 256 tiles.
pub(super) const FINDER_SHAPE: Shape =
    Shape { threads: 256, thread_items: 4096, queue_bytes: 0, min_blocks: 4 };
