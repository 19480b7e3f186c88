//! The kernel in `kernels/library/stuff.cuh`, which does JPEG's byte stuffing.

use super::{Entry, Shape};

/// The tuned shape. Here `thread_items` counts 32-bit words of the input. The queue holds a tile in
/// which up to one byte in 21 is `ff`, while compressed data has about one in 256.
pub const SHAPE: Shape =
    Shape { threads: 256, thread_items: 21, queue_bytes: 22 * 1024, min_blocks: 5 };

/// Returns the kernel's name and its C++ class for a shape.
pub fn entry(Shape { threads, thread_items, queue_bytes, min_blocks }: Shape) -> Entry {
    let class = format!("Stuff<{threads}, {thread_items}, {queue_bytes}, {min_blocks}>");
    Entry { name: "stuff".into(), class }
}
