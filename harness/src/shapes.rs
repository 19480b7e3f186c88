//! The shapes that each kernel is built in. The build script includes this file.

use super::catalog::{Family, Kernel, Shape};

/// An index entry for every 128 items places the tiles of some tiny shapes, and not of others.
#[allow(dead_code)]
pub const TINY_INDEX_SHIFT: u32 = 7;

/// A tile of 384 bytes, which drains in rounds if many are `ff`.
pub const TINY_STUFF: Shape =
    Shape { threads: 32, thread_items: 3, queue_bytes: 512, min_blocks: 1 };

/// A tile and a queue so small that a few hundred items reach deep look-back, tiles inside one
/// word, and draining in rounds. Kernels get different ones, to reach each way of loading too.
pub fn tiny(kernel: &Kernel) -> Shape {
    // The format sets the size of a frame, and the index that of a run of codes.
    if has_one_shape(kernel) {
        return kernel.shape();
    }
    let choice =
        kernel.element_bytes.ilog2() + u32::from(kernel.msb) + 2 * u32::from(kernel.segmented);
    let (threads, thread_items, queue_bytes) = match choice % 4 {
        0 => (32, 16, 256),
        1 => (96, 4, 384),
        2 => (32, 1, 128),
        _ => (64, 8, 128),
    };
    Shape { threads, thread_items, queue_bytes, min_blocks: 1 }
}

/// Whether it is also built in the shape that a GPU runs. Each such shape is, in one order.
pub fn has_tuned(kernel: &Kernel) -> bool {
    (kernel.is_everyday() || !kernel.msb) && !has_one_shape(kernel)
}

fn has_one_shape(kernel: &Kernel) -> bool {
    !matches!(kernel.family, Family::Fixed(_) | Family::Records(_))
}
