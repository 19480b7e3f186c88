//! The kernel that stuffs a JPEG scan.

use super::{Entry, Shape};

/// `thread_items` counts words. The queue holds a tile in which one byte in 21 is `ff`, where
/// compressed data has one in 256.
pub const SHAPE: Shape =
    Shape { threads: 256, thread_items: 21, queue_bytes: 22 * 1024, min_blocks: 5 };

pub fn entry(Shape { threads, thread_items, queue_bytes, min_blocks }: Shape) -> Entry {
    let class = format!("Stuff<{threads}, {thread_items}, {queue_bytes}, {min_blocks}>");
    Entry { name: "stuff".into(), class }
}
